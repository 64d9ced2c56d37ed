"""All against all, on the same deals, with seats rotated."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from card_agents.policies.by_name import find_opponent, find_policy
from card_agents.policies.text_agents import refuse_unused_text
from card_envs.adapters.text.settings import TextSettings
from card_envs.errors import InputError
from card_envs.registry import describe, has_batch, refuse_batch
from card_experiments.evaluation.episodes import check_deals, play_episodes
from card_experiments.evaluation.intervals import figure, resampled_means
from card_experiments.evaluation.scoring import RESULT_FORMAT, package_versions


def tournament(
    agents: Sequence[str],
    env_id: str,
    episodes: int | None,
    seed: int,
    deterministic: bool,
    options: Mapping[str, Any],
    announce: Callable[[str], None],
    text: TextSettings | None = None,
) -> dict[str, Any]:
    """Each agent takes one seat against each other agent in all the rest, once from every position."""
    names = list(dict.fromkeys(agents))
    if len(names) < 2:
        raise InputError("a tournament needs at least two different agents")
    if "opponents" in options:
        raise InputError("option opponents does not apply here: the agents play each other")
    variant = describe(env_id, **options)
    game, players = variant.game, variant.options.players
    if not variant.options.has_rivals:
        raise InputError(
            f"a tournament needs a player's seat among two or more, which {env_id} does not have"
        )
    if not has_batch(env_id):
        refuse_batch()
    deals = max(1, variant.options.evaluation_episodes() // players) if episodes is None else episodes
    check_deals(deals, seed)
    policies = {name: find_policy(name, env_id, options, text) for name in names}
    refuse_unused_text(text, policies.values())
    opponents = {name: find_opponent(name, env_id, options, text=text) for name in names}

    def match(name: str, other: str) -> Any:
        announce(f"{name} against {other}")
        seating = {**options, "opponents": opponents[other]}
        # Dealing starts at the first seat, so moving it moves the agent through the very same cards.
        rotations = [
            play_episodes(
                policies[name],
                env_id,
                deals,
                seed,
                deterministic,
                seating,
                reset_options={"first_seat": first},
            )
            for first in range(players)
        ]
        return np.mean([[each.returns, *game.weighted(each.metrics).values()] for each in rotations], axis=0)

    standings = []
    for name in names:
        others = [other for other in names if other != name]
        means = resampled_means(np.array([match(name, other) for other in others]))
        against = {
            other: {
                "return": figure(row[0]),
                "metrics": {
                    metric: figure(each)
                    for metric, each in game.unweighted(dict(zip(game.metrics, row[1:], strict=True))).items()
                },
            }
            for other, row in zip(others, means, strict=True)
        }
        standings.append(
            {
                "agent": name,
                "labels": getattr(policies[name], "had_labels", False),
                "return": figure(means[:, 0].mean(axis=0)),
                "against": against,
            }
        )
    return {
        "env": env_id,
        "options": dict(options),
        "episodes": deals,
        "rotations": players,
        "seed": seed,
        "deterministic": deterministic,
        **({"text": asdict(text)} if text else {}),
        "standings": sorted(standings, key=lambda row: -row["return"]["mean"]),
        "versions": package_versions(),
        "format": RESULT_FORMAT,
    }

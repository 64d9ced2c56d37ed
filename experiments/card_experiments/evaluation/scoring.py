"""Scoring policies on the same deals, between random play and the expert."""

import dataclasses
import platform
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from card_agents.policies.by_name import find_policy, with_opponents_found
from card_agents.policies.text_agents import TextAgent, refuse_unused_text
from card_agents.user_input.trust import trusting
from card_envs.adapters.text.settings import TextSettings
from card_envs.engine.definition.game import Game
from card_envs.engine.definition.options import FLAG
from card_envs.engine.definition.records import Array
from card_envs.registry import describe, resolve_id
from card_experiments.evaluation.episodes import (
    REFERENCES,
    Episodes,
    check_deals,
    play_episodes,
    play_reference,
    without_handicap,
)
from card_experiments.evaluation.intervals import figure, resampled_figures, resampled_means

RESULT_FORMAT = 1
# A score divides by the gap between the references, which must therefore be well clear of zero.
_CLEAR_GAP_IN_STANDARD_ERRORS = 4


@dataclass(frozen=True)
class Comparison:
    results: list[dict[str, Any]]
    references: list[dict[str, Any]]  # Results for `random` and `expert` on the same deals, with no handicap.
    episodes: dict[str, Episodes]
    optimum: dict[str, float]  # Empty where none is known.
    is_handicapped: bool = False
    ends: tuple[Array, ...] = ()  # The returns of `random` and `expert` on each deal.


def evaluate(
    policy: Any,
    env_id: str,
    episodes: int | None = None,
    seed: int = 0,
    deterministic: bool = False,
    *,
    trust: bool = False,
    text: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Score an agent on the evaluation deals, from 0 for `random` to 1 for `expert`.

    A handicap among the options is the agent's alone: `random` and `expert` play without it.

    Args:
        policy: A policy, a function `f(obs, mask)` or `f(text)`, or anything that `card_agents.load` takes.
        env_id: The id to play.
        episodes: How many deals. The default gives the score to within 0.05.
        seed: Which deals. Tune on one seed, and report another.
        deterministic: Ask the policy for its likeliest actions.
        trust: True lets a file run code: import a module that it names, or load classes that it holds.
        text: Take a function as an agent `f(text) -> answer`, even if it could take two arguments.
        **options: Options of the environment, and for such an agent `make_text`'s `style`, `history`,
            `notepad` and `ms_per_token`.

    Returns:
        `score`, `return` and `metrics`, each figure as `{"mean", "low", "high"}`, and what was played.
    """
    name = (
        str(policy) if isinstance(policy, str | Path) else getattr(policy, "__name__", type(policy).__name__)
    )
    FLAG.check("text", text)
    settings = TextSettings.taken_from(options, text)
    with trusting(trust):
        comparison = compare({name: policy}, env_id, episodes, seed, deterministic, options, text=settings)
    return comparison.results[0]


def compare(
    agents: Mapping[str, Any],
    env_id: str,
    episodes: int | None = None,
    seed: int = 0,
    deterministic: bool = False,
    options: Mapping[str, Any] | None = None,
    announce: Callable[[str], None] = lambda name: None,
    *,
    text: TextSettings | None = None,
) -> Comparison:
    env_id, given = resolve_id(env_id), options or {}
    options = with_opponents_found(env_id, given, text)
    variant = describe(env_id, **options)
    count = variant.options.evaluation_episodes() if episodes is None else episodes
    check_deals(count, seed)
    policies = {name: find_policy(agent, env_id, options, text) for name, agent in agents.items()}
    refuse_unused_text(text, [*policies.values(), *variant.others().values()])

    played, references = {}, {}
    for name, policy in policies.items():
        announce(name)
        played[name] = play_episodes(policy, env_id, count, seed, deterministic, options)
    roster = variant.game.roster(variant.options, variant.options.learner_seat)
    is_handicapped = without_handicap(env_id, options) != options
    for name in filter(roster.__contains__, REFERENCES):
        if agents.get(name) == name and not is_handicapped:
            references[name] = played[name]
        else:
            announce(name)
            references[name] = play_reference(name, env_id, options, count, seed)
    settled = {
        field.name: getattr(variant.options, field.name) for field in dataclasses.fields(variant.options)
    }
    context = {
        "episodes": int(count),
        "seed": int(seed),
        "deterministic": bool(deterministic),
        "options": {name: _plain(value) for name, value in {**settled, **given}.items()},
        "versions": package_versions(),
        "format": RESULT_FORMAT,
    }
    results = [
        {
            "env": env_id,
            **summary,
            "labels": getattr(policies.get(summary["agent"]), "had_labels", False),
            **context,
        }
        for summary in _summaries(played, references, variant.game)
    ]
    for name, result in zip(played, results, strict=False):
        if isinstance(reader := policies[name], TextAgent):
            result["text"] = {
                key: _plain(value) for key, value in dataclasses.asdict(reader.settings).items()
            }
    own, ends = results[: len(played)], results[len(played) :]
    returns = tuple(each.returns for each in references.values())
    return Comparison(own, ends, played, variant.options.known_optimum(), is_handicapped, returns)


def scores_under(
    handicaps: Sequence[Mapping[str, Any]],
    agent: Any,
    comparison: Comparison,
    options: Mapping[str, Any],
    place: int = 0,
) -> list[dict[str, float] | None]:
    """The agent at `place` in `comparison`, scored with each set of further options on the same scale."""
    result = comparison.results[place]
    if result["score"] is None:
        return [None] * len(handicaps)
    env_id, deals = result["env"], (result["episodes"], result["seed"], result["deterministic"])
    options = with_opponents_found(env_id, options)
    policy = find_policy(agent, env_id, options)

    def score(handicap: Mapping[str, Any]) -> dict[str, float]:
        if all(result["options"].get(name) == value for name, value in handicap.items()):
            return result["score"]
        returns = play_episodes(policy, env_id, *deals, {**options, **handicap}).returns
        return scaled_score(returns, *comparison.ends)

    return list(map(score, handicaps))


def scaled_score(returns: Array, random: Array, expert: Array) -> dict[str, float]:
    """A score and its interval, from three players' returns on the same deals."""
    own, low, high = resampled_means(np.array([returns, random, expert]))
    return figure((own - low) / (high - low))


def package_versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("card-envs", "gymnasium", "numba", "numpy")}
    return {**packages, "python": platform.python_version()}


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, np.generic):
        return value.item()
    return value if isinstance(value, str | int | float | None) else type(value).__name__


def why_no_score(references: Mapping[str, Array]) -> str | None:
    """Why these returns of `random` and `expert` make no scale, or None if they make one."""
    if "expert" not in references:
        return "this game has no expert to score against"
    gaps = references["expert"] - references["random"]
    if len(gaps) < 10:
        return "a score needs at least 10 deals"
    if gaps.mean() <= _CLEAR_GAP_IN_STANDARD_ERRORS * gaps.std(ddof=1) / np.sqrt(len(gaps)):
        return "random and expert cannot be told apart on these deals"
    return None


def _summaries(
    agents: Mapping[str, Episodes], references: Mapping[str, Episodes], game: Game
) -> list[dict[str, Any]]:
    everyone = [*agents.items(), *references.items()]
    by_name = {
        name: np.array([each.metrics[name] for _, each in everyone]) for name in everyone[0][1].metrics
    }
    returns, metrics = resampled_figures(np.array([each.returns for _, each in everyone]), by_name, game)
    no_score = why_no_score({name: each.returns for name, each in references.items()})

    def scaled(gain: Array) -> dict[str, float] | None:
        return None if no_score else figure(gain / (returns[-1] - returns[-2]))

    return [
        {
            "agent": name,
            "return": figure(returns[row]),
            "score": scaled(returns[row] - returns[-len(references)]),
            "score_reason": no_score,
            "metrics": {metric: figure(means[row]) for metric, means in metrics.items()},
            "illegal_action_rate": float(played.illegal_actions.sum() / played.steps.sum()),
            "differences": {
                other: {
                    "return": figure(returns[row] - returns[column]),
                    "score": scaled(returns[row] - returns[column]),
                }
                for column, other in enumerate(agents)
                if column != row and row < len(agents)
            },
        }
        for row, (name, played) in enumerate(everyone)
    ]

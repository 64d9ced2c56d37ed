"""Agents that read and write, on the evaluation deals."""

from collections.abc import Mapping
from contextlib import closing
from typing import Any

import card_envs
from card_envs.registry import describe
from card_experiments.episodes import Episodes, deal_seed, seeded
from card_experiments.functions import TextAgent


def play_text_episodes(
    agent: TextAgent, env_id: str, episodes: int, seed: int, history: int | None, options: Mapping[str, Any]
) -> Episodes:
    """As `play_episodes`, through `make_text`. A step is one answer."""
    variant = describe(env_id, **options)
    played = Episodes.empty(episodes, variant.game.metrics)
    env = card_envs.make_text(env_id, history=history, **options)
    with closing(env), seeded([agent.function, *variant.others().values()], seed):
        for deal in range(episodes):
            (text, info), ended = env.reset(seed=deal_seed(seed, deal)), False
            while not ended:
                answer = agent.call(text, starts=not played.steps[deal])
                text, reward, terminated, truncated, info = env.step(answer)
                played.returns[deal] += reward
                played.steps[deal] += 1
                played.illegal_actions[deal] += info["illegal_action"]
                ended = terminated or truncated
            latency: dict[str, float] = getattr(env.env.unwrapped, "latency_report", dict)()
            played.note(deal, {name: info[name] for name in variant.game.metrics} | latency)
    return played

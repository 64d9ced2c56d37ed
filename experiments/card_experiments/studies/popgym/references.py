"""What POPGym's returns mean: flawless play, and the floor without memory."""

from typing import Any

import numpy as np

from card_envs import optimum
from card_envs.engine.definition.records import Array
from card_experiments.studies.popgym.inputs import make_popgym

# Our options for the same board.
_BOARDS: dict[str, Any] = {"Easy": {"match": "color"}, "Medium": {"match": "color", "decks": 2}, "Hard": {}}


def flawless(level: str) -> float:
    """From the exact solver, which ignores POPGym's limit on flips."""
    env = make_popgym(level)
    misses = optimum("Concentration", **_BOARDS[level])["turns"] - env.action_space.n / 2
    return float(1 + 2 * misses * env.failure_reward_scale)


def memoryless_returns(level: str, seeds: range) -> Array:
    """Random flips of face-down cards."""
    env, random, returns = make_popgym(level), np.random.default_rng(0), []
    for seed in seeds:
        (observation, _), total, ended = env.reset(seed=seed), 0.0, False
        while not ended:
            down = np.flatnonzero(observation == env.facedown_card)
            slot = random.choice(down)
            observation, reward, terminated, truncated, _ = env.step(slot)
            total, ended = total + reward, terminated or truncated
        returns.append(total)
    return np.array(returns)

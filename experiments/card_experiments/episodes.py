"""Playing a policy through the evaluation deals."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import SyncVectorEnv

from card_agents.generators import own_generators
from card_envs.engine.cards import is_whole
from card_envs.engine.masked import without_mask
from card_envs.engine.policies import StatefulCaller
from card_envs.engine.records import Array
from card_envs.engine.seeds import FIRST_EVALUATION_SEED
from card_envs.errors import InputError
from card_envs.registry import describe, has_batch, keywords_of
from card_experiments.functions import FunctionPolicy
from card_experiments.lookup import find_policy

MAX_EPISODES = 1_000_000
MAX_SEED = 2**31 - 1
_TABLES = 1024


@dataclass
class Episodes:
    """Each array has one entry for each deal."""

    returns: Array
    steps: Array
    illegal_actions: Array
    metrics: dict[str, Array]

    @classmethod
    def empty(cls, count: int, metrics: Iterable[str]) -> "Episodes":
        steps, illegal_actions = np.zeros((2, count), np.int64)
        return cls(np.zeros(count), steps, illegal_actions, {name: np.zeros(count) for name in metrics})

    def note(self, deal: int, metrics: Mapping[str, float]) -> None:
        for name, value in metrics.items():
            self.metrics.setdefault(name, np.zeros(len(self.returns)))[deal] = value


def check_deals(episodes: Any, seed: Any) -> None:
    if not (is_whole(episodes) and 1 <= episodes <= MAX_EPISODES):
        raise InputError(f"episodes got {episodes!r}; it takes a whole number in 1..{MAX_EPISODES:,}")
    if not (is_whole(seed) and 0 <= seed <= MAX_SEED):
        raise InputError(f"seed got {seed!r}; it takes a whole number in 0..{MAX_SEED:,}")


def deal_seed(seed: int, deal: int) -> int:
    """`reset(seed=deal_seed(seed, k))` gives evaluation deal k. No training seed is so high."""
    return FIRST_EVALUATION_SEED + (int(seed) << 32) + deal


@contextmanager
def seeded(policies: list[Any], seed: int) -> Iterator[None]:
    """Within this, the seed decides what the policies do, whichever generator they draw from."""
    for place, policy in enumerate(policies):
        # A Stable-Baselines3 model would reseed the process and its training environment: leave it alone.
        if hasattr(policy, "set_random_seed") and not hasattr(policy, "learn"):
            policy.set_random_seed(int(np.random.SeedSequence([seed, place]).generate_state(1)[0]))
    with own_generators(seed, policies):
        yield


def play_episodes(
    policy: Any,
    env_id: str,
    episodes: int,
    seed: int,
    deterministic: bool,
    options: Mapping[str, Any],
    choice: dict[str, Any] | None = None,
    first_seed: int | None = None,
    watch: Callable[[Array], object] = lambda observations: None,
) -> Episodes:
    """One episode on each evaluation deal of `seed`, or on the deals from `first_seed` on.

    `watch` is shown the batch's observations after the reset and after every step.
    """
    first_seed = deal_seed(seed, 0) if first_seed is None else first_seed
    variant = describe(env_id, **options)
    encoding = keywords_of(env_id, **options).get("encoding", "features")
    keywords = {**options, "encoding": variant.encoding_for(policy, otherwise=encoding)}
    played = Episodes.empty(episodes, variant.game.metrics)
    if has_batch(env_id):
        tables = 1 if isinstance(policy, FunctionPolicy) else min(episodes, _TABLES)
        envs: Any = gym.make_vec(env_id, tables, **{**keywords, "autoreset_mode": "NextStep"})
        batch = envs.batch
    else:
        envs = gym.make_vec(env_id, 1, "sync", **keywords)
        batch = envs.envs[0].unwrapped.batch
    with closing(envs), seeded([policy, *variant.others().values()], seed):
        for first in range(0, episodes, envs.num_envs):
            caller = StatefulCaller(policy, envs.num_envs, deterministic, variant.mask_in_observation)
            start = envs.reset(seed=first_seed + first, options=choice)
            _play_one_each(envs, batch, caller, start, first, played, watch)
    return played


def reference_figures(
    env_id: str, options: Mapping[str, Any], episodes: int, first_seed: int
) -> tuple[float, float, float]:
    """The mean returns of `random` and `expert`, and `expert`'s steps, on the deals from `first_seed`."""
    plain = all(isinstance(value, str | int | float | None) for value in options.values())
    return (_kept_references if plain else _references)(env_id, episodes, first_seed, **options)


def _references(env_id: str, episodes: int, first_seed: int, /, **options: Any) -> tuple[float, float, float]:
    low, high = (
        play_episodes(
            find_policy(name, env_id, options), env_id, episodes, 0, False, options, None, first_seed
        )
        for name in ("random", "expert")
    )
    return float(low.returns.mean()), float(high.returns.mean()), float(high.steps.mean())


_kept_references = lru_cache(maxsize=256)(_references)  # A worker meets the same rungs in cell after cell.


def _play_one_each(
    envs: Any,
    batch: Any,
    caller: StatefulCaller,
    start: Any,
    first: int,
    played: Episodes,
    watch: Callable[[Array], object],
) -> None:
    """One episode at each table: taking the first episodes to end instead would favour short ones."""
    observations, info = without_mask(start[0])[0], start[1]
    watch(observations)
    live, starting = np.arange(min(envs.num_envs, len(played.returns) - first)), True
    while len(live):
        masks = info["action_mask"]
        actions = masks.argmax(axis=1)
        actions[live] = caller(live, observations[live], masks[live], np.full(len(live), starting))
        observations, rewards, terminated, truncated, info = envs.step(actions)
        observations = without_mask(observations)[0]
        watch(observations)
        played.returns[first + live] += rewards[live]
        played.steps[first + live] += 1
        played.illegal_actions[first + live] += info["illegal_action"][live]
        ended, starting = terminated | truncated, False
        if len(done := live[ended[live]]):
            for name, values in batch.metrics(ended).items():
                played.metrics[name][first + done] = values[done]
            if isinstance(envs, SyncVectorEnv):
                played.note(first, envs.call("latency_report")[0])
            live = live[~ended[live]]

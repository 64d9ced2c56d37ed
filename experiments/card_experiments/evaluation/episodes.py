"""Playing a policy through the evaluation deals."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, fields
from functools import lru_cache
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import SyncVectorEnv

import card_envs
from card_agents.policies.by_name import find_policy
from card_agents.policies.functions import FunctionPolicy
from card_agents.policies.text_agents import TextAgent
from card_agents.system.generators import own_generators
from card_envs.engine.definition.options import is_integer
from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.masked import OBSERVATION, with_mask, without_mask
from card_envs.engine.runtime.policies import StatefulCaller
from card_envs.engine.runtime.seeds import FIRST_EVALUATION_SEED
from card_envs.errors import InputError
from card_envs.registry import describe, has_batch, keywords_of

MAX_EPISODES = 1_000_000
MAX_SEED = 2**31 - 1
REFERENCES = ("random", "expert")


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

    def add_step(self, deals: Array, rewards: Array, were_illegal: Array) -> None:
        self.returns[deals] += rewards
        self.steps[deals] += 1
        self.illegal_actions[deals] += were_illegal

    def note(self, deals: Array, metrics: Mapping[str, Any]) -> None:
        for name, value in metrics.items():
            if name not in self.metrics:
                self.metrics[name] = np.zeros(len(self.returns))
            self.metrics[name][deals] = value


def check_deals(episodes: Any, seed: Any) -> None:
    if not (is_integer(episodes) and 1 <= episodes <= MAX_EPISODES):
        raise InputError(f"episodes got {episodes!r}; it takes a whole number in 1..{MAX_EPISODES:,}")
    if not (is_integer(seed) and 0 <= seed <= MAX_SEED):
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


class Observer:
    """Told of all that happens while episodes are played. This one does nothing."""

    def begin(self, envs: Any, first: int, observations: Any) -> None:
        """The tables of `envs` have been dealt the episodes from `first` on."""

    def before(self, masks: Array) -> None:
        """A step is due."""

    def after(self, live: Array, observations: Any, rewards: Array, info: dict[str, Any]) -> None:
        """A step was made. `live` are the tables whose episodes it was part of."""


def play_episodes(
    policy: Any,
    env_id: str,
    episodes: int,
    seed: int,
    deterministic: bool,
    options: Mapping[str, Any],
    *,
    reset_options: dict[str, Any] | None = None,
    first_seed: int | None = None,
    observer: Observer | None = None,
    most_tables: int = 1024,
) -> Episodes:
    """One episode on each evaluation deal of `seed`, or on the deals from `first_seed` on.

    Each table plays one episode at a time to its end: taking the first to end would favour short ones.
    With no observer, a `TextAgent` plays through `make_text`, and a step is then one answer.
    """
    in_words = isinstance(policy, TextAgent) and observer is None
    first_seed, observer = deal_seed(seed, 0) if first_seed is None else first_seed, observer or Observer()
    variant = describe(env_id, **options)
    functions = [each for each in variant.others().values() if isinstance(each, FunctionPolicy)]
    if isinstance(policy, FunctionPolicy):  # One function in two seats must know that it is shared.
        policy = next((each for each in functions if each.function == policy.function), policy)
    readers = [each for each in variant.others().values() if isinstance(each, TextAgent)]
    if isinstance(policy, TextAgent) and any(each.function == policy.function for each in readers):
        policy.refuse_sharing()
    is_function = isinstance(policy, FunctionPolicy | TextAgent)
    tables = (
        1 if is_function or readers or any(each.is_told for each in functions) else min(episodes, most_tables)
    )
    envs = _text_envs(policy, env_id, options) if in_words else _envs_for(policy, env_id, tables, options)
    played = Episodes.empty(episodes, variant.game.metrics)
    with closing(envs), seeded([policy, *variant.others().values()], seed):
        for first in range(0, episodes, envs.num_envs):
            is_masked = variant.mask_in_observation
            choose = (
                _asker(policy, is_masked)
                if in_words
                else _chooser(policy, envs.num_envs, deterministic, is_masked)
            )
            observations, info = envs.reset(seed=first_seed + first, options=reset_options)
            observer.begin(envs, first, observations)
            live, starting = np.arange(min(envs.num_envs, episodes - first)), True
            while len(live):
                observer.before(info["action_mask"])
                actions = choose(observations, info["action_mask"], live, starting)
                observations, rewards, terminated, truncated, info = envs.step(actions)
                if isinstance(policy, TextAgent) and not in_words:  # It has replaced such an answer itself.
                    info["illegal_action"] = policy.were_illegal
                observer.after(live, observations, rewards, info)
                played.add_step(first + live, rewards[live], info["illegal_action"][live])
                has_ended, starting = (terminated | truncated)[live], False
                if has_ended.any():
                    done, live = live[has_ended], live[~has_ended]
                    played.note(first + done, {name: info[name][done] for name in variant.game.metrics})
                    if isinstance(envs, SyncVectorEnv):
                        played.note(first + done, envs.call("extra_metrics")[0])
    return played


def _text_envs(agent: TextAgent, env_id: str, options: Mapping[str, Any]) -> Any:
    return SyncVectorEnv([lambda: card_envs.make_text(env_id, **asdict(agent.settings), **options)])


def _asker(agent: TextAgent, is_masked: bool) -> Callable[..., Any]:
    return lambda texts, masks, live, starting: [
        agent.call(with_mask(texts[OBSERVATION][0], masks[0]) if is_masked else texts[0], starts=starting)
    ]


def _envs_for(policy: Any, env_id: str, tables: int, options: Mapping[str, Any]) -> Any:
    usual = keywords_of(env_id, **options).get("encoding", "features")
    keywords = {**options, "encoding": describe(env_id, **options).encoding_for(policy, otherwise=usual)}
    if not has_batch(env_id):
        return gym.make_vec(env_id, 1, "sync", **keywords)
    return gym.make_vec(env_id, tables, **{**keywords, "autoreset_mode": "NextStep"})


def _chooser(policy: Any, tables: int, deterministic: bool, is_masked: bool) -> Callable[..., Any]:
    """A function that gives every table's action, and that keeps the policy's state for one episode each."""
    caller = StatefulCaller(policy, tables, deterministic, is_masked)

    def choose(observations: Any, masks: Array, live: Array, starting: bool) -> Array:
        actions, starts = masks.argmax(axis=1), np.full(len(live), starting)
        actions[live] = caller(live, without_mask(observations)[0][live], masks[live], starts)
        return actions

    return choose


def without_handicap(env_id: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options under which the references play. A handicap is the agent's, as is its time on a clock."""
    variant, fair = describe(env_id, **options), dict(options)
    for field in fields(variant.options):
        is_handicap = variant.game.handicap is not None and field.name == variant.game.handicap.option
        if is_handicap and getattr(variant.options, field.name) != field.default:
            fair[field.name] = field.default
    return fair if has_batch(env_id) else fair | {"clock": _stopped_clock}


def _stopped_clock() -> float:
    return 0.0


def play_reference(
    name: str,
    env_id: str,
    options: Mapping[str, Any],
    episodes: int,
    seed: int,
    first_seed: int | None = None,
) -> Episodes:
    """As `play_episodes`, for one end of the scale."""
    fair = without_handicap(env_id, options)
    policy = find_policy(name, env_id, fair)
    return play_episodes(policy, env_id, episodes, seed, False, fair, first_seed=first_seed)


def reference_figures(
    env_id: str, options: Mapping[str, Any], episodes: int, first_seed: int
) -> tuple[float, float, float]:
    """The mean returns of `random` and `expert`, and `expert`'s steps, on the deals from `first_seed`."""
    plain = all(isinstance(value, str | int | float | None) for value in options.values())
    return (_kept_references if plain else _references)(env_id, episodes, first_seed, **options)


def _references(env_id: str, episodes: int, first_seed: int, /, **options: Any) -> tuple[float, float, float]:
    low, high = (play_reference(name, env_id, options, episodes, 0, first_seed) for name in REFERENCES)
    return float(low.returns.mean()), float(high.returns.mean()), float(high.steps.mean())


_kept_references = lru_cache(maxsize=256)(_references)  # A worker meets the same rungs in cell after cell.

"""`check_game`: the contract that our games keep, for anyone's game."""

import copy
import io
import pickle
import warnings
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from importlib.util import find_spec
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils.env_checker import check_env, data_equivalence

from card_envs.authoring.plain_play import play_in_python
from card_envs.engine.definition.options import integer
from card_envs.engine.definition.records import Array
from card_envs.errors import InputError
from card_envs.factories import make_aec, make_parallel
from card_envs.registry import describe, has_batch, refuse_batch, resolve_id

_TABLES = 4


class _Skipped(Exception):
    """A check that cannot be made, and why."""


def check_game(env_id: str, steps: int = 300, **options: Any) -> dict[str, str]:
    """Play an id at random, and raise an `InputError` that names the first promise that it breaks.

    | check | holds that |
    | --- | --- |
    | `bounds` | as plain Python, every index, observation and scripted action is within its bounds |
    | `gymnasium`, `pettingzoo` | those libraries' own checkers pass |
    | `batch` | a batch gives what single environments give side by side |
    | `snapshots` | a snapshot, a copy and a pickle each go on with the very same game |
    | `leaks` | redealing what the learner has not seen changes neither its observation nor its mask |

    Args:
        env_id: A registered id on the simulated clock.
        steps: How many steps each check plays.
        **options: Options of the game. Check each corner of them with a call of its own.

    Returns:
        For each check, "passed", or "skipped" and why: `leaks` needs the game's `truth.redeal`.
    """
    integer(1, 10**7).check("steps", steps)
    env_id = resolve_id(env_id)
    if not has_batch(env_id):
        refuse_batch()
    describe(env_id, **options).game.check()
    outcomes = {}
    for name, check in _CHECKS.items():
        try:
            check(env_id, options, steps)
            outcomes[name] = "passed"
        except _Skipped as reason:
            outcomes[name] = f"skipped: {reason}"
        except (AssertionError, IndexError, OverflowError) as error:
            raise InputError(f"{env_id} fails the {name} check: {error}") from error
    return outcomes


def _require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)


def _same(one: Any, other: Any) -> bool:
    return data_equivalence(one, other, exact=True)


def _random_legal(random: np.random.Generator, masks: Array) -> Any:
    return (random.random(masks.shape) + masks).argmax(axis=-1)


def _play(env: Any, steps: int) -> Iterator[Any]:
    """All that a single environment returns under random play, across episodes."""
    random = np.random.default_rng(0)
    for _ in range(steps):
        yield (result := env.step(_random_legal(random, env.unwrapped.action_masks())))
        if result[2] or result[3]:
            yield env.reset()


def _bounds(env_id: str, options: dict[str, Any], steps: int) -> None:
    """This comes first, since compiled code checks no bounds and could crash the others."""
    play_in_python(describe(env_id, **options), steps)


def _gymnasium(env_id: str, options: dict[str, Any], steps: int) -> None:
    for encoding in ("features", "tokens"):
        options = options | {"encoding": encoding}
        check_env(gym.make(env_id, **options).unwrapped, skip_render_check=True)


def _pettingzoo(env_id: str, options: dict[str, Any], steps: int) -> None:
    if not find_spec("pettingzoo"):
        raise _Skipped("pettingzoo is not installed")
    from pettingzoo.test import api_test, parallel_api_test

    seated = describe(env_id).options.seat_options()
    options = {name: value for name, value in options.items() if name not in seated}
    with warnings.catch_warnings(), redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore", UserWarning)  # Advice against the dict that a mask needs.
        api_test(make_aec(env_id, **options), num_cycles=min(steps, 120))
        parallel_api_test(make_parallel(env_id, **options), num_cycles=steps)


def _batch(env_id: str, options: dict[str, Any], steps: int) -> None:
    batch, singles = (
        gym.make_vec(env_id, _TABLES, mode, **options) for mode in ("vector_entry_point", "sync")
    )
    random, results = np.random.default_rng(0), [each.reset(seed=0) for each in (batch, singles)]
    for step in range(steps):
        _require(_same(*results), f"at step {step}, a batch differs from single environments")
        actions = _random_legal(random, results[0][-1]["action_mask"])
        results = [each.step(actions) for each in (batch, singles)]  # type: ignore[misc]


def _snapshots(env_id: str, options: dict[str, Any], steps: int) -> None:
    env, restored = (gym.make(env_id, **options) for _ in range(2))
    env.reset(seed=0)
    restored.reset(seed=1)
    list(_play(env, 9))
    restored.unwrapped.set_state(env.unwrapped.get_state())  # type: ignore[attr-defined]
    copies = {"snapshot": restored, "copy": copy.deepcopy(env), "pickle": pickle.loads(pickle.dumps(env))}
    expected = tuple(_play(env, steps))
    for kind, other in copies.items():
        _require(_same(tuple(_play(other, steps)), expected), f"a {kind} goes on with another game")


def _leaks(env_id: str, options: dict[str, Any], steps: int) -> None:
    if not describe(env_id, **options).game.offers("truth", "redeal"):
        raise _Skipped("the game has no truth.redeal, which says what is hidden")
    envs: Any = gym.make_vec(env_id, _TABLES, **options)
    random = np.random.default_rng(0)
    envs.reset(seed=0)
    for step in range(steps):
        before = envs.batch.view() | {"action mask": envs.action_masks()}
        envs.redeal(_TABLES * step)
        after = envs.batch.view() | {"action mask": envs.action_masks()}
        for name in before:
            _require(_same(before[name], after[name]), f"at step {step}, {name} depends on what is hidden")
        envs.step(_random_legal(random, after["action mask"]))


_CHECKS: dict[str, Callable[[str, dict[str, Any], int], None]] = {
    "bounds": _bounds,
    "gymnasium": _gymnasium,
    "pettingzoo": _pettingzoo,
    "batch": _batch,
    "snapshots": _snapshots,
    "leaks": _leaks,
}

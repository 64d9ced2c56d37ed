"""Menagerie on the wall clock: the time that an agent takes to answer is time at the table."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, SupportsFloat, TypeAlias

import gymnasium as gym
import numpy as np

from card_envs.authoring import Array, CardEnv, InputError, Snapshot
from card_envs.games.menagerie.options import PLAY, MenagerieOptions

Clock: TypeAlias = Callable[[], float]
Step: TypeAlias = tuple[Array, Any, bool, bool, dict[str, Any]]


class _Stopwatch:
    """Times the answers of one episode, and tells the table how late each is."""

    def __init__(self, env: CardEnv, clock: Clock, time_scale: float | None = None) -> None:
        options = env.variant.options
        if not isinstance(options, MenagerieOptions):
            raise InputError(f"only Menagerie runs on the wall clock; got {env.variant.game.name}")
        if not callable(clock):
            raise InputError(f"option clock got {clock!r}; it takes a function that returns seconds")
        self._options = options if time_scale is None else replace(options, time_scale=time_scale)
        self._batch, self._clock = env.batch, clock
        self.latencies_ms: list[float] = []
        self._shown_at = 0.0

    def restart(self, latencies_ms: Sequence[float] = ()) -> None:
        self.latencies_ms = list(latencies_ms)
        self._shown_at = self._clock()

    def step(self, play: Callable[[Any], Step], action: Any) -> Step:
        # Whole microseconds, or 0.15 - 0.1 seconds would fall short of a 50 ms tick.
        latency_ms = max(round(1000 * (self._clock() - self._shown_at), 3), 0.0)
        state = self._batch.states[0]
        timed, dropped = state.phase == PLAY, int(state.dropped)
        if timed:
            game_ms = round(latency_ms / self._options.time_scale, 6)
            state.thinking_ms = int(min(game_ms, self._options.ticks * self._options.tick_ms))
        try:
            observation, reward, terminated, truncated, info = play(action)
        finally:
            state.thinking_ms = 0
        if timed:
            self.latencies_ms.append(latency_ms)
        info = {**info, "dropped_action": int(state.dropped) > dropped}
        if terminated or truncated:
            info.update(self.report())
        self._shown_at = self._clock()
        return observation, reward, terminated, truncated, info

    def report(self) -> dict[str, float]:
        median, slowest = np.percentile(self.latencies_ms or [0.0], [50, 99]).tolist()
        dropped = float(self._batch.states[0].dropped)
        return {"latency_median_ms": median, "latency_p99_ms": slowest, "dropped_actions": dropped}


class RealTime(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Puts any Menagerie on the wall clock. It never sleeps.

    `clock` returns seconds. `time_scale` is real seconds to one of the game's; by default the game's option.
    """

    def __init__(
        self, env: gym.Env, clock: Clock = time.perf_counter, time_scale: float | None = None
    ) -> None:
        game = getattr(env, "unwrapped", env)
        if not isinstance(game, CardEnv):
            raise InputError(f"RealTime wraps one Menagerie from gym.make; got {type(game).__name__}")
        if env.has_wrapper_attr("latency_report"):
            raise InputError("this environment is already on the wall clock")
        given = {"time_scale": time_scale} | ({} if clock is time.perf_counter else {"clock": clock})
        gym.utils.RecordConstructorArgs.__init__(self, _disable_deepcopy=True, **given)
        gym.Wrapper.__init__(self, env)
        self._stopwatch = _Stopwatch(game, clock, time_scale)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        outcome = self.env.reset(seed=seed, options=options)
        self._stopwatch.restart()
        return outcome

    def step(self, action: Any) -> tuple[Array, SupportsFloat, bool, bool, dict[str, Any]]:
        return self._stopwatch.step(self.env.step, action)

    def latency_report(self) -> dict[str, float]:
        """The episode so far: median and 99th-percentile latency in real ms, and dropped actions."""
        return self._stopwatch.report()


class RealTimeEnv(CardEnv):
    """The same as an id of its own, which stays on the clock when it is unwrapped."""

    def __init__(self, game: str, clock: Clock = time.perf_counter, **keywords: Any) -> None:
        super().__init__(game, **keywords)
        self._stopwatch = _Stopwatch(self, clock)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        outcome = super().reset(seed=seed, options=options)
        self._stopwatch.restart()
        return outcome

    def step(self, action: Any) -> Step:
        return self._stopwatch.step(super().step, action)

    def get_state(self) -> Snapshot:
        return replace(super().get_state(), adapter=tuple(self._stopwatch.latencies_ms))

    def set_state(self, state: Snapshot) -> None:
        super().set_state(state)
        self._stopwatch.restart(state.adapter if isinstance(state.adapter, tuple) else ())

    def latency_report(self) -> dict[str, float]:
        """As `RealTime.latency_report`."""
        return self._stopwatch.report()

    extra_metrics = latency_report

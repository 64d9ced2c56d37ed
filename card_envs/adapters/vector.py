"""Gymnasium's `VectorEnv`, in all three autoreset modes."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from card_envs.adapters.shared import BatchAdapter
from card_envs.engine.definition.layout import (
    ELAPSED_ROW,
    EXECUTED_ROW,
    FIRST_METRIC_ROW,
    FIRST_TRUE_ROW,
    ILLEGAL_ROW,
    REWARD_ROW,
    TERMINATED_ROW,
    TRUNCATED_ROW,
    new_results,
)
from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.masked import with_mask
from card_envs.errors import InputError
from card_envs.rendering import RENDER_FPS, RENDER_MODES


class ManyTables(BatchAdapter):
    """What Gymnasium's and Stable-Baselines3's vector APIs have in common."""

    _action_count: int

    def _write_actions(self, actions: ArrayLike) -> None:
        given = np.asarray(actions)
        if given.dtype.kind not in "iu" or given.shape != (self.batch.size,):
            raise InputError(
                f"actions are {self.batch.size} integers, one for each table; "
                f"got {given.dtype} of shape {given.shape}"
            )
        self.batch.actions[0] = given

    def _own(self, by_table: Array) -> Array:
        return by_table

    @property
    def np_random_seed(self) -> Any:
        """The seed that each table's deals come from, whether it was given or drawn."""
        return tuple(self.batch.seeds().tolist())

    def _masks(self) -> Array:
        return self.batch.masks[0, :, : self._action_count].copy()

    def _encoded(self) -> Any:
        """The observations of all tables, as one array or one dict of arrays. A window shows them too."""
        if self._renderer.mode == "human":
            self._frames()
        observations = self._encode(self.batch.tokens[0])
        if self._masked:
            return with_mask(observations, self.batch.masks[0, :, : self._action_count])
        return observations

    def _each_encoded(self, which: Array) -> Any:
        """An observation for each of the tables that `which` marks."""
        observations = self._encode(self.batch.tokens[0, which])
        if self._masked:
            return list(map(with_mask, observations, self.batch.masks[0, which, : self._action_count]))
        return observations

    def _table_infos(self, tables: Array | slice, with_metrics: bool | None) -> list[dict[str, Any]]:
        """The info that a single environment would give, for each of the tables that `tables` selects."""
        reports, masks = (
            self.batch.reports[0, tables],
            self.batch.masks[0, tables, : self._action_count].copy(),
        )
        infos = [
            {"action_mask": mask, "illegal_action": illegal, "executed_action": executed}
            for mask, illegal, executed in zip(
                masks, reports["illegal"].tolist(), reports["executed"].tolist(), strict=True
            )
        ]
        columns = {"elapsed_ms": reports["elapsed_ms"]} if self._timed else {}
        if self._trial_info:
            columns["same_trial"] = self._same_trial(self.batch.tokens[0, tables])
        if with_metrics:
            wanted = np.zeros(self.batch.size, bool)
            wanted[tables] = True
            columns |= {name: values[tables] for name, values in self.batch.metrics(wanted).items()}
        for name, values in columns.items():
            for info, value in zip(infos, values.tolist(), strict=True):
                info[name] = value
        return infos

    def action_masks(self) -> Array:
        """`[table, action]`: True for each legal action."""
        self.batch.require_dealt()
        return self._masks().view(bool)


def _autoreset_mode(mode: Any) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        names = ", ".join(known.value for known in AutoresetMode)
        raise InputError(f"option autoreset_mode got {mode!r}; it takes one of {names}") from None


def _marked(values: dict[str, Array], present: Array) -> dict[str, Any]:
    """Gymnasium's layout of info: each array is zero where absent, and `_key` says where it is present."""
    for key in list(values):
        values[f"_{key}"] = present.copy()
    return values


def _only(values: dict[str, Array], present: Array) -> dict[str, Any]:
    for array in values.values():
        array[~present] = 0
    return _marked(values, present)


class CardVectorEnv(ManyTables, VectorEnv):
    """What `gym.make_vec(id, num_envs, ...)` gives: many tables, stepped by one compiled call.

    It takes the arguments of `CardEnv`, and these.

    Args:
        num_envs: How many tables there are.
        autoreset_mode: "NextStep", "SameStep" or "Disabled", as Gymnasium defines them. Under "NextStep",
            the action on a reset step is ignored.
        max_episode_steps: A limit that truncates episodes.
        threads: How many threads share a large batch. Results do not depend on it.
    """

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        encoding: str = "features",
        on_illegal: str = "replace",
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        threads: int = 1,
        **options: Any,
    ) -> None:
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self._attach(
            game,
            options,
            encoding,
            render_mode,
            copies=8,  # Gymnasium builds a space for the whole batch, through several copies of its bounds.
            size=num_envs,
            on_illegal=on_illegal,
            autoreset=self.autoreset_mode is AutoresetMode.NEXT_STEP,
            max_episode_steps=max_episode_steps,
            threads=threads,
        )
        self.metadata = {
            "render_modes": list(RENDER_MODES),
            "render_fps": RENDER_FPS,
            "autoreset_mode": self.autoreset_mode,
        }
        self.num_envs, self.render_mode = self.batch.size, render_mode
        self.single_action_space = self.variant.action_space()
        self._action_count = int(self.single_action_space.n)
        self.single_observation_space = self._observation_space(self._action_count)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._all = np.ones(self.num_envs, bool)
        keys, metrics = ["action_mask", "illegal_action", "executed_action"], self.variant.game.metrics
        keys += ["elapsed_ms"] * self._timed + ["same_trial"] * self._trial_info
        self._result_sizes = self.num_envs, self._action_count, len(metrics), len(keys)
        # Where each entry of an info lies in the `Results` of a step.
        self._marks = [(f"_{key}", row) for row, key in enumerate(keys, FIRST_TRUE_ROW)]
        first_ended = FIRST_TRUE_ROW + len(keys)
        self._metric_rows = [
            (name, FIRST_METRIC_ROW + place, f"_{name}", first_ended + place)
            for place, name in enumerate(metrics)
        ]

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        which = self._all
        if isinstance(options, dict) and "reset_mask" in options:
            options = dict(options)
            which = np.array(options.pop("reset_mask"))
            if which.dtype != bool or which.shape != (self.num_envs,):
                raise InputError(
                    f"reset_mask takes {self.num_envs} booleans; got {which.dtype} of shape {which.shape}"
                )
        starts_afresh = seed is not None or not self.batch.is_dealt
        self.batch.reset(seed, options, which)
        super().reset(seed=self.batch.seeds().item(0) if starts_afresh else None)
        return self._encoded(), _only(self._step_info(), which)

    def step(self, actions: ArrayLike) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        self._write_actions(actions)
        results = new_results(*self._result_sizes)
        self.batch.step(results)
        masks, numbers, integers, flags = results
        terminated, truncated = flags[TERMINATED_ROW], flags[TRUNCATED_ROW]
        metrics = {}
        if np.count_nonzero(flags[:ILLEGAL_ROW]):
            for name, row, key, mark in self._metric_rows:
                metrics[name], metrics[key] = numbers[row], flags[mark]
            if self.autoreset_mode is AutoresetMode.SAME_STEP:
                info = self._restart(terminated | truncated, metrics) | _marked(self._step_info(), self._all)
                return self._encoded(), numbers[REWARD_ROW], terminated, truncated, info
        info = {
            "action_mask": masks,
            "illegal_action": flags[ILLEGAL_ROW],
            "executed_action": integers[EXECUTED_ROW],
        }
        if self._timed:
            info["elapsed_ms"] = integers[ELAPSED_ROW]
        if self._trial_info:
            info["same_trial"] = self._same_trial(self.batch.tokens[0])
        for key, row in self._marks:
            info[key] = flags[row]
        info |= _marked(self.batch.metrics(self._all), self._all) if self._metrics_every_step else metrics
        return self._encoded(), numbers[REWARD_ROW], terminated, truncated, info

    def _restart(self, ended: Array, metrics: dict[str, Any]) -> dict[str, Any]:
        final_obs = np.full(self.num_envs, None, object)
        for index, observation in zip(np.flatnonzero(ended), self._each_encoded(ended), strict=True):
            final_obs[index] = observation
        final_info = {**_only(self._step_info(), ended), **metrics}
        self.batch.restart(ended)
        return {
            "final_obs": final_obs,
            "_final_obs": ended,
            "final_info": final_info,
            "_final_info": ended.copy(),
        }

    def _step_info(self) -> dict[str, Array]:
        reports = self.batch.reports[0]
        info = {
            "action_mask": self._masks(),
            "illegal_action": reports["illegal"].copy(),
            "executed_action": reports["executed"].copy(),
        }
        if self._timed:
            info["elapsed_ms"] = reports["elapsed_ms"].copy()
        if self._trial_info:
            info["same_trial"] = self._same_trial(self.batch.tokens[0])
        if self._metrics_every_step:
            info.update(self.batch.metrics(self._all))
        return info

    def render(self) -> tuple[Any, ...] | None:
        frames = self._frames()
        return None if frames[0] is None else tuple(frames)

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_renderer"):  # Older Gymnasiums also close what a refused option left half made.
            self._renderer.close()

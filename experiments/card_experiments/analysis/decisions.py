"""A row for each decision of the evaluation deals, with the game's own columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from card_envs.engine.definition.analysis import Log
from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.truth import best_actions
from card_experiments.evaluation.episodes import Observer, play_episodes


class _DecisionLog(Observer):
    def __init__(self) -> None:
        self.parts: list[dict[str, Array]] = []

    def begin(self, envs: Any, first: int, observations: Any) -> None:
        self._batch, self._first, self._step, game = envs.batch, first, 0, envs.variant.game
        self._log = (game.module("analysis").GameLog if game.offers("analysis", "GameLog") else Log)(
            envs.batch
        )
        self._has_best = game.offers("truth", "best_actions")
        self._names = np.array(envs.variant.options.action_names(envs.batch.seats[0]))

    def before(self, masks: Array) -> None:
        self._choices, self._best = masks.sum(axis=1), best_actions(self._batch) if self._has_best else None
        self._log.before()

    def after(self, live: Array, observations: Any, rewards: Array, info: dict[str, Any]) -> None:
        played, best = info["executed_action"], self._best
        is_kept, own_columns = self._log.after(played, best)
        rows = live[(is_kept & (self._choices > 1))[live]]
        if len(rows) or not self.parts:  # Even with no decision at all, the columns have their names.
            part = {
                "episode": self._first + rows,
                "step": np.full(len(rows), self._step),
                "action": played[rows],
                "action_name": self._names[played[rows]],
                "illegal": info["illegal_action"][rows],
                "reward": rewards[rows],
                "legal_actions": self._choices[rows],
            }
            if best is not None:
                part |= {"best_actions": best[rows].sum(1), "best": best[rows, played[rows]]}
            self.parts.append(part | {name: column[rows] for name, column in own_columns.items()})
        self._step += 1


def log_episodes(
    policy: Any, env_id: str, episodes: int, seed: int, deterministic: bool, options: Mapping[str, Any]
) -> tuple[dict[str, Array], dict[str, Array]]:
    """The columns of the decisions, in the order of episodes and steps, and those of the episodes."""
    log = _DecisionLog()
    played = play_episodes(policy, env_id, episodes, seed, deterministic, options, observer=log)
    decisions = {name: np.concatenate([part.pop(name) for part in log.parts]) for name in list(log.parts[0])}
    order = np.argsort(decisions["episode"], kind="stable")
    return {name: _widened(column[order]) for name, column in decisions.items()}, {
        "return": played.returns,
        **played.metrics,
    }


def _widened(column: Array) -> Array:
    """A state keeps small integers, on which a user's arithmetic would overflow."""
    return column.astype(np.int64) if column.dtype.kind in "iu" else column

"""One game, played one advance at a time and remembered as the learner's seat saw it."""

import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from card_envs.engine.definition.options import integer
from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.batch import Batch
from card_envs.engine.runtime.seating import Seating
from card_envs.registry import describe, keywords_of
from card_envs.rendering.scene import Scene
from card_experiments.recording.replays import Replay, Seat


class Step(NamedTuple):
    action: int | None  # The learner's, or None if it did not attend.
    reward: float
    tokens: Array  # What the learner saw next.
    mask: Array


class RecordedGame:
    """Deals the game that `plan` describes. Seats that have actions there are driven through `step`."""

    def __init__(self, plan: Replay, on_illegal: str = "replace") -> None:
        self.variant = describe(plan.env, **plan.options)
        self.seat = self.variant.options.learner_seat
        self._step_limit = keywords_of(plan.env, **plan.options).get("max_episode_steps")
        integer(1, 2**62).or_none().check("max_episode_steps", self._step_limit)
        self._plan = plan
        self._seats: list[Seat] = []
        scripted = {}
        for seat, name in enumerate(self.variant.options.seat_names()):
            player = plan.seats[name].player
            if plan.seats[name].actions is None:
                scripted[seat] = self.variant.scripted_player(player, seat, f"the scripted player of {name}")
            self._seats.append(Seat(player) if seat in scripted else Seat(player, [], bytearray()))
        self.names = _display_names([seat.player for seat in self._seats])
        self._fields = self.variant.fields("tokens")
        self._batch = Batch(self.variant, seating=Seating.every_seat(but=scripted), on_illegal=on_illegal)
        self._batch.reset([plan.seed])
        self.steps = [Step(None, 0.0, self.tokens(self.seat), self.mask(self.seat).copy())]

    def _agent(self, seat: int) -> int:
        return self._batch.seats.index(seat)

    def tokens(self, seat: int) -> Array:
        return self._batch.tokens[self._agent(seat), 0]

    def mask(self, seat: int) -> Array:
        return self._batch.masks[self._agent(seat), 0, : len(self.variant.options.action_names(seat))]

    def due(self) -> list[int]:
        """The unscripted seats that attend this step, and so owe an action."""
        attends = self._batch.reports["attends"][:, 0]
        return [seat for agent, seat in enumerate(self._batch.seats) if attends[agent]]

    def moves_made(self, seat: int) -> int:
        return len(self._seats[seat].actions or ())

    @property
    def over(self) -> bool:
        """Whether the learner's episode has ended, as it would have under Gymnasium."""
        report = self._batch.reports[0, 0]
        return bool(
            report["terminated"] or (report["attends"] and self.moves_made(self.seat) == self._step_limit)
        )

    def step(self, actions: Mapping[int, int]) -> None:
        """Advance on an action from each seat that is due."""
        batch = self._batch
        for agent, seat in enumerate(batch.seats):
            batch.actions[agent, 0] = actions.get(seat, len(self.mask(seat)) - 1)
        seen = {seat: self.tokens(seat) for seat in actions}
        batch.step()
        executed = {seat: int(batch.reports["executed"][self._agent(seat), 0]) for seat in actions}
        for seat, action in executed.items():
            log: Any = self._seats[seat]
            log.actions.append(action)
            log.checks.append(checksum(seen[seat], action))
        reward, mask = float(batch.reports["reward"][0, 0]), self.mask(self.seat).copy()
        self.steps.append(Step(executed.get(self.seat), reward, self.tokens(self.seat), mask))

    def scene(self, step: int = -1) -> Scene:
        step %= len(self.steps)
        before = self._fields.decode(self.steps[step - 1].tokens) if step else None
        view = self._fields.decode(self.steps[step].tokens)
        return Scene(self.variant.options, view, self.seat, self.names, before, self.steps[step].mask)

    def result(self) -> dict[str, float]:
        """The learner's return and the game's metrics, so far."""
        metrics = self._batch.metrics(np.ones(1, bool))
        return {
            "return": sum(step.reward for step in self.steps),
            **{k: v.item() for k, v in metrics.items()},
        }

    def replay(self) -> Replay:
        seats = dict(zip(self.variant.options.seat_names(), self._seats, strict=True))
        return replace(self._plan, seats=seats, result=self.result() if self.over else None)


def checksum(tokens: Array, action: int) -> int:
    return zlib.crc32(np.append(tokens, action).astype("<i2").tobytes()) & 0xFF


def _display_names(players: list[str]) -> list[str]:
    """A run's folder goes by its last part, and players who share a name get their seat's number."""
    short = [PurePath(player).name or player for player in players]
    return [name if short.count(name) == 1 else f"{name} {seat}" for seat, name in enumerate(short)]

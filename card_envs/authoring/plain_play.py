"""Playing a game's rules as plain Python, where NumPy checks the indices that compiled code does not."""

from typing import Any

import numpy as np

from card_envs.engine.definition.fields import TOKEN
from card_envs.engine.definition.game import ScriptedPlayer
from card_envs.engine.definition.layout import RANDOM
from card_envs.engine.definition.records import Array
from card_envs.engine.definition.variant import Variant

_PLAYERS_TRIED = 6


class _PlainTable:
    """One episode. A seat in `scripted` is played by that player, and any other at random."""

    def __init__(
        self, variant: Variant, scripted: dict[int, ScriptedPlayer], random: np.random.Generator
    ) -> None:
        self._rules, self._players = variant.game.module("rules"), variant.game.module("players")
        self._variant, self._scripted, self._random = variant, scripted, random
        self._fields, self._knowledge = variant.fields("tokens"), variant.knowledge(scripted)
        self._setup = setup = variant.setup(scripted)[0]
        self._seats, self._options = range(setup.seats), setup.options
        self._state, self._memories = (
            np.zeros(1, self._rules.STATE)[0],
            np.zeros(setup.seats, self._players.MEMORY),
        )
        for streams in (self._state.streams, self._memories["stream"]):
            streams[...] = random.integers(2**63, size=streams.shape)
        self._state.fresh = True
        self._rules.deal(self._state, self._options, setup.free_deal)
        if self.is_over():
            raise AssertionError("the game is finished as soon as it is dealt")

    def is_over(self) -> bool:
        return all(self._rules.finished(self._state, self._options, seat) for seat in self._seats)

    def advance(self) -> None:
        state, rewards = self._state, np.zeros(len(self._seats))
        actions = np.array([self._action(seat) for seat in self._seats])
        state.fresh = False
        self._rules.advance(state, self._options, actions, rewards)
        if not np.isfinite(rewards).all():
            raise AssertionError(f"advance wrote the rewards {rewards}")
        for seat in self._seats:
            self._rules.measure(state, self._options, seat, np.zeros(len(self._variant.game.metrics)))
            if self.is_over():
                self._observe(seat)

    def _observe(self, seat: int) -> Array:
        observation, before = np.zeros(self._fields.size, TOKEN), self._state.tobytes()
        self._rules.observe(self._state, self._options, seat, observation)
        if self._state.tobytes() != before:
            raise AssertionError("observe changes the state")
        for name, field in self._fields.items():
            values = observation[field.slice]
            if values.min() < field.low or values.max() > field.high:
                raise AssertionError(f"field {name} is {values.tolist()}, outside {field.low}..{field.high}")
        return observation

    def _action(self, seat: int) -> int:
        rules, observation = self._rules, self._observe(seat)
        where: tuple[Any, ...] = self._state, self._options, seat
        mask = np.zeros(self._setup.wait[seat] + 1, np.int8)
        if rules.finished(*where) or not (self._state.fresh or rules.attends(*where)):
            return len(mask) - 1
        rules.legal(*where, mask)
        if not mask.any() or ((mask != 0) & (mask != 1)).any():
            raise AssertionError(
                f"legal gives seat {seat} the mask {mask.tolist()}: it takes 0s, and at least one 1"
            )
        if (player := self._scripted.get(seat)) is None:
            return int(self._random.choice(np.flatnonzero(mask)))
        action = self._players.act(
            self._memories[seat],
            player.kind,
            player.parameter,
            self._options,
            self._knowledge,
            observation,
            mask,
        )
        if not (0 <= action < len(mask) and mask[action]):
            raise AssertionError(
                f"the scripted player of kind {player.kind} chose the illegal action {action}"
            )
        return int(action)


def play_in_python(variant: Variant, advances: int) -> None:
    """Play so many advances at random, and a few with each kind of scripted player in one seat."""
    random, seat = np.random.default_rng(0), variant.options.learner_seat
    roster = variant.game.roster(variant.options, seat).values()
    kinds = list({player.kind: player for player in roster if player.kind != RANDOM}.values())[
        :_PLAYERS_TRIED
    ]
    with np.errstate(over="ignore"):  # Random streams wrap round on purpose.
        for scripted in [{}, *({seat: player} for player in kinds)]:
            table = _PlainTable(variant, scripted, random)
            for _ in range(advances // len(kinds) if scripted else advances):
                table = _PlainTable(variant, scripted, random) if table.is_over() else table
                table.advance()

"""A game with its options settled."""

from collections.abc import Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
from gymnasium.spaces import Discrete

from card_envs.engine.definition.fields import ENCODINGS, Fields, without_mask
from card_envs.engine.definition.game import Game, ScriptedPlayer
from card_envs.engine.definition.layout import AGENT, RANDOM, integers_record, setup_record
from card_envs.engine.definition.options import FLAG, Options
from card_envs.engine.definition.records import MAX_ACTIONS, MAX_SEATS, MAX_TOKENS, Array
from card_envs.errors import InputError


@dataclass(frozen=True)
class Variant:
    game: Game
    options: Options
    mask_in_observation: bool = False  # For the learner, and for any policy that declares no space.

    @classmethod
    def create(cls, game_path: str, keywords: Mapping[str, Any]) -> Self:
        """From a `module:GAME` path and unchecked options."""
        game = resolve_name(game_path)
        options = dict(keywords)
        mask_in_observation = options.pop("mask_in_observation", False)
        FLAG.check("mask_in_observation", mask_in_observation)
        variant = cls(game, game.options.from_keywords(options), mask_in_observation)
        variant.others()
        if isinstance(variant.options.opponents, str):  # Checked even where there is no seat for it.
            variant.scripted_player(variant.options.opponents, 0, "option opponents")
        return variant

    def fields(self, encoding: str) -> Fields:
        return Fields(self.options.fields(), encoding, self.options.action_axis, self.options.trial_clock)

    def true_fields(self, encoding: str) -> Fields:
        """The fields of `true_state`."""
        return Fields(self.game.truth("fields")(self.options), encoding)

    def action_space(self, seat: int | None = None) -> Discrete:
        return Discrete(len(self.options.action_names(self.options.learner_seat if seat is None else seat)))

    def encoding_for(self, policy: Any, seat: int | None = None, otherwise: str = "features") -> str:
        """The encoding that `policy` reads, going by the spaces that it declares. Refuses a misfit."""
        actions = getattr(policy, "action_space", None)
        if actions is not None and getattr(actions, "n", None) != self.action_space(seat).n:
            raise InputError(f"the policy acts in {actions}, but its seat has {self.action_space(seat)}")
        space, _ = without_mask(getattr(policy, "observation_space", None))
        if space is None:
            return otherwise
        fitting = [encoding for encoding in ENCODINGS if space.shape == (self.fields(encoding).size,)]
        if not fitting:
            sizes = " or ".join(f"{self.fields(encoding).size} {encoding}" for encoding in ENCODINGS)
            raise InputError(
                f"the policy reads observations of shape {space.shape}, but this game gives {sizes}"
            )
        # A size alone may fit by chance, so the values must fit too.
        for encoding in fitting:
            if self.fields(encoding).fits(space):
                return encoding
        raise InputError(
            f"the policy's observations have the size of this game's {fitting[0]}, but other values: "
            "it was made for another game, other options or another encoding"
        )

    def scripted_player(self, name: str, seat: int, subject: str) -> ScriptedPlayer:
        roster = self.game.roster(self.options, seat)
        if name not in roster:
            listed = ", ".join(self.game.listed_players(self.options, seat))
            raise InputError(f"{subject} got {name!r}; it takes one of {listed}")
        return roster[name]

    def others(self) -> dict[int, Any]:
        """Who fills each seat but the learner's: a `ScriptedPlayer` or a policy."""
        seats = [seat for seat in range(len(self.options.seat_names())) if seat != self.options.learner_seat]
        return {
            seat: self.scripted_player(player, seat, f"option {option}")
            if isinstance(player, str)
            else player
            for seat, (option, player) in zip(seats, self.options.lineup(), strict=True)
        }

    def knowledge(self, scripted: Mapping[int, ScriptedPlayer]) -> Array:
        if any(player.informed for player in scripted.values()):
            return self.game.module("players").knowledge(self.options)
        return np.zeros(0)

    def setup(self, scripted: Mapping[int, ScriptedPlayer]) -> Array:
        """The record that kernels share. Seats without a scripted player are agents, the learner's first."""
        fields, seats = self.fields("tokens"), range(len(self.options.seat_names()))
        actions = max(len(self.options.action_names(seat)) for seat in seats)
        if len(seats) > MAX_SEATS or actions > MAX_ACTIONS or fields.size > MAX_TOKENS:
            raise InputError(
                f"{self.game.name} has {len(seats)} seats, {actions} actions and {fields.size} tokens; "
                f"the engine takes at most {MAX_SEATS}, {MAX_ACTIONS} and {MAX_TOKENS}"
            )
        integers = self.options.integers()
        # One record type for all of a game's options, so that it compiles once.
        names = sorted({*fields, *self.options.optional_fields})
        starts = {name: fields[name].slice.start if name in fields else -1 for name in names}
        options = integers_record({**integers, "at": starts})
        setup = np.zeros(
            1, setup_record(options, self.game.module("rules").STATE, self.game.module("players").MEMORY)
        )
        setup["options"] = (*integers.values(), tuple(starts.values()))
        agents = sorted(
            (seat for seat in seats if seat not in scripted), key=lambda s: s != self.options.learner_seat
        )
        setup["seats"], setup["agents"], setup["tokens"] = len(seats), len(agents), fields.size
        setup["seat_of_agent"][0, : len(agents)] = agents
        setup["free_deal"]["first_seat"] = -1
        for seat in seats:
            player = scripted.get(seat, ScriptedPlayer(AGENT, ""))
            setup["kind"][0, seat], setup["parameter"][0, seat] = player.kind, player.parameter
            setup["is_blind"][0, seat] = player.blind or player.kind == RANDOM
            setup["wait"][0, seat] = len(self.options.action_names(seat)) - 1
        return setup

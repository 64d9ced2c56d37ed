"""Seating a game from what the user typed, and asking its policies for their actions."""

import dataclasses
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from card_agents.policies.by_name import with_opponents_found
from card_agents.policies.text_agents import refuse_unused_text
from card_envs.adapters.text.settings import TextSettings
from card_envs.engine.definition.options import Options
from card_envs.engine.runtime.encoding import Encoder
from card_envs.engine.runtime.policies import StatefulCaller
from card_envs.engine.runtime.seeds import table_seeds
from card_envs.errors import InputError
from card_envs.registry import describe, keywords_of
from card_experiments.evaluation.episodes import seeded
from card_experiments.recording.recorded_game import RecordedGame
from card_experiments.recording.replays import Replay, Seat


def replay_options(options: Options) -> list[str]:
    """The options that a replay may hold. Who plays is in its seats instead."""
    plain = [each.name for each in dataclasses.fields(options) if each.name not in options.seat_options()]
    return [*plain, "max_episode_steps"]


class Lineup:
    """`policy` plays the learner's seat under the name `label`. With None, the caller plays it."""

    def __init__(
        self,
        env_id: str,
        options: Mapping[str, Any],
        seed: int,
        label: str,
        policy: Any = None,
        deterministic: bool = False,
        text: TextSettings | None = None,
    ) -> None:
        if "game" in options:
            raise InputError("option game cannot be changed here: register an id for that game")
        table_seeds([seed], 1)
        found = with_opponents_found(env_id, options, text)
        variant, keywords = describe(env_id, **found), keywords_of(env_id, **options)
        variant.fields(keywords.get("encoding", "features"))
        learner, names = variant.options.learner_seat, variant.options.seat_names()
        players = [player for _, player in variant.options.lineup()]
        players.insert(learner, policy)
        refuse_unused_text(text, players)
        typed = dataclasses.replace(
            variant.options, **{name: options[name] for name in options.keys() & vars(variant.options)}
        )
        labels = [each if isinstance(each, str) else type(each).__name__ for _, each in typed.lineup()]
        labels.insert(learner, label)

        seats = {
            name: Seat(labels[seat], None if isinstance(players[seat], str) else [])
            for seat, name in enumerate(names)
        }
        kept = {name: value for name, value in options.items() if name in replay_options(variant.options)}
        self.recorded = RecordedGame(Replay(env_id, kept, seed, seats), keywords.get("on_illegal", "replace"))

        self.seeded = partial(seeded, [policy, *variant.others().values()], seed)
        if hasattr(policy, "play_as_dealt"):
            policy.play_as_dealt([seed])
        self._policies = {}
        for seat, player in enumerate(players):
            if player is not None and not isinstance(player, str):
                encoding = variant.encoding_for(player, seat, keywords.get("encoding", "features"))
                caller = StatefulCaller(
                    player, 1, deterministic and seat == learner, variant.mask_in_observation
                )
                self._policies[seat] = (caller, Encoder(variant.fields(encoding)))

    def step(self, action: int | None = None) -> None:
        """Advance once. `action` is the learner's, if no policy plays that seat and it is due."""
        recorded, actions = self.recorded, {}
        for seat in recorded.due():
            if seat in self._policies:
                caller, encode = self._policies[seat]
                seen, starts = (
                    encode(recorded.tokens(seat)[None].copy()),
                    np.array([recorded.moves_made(seat) == 0]),
                )
                actions[seat] = int(caller(np.zeros(1, int), seen, recorded.mask(seat)[None], starts)[0])
            else:
                assert action is not None
                actions[seat] = action
        recorded.step(actions)

    def play_out(self) -> RecordedGame:
        with self.seeded():
            while not self.recorded.over:
                self.step()
        return self.recorded

"""The expert with one ability taken away, and policies with no memory, for four-player Menagerie."""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np

import card_envs
from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.policies import State
from card_envs.games.menagerie.options import NAME_COUNT, NAMES, NAMING, PASS, PLAY, WAIT
from card_envs.registry import describe

View = Mapping[str, Array]
LETTERS = np.array([len(name) for name in NAMES])
# Three adults leave no name shorter than these to each other.
LONGEST_FOUR = np.argsort(LETTERS)[-4:]


def longest_free_name(masks: Array, letters: float = LETTERS.max()) -> Array:
    return (masks[:, :NAME_COUNT] * LETTERS * (letters >= LETTERS)).argmax(1)


class Policy:
    """Reads tokens. A subclass chooses from the decoded view."""

    env_id = "Menagerie"

    def __init__(self) -> None:
        self._fields = describe(self.env_id).fields("tokens")
        self.observation_space = self._fields.space()
        self._random = np.random.default_rng()

    def set_random_seed(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)


class ChangedExpert(Policy):
    """The expert, with `change` between its choices and the table. Some changes have an `amount`."""

    def __init__(self, amount: float = 0) -> None:
        super().__init__()
        self._amount = amount
        self._expert = card_envs.scripted("expert", self.env_id)

    def set_random_seed(self, seed: int) -> None:
        super().set_random_seed(seed)
        self._expert.set_random_seed(seed)

    def predict(
        self, observation: Array, state: State, episode_start: Array, deterministic: bool, action_masks: Array
    ) -> tuple[Array, State]:
        notes = np.zeros((1, len(observation), 2), int) if state is None else state[1].copy()
        own = None if state is None else state[:1]
        actions, kept = self._expert.predict(observation, own, episode_start, deterministic, action_masks)
        assert kept is not None
        return self.change(actions, self._fields.decode(observation), action_masks, notes[0]), (*kept, notes)

    def change(self, actions: Array, view: View, masks: Array, notes: Array) -> Array:
        """`notes` are two integers for each table, which are kept from step to step."""
        raise NotImplementedError


class ShortName(ChangedExpert):
    """Takes the longest free name of at most `amount` letters."""

    def change(self, actions: Array, view: View, masks: Array, notes: Array) -> Array:
        return np.where(masks[:, WAIT], actions, longest_free_name(masks, self._amount))


class Hesitant(ChangedExpert):
    """Sees every glimpse and decides as the expert does, but holds each call back for `amount` ticks."""

    def change(self, actions: Array, view: View, masks: Array, notes: Array) -> Array:
        call, due = notes.T
        tick, playing = view["tick"], view["phase"] == PLAY
        due[tick == 0] = -1
        decides = playing & (due < 0) & (actions < PASS)
        call[decides], due[decides] = actions[decides], tick[decides] + self._amount
        return np.where(due < 0, actions, np.where(tick >= due, call, WAIT))


class Nameless(ChangedExpert):
    """Knows when to call, but not what: each call is a guess among the names that adults take."""

    def change(self, actions: Array, view: View, masks: Array, notes: Array) -> Array:
        possible = masks[:, LONGEST_FOUR]
        guesses = LONGEST_FOUR[(self._random.random(possible.shape) * possible).argmax(1)]
        return np.where((view["phase"] == PLAY) & (actions < PASS), guesses, actions)


class OneName(ChangedExpert):
    """Knows when to call, and always calls the longest name but its own."""

    def change(self, actions: Array, view: View, masks: Array, notes: Array) -> Array:
        return np.where((view["phase"] == PLAY) & (actions < PASS), longest_free_name(masks), actions)


class Silent(ChangedExpert):
    """Never calls."""

    def change(self, actions: Array, view: View, masks: Array, notes: Array) -> Array:
        return np.where(view["phase"] == PLAY, PASS, actions)


class Sleepy(ChangedExpert):
    """Takes `amount` seconds of real time over each answer."""

    def change(self, actions: Array, view: View, masks: Array, notes: Array) -> Array:
        time.sleep(self._amount)
        return actions


class Memoryless(Policy):
    """Believes what it sees from `first_tick` on, and passes at `last_tick`. It needs the names in view.

    A match between two cards that are not turning is called at once.
    """

    def __init__(self, first_tick: int, last_tick: int = 6) -> None:
        super().__init__()
        self._first_tick, self._last_tick = first_tick, last_tick

    def pick(self, view: View, masks: Array) -> Array:
        return longest_free_name(masks)

    def names(self, view: View) -> Array:
        """What it would call each other seat."""
        return view["name"][:, 1:] - 1

    def predict(
        self, observation: Array, state: Any, episode_start: Any, deterministic: bool, action_masks: Array
    ) -> tuple[Array, None]:
        view = self._fields.decode(observation)
        top, flipper, tick = view["top"], view["flipper"][:, None], view["tick"][:, None]
        at_rest = (flipper != 0) & (flipper != np.arange(1, top.shape[1]))
        matches = (top[:, 1:] == top[:, :1]) & (top[:, :1] > 0) & (at_rest | (tick >= self._first_tick))
        names = self.names(view)
        rival = np.where(matches, LETTERS[names], np.inf).argmin(1)
        otherwise = np.where(view["tick"] >= self._last_tick, PASS, WAIT)
        in_play = np.where(matches.any(1), names[np.arange(len(rival)), rival], otherwise)
        picking = (view["phase"] == NAMING) & ~action_masks[:, WAIT]
        before_play = np.where(picking, self.pick(view, action_masks), WAIT)
        return np.where(view["phase"] == PLAY, in_play, before_play), None


class Mnemonic(Memoryless):
    """The one thing that stays in view is its own name, so it picks a name that stands for the others'.

    The code came from hill-climbing over the 24 orders of naming. It names half of the adults rightly, where
    a blind guess names a third.
    """

    _CODE: Mapping[str, tuple[str, str, str]] = {
        "hippopotamus": ("caterpillar", "caterpillar", "chimpanzee"),
        "caterpillar": ("hippopotamus", "hippopotamus", "chimpanzee"),
        "chimpanzee": ("caterpillar", "rhinoceros", "caterpillar"),
        "rhinoceros": ("chimpanzee", "caterpillar", "hippopotamus"),
        "crocodile": ("caterpillar", "chimpanzee", "chimpanzee"),
        "elephant": ("rhinoceros", "caterpillar", "rhinoceros"),
    }

    def __init__(self, first_tick: int) -> None:
        super().__init__(first_tick)
        self._meaning = np.full((NAME_COUNT, 3), NAMES.index("hippopotamus"))
        for own, others in self._CODE.items():
            self._meaning[NAMES.index(own)] = [NAMES.index(name) for name in others]
        self._in_code = np.isin(NAMES, list(self._CODE))

    def pick(self, view: View, masks: Array) -> Array:
        agreements = (self._meaning == super().names(view)[:, None]).sum(-1)
        length = 0.1 * LETTERS + 0.001 * np.arange(NAME_COUNT)
        return ((agreements + length) * masks[:, :NAME_COUNT] * self._in_code).argmax(1)

    def names(self, view: View) -> Array:
        return self._meaning[view["name"][:, 0] - 1]

"""One episode between a seat and an agent that reads."""

import copy
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from card_envs.adapters.text import notepad
from card_envs.adapters.text.answers import after_thinking
from card_envs.adapters.text.narrator import Narrator
from card_envs.adapters.text.settings import Answer
from card_envs.engine.definition.protocols import View
from card_envs.engine.definition.records import Array
from card_envs.engine.helpers.english import sentence
from card_envs.errors import InputError

GAME_OVER = "The game is over."


class _Delayed(NamedTuple):
    move: int
    tick: int  # On which it lands.


class Conversation:
    """Show it each of the seat's observations with `see`. When that gives no action, ask the agent with
    `prompt`, and `hear` gives one.

    All that it says comes from those observations and their masks.
    """

    def __init__(self, narrator: Narrator) -> None:
        self._narrator, self._settings, self._wait = narrator, narrator.settings, len(narrator.names) - 1
        self.offered = np.zeros(len(narrator.names), np.int8)
        self.move, self.is_illegal, self.is_late = self._wait, False, False  # Of the last answer.
        self._view: View | None = None
        self._mask = self.offered
        self._lines: list[str] = []
        self._message, self._notes, self._answers = "", "", 0
        self._history: deque[str] = deque(maxlen=self._settings.history or 0)
        self._delayed: _Delayed | None = None
        self._chose_to_wait = False

    def copy(self) -> Self:
        """One that goes on from here by itself."""
        other = copy.copy(self)
        other._lines, other._history = self._lines.copy(), self._history.copy()
        return other

    @property
    def legal_moves(self) -> tuple[str, ...]:
        return tuple(self._narrator.names[action] for action in np.flatnonzero(self.offered))

    def see(self, view: View, mask: Array, is_late: bool = False) -> int | None:
        """The action that the seat plays unasked, if any. `is_late` says that the last one was dropped."""
        self._notice(view, is_late)
        self._mask = np.array(mask, np.int8)
        if self._delayed:
            return self._land()
        self.offered = self._narrator.offered(view, self._mask)
        first, *others = np.flatnonzero(self.offered).tolist()
        if others:
            self._write(self._narrator.question(view, self.legal_moves))
            return None
        if first != self._wait:
            self._lines.append(f"You had only one legal move: {self._narrator.names[first]}.")
        return self._played(first)

    def see_end(self, view: View, is_cut_short: bool, is_late: bool = False) -> None:
        """Take in an episode's last observation."""
        self._notice(view, is_late)
        self.close(self._narrator.ending(view, is_cut_short))

    def ask_to_wait(self) -> None:
        """A reset cannot end a game. So one that has ended with no choice asks once, and `close` follows."""
        self.offered = np.eye(len(self.offered), dtype=np.int8)[self._wait]
        self._message = self._message.removesuffix(GAME_OVER) + f"Legal moves: {self.legal_moves[0]}"

    def close(self, lines: Sequence[str] = ()) -> None:
        """End with these lines."""
        self.offered = np.zeros_like(self.offered)
        self._write([*lines, GAME_OVER])

    def _notice(self, view: View, is_late: bool) -> None:
        before, self._view, clock = self._view, view, self._narrator.clock
        has_run_out = self._chose_to_wait and clock is not None and view[clock] == 0
        if is_late or (has_run_out and self._delayed):
            self.is_late, self._delayed = True, None
            self._lines.append("Your answer came too late.")
        elif has_run_out:
            self._lines.append("Time ran out before you answered.")
        self._lines += self._narrator.events(before, view)

    def _write(self, closing: list[str]) -> None:
        self._message, self._lines = "\n".join([*self._lines, *closing]), []

    def _played(self, action: int) -> int:
        self._chose_to_wait = action == self._wait and self._mask.sum() > 1
        return action

    def _land(self) -> int:
        """A late answer is so many waits, whose observations the agent never sees, and then its move."""
        assert self._delayed and self._view and self._narrator.clock
        if self._view[self._narrator.clock] < self._delayed.tick:
            return self._played(self._wait)
        move, self._delayed = self._delayed.move, None
        return self._played(move)

    def prompt(self) -> str:
        """What the agent reads now."""
        if not self._settings.gives_whole_prompts:
            return self._message if self._answers else f"{self._narrator.rules}\n\n{self._message}"
        gap = ["(Earlier messages are no longer shown.)"] * (self._answers > len(self._history))
        notes = [notepad.shown(self._notes)] * bool(self._settings.notepad)
        return "\n\n".join([self._narrator.rules, *gap, *notes, *self._history, self._message])

    def hear(self, answer: str, random: np.random.Generator, refuses_illegal: bool = False) -> int:
        """The action that the answer leads to. An answer that is refused changes nothing."""
        if not isinstance(answer, str):
            raise InputError(f"an answer is text; got {answer!r}")
        names, said, notes = self._narrator.names, answer, None
        if self._settings.notepad:
            said, notes = notepad.split_notes(after_thinking(answer))
        move = self._narrator.read(said)
        if is_illegal := move is None or not self.offered[move]:
            fault = (
                "your answer was not one clear move"
                if move is None
                else f"{names[move]} was not a legal move"
            )
            if refuses_illegal:
                raise InputError(f"{fault}; the legal moves are {', '.join(self.legal_moves)}")
            move = int(random.choice(np.flatnonzero(self.offered)))
            self._lines.append(sentence(f"{fault}, so {names[move]} was played for you"))
        assert move is not None
        self.move, self.is_illegal, self.is_late, self._answers = move, is_illegal, False, self._answers + 1
        self._notes = self._notes if notes is None else notes[: self._settings.notepad]
        # The move, not the answer: an agent cannot leave itself notes there.
        self._history.append(f"{self._message}\nYour move: {names[move]}")
        return self._delay(move, answer if isinstance(answer, Answer) else Answer(answer))

    def _delay(self, move: int, answer: Answer) -> int:
        narrator = self._narrator
        if not (self._settings.ms_per_token and self._mask[self._wait]):  # Who cannot wait is not timed.
            return self._played(move)
        assert self._view and narrator.clock and narrator.tick_ms
        ticks = round(answer.tokens * self._settings.ms_per_token, 6) // narrator.tick_ms
        self._delayed = _Delayed(move, int(self._view[narrator.clock]) + int(ticks))
        return self._land()

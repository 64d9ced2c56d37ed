"""A Gymnasium environment whose observations and actions are text."""

import string
from collections import deque
from importlib import import_module
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Text

from card_envs.adapters.text.answers import HOW_TO_ANSWER, LONGEST_ANSWER, AnswerReader
from card_envs.engine.definition.options import integer
from card_envs.engine.definition.protocols import View
from card_envs.engine.definition.records import Array
from card_envs.engine.definition.variant import Variant
from card_envs.engine.helpers.english import sentence
from card_envs.engine.runtime.masked import masked_space, with_mask
from card_envs.errors import InputError

MAX_HISTORY = 10_000
_LONGEST_OBSERVATION = 2**24


class _PlainNarration:
    """For a game with no `narration` module: its package's docstring, and its `text` at every step."""

    def __init__(self, variant: Variant) -> None:
        self._game = variant.game

    def rules(self, options: Any, seat: int) -> str:
        return (import_module(self._game.package).__doc__ or f"You are playing {self._game.name}.").strip()

    def events(self, options: Any, before: View | None, view: View, seat: int) -> list[str]:
        return [self._game.module("text").describe(options, view, seat)]

    def situation(self, options: Any, view: View, seat: int) -> list[str]:
        return []


class TextEnv(gym.Env):
    """The learner's seat of an id, in words. See `make_text`.

    All that it writes comes from that seat's observations and masks: it never looks at the table.
    """

    def __init__(self, env_id: str, history: int | None = None, **options: Any) -> None:
        integer(0, MAX_HISTORY).or_none().check("history", history)
        env: Any = gym.make(env_id, disable_env_checker=True, **options)
        self.env = env
        self.variant = variant = env.unwrapped.variant
        self.metadata, self.render_mode = dict(self.env.metadata), self.env.render_mode
        self._seat, self._masked = variant.options.learner_seat, variant.mask_in_observation
        self._names = list(variant.options.action_names(self._seat))
        self._refuses_illegal = env.spec.kwargs.get("on_illegal") == "raise"
        narration = self._narration()
        self.rules = f"{narration.rules(variant.options, self._seat)}\n{HOW_TO_ANSWER}"
        spellings = (
            narration.spellings(variant.options, self._seat) if hasattr(narration, "spellings") else {}
        )
        self._read = AnswerReader(self._names, spellings)
        self._history: deque[str] | None = None if history is None else deque(maxlen=history)

        characters = "".join(sorted({*string.printable, *self.rules, *"".join(self._names)}))
        self.action_space = Text(LONGEST_ANSWER, min_length=0, charset=characters)
        text = Text(_LONGEST_OBSERVATION, charset=characters)
        self.observation_space = masked_space(text, len(self._names)) if self._masked else text
        self._mask: Array | None = None  # None while no answer is due.

    def _narration(self) -> Any:
        game = self.variant.game
        return game.module("narration") if game.has("narration") else _PlainNarration(self.variant)

    @property
    def np_random_seed(self) -> int:
        """That of the environment inside, which deals the cards."""
        return self.env.np_random_seed

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self.np_random = self.env.np_random
        self._view: View | None = None
        self._reward, self._answers = 0.0, 0
        if self._history is not None:
            self._history.clear()
        lines, info = self._until_a_choice((observation, 0.0, False, False, info))
        self._last_info = dict(info)
        if any(self._ended):
            # A reset cannot end a game, so one with no choice at all ends at its first step.
            info["action_mask"] = np.eye(len(self._names), dtype=np.int8)[-1]
        return self._tell(lines, info, is_over=False), info

    def step(self, action: str) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._mask is None:
            raise ResetNeeded("no game is being played: call reset")
        if not isinstance(action, str):
            raise InputError(f"an answer is text; got {action!r}")
        move = self._read(action)
        is_illegal = move is None or not self._mask[move]
        fault = (
            "your answer was not one clear move"
            if move is None
            else f"{self._names[move]} was not a legal move"
        )
        if is_illegal and self._refuses_illegal:
            raise InputError(f"{fault}; the legal moves are {', '.join(self._legal_moves(self._mask))}")
        lines: list[str]
        if any(self._ended):
            lines, info, executed = [], self._last_info, len(self._names) - 1
        else:
            result = self.env.step(
                self.np_random.choice(np.flatnonzero(self._mask)) if move is None else move
            )
            executed = result[4]["executed_action"]
            lines, info = self._until_a_choice(result)
        if is_illegal:
            lines.insert(0, sentence(f"{fault}, so {self._names[executed]} was played for you"))
        if self._history is not None:
            # The move, not the answer: an agent cannot leave itself notes there.
            self._history.append(f"{self._message}\nYour move: {self._names[executed]}")
        self._answers += 1
        info.update(illegal_action=is_illegal, executed_action=executed)
        reward, self._reward = self._reward, 0.0
        return self._tell(lines, info, is_over=any(self._ended)), reward, *self._ended, info

    def _until_a_choice(self, result: tuple[Any, ...]) -> tuple[list[str], dict[str, Any]]:
        """Take in a step's result, and play on through the steps that allow only one move."""
        narration, options, lines, elapsed_ms = self._narration(), self.variant.options, [], 0
        dropped = {"dropped_action": True} if result[4].get("dropped_action") else {}
        while True:
            observation, reward, terminated, truncated, info = result
            before, self._view = self._view, self.env.unwrapped.decode(observation)
            lines += narration.events(options, before, self._view, self._seat)
            self._reward, self._ended = self._reward + reward, (terminated, truncated)
            elapsed_ms += info.get("elapsed_ms", 0)
            legal = np.flatnonzero(info["action_mask"])
            if terminated or truncated or len(legal) > 1:
                lines += narration.situation(options, self._view, self._seat)
                return lines, info | dropped | ({"elapsed_ms": elapsed_ms} if "elapsed_ms" in info else {})
            if legal[0] != len(self._names) - 1:
                lines.append(f"You had only one legal move: {self._names[legal[0]]}.")
            result = self.env.step(legal[0])

    def _legal_moves(self, mask: Array) -> tuple[str, ...]:
        return tuple(self._names[action] for action in np.flatnonzero(mask))

    def _tell(self, lines: list[str], info: dict[str, Any], is_over: bool) -> Any:
        self._mask = None if is_over else info["action_mask"].copy()
        info["legal_moves"] = () if is_over else self._legal_moves(info["action_mask"])
        closing = "The game is over." if is_over else f"Legal moves: {', '.join(info['legal_moves'])}"
        self._message = "\n".join([*lines, closing])
        if self._history is None:
            parts = [self.rules] * (self._answers == 0)
        else:
            gap = ["(Earlier messages are no longer shown.)"] * (self._answers > len(self._history))
            parts = [self.rules, *gap, *self._history]
        text = "\n\n".join([*parts, self._message])
        return with_mask(text, info["action_mask"]) if self._masked else text

    def extra_metrics(self) -> dict[str, float]:
        """Those of the environment inside."""
        return self.env.unwrapped.extra_metrics()

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()

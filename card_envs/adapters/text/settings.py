"""How a game is told to an agent that reads, and what the length of its answers costs."""

import math
from dataclasses import dataclass, fields
from typing import Any, Self

from card_envs.engine.definition.options import integer, number, one_of

MAX_HISTORY, MAX_NOTEPAD = 10_000, 100_000
_CHARACTERS_A_TOKEN = 4


@dataclass(frozen=True)
class TextSettings:
    """See `make_text`."""

    style: str = "full"
    history: int | None = None
    notepad: int | None = None
    ms_per_token: float | None = None

    def __post_init__(self) -> None:
        one_of("full", "compact").check("style", self.style)
        integer(0, MAX_HISTORY).or_none().check("history", self.history)
        integer(0, MAX_NOTEPAD).or_none().check("notepad", self.notepad)
        number(0, 60_000).or_none().check("ms_per_token", self.ms_per_token)

    @classmethod
    def taken_from(cls, keywords: dict[str, Any], is_text: bool = False) -> Self | None:
        """Remove these settings from `keywords`. If it gives none, and not `is_text`, there are none."""
        given = {each.name: keywords.pop(each.name, None) for each in fields(cls)}
        given = {name: value for name, value in given.items() if value is not None}
        return cls(**given) if given or is_text else None

    @property
    def gives_whole_prompts(self) -> bool:
        """Whether each message stands alone, so that an agent needs no memory of its own."""
        return self.history is not None or self.notepad is not None


class Answer(str):
    """An answer, with the `tokens` that its model spent on it, hidden thinking included.

    `ms_per_token` takes a plain string to have one token for every four characters.
    """

    tokens: int

    def __new__(cls, text: str, tokens: int | None = None) -> Self:
        integer(0, 2**62).or_none().check("tokens", tokens)
        answer = super().__new__(cls, text)
        answer.tokens = math.ceil(len(text) / _CHARACTERS_A_TOKEN) if tokens is None else tokens
        return answer

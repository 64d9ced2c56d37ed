"""Finding the move in what a language model writes."""

import re
from collections.abc import Iterable, Mapping, Sequence

from card_envs.engine.definition.records import Array

LONGEST_ANSWER = 10_000  # Of a longer one only the end is read.
_THOUGHTS = re.compile(r"^.*</think(?:ing)?>", re.DOTALL | re.IGNORECASE)
_MARKER = re.compile(r"\b(?:answer|move|action|choice)\b[*_\"' ]*(?:[:=>]|is\b)|\\boxed", re.IGNORECASE)
_GAP = r"[\s_#:=-]*"
_ALSO_A_WORD = ("as", "As")  # In a sentence this is no ace of spades.


class _Vocabulary:
    def __init__(self, spellings: Iterable[tuple[str, int]]) -> None:
        by_length = sorted(spellings, key=lambda each: -len(each[0]))
        self._actions = [action for _, action in by_length]
        choices = "|".join(f"({_GAP.join(map(re.escape, text.split()))})" for text, _ in by_length)
        # Not part of a longer word, or of a number such as -3 or 3.5.
        self._pattern = re.compile(
            rf"(?<![^\W_])(?<!\d\.)(?!(?<=-)\d)(?:{choices or '(?!)'})(?![^\W_]|\.\d)", re.IGNORECASE
        )

    def mentions(self, text: str) -> list[tuple[int, int]]:
        """Where each starts, and its action."""
        is_sentence = len(text.split()) > 1
        found = (
            each for each in self._pattern.finditer(text) if not (is_sentence and each[0] in _ALSO_A_WORD)
        )
        return [(each.start(), self._actions[each.lastindex - 1]) for each in found if each.lastindex]


class AnswerReader:
    """Knows each move by its name, and by other `spellings`, such as a bare number."""

    def __init__(self, names: Sequence[str], spellings: Mapping[str, int]) -> None:
        spelled = [*((name, action) for action, name in enumerate(names)), *spellings.items()]
        self._words = _Vocabulary(each for each in spelled if not each[0].isdecimal())
        self._numbers = _Vocabulary(each for each in spelled if each[0].isdecimal())

    def __call__(self, answer: str, mask: Array) -> int | None:
        """The first move after the last "Answer:" or the like; or else the last legal move that is mentioned;
        or else the last illegal one; or else None."""
        text = _THOUGHTS.sub("", answer[-LONGEST_ANSWER:])
        for marked in reversed(_MARKER.split(text)[1:]):
            line = marked.strip().partition("\n")[0]
            if found := self._words.mentions(line) + self._numbers.mentions(line):
                return min(found)[1]
        # In free text a number may be anything, such as a card's rank, so it counts only if no move is named.
        actions = [action for _, action in self._words.mentions(text) or self._numbers.mentions(text)]
        return ([action for action in actions if mask[action]] or actions)[-1] if actions else None

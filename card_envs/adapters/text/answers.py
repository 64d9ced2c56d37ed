"""Finding the move in what a language model writes.

To mention a move is not to make it. A move counts only in a sentence whose every other word is known to be
harmless, so that no negation, condition or error message has to be recognised.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import TypeAlias

from card_envs.engine.helpers.english import RANK_WORDS

Words: TypeAlias = tuple[str, ...]

LONGEST_ANSWER = 10_000  # Of a longer one only the end is read.
HOW_TO_ANSWER = (
    "Reply with one of the legal moves and nothing else. If you explain yourself, end with a line that holds "
    'only "Answer:" and the move. Any other reply is illegal, and a random move is played for you.'
)

_LABELS = "answer|move|action|choice"
_AFTER_A_MOVE = f"{_LABELS}|is|my|the|best|final|next|now|chip|chips"
_BEFORE_A_MOVE = (
    f"{_AFTER_A_MOVE}|i|ll|will|think|let|s|go|with|so|therefore|ok|okay|sure|text|textbf"
    "|choose|pick|select|play|turn|flip|over|lead|take|call|propose|bet"
)

_THINKING = re.compile(r"[<\[](/?)(?:think|thinking|thought|reasoning|scratchpad)[>\]]")
_JSON = re.compile(r"[\[{].*[\]}]", re.DOTALL)
_TAGGED = re.compile(rf"<(?:{_LABELS})>([^<]*)(?:</\w+>)?|\\boxed\{{([^}}]*)")
_SENTENCE = re.compile(r"\S+(?:[^\S\n].*?(?:[.!?](?=\s)|,(?= so\b)|$))?", re.MULTILINE)  # "1." ends none.
_HEADING = re.compile(r":\W*\n(?!answer:)")  # As in "Avoid:", whose sentence goes on below.

_LABEL = re.compile(rf"(?<!this )(?<!that )(?<![a-z])(?:{_LABELS})[*_\"' ]*(?:[:=]|\bis\b)")
_REMARK = re.compile(r"(?<=[^\s:=])(?<!:\*\*) (?:\(|[—-] )")
# A reason, the card that lies in a slot, or a model's end-of-text token.
_ASIDE = re.compile(
    rf"(?:\bsince|\bbecause|, as|, not) [^,]+$|\bthe (?:\d+|card|{'|'.join(RANK_WORDS)}) in\b|<\|\w+\|>"
)
_SECOND_THOUGHT = re.compile(
    r"(?:^|[,;\n])[ *_]*(?:no\b(?! \w)|wait ?[,.!—…-]+ *\w|or\b)"
    r"|\b(?:actually|instead(?! of)|correction|sorry|oops|hmm)\b"
)

_NUMBER = r"(?:(?<!\w)-)?\.?\d+(?:[.,]\d+)*"  # So that -3 and 3.5 hold no 3.
_PUNCTUATION = re.escape("!\"#$'()*,-.:;=>[\\]`{}\u2018\u2019\u201c\u201d\ufe0f")
_WORD = re.compile(rf"{_NUMBER}|[^\W\d_]+|\(\)|[^\w\s{_PUNCTUATION}]")  # Signs such as ? and ~ have meaning.


class AnswerReader:
    """Knows each move by its name, and by other `spellings`, such as a bare number."""

    def __init__(self, names: Sequence[str], spellings: Mapping[str, int]) -> None:
        spelled = {**spellings, **{name: action for action, name in enumerate(names)}}
        self._moves = {_words(text.lower()): action for text, action in spelled.items()}
        self._longest = max(map(len, self._moves))
        self._before, self._after = (
            {word for word in words.split("|") if (word,) not in self._moves}
            for words in (_BEFORE_A_MOVE, _AFTER_A_MOVE)
        )

    def __call__(self, answer: str) -> int | None:
        """The move that the last label states, or without a label the only one named. Otherwise None."""
        sentences = self._sentences(answer)
        labels = [place for place, sentence in enumerate(sentences) if _LABEL.search(sentence)]
        if labels:
            labelled, *rest = sentences[labels[-1] :]
            sentences = [*_REMARK.split(labelled), *rest]
        bare = [_words(_ASIDE.sub("", sentence)) for sentence in sentences]
        stated = {action for words in bare for action in self._stated(words)}
        named = {action for words in bare for _, action, _ in self._mentions(words)}
        is_clear = len(stated) == 1 and stated == (self._stated(bare[0]) if labels else named)
        return stated.pop() if is_clear and not _SECOND_THOUGHT.search("\n".join(sentences)) else None

    def _sentences(self, answer: str) -> list[str]:
        """Those after the thinking, in lower case. A tag or a box becomes a label."""
        *slashes, text = _THINKING.split(answer.lower())
        if slashes and slashes[-1] != "/":
            return []
        text = text if len(text) <= LONGEST_ANSWER else f"…{text[-LONGEST_ANSWER:]}"
        text = _TAGGED.sub(r"\nanswer: \1\2\n", _JSON.sub(self._json_as_a_line, text))
        return _HEADING.sub(": ", "\n".join(_SENTENCE.findall(text))).splitlines()

    def _json_as_a_line(self, found: re.Match[str]) -> str:
        try:
            value = json.loads(found[0])
        except (ValueError, RecursionError):
            return found[0]
        if not isinstance(value, dict):
            return repr(value)
        fields = [f"{key}: {inner!r}" for key, inner in value.items()]
        kept = [each for each in fields if _LABEL.search(each.split()[0]) or self._stated(_words(each))]
        return f"\n{' '.join(kept)}\n"

    def _mentions(self, words: Words) -> Iterator[tuple[Words, int, Words]]:
        """Each move with the words before and after it. "The 7" is a card, and no slot."""
        for start, length in product(range(len(words)), range(1, self._longest + 1)):
            spelling = words[start : start + length]
            is_a_card = words[start - 1 : start] == ("the",) and "".join(spelling).isdecimal()
            if spelling in self._moves and not is_a_card:
                yield words[:start], self._moves[spelling], words[start + length :]

    def _stated(self, words: Words) -> set[int]:
        return {
            action
            for before, action, after in self._mentions(words)
            if self._before.issuperset(before) and self._after.issuperset(after)
        }


def _words(text: str) -> Words:
    return tuple(_WORD.findall(text))

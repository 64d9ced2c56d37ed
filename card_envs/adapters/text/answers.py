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
    f"{_AFTER_A_MOVE}|i|ll|will|d|like|to|think|let|s|go|with|so|therefore|ok|okay|sure"
    "|choose|pick|select|play|turn|flip|over|lead|take|call|propose|bet|text|textbf"
)

_THINKING = re.compile(r"[<\[](/?)(?:think|thinking|thought|reasoning|scratchpad)[>\]]", re.IGNORECASE)
_JSON = re.compile(r"[\[{].*[\]}]", re.DOTALL)
_TAGGED = re.compile(rf"<(?:{_LABELS})>([^<]*)(?:</\w+>)?|\\boxed\{{([^}}]*)")
_SENTENCE = re.compile(r"\S+(?:[^\S\n].*?(?:[.!?](?=\s)|,(?= so\b)|$))?", re.MULTILINE)  # "1." ends none.
_UNFINISHED = re.compile(r":\W*\n(?!answer:)|(?:(?<=\bor)|(?<=\bnot))[ $]*\n")  # The sentence goes on below.

_LABEL = re.compile(rf"(?<!this )(?<!that )(?<![a-z])(?:{_LABELS})[*_\"' ]*(?:[:=]|\bis\b)")
_REMARK = re.compile(r"(?<=[^\s:=])(?<!:\*\*) (?:\(|[—-] )")  # A bracket or a dash after a labelled move.
_REASON = r"(?:\b(?:since|because|than|to (?:see|find|look|match|beat))|, (?:as|not|which)) [^,]+$"
_CARD_IN_A_SLOT = rf"\bthe (?:\d+|card|{'|'.join(RANK_WORDS)}) in\b"
# What is not read: reasons, "the 7 in" before a slot, a model's end-of-text token, and a fence's language.
_ASIDE = re.compile(rf"{_REASON}|^\W*(?:explanation|reason)\W*:.*|{_CARD_IN_A_SLOT}|<\|\w+\|>|```json")
_SECOND_THOUGHT = re.compile(r"(?:^|\n)\W*(?:no(?:t really)?\b(?! \w)|wait, |actually|sorry|oops)")

_NUMBER = r"(?:(?<!\w)-)?\.?\d+(?:[.,]\d+)*"  # So that -3 and 3.5 hold no 3.
_PUNCTUATION = re.escape("!\"#$'()*,-.:;=>[\\]`{}\u2018\u2019\u201c\u201d\ufe0f")
_WORD = re.compile(rf"{_NUMBER}|[^\W\d_]+|[^\w\s{_PUNCTUATION}]")  # Signs such as ? and ~ have meaning.


def after_thinking(answer: str) -> str:
    """What follows the last block of thinking. If that is never closed, nothing does."""
    *slashes, text = _THINKING.split(answer)
    return "" if slashes and slashes[-1] != "/" else text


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
        """The move that the answer states, unless it goes on to name another or to take it back."""
        sentences = self._from_the_statement(self._sentences(answer))
        bare = [_words(_ASIDE.sub("", sentence)) for sentence in sentences]
        named = {action for words in bare for _, action, _ in self._mentions(words)}
        is_clear = len(named) == 1 and self._states(sentences[0])
        return named.pop() if is_clear and not _SECOND_THOUGHT.search("\n".join(sentences)) else None

    def _from_the_statement(self, sentences: list[str]) -> list[str]:
        """From the last label on; or else from a move that opens the answer, or that "I" make."""
        for place, sentence in reversed(list(enumerate(sentences))):
            if _LABEL.search(sentence):
                return [*_REMARK.split(sentence), *sentences[place + 1 :]]
        for place, sentence in enumerate(sentences):
            if (place == 0 or "i" in _words(sentence)[:2]) and self._states(sentence):
                return sentences[place:]
        return []

    def _sentences(self, answer: str) -> list[str]:
        """Those after the thinking, in lower case. A tag or a box becomes a label."""
        text = after_thinking(answer).lower()
        text = text if len(text) <= LONGEST_ANSWER else f"…{text[-LONGEST_ANSWER:]}"
        text = _TAGGED.sub(r"\nanswer: \1\2\n", _JSON.sub(self._json_as_a_line, text))
        sentences = _UNFINISHED.sub(": ", "\n".join(_SENTENCE.findall(text))).splitlines()
        return [sentence for sentence in sentences if _words(_ASIDE.sub("", sentence))]

    def _json_as_a_line(self, found: re.Match[str]) -> str:
        """An object's fields that give a move, as one label. Its other fields are not read."""
        try:
            value = json.loads(found[0])
        except (ValueError, RecursionError):
            return found[0]
        if not isinstance(value, dict) or "error" in value:
            return repr(value)
        fields = [f"{key}: {inner!r}" for key, inner in value.items()]
        kept = [each for each in fields if _LABEL.search(each.split()[0]) or self._states(each)]
        return f"<answer>{' '.join(kept)}</answer>" if kept else "{…}"

    def _mentions(self, words: Words) -> Iterator[tuple[Words, int, Words]]:
        """Each move with the words before and after it. "The 7" is a card, and no slot."""
        for start, length in product(range(len(words)), range(1, self._longest + 1)):
            spelling = words[start : start + length]
            is_a_card = words[start - 1 : start] == ("the",) and "".join(spelling).isdecimal()
            if spelling in self._moves and not is_a_card:
                yield words[:start], self._moves[spelling], words[start + length :]

    def _states(self, sentence: str) -> bool:
        mentions = self._mentions(_words(_ASIDE.sub("", sentence)))
        return any({*before} <= self._before and {*after} <= self._after for before, _, after in mentions)


def _words(text: str) -> Words:
    return tuple(_WORD.findall(text))

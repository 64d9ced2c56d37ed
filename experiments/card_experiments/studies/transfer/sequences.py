"""The outside tasks that have labels, each written from its paper."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple, Protocol

import numpy as np

from card_envs.engine.definition.records import Array

Split = Literal["training", "tuning", "test"]
UNASKED = -1
_STEPS_A_BATCH = 1024


class Batch(NamedTuple):
    """Each is `[steps, sequences]`."""

    tokens: Array
    answers: Array
    is_marked: Array | None = None  # The answers that are also scored apart.


class SequenceTask(Protocol):
    """Tokens and answers both lie below `vocabulary`."""

    vocabulary: int

    def batches(self, random: np.random.Generator, split: Split) -> Iterator[Batch]:
        """Without end for training, and otherwise as many as give a steady score."""


def _counted(split: Split) -> Iterator[int]:
    return itertools.count() if split == "training" else iter(range(60))


class AssociativeRecall:
    """Multi-query associative recall (Arora et al., 2023), at several lengths as in Arora et al. (2024).

    tokens   A 4 B 3 C 6 B . C . A .
    answers              3   6   4
    """

    vocabulary = 128  # A blank and the keys, and then the values.
    PAIRS = (2, 4, 8, 16, 32)

    def batches(self, random: np.random.Generator, split: Split) -> Iterator[Batch]:
        for number in _counted(split):
            pairs, half = self.PAIRS[number % len(self.PAIRS)], self.vocabulary // 2
            count = _STEPS_A_BATCH // (4 * pairs)
            keys, values, order = (
                first + random.random((choices, count)).argsort(0)[:pairs]
                for first, choices in ((1, half - 1), (half, half), (0, pairs))
            )
            tokens, answers = np.zeros((4 * pairs, count), int), np.full((4 * pairs, count), UNASKED)
            tokens[: 2 * pairs : 2], tokens[1 : 2 * pairs : 2] = keys, values
            tokens[2 * pairs :: 2] = np.take_along_axis(keys, order, 0)
            answers[2 * pairs :: 2] = np.take_along_axis(values, order, 0)
            yield Batch(tokens, answers)


class WordProblem:
    """After each permutation of three things, name the product of all so far (Merrill et al., 2024)."""

    LENGTHS = (4, 8, 16, 32, 64)
    PERMUTATIONS = tuple(itertools.permutations(range(3)))
    vocabulary = len(PERMUTATIONS)

    def batches(self, random: np.random.Generator, split: Split) -> Iterator[Batch]:
        every = self.PERMUTATIONS
        product = np.array([[every.index(tuple(one[i] for i in other)) for other in every] for one in every])
        for number in _counted(split):
            steps = self.LENGTHS[number % len(self.LENGTHS)]
            tokens = random.integers(self.vocabulary, size=(steps, _STEPS_A_BATCH // steps))
            yield Batch(tokens, np.array(list(itertools.accumulate(tokens, lambda a, b: product[a, b]))))


class Text:
    """The next character of Python's language reference, which Python ships under its own open licence.

    An answer is marked if it ends a *repeated span*: `SPAN` characters that came earlier in the same window,
    and that are too rare in the training text to be learned by heart.
    """

    vocabulary = 96  # Printable ASCII, and one token for all else.
    STEPS, SPAN, RARE = 256, 5, 20
    _PAGE = 2_048  # Of every ten pages, one is for tuning and one for the test.

    @cached_property
    def splits(self) -> dict[str, bytes]:
        """The text of each. Topics share paragraphs, of which only the first copy is kept."""
        from pydoc_data.topics import topics

        paragraphs = (
            " ".join(each.split()) for name in sorted(topics) for each in topics[name].split("\n\n")
        )
        # Headings and tables are drawn with long runs of one character.
        text = re.sub(r"(.)\1{3,}", r"\1\1\1", " ".join(dict.fromkeys(paragraphs)))
        codes = bytes(min(ord(letter) - 32, self.vocabulary - 1) for letter in text)
        pages = [codes[start : start + self._PAGE] for start in range(0, len(codes), self._PAGE)]
        training = b"".join(page for number, page in enumerate(pages) if number % 10 > 1)
        return {"training": training, "tuning": b"".join(pages[0::10]), "test": b"".join(pages[1::10])}

    def batches(self, random: np.random.Generator, split: Split) -> Iterator[Batch]:
        codes, count = np.frombuffer(self.splits[split], np.uint8), _STEPS_A_BATCH // self.STEPS
        places = np.arange(self.STEPS + 1)[:, None]
        while split == "training":
            windows = codes[places + random.integers(len(codes) - self.STEPS, size=count)]
            yield Batch(windows[:-1], windows[1:])
        for starts in np.array_split(np.arange(0, len(codes) - self.STEPS, self.STEPS), 8):
            windows = codes[places + starts]
            marks = np.array([self._repeats(window.tobytes()) for window in windows.T]).T
            yield Batch(windows[:-1], windows[1:], marks[1:])

    @cached_property
    def _in_training(self) -> Counter[bytes]:
        text = self.splits["training"]
        return Counter(text[start : start + self.SPAN] for start in range(len(text)))

    def _repeats(self, window: bytes) -> list[bool]:
        spans = [window[end - self.SPAN : end] for end in range(self.SPAN, len(window) + 1)]
        return [False] * (self.SPAN - 1) + [
            window.find(span) < start and self._in_training[span] <= self.RARE
            for start, span in enumerate(spans)
        ]

"""An agent that plays Concentration from the text alone, as `greedy` does from observations.

    card-envs evaluate Concentration examples.text_reader:Reader greedy --text
    card-envs evaluate Concentration examples.text_reader:read --history 8

A language model takes its place in the same way: text in, text out.
"""

import random
import re


def choices(text):
    """The slots worth turning, given all the text that it has."""
    lines = [line for line in text.splitlines() if not line.startswith("Decoy")]
    legal = re.findall(r"\d+", lines[-1])
    faces, up = {}, None
    for line in lines:
        shown = dict(re.findall(r"slot (\d+) (?:shows|holds) an? ([a-z ]+)", line))
        faces |= shown
        if " shows " in line:
            up = shown.popitem()[1] if line.startswith("You turned a first card") else None
    known = [faces.get(slot) for slot in legal]
    if up is None:
        wanted = [slot for slot in legal if slot in faces and known.count(faces[slot]) > 1]
    else:
        wanted = [slot for slot in legal if faces.get(slot) == up]
    return wanted or [slot for slot in legal if slot not in faces] or legal


def read(text):
    """Keeps nothing between calls, so it knows only what `history` leaves in the text."""
    return f"slot {random.choice(choices(text) or [0])}"


class Reader:
    """Keeps every message of the episode."""

    def reset(self):
        self.transcript = ""

    def __call__(self, text):
        self.transcript += f"\n{text}"
        return read(self.transcript)

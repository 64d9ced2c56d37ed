"""An agent that plays Concentration from the text alone, as `greedy` does from observations.

    card-envs evaluate Concentration examples.text_reader:Reader greedy
    card-envs evaluate Concentration examples.text_reader:read --history 8
    card-envs evaluate Concentration examples.text_reader:read --style compact --notepad 100

A language model takes its place in the same way: text in, text out.
"""

import random
import re

CARD = re.compile(r"(\d+)(?:=| shows an? | holds an? )([a-z ]+)")


def legal_slots(line):
    """The slots of a line such as "slot 0, slot 2" or "slot 0-3,5"."""
    ranges = re.findall(r"(\d+)(?:-(\d+))?", line)
    return [str(slot) for first, last in ranges for slot in range(int(first), int(last or first) + 1)]


def known_cards(text):
    """The face in each slot, the newest last, and the face that is up."""
    notes = re.search(r"^<notepad>(.*)</notepad>$", text, re.MULTILINE)
    faces, up = dict(CARD.findall(notes[1]) if notes else ()), None
    for line in text.splitlines():
        if line.startswith("Swap"):
            one, other = re.findall(r"\d+", line)
            faces = {{one: other, other: one}.get(slot, slot): face for slot, face in faces.items()}
        elif not line.startswith(("Decoy", "<notepad>", '"')):
            for slot, face in CARD.findall(line):
                faces.pop(slot, None)
                faces[slot] = face
                if not line.startswith("Seen"):
                    up = face if line.startswith(("You turned a first card", "First:")) else None
    return faces, up


def choices(text):
    """The slots worth turning, given all the text that it has."""
    legal, (faces, up) = legal_slots(text.splitlines()[-1]), known_cards(text)
    known = [faces.get(slot) for slot in legal]
    if up is None:
        wanted = [slot for slot in legal if slot in faces and known.count(faces[slot]) > 1]
    else:
        wanted = [slot for slot in legal if faces.get(slot) == up]
    return wanted or [slot for slot in legal if slot not in faces] or legal


def notes_for(text, size):
    """As many of the newest cards on the table as fit."""
    legal, (faces, up) = legal_slots(text.splitlines()[-1]), known_cards(text)
    on_the_table = legal + list(faces)[-1:] * (up is not None)
    cards = [f"{slot}={face}" for slot, face in faces.items() if slot in on_the_table]
    while len(",".join(cards)) > size:
        del cards[0]
    return ",".join(cards)


def read(text):
    """Keeps nothing between calls, so it knows only what `history` or `notepad` leaves in the text."""
    size = re.search(r"Only the first (\d+) characters", text)
    notes = f"<notepad>{notes_for(text, int(size[1]))}</notepad>" if size else ""
    return f"{notes}slot {random.choice(choices(text) or [0])}"


class Reader:
    """Keeps every message of the episode."""

    def reset(self):
        self.transcript = ""

    def __call__(self, text):
        self.transcript += f"\n{text}"
        return read(self.transcript)

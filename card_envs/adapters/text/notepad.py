"""The notes that an agent writes for itself, as a part of its answer."""

import re

# One that is never closed runs to the end, as in an answer that was cut off.
_NOTES = re.compile(r"<notepad>((?:(?!<notepad>).)*?)(?:</notepad>|\Z)", re.DOTALL | re.IGNORECASE)


def how_to_write(size: int) -> str:
    return (
        "You are not shown earlier messages in full, but you are shown your notepad. To replace its text, "
        f"add <notepad>new text</notepad> to a reply. Only the first {size} characters are kept."
    )


def shown(notes: str) -> str:
    return f"<notepad>{notes}</notepad>"


def split_notes(answer: str) -> tuple[str, str | None]:
    """The answer without its notes, and the last of those, if it has any."""
    notes = _NOTES.findall(answer)
    return _NOTES.sub("\n", answer), notes[-1] if notes else None

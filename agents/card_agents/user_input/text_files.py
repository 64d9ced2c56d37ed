"""The one place where the bytes of a user's file become text."""

import io
import json
from pathlib import Path

from card_envs.errors import InputError


def read_text(path: Path, most_bytes: int = 1_000_000) -> str:
    """A file of Unicode text, with or without a byte-order mark, and with any line endings."""
    with path.open("rb") as file:
        content = file.read(most_bytes + 1)
    if len(content) > most_bytes:
        raise InputError(f"{path} is too large: the limit is {most_bytes:,} bytes")
    try:
        return io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content)).read()
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8") from None

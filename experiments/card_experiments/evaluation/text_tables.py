"""Rows of results as aligned text, Markdown and CSV, in which a user's text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any


def aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def markdown_table(header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(
        "| " + " | ".join(str(cell).replace("|", r"\|") for cell in line) + " |\n" for line in lines
    )


def markdown_text(words: str) -> str:
    """A user's words, so that Markdown shows them as they are. `markdown_table` escapes bars."""
    return re.sub(r"([\\`*_\[\]<>&#~$!])", r"\\\1", " ".join(words.split()))


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    """CSV in which text stays text: a spreadsheet would run a cell that starts like a formula."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [
            f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell
            for cell in row
        ]
        for row in rows
    )
    return text.getvalue()

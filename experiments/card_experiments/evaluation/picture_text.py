"""A user's names in a picture, where they stay text whatever they hold."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure

# For `matplotlib.rc_context`. Publishers refuse PDF's default kind of font.
STYLE: Any = {"text.parse_math": False, "text.usetex": False, "pdf.fonttype": 42}


def add_legend(figure: Figure, handles: Sequence[Any], labels: Sequence[str], columns: int) -> None:
    """Below the panels, where it covers no curve."""
    blanks = [" "] * len(labels)  # A legend would leave out a label that starts with an underscore.
    legend = figure.legend(handles, blanks, loc="outside lower center", ncols=columns, frameon=False)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)

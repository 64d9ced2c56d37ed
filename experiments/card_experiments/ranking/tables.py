"""A ranking's rows as tables: each a header and its lines. `safe` makes a user's text fit where it goes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from card_experiments.ranking.protocol import LADDERS
from card_experiments.ranking.summary import Row

Table = list[list[str]]
Safe = Callable[[str], str]
TOO_LONG = "too long"


def ladders_of(rows: Sequence[Row]) -> list[str]:
    """The names of those that any row has."""
    return [name for name in LADDERS if any(name in row["ladders"] for row in rows)]


def interval(figure: Mapping[str, Any] | None, digits: int = 2) -> str:
    """The mean and its interval. A figure that is None is that of a rung beyond the model's length."""
    if figure is None:
        return TOO_LONG
    mean, low, high = (
        None if figure[part] is None else f"{round(figure[part], digits) + 0.0:.{digits}f}"
        for part in ("mean", "low", "high")
    )
    return str(mean) if low is None or low == high else f"{mean} ({low} to {high})"


def is_cut(figures: Mapping[str, Any]) -> bool:
    """Whether some rung was beyond the model's stated length."""
    return any(rung["score"] is None for rung in figures["rungs"])


def _by_ladder(
    rows: Sequence[Row], safe: Safe, header: list[str], cells: Callable[[str, Row], list[str]]
) -> Table:
    names = ladders_of(rows)
    return [
        ["model", *header],
        *([safe(row["core"]), *(cell for name in names for cell in cells(name, row))] for row in rows),
    ]


def scores_table(rows: Sequence[Row], safe: Safe = str) -> Table:
    """Each ability's score, and the model's size."""

    def cells(name: str, row: Row) -> list[str]:
        own = row["ladders"].get(name)
        return [interval(own["score"]) + ", cut" * is_cut(own) if own else ""]

    header, *lines = _by_ladder(rows, safe, ladders_of(rows), cells)
    for line, row in zip(lines, rows, strict=True):
        state = "not stated" if row["state_size"] is None else f"{row['state_size']:,}"
        line += [f"{row['parameters']:,}", state + "+" * row["state_grows"]]
    return [[*header, "parameters", "state"], *lines]


def spans_table(rows: Sequence[Row], safe: Safe = str) -> Table:
    """Each ability's span, and its score beyond the top rung."""
    header = []
    for ladder in map(LADDERS.__getitem__, ladders_of(rows)):
        header += [
            f"{ladder.name}: {ladder.unit}",
            *([f"score at {ladder.longer.size}"] if ladder.longer else []),
        ]

    def cells(name: str, row: Row) -> list[str]:
        own = row["ladders"].get(name)
        both = [interval(own["span"], 0), interval(own["longer"])] if own else ["", ""]
        return both if LADDERS[name].longer else both[:1]

    return _by_ladder(rows, safe, header, cells)


def beats_table(rows: Sequence[Row], safe: Safe = str) -> Table:
    """Whom each model beats, on each ladder."""
    return _by_ladder(
        rows,
        safe,
        ladders_of(rows),
        lambda name, row: [safe(", ".join(row["ladders"].get(name, {}).get("beats", ())))],
    )


def rates_table(rows: Sequence[Row], name: str, safe: Safe = str) -> Table:
    """Every rate's merit on one ladder: in its heat, then in any final."""
    tried = {row["core"]: row["ladders"][name] for row in rows if name in row["ladders"]}
    rates = sorted({each["rate"] for own in tried.values() for each in own["rates"]})
    lines = [["model", "chosen", *(f"{rate:g}" for rate in rates)]]
    for core, own in tried.items():
        merits = {
            each["rate"]: [each[part] for part in ("heat", "final") if part in each] for each in own["rates"]
        }
        cells = (
            " then ".join("diverged" if each is None else f"{each:.3f}" for each in merits.get(rate, ()))
            for rate in rates
        )
        lines.append([safe(core), f"{own['learning_rate']:g}", *cells])
    return lines


def rung_records(rows: Sequence[Row]) -> Iterator[list[Any]]:
    """Every seed's score on every rung."""
    yield ["core", "ladder", "size", "seed", "score", "learns_from"]
    for row in rows:
        for name, own in row["ladders"].items():
            scored = [(rung["size"], rung["score"]) for rung in own["rungs"]]
            scored += [(longer.size, own["longer"])] if (longer := LADDERS[name].longer) else []
            for size, figure in scored:
                for seed, score in enumerate(figure["seeds"] if figure else ()):
                    yield [row["core"], name, size, seed, score, own["learns_from"]]

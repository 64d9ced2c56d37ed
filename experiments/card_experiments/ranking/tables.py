"""A ranking's rows as tables: each a header and its lines. `safe` makes a user's text fit where it goes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from card_agents.cores import CORES, MODELS
from card_experiments.ranking.models import family
from card_experiments.ranking.protocol import LADDERS
from card_experiments.ranking.summary import Row

Table = list[list[str]]
Safe = Callable[[str], str]
TOO_LONG = "too long"
HELP_NOTE = "A model marked † has our help with its initialisation."
_EQUAL_STATES = (256, 2_048)  # Most of our models reach one of them.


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


def help_mark(label: str) -> str:
    """What follows the name of a model whose initialisation we have tuned."""
    return " †" * (family(label) in CORES and family(label) != "none")


def by_family(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """Each model's rows, from its smallest state to its largest."""
    families: dict[str, list[Row]] = {family(row["core"]): [] for row in rows}
    for row in sorted(rows, key=lambda row: row["state_size"] or 0):
        families[family(row["core"])].append(row)
    return families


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
        line[0] += help_mark(row["core"])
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


def equal_state_table(rows: Sequence[Row], safe: Safe = str) -> Table:
    """Scores at a few sizes of state, a user's among them, interpolated on the size's logarithm."""
    names, sized = ladders_of(rows), [row for row in rows if row["state_size"] and not row["state_grows"]]
    users = {row["state_size"] for row in sized if family(row["core"]) not in MODELS}

    def score(own: list[Row], name: str, state: int) -> str:
        known = {
            row["state_size"]: row["ladders"][name]["score"]["mean"] for row in own if name in row["ladders"]
        }
        # Within a hundredth is equal: a matrix and its counter make 2,049 numbers.
        known = {state if abs(size - state) < state / 100 else size: each for size, each in known.items()}
        if not known or not min(known) <= state <= max(known):
            return ""
        between = float(np.interp(np.log(state), np.log(list(known)), list(known.values())))
        return "~" * (state not in known) + f"{round(between, 2) + 0.0:.2f}"

    lines = [["state", "model", *names]]
    for state in sorted({*_EQUAL_STATES, *users}):
        scores = {
            label: [score(own, name, state) for name in names] for label, own in by_family(sized).items()
        }
        found = [
            [f"{state:,}", safe(label) + help_mark(label), *own] for label, own in scores.items() if any(own)
        ]
        lines += found if len(found) > 1 else []
    return lines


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

"""A ranking's report: Markdown with pictures, and its figures as JSON, CSV and LaTeX."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from card_agents.system.files import write_atomically
from card_agents.user_input.text_files import read_text
from card_experiments.evaluation.text_tables import aligned, csv_text, markdown_table, markdown_text
from card_experiments.ranking import pictures, tables
from card_experiments.ranking.climbs import FINAL_SHARE, FINALISTS, HEAT_SHARE, TUNING_SEEDS
from card_experiments.ranking.models import STATE_STEPS
from card_experiments.ranking.protocol import LADDERS, PASSING_SCORE
from card_experiments.ranking.statistics import COVERAGE, LEVEL, MARGIN
from card_experiments.ranking.summary import RANKING_FORMAT, Row

REPORT, RESULT = "report.md", "ranking.json"
_PICTURES = {"ranking": pictures.profile, "rungs": pictures.rungs, "cost": pictures.costs}
_SUFFIXES = (".png", ".pdf")
FILES = (REPORT, RESULT, "rungs.csv", "table.tex", *(name + each for name in _PICTURES for each in _SUFFIXES))
_TEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}


class Ranking(list[Row]):
    """A row for each model, as `--json` prints them. A notebook shows it as a picture.

    Attributes:
        folder: Where the report is.
        missing: For each model and ladder that has no result, the reason.
        sizes: Rows for our models at their other sizes.
    """

    def __init__(
        self, rows: Iterable[Row], folder: Path, missing: dict[str, str], sizes: Iterable[Row] = ()
    ) -> None:
        super().__init__(rows)
        self.folder, self.missing, self.sizes = folder, missing, list(sizes)

    def __str__(self) -> str:
        if any(row["format"] != RANKING_FORMAT for row in self):  # Its report has its own release's tables.
            return read_text(self.folder / REPORT)
        parts = (
            [pictures.method(self), aligned(tables.scores_table(self)), aligned(tables.spans_table(self))]
            if self
            else []
        )
        return "\n\n".join([*parts, *(f"No result for {what}: {why}" for what, why in self.missing.items())])

    def _repr_png_(self) -> bytes | None:
        return (self.folder / "ranking.png").read_bytes() if self else None


def write_report(ranking: Ranking) -> None:
    """Replace every file of the report, so that none is left from another."""
    folder = ranking.folder
    for name, draw in _PICTURES.items():
        paths = [folder / (name + suffix) for suffix in _SUFFIXES]
        for path in paths:
            path.unlink(missing_ok=True)
        if ranking:
            pictures.save(draw, ranking + ranking.sizes * (draw is pictures.costs), paths)
    write_atomically(folder / "rungs.csv", csv_text(tables.rung_records(ranking)))
    write_atomically(folder / RESULT, json.dumps(ranking, indent=1) + "\n")
    both = (table(ranking, _tex_text) for table in (tables.scores_table, tables.spans_table))
    write_atomically(folder / "table.tex", "\n".join(map(_latex, both)))
    write_atomically(folder / REPORT, "\n\n".join(part.rstrip("\n") for part in _parts(ranking)) + "\n")


def _markdown(table: tables.Table) -> str:
    return markdown_table(table[0], table[1:])


def _parts(ranking: Ranking) -> Iterator[str]:
    yield "# What each model is good and bad at"
    yield from (markdown_text(f"No result for {what}: {why}") for what, why in ranking.missing.items())
    if not ranking:
        return
    yield from ("![Each model's score on each ability](ranking.png)", pictures.method(ranking))
    yield _markdown(tables.scores_table(ranking, markdown_text))
    yield (
        "A score is the mean over a ladder's rungs, and then over seeds. Its interval runs between two "
        f"seeds, and holds the median of all possible seeds with a chance of {COVERAGE:.0%} or more, "
        "whatever their distribution. Fewer than five seeds give no interval. A ladder that is *cut* has "
        "rungs beyond the model's stated length, which count as 0. A state marked + grows, and is measured "
        f"after {STATE_STEPS} steps. {tables.HELP_NOTE}"
    )
    yield from ("## Spans", _markdown(tables.spans_table(ranking, markdown_text)))
    yield (
        "On `capacity`, a span is the number of cards that a player must keep to score the same. Elsewhere "
        f"it is the highest rung up to which every score is {PASSING_SCORE} or more. On `reaction`, "
        "where a model never goes back to a rung, those below it do not count."
    )
    yield from ("![Each model's score on each rung](rungs.png)", "## Which beats which")
    yield (
        f"A model beats another if its score is higher by {MARGIN} or more, and a two-sided permutation "
        f"test of the seeds gives p <= {LEVEL}. Each pair is tested on its own. Where neither beats the "
        "other, these seeds do not tell them apart."
    )
    yield _markdown(tables.beats_table(ranking, markdown_text))
    yield from ("## What an ability costs", "![Each score against state size and parameters](cost.png)")
    if len(at_equal_state := tables.equal_state_table(ranking + ranking.sizes, markdown_text)) > 1:
        yield "These are the scores at equal state. One marked ~ lies between two sizes that were trained."
        yield _markdown(at_equal_state)
    yield "## Learning rates"
    yield (
        f"Each rate had {HEAT_SHARE:.0%} of a run's steps from each of {TUNING_SEEDS} tuning seeds, and the "
        f"best {FINALISTS} then had {FINAL_SHARE:.0%}. The grid grew where its best rate lay at an edge. A "
        "figure is the mean score, on tuning deals, of answers drawn from the model's own probabilities."
    )
    for name in tables.ladders_of(ranking):
        yield f"### {name}: {round(LADDERS[name].share * ranking[0]['budget']['steps']):,} steps a run"
        yield _markdown(tables.rates_table(ranking, name, markdown_text))
    yield "## Settings"
    lines = (
        [
            markdown_text(row["core"]),
            markdown_text(", ".join(f"{name}={value}" for name, value in row["settings"].items())),
            ", ".join(sorted({device for each in row["ladders"].values() for device in each["devices"]})),
        ]
        for row in ranking
    )
    yield markdown_table(["model", "its own settings", "trained on"], lines)


def _tex_text(words: str) -> str:
    return re.sub(r"[\\~^&%$#_{}]", lambda found: _TEX.get(found[0], "\\" + found[0]), words)


def _latex(table: tables.Table) -> str:
    header, *lines = ("{}" + " & ".join(line) + r" \\" for line in table)  # A name may start with a bracket.
    start = rf"\begin{{tabular}}{{l{'r' * (len(table[0]) - 1)}}}"
    return "\n".join([start, r"\hline", header, r"\hline", *lines, r"\hline", r"\end{tabular}", ""])

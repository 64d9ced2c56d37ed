"""The parts of the docs that are made from the code and the results.

`make docs` rewrites them all, and `python -m support.doc_tables PAGE...` only those pages.
"""

import json
import re
import sys
from functools import cache
from importlib import import_module
from pathlib import Path

from card_agents.cores import CORES, MODELS
from card_agents.runs.settings import settings_for
from card_envs.catalogue import CATALOGUE
from card_envs.registry import describe, resolve_id
from card_experiments.benchmark.rows import by_task
from card_experiments.commands.shared.id_summary import summary_of
from card_experiments.evaluation.latency import table as latency_table
from card_experiments.evaluation.text_tables import markdown_table as table
from card_experiments.ranking import tables as ranking_tables
from card_experiments.ranking.protocol import BUDGETS, LABELS, LADDERS, REWARDS
from card_experiments.ranking.published import published_rows as published_ranking
from card_experiments.ranking.published import shipped_rows
from card_experiments.ranking.summary import compared
from card_experiments.speed import tables as speed_tables
from support.published import RESULTS, published_rows

ROOT = Path(__file__).parents[2]
PAGES = [
    *(ROOT / name for name in ("README.md", "CHANGELOG.md", "CONTRIBUTING.md")),
    *sorted((ROOT / "docs").rglob("*.md")),
]
BLOCK = re.compile(r"(<!-- generated: (.+?) -->\n).*?(<!-- end generated -->)", re.DOTALL)


def page_name(page):
    """For a test's id. Pages in different folders may have one file name."""
    return page.relative_to(ROOT).with_suffix("").as_posix().removeprefix("docs/")


def ids():
    rows = [[f"`{entry.name}-v{entry.version}`", entry.summary, entry.tests] for entry in CATALOGUE]
    return table(["id in `CardEnvs/`", "what", "tests an agent's"], rows)


def reference(name):
    first = summary_of(resolve_id(name))
    id_rows, players, every_field = [], {}, {}
    for entry in CATALOGUE:
        env = summary_of(entry.id)
        if env["game"] == first["game"]:
            every_field |= {
                (f["name"], f["doc"]): f for f in env["fields"] if (f["name"], f["doc"]) not in every_field
            }
            options = ", ".join(f"`{key}={value!r}`" for key, value in entry.options.items())
            sizes = [f"{env[key]:,}" for key in ("actions", "tokens", "features", "episodes")]
            id_rows.append([f"`{entry.id}`", options, *sizes])
            role = f" ({entry.options['role']})" if "role" in entry.options else ""
            players.update({f"`{player}`{role}": doc for player, doc in env["players"].items()})
    options = [[f"`{o['name']}`", f"`{o['default']!r}`", o["takes"], o["doc"]] for o in first["options"]]
    fields = [
        [f"`{f['name']}`", f["axis"] or "", f["kind"], f"{f['low']}..{f['high']}", f["doc"]]
        for f in every_field.values()
    ]
    return "\n".join(
        [
            table(["id", "options", "actions", "tokens", "features", "evaluation deals"], id_rows),
            table(["option", "default", "takes", "meaning"], options),
            table(["field", "one for each", "kind", "range by default", "meaning"], fields),
            table(["metric", "meaning"], [[f"`{metric}`", doc] for metric, doc in first["metrics"].items()]),
            table(["scripted player", "plays"], players.items()),
        ]
    )


def truth(name):
    fields = describe(name).true_fields("tokens").values()
    return table(["name", "one for each", "meaning"], [[f"`{f.name}`", f.axis or "", f.doc] for f in fields])


def source(path):
    language = "py" if path.endswith(".py") else "ini"
    return f"```{language}\n{(ROOT / path).read_text(encoding='utf-8')}```\n"


def results(name):
    return json.loads((RESULTS / f"{name}.json").read_text(encoding="utf-8"))


def speed():
    """Each subject's rates under both kinds of play."""
    subjects = {}
    for row in results("speed"):
        is_batched = row["api"].startswith("make_vec") or row["suite"] in ("EnvPool", "numpy")
        if row["threads"] == 1 and (row["batch"] == 1024 or not is_batched):
            name = row["env"] if row["suite"] == "card-envs" else f"{row['suite']} {row['env']}"
            api = row["api"] + (f", batch {row['batch']}" if row["batch"] not in (1, 1024) else "")
            subjects.setdefault((name, api), {})[row["play"]] = row

    def rate(row):
        return f"{float(format(row['steps_per_second'], '.3g')):,.0f}" if row else ""

    lines = [
        [*subject, rate(plays.get("expert")), rate(plays.get("random"))]
        for subject, plays in subjects.items()
    ]
    return table(["game", "API", "steps/s, expert play", "steps/s, random play"], lines)


def scaling():
    rates = {}
    for row in results("speed"):
        if (row["api"], row["play"]) == ("make_vec, tokens", "expert"):
            rates.setdefault(row["env"], {})[row["batch"], row["threads"]] = row["steps_per_second"]
    lines = [
        [env, f"{rate[1024, 1] / rate[16384, 1]:.2f}", f"{rate[16384, 2] / rate[16384, 1]:.2f}"]
        for env, rate in rates.items()
    ]
    return table(
        ["id", "a step's cost among 16,384 tables, over that among 1,024", "two threads over one, at 16,384"],
        lines,
    )


def study(name, place="0"):
    """One of the tables that a study prints."""
    module = "popgym.__main__" if name == "popgym" else name
    header, *lines = import_module(f"card_experiments.studies.{module}").tables(
        results(name.replace(".race", "/race"))
    )[int(place)]
    return table(header, lines)


def agent_of(row):
    """A benchmark row's label, which always says that a core is one."""
    return f"`{row.label} core`" if row.label in CORES else f"`{row.label}`"


def rounded(score, places=2):
    # Adding zero turns -0.0 into 0.0.
    return f"{round(score, places) + 0.0:.{places}f}"


def seed_scores(row):
    return [result["evaluation"]["score"]["mean"] for result in row.results]


def benchmark(config):
    """Each learner's mean score on each id, with its worst and best seed where they are far apart."""

    def figure(row):
        scores = seed_scores(row)
        mean, low, high = map(rounded, (row.mean("score"), min(scores), max(scores)))
        return f"{mean} ({low} to {high})" if max(scores) - min(scores) > 0.2 else mean

    columns, lines = ("`ppo`", "`dqn`", "`gru network`"), []
    for label, rows in by_task(published_rows(config)).items():
        scores = {agent_of(row): figure(row) for row in rows if row.learns and "frozen" not in row.label}
        own = [scores.pop(name, "") for name in columns]
        others = "; ".join(f"{name} {score}" for name, score in scores.items())
        lines.append([label, f"{rows[0].task.steps:,}", *own, others])
    return table(["id", "steps", *columns, "others"], lines)


def settings():
    """Each setting once, with the learners that take it."""
    found = {}
    for learner, agent in {"ppo": "ppo", "our PPO": "gru", "dqn": "dqn"}.items():
        general = settings_for(agent, {})
        for name, field in type(general).model_fields.items():
            _, defaults = found.setdefault(name, (field.description, {}))
            defaults.setdefault(getattr(general, name), []).append(learner)
    lines = [
        [
            f"`{name}`",
            doc,
            "; ".join(f"{', '.join(who)}: {json.dumps(value)}" for value, who in defaults.items()),
        ]
        for name, (doc, defaults) in found.items()
    ]
    return table(["key", "meaning", "who takes it, and its general default"], lines)


def ladders():
    lines = [
        [
            f"`{name}`",
            f"`{each.env.removeprefix('CardEnvs/')}`",
            f"{', '.join(str(rung.size) for rung in each.rungs)} {each.unit}",
            " and ".join(f"{round(each.share * budget.steps):,}" for budget in BUDGETS.values()),
        ]
        for name, each in LADDERS.items()
    ]
    return table(["ladder", "id", "rungs", f"steps a run, {' and '.join(BUDGETS)}"], lines)


def budgets():
    lines = [[f"`{name}`", each.seeds, f"{each.episodes:,}"] for name, each in BUDGETS.items()]
    return table(["budget", "seeds", "deals a rung"], lines)


@cache
def ranked(which):
    """At the quick budget: `ours`, those at all their `sizes`, the examples' `plain` modules, or ours on
    the ladders of `menagerie`."""
    if which == "menagerie":
        rows = shipped_rows(BUDGETS["quick"], dict.fromkeys(("evidence", "reaction"), REWARDS))
        return compared(list(rows.values()), BUDGETS["quick"])
    sizes = list(published_ranking(BUDGETS["quick"], LABELS).values())
    ours = [row for row in sizes if row["core"] in MODELS]
    return compared(
        {"ours": ours, "sizes": sizes, "plain": results("plain_modules")}[which], BUDGETS["quick"]
    )


def ranking(which, name):
    header, *lines = getattr(ranking_tables, f"{name}_table")(
        ranked(which), "`{}`".format if name != "beats" else str
    )
    return table(header, lines)


def learning(part, place="0", name="learning"):
    header, *lines = speed_tables({part: results(name)[part]})[int(place)]
    return table(header, lines)


def latency():
    result = results("menagerie/latency")
    header, *lines = latency_table(result, [f"`{row['agent']}`" for row in result["agents"]])
    return table(header, lines)


def frozen():
    """Each structured agent beside itself with its memory frozen."""
    lines = []
    for label, rows in by_task(published_rows("full")).items():
        by_label = {row.label: row for row in rows}
        for name in (name for name in by_label if f"{name}, memory frozen" in by_label):
            pair = (by_label[name], by_label[f"{name}, memory frozen"])
            each_seed = (", ".join(map(rounded, seed_scores(row))) for row in pair)
            lines.append([label, f"`{name}`", f"{rows[0].task.steps:,}", *each_seed])
    return table(["id", "agent", "steps", "each seed's score", "with its memory frozen"], lines)


def by_seed(config):
    """Every seed's score in a published benchmark."""
    lines = [
        [
            row.task.label,
            agent_of(row),
            f"{row.task.steps:,}",
            ", ".join(rounded(score, 3) for score in seed_scores(row)),
        ]
        for row in published_rows(config)
    ]
    return table(["id", "agent", "steps", "each seed's score"], lines)


def refreshed(text):
    makers = (ids, reference, source, speed, scaling, study, benchmark, settings, frozen, by_seed)
    makers = {each.__name__: each for each in (*makers, ladders, budgets, ranking, truth, learning, latency)}

    def fill(match):
        maker, *arguments = match[2].split()
        return f"{match[1]}\n{makers[maker](*arguments)}\n{match[3]}"

    return BLOCK.sub(fill, text)


if __name__ == "__main__":
    for page in map(Path, sys.argv[1:]) if sys.argv[1:] else PAGES:
        text = page.read_text(encoding="utf-8")
        if (fresh := refreshed(text)) != text:
            page.write_text(fresh, encoding="utf-8")

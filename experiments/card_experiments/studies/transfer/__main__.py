"""Train our models on tasks that are not ours, and set the results beside their profiles."""

import json
from pathlib import Path

from card_agents.system.files import locked, write_atomically
from card_agents.user_input.text_files import read_text
from card_agents.user_input.values import refuse_unknown
from card_envs.errors import require
from card_experiments.commands.shared.arguments import tell
from card_experiments.evaluation.published import stamped
from card_experiments.studies.command_line import print_tables, study_parser
from card_experiments.studies.transfer.plan import MODELS


def measure(path: Path, models: list[str], workers: int | None, ray: str | None) -> None:
    """Add each model that the file lacks. Unfinished work goes on from the cells beside it."""
    from card_experiments.jobs.store import Store
    from card_experiments.jobs.workers import Workers
    from card_experiments.studies.transfer.running import results_of

    store = Store(path.parents[1] / "runs" / "transfer")
    with locked(store.path), Workers(workers, ray, tell) as pool:
        known = json.loads(read_text(path))["models"] if path.exists() else {}
        for label in (label for label in models if label not in known):
            known[label] = results_of(label, store, pool)
            write_atomically(path, json.dumps(stamped(models=known)) + "\n")


if __name__ == "__main__":
    with study_parser("transfer", __doc__) as parser:
        parser.add_argument(
            "models", nargs="*", default=MODELS, metavar="MODEL", help="default: all of the plan's"
        )
        parser.add_argument("--workers", type=int, metavar="N", help="local processes (default: one a core)")
        parser.add_argument("--ray", metavar="ADDRESS", help="a Ray cluster to use instead")
        args = parser.parse_args()
        refuse_unknown(args.models, MODELS, "the study's models")
        require("train", "this study")
        require("peers", "this study", "popgym")
        measure(result := args.out / "results" / "transfer.json", args.models, args.workers, args.ray)
        from card_experiments.ranking.pictures import save
        from card_experiments.studies.transfer.findings import tables
        from card_experiments.studies.transfer.picture import draw

        print_tables(tables(results := json.loads(read_text(result))))
        save(draw, results, [args.out / "runs" / "transfer" / "transfer.png"])

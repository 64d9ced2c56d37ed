"""Score the shipped agents on deals that no training, tuning or choice among seeds has seen."""

from pathlib import Path
from typing import Any

from card_agents.pretrained import PRETRAINED, pretrained_folder
from card_agents.runs.folder import read_run
from card_agents.runs.models import CoreModel
from card_envs.catalogue import CATALOGUE
from card_experiments.commands.shared.arguments import tell
from card_experiments.evaluation.published import HELD_OUT_SEED
from card_experiments.evaluation.report import show_figure
from card_experiments.evaluation.scoring import evaluate
from card_experiments.studies.command_line import run_study

# Where the id's own number of deals does not suit. On the wall clock an episode takes about a second, and
# the default would leave the second digit of the other scores to luck.
EPISODES = {
    "MenagerieRace": 20_000,
    "MenagerieRealTime": 100,
    "CardLottery": 80_000,
    "CardLotteryRecall": 80_000,
}
# In the checkout: runs that had no labels, for ids whose shipped agent had some.
REWARDS_ALONE = Path("results", "rewards_alone")


def measure() -> list[dict[str, Any]]:
    results = []
    for entry in CATALOGUE:
        tell(f"playing {entry.id}")
        episodes = EPISODES.get(entry.name)
        results.append(evaluate(PRETRAINED, entry.id, episodes, HELD_OUT_SEED))
        if (run := REWARDS_ALONE / entry.id.removeprefix("CardEnvs/")).is_dir():
            results[-1]["rewards_alone"] = evaluate(str(run), entry.id, episodes, HELD_OUT_SEED)["score"]
    return results


def tables(results: list[dict[str, Any]]) -> list[list[list[str]]]:
    lines = [
        ["id", "agent", "labels", "training steps", "deals", "score", "return", "score from rewards alone"]
    ]
    for result in results:
        run = read_run(pretrained_folder(result["env"], {}))
        lines.append(
            [
                result["env"].removeprefix("CardEnvs/"),
                f"{run.model.name} core" if isinstance(run.model, CoreModel) else run.model.label,
                "yes" if run.had_labels else "no",
                f"{run.steps:,}",
                f"{result['episodes']:,}",
                show_figure(result["score"]),
                show_figure(result["return"]),
                show_figure(result["rewards_alone"]) if "rewards_alone" in result else "",
            ]
        )
    return [lines]


if __name__ == "__main__":
    run_study("pretrained", __doc__, measure, tables, ["train"])

"""Train `slot` on POPGym's three Concentration environments, and print its returns."""

from typing import Any

from card_experiments.commands.shared.arguments import tell
from card_experiments.evaluation.episodes import deal_seed
from card_experiments.evaluation.intervals import t_figure
from card_experiments.evaluation.published import HELD_OUT_SEED, stamped
from card_experiments.studies.command_line import run_study

SEEDS, EPISODES = (0, 1, 2), 500
DEALS = range(deal_seed(HELD_OUT_SEED, 0), deal_seed(HELD_OUT_SEED, EPISODES))


def measure() -> dict[str, Any]:
    from card_experiments.studies.popgym import learning, references

    levels: dict[str, Any] = {}
    for level, plan in learning.PLANS.items():
        returns = []
        for seed in SEEDS:
            returns.append(float(learning.returns_of(learning.trained(plan, seed), level, DEALS).mean()))
            tell(f"{level}, seed {seed}: {returns[-1]:.3f}")
        levels[level] = {
            "steps": learning.steps_of(plan),
            "returns": returns,
            "flawless": references.flawless(level),
            "memoryless": float(references.memoryless_returns(level, DEALS).mean()),
        }
    return stamped(episodes=EPISODES, levels=levels)


def with_interval(returns: list[float]) -> list[str]:
    """Each seed's return, and their mean with its t-interval."""
    each = ", ".join(f"{value:.3f}" for value in returns)
    return [each, "{mean:.3f} ({low:.3f}, {high:.3f})".format(**t_figure(returns))]


def tables(results: dict[str, Any]) -> list[list[list[str]]]:
    lines = [["level", "steps in all", "each seed", "mean (95% interval)", "flawless", "no memory"]]
    for level, known in results["levels"].items():
        beside = [f"{known['flawless']:.3f}", f"{known['memoryless']:.3f}"]
        lines.append([level, f"{known['steps']:,}", *with_interval(known["returns"]), *beside])
    return [lines]


if __name__ == "__main__":
    run_study("popgym", __doc__, measure, tables, ["train", "peers"])

"""Set a run of ConcentrationDuel against the exact player, and say where its lead comes from."""

from pathlib import Path
from typing import Any

import numpy as np

from card_agents.policies.by_name import find_policy
from card_agents.runs.folder import read_run
from card_envs.engine.definition.records import Array
from card_envs.registry import describe
from card_experiments.evaluation.episodes import Observer, play_episodes
from card_experiments.evaluation.intervals import figure, resampled_means
from card_experiments.evaluation.published import HELD_OUT_SEED, stamped
from card_experiments.evaluation.report import show_figure
from card_experiments.studies.command_line import measure_into, print_tables, study_parser

ENV, DEALS = "CardEnvs/ConcentrationDuel-v0", 20_000
LAST_TURNS = 4  # Two for each player. The solver ignores the limit, so it misjudges these.


class _Regret(Observer):
    """What each episode's moves gave away, by the exact values, before its last turns."""

    def __init__(self, episodes: int) -> None:
        self.totals = np.zeros(episodes)

    def begin(self, envs: Any, first: int, observations: Any) -> None:
        self._envs, self._first = envs, first

    def before(self, masks: Array) -> None:
        self._values, self._counts = (
            self._envs.action_values(),
            self._envs.true_state()["turns_left"] > LAST_TURNS,
        )

    def after(self, live: Array, observations: Any, rewards: Array, info: dict[str, Any]) -> None:
        regret = (
            np.fmax.reduce(self._values[live], axis=1) - self._values[live, info["executed_action"][live]]
        )
        self.totals[self._first + live] += regret * self._counts[live]


def against_the_exact_player(agent: str, options: dict[str, Any], deals: int, seed: int) -> dict[str, Any]:
    """Each deal is played twice, with either seat first."""
    options, regret = options | {"opponents": "expert"}, _Regret(deals)
    policy, pairs = find_policy(agent, ENV, options), describe(ENV, **options).options.integers()["pairs"]
    both = [
        play_episodes(
            policy, ENV, deals, seed, False, options, reset_options={"first_seat": seat}, observer=regret
        )
        for seat in (0, 1)
    ]
    by_deal = {
        "lead": pairs * np.mean([each.returns for each in both], axis=0),
        "regret": (regret.totals / 2).round(12),  # Equal values differ in their last bits.
        "reached_limit": 1 - np.mean([each.metrics["cleared"] for each in both], axis=0),
    }
    return {name: figure(resampled_means(values)) for name, values in by_deal.items()}


def measure(run: Path) -> dict[str, Any]:
    config = read_run(run).as_config()
    agents = {f"self-play, {config['steps']:,} steps": str(run), "expert": "expert", "greedy": "greedy"}
    rows = {
        name: against_the_exact_player(agent, config["options"], DEALS, HELD_OUT_SEED)
        for name, agent in agents.items()
    }
    return stamped(deals=DEALS, seed=HELD_OUT_SEED, config=config, rows=rows)


def tables(results: dict[str, Any]) -> list[list[list[str]]]:
    header = [
        "player",
        "lead in pairs",
        f"regret in pairs, before the last {LAST_TURNS} turns",
        "games that reach the turn limit",
    ]
    return [[header, *([name, *map(show_figure, row.values())] for name, row in results["rows"].items())]]


if __name__ == "__main__":
    with study_parser("self_play", __doc__) as parser:
        parser.add_argument("run", type=Path, help="the folder of a finished run")
        args = parser.parse_args()
        print_tables(tables(measure_into(args.out, "self_play", lambda: measure(args.run))))

"""The published benchmark keeps to the method that docs/results/benchmark.md states."""

import pytest

from card_agents.runs.migrations import identity
from support.published import published_rows

NOISE = 0.05
LEARNS = 0.1
SECOND_RECIPE_AT_THE_MIDDLE_RATE = 4
TUNED_ON = {
    "ConcentrationRecall-v0": "Concentration-v0",
    "ConcentrationHard-v0": "Concentration-v0",
    "ConcentrationDuel-v0": "Concentration-v0",
    "MenagerieRecall-v0": "Menagerie-v0",
    "CardLotteryRecall-v0": "CardLottery-v0",
}
EASIER = {
    "Concentration-v0": "ConcentrationSmall-v0",
    "ConcentrationEvents-v0": "ConcentrationEventsRecall-v0",
    "ConcentrationStudy-v0": "ConcentrationEventsRecall-v0",
}
# These two have defaults that were made for the variant, and so take only the learning rate.
OWN_RECIPES = {("ConcentrationDuel-v0", "slot"), ("CardLotteryRecall-v0", "deck")}


def learners(config):
    return [row for row in published_rows(config) if row.learns]


def agent_of(row):
    return row.label.partition(", ")[0]


@pytest.fixture(scope="module")
def full():
    return learners("full")


@pytest.fixture(scope="module")
def trials():
    grouped = {}
    for row in learners("tuning"):
        grouped.setdefault((row.task.label, agent_of(row)), []).append(row)
    return grouped


def place_of_winner(trials, task, agent):
    scores = [row.mean("score") for row in trials.get((task, agent), [])]
    if max(scores, default=0) > NOISE:
        return scores.index(max(scores))
    if task in EASIER:
        return place_of_winner(trials, EASIER[task], agent)
    return SECOND_RECIPE_AT_THE_MIDDLE_RATE


def test_every_agent_had_six_different_trials_on_seeds_that_are_not_reported(trials, full):
    assert {len({repr(row.settings) for row in own}) for own in trials.values()} == {6}
    tuned = [cell for own in trials.values() for row in own for cell in row.cells]
    reported = [cell for row in full for cell in row.cells]
    assert {cell.seed for cell in tuned}.isdisjoint(cell.seed for cell in reported)
    assert {cell.task.evaluation_seed for cell in tuned}.isdisjoint(
        cell.task.evaluation_seed for cell in reported
    )


def test_every_learner_has_the_budget_and_the_settings_of_its_winning_trial(trials, full):
    for row in full:
        task, agent = TUNED_ON.get(row.task.label, row.task.label), agent_of(row)
        run, won = row.cells[0].run, trials[task, agent][place_of_winner(trials, task, agent)].cells[0].run
        own = {"env": run.env, "seed": run.seed}
        if row.label.endswith("memory frozen"):
            own |= {"model": run.model}
        assert (run.steps, run.settings.learning_rate) == (won.steps, won.settings.learning_rate)
        if (row.task.label, agent) not in OWN_RECIPES:
            assert identity(run) == identity(won.but(**own)), row.cells[0]


def test_exactly_the_learners_that_failed_ran_again_with_ten_times_the_steps(full):
    failed = {(row.task.label, row.label): row for row in full if row.mean("score") < LEARNS}
    again = {(row.task.label, row.label): row for row in learners("long")}
    assert again.keys() == failed.keys()
    for name, row in again.items():
        short = failed[name].cells[0].run
        assert identity(row.cells[0].run) == identity(short.but(steps=10 * short.steps)), name


def test_a_long_run_that_learns_is_repeated_from_five_seeds():
    for row in learners("long"):
        assert len(row.cells) == 5 or row.mean("score") < LEARNS, row.cells[0]

import itertools
import json
from dataclasses import replace

import numpy as np
import popgym.envs
import pytest
import torch
from scipy import stats

from card_agents.learners.building import untrained_policy
from card_agents.learners.episodes.runners import runner_for
from card_agents.runs.models import CoreModel
from card_experiments.jobs.orders import _outcome
from card_experiments.studies.transfer import __main__ as study
from card_experiments.studies.transfer import findings, labelled, picture, plan, sequences
from card_experiments.studies.transfer.cells import TransferCell
from card_experiments.studies.transfer.rewarded import POPGymEpisodes


def model(name):
    return CoreModel(core=name).with_settings({})


def some_batches(task, split="test"):
    return list(itertools.islice(task.batches(np.random.default_rng(0), split), 5))


def test_each_key_is_asked_once_for_the_value_that_followed_it():
    for batch in some_batches(sequences.AssociativeRecall()):
        for tokens, answers in zip(batch.tokens.T, batch.answers.T, strict=True):
            half = len(tokens) // 2
            shown = dict(zip(tokens[:half:2], tokens[1:half:2], strict=True))
            asked = [(key, answer) for key, answer in zip(tokens, answers, strict=True) if answer >= 0]
            assert sorted(asked) == sorted(shown.items()) and len(shown) == half // 2
            assert not set(tokens[half:]) & set(shown.values())


def test_the_word_problem_asks_for_the_arrangement_that_the_permutations_leave():
    task = sequences.WordProblem()
    for batch in some_batches(task):
        things = np.arange(3)
        for token, answer in zip(batch.tokens[:, 0], batch.answers[:, 0], strict=True):
            things = things[list(task.PERMUTATIONS[token])]
            assert task.PERMUTATIONS[answer] == tuple(things)


def test_a_repeated_span_came_earlier_in_its_window_and_is_rare_in_training():
    task = sequences.Text()
    task.splits = {
        "training": b"\1\2\3\4\5" * 30,
        "test": (b"\1\2\3\4\5\0\6\7\10\11\12" * 2).ljust(2_400, b"\0"),
    }
    first = some_batches(task)[0]
    assert (first.tokens[1:] == first.answers[:-1]).all()
    # The second copy runs from 11 to 21. Its first span, which ends at 15, is common in training.
    assert (1 + np.flatnonzero(first.is_marked[:22, 0])).tolist() == [16, 17, 18, 19, 20, 21]


def test_no_page_of_the_text_is_in_two_splits():
    splits = sequences.Text().splits
    for name in ("tuning", "test"):
        lines = [splits[name][start : start + 200] for start in range(0, len(splits[name]), 200)]
        assert len(lines) > 100 and np.mean([line in splits["training"] for line in lines]) < 0.02


def test_a_step_shows_its_token_and_the_two_before_and_never_a_later_one():
    games = labelled.as_games(sequences.Batch(np.array([[4], [0], [2]]), np.array([[-1], [3], [-1]])), 5)
    assert games.observations[:, 0].tolist() == [[5, 0, 0], [1, 5, 0], [3, 1, 5]]
    assert games.questions.tolist() == [1] and games.labels.nonzero()[1].tolist() == [3]


@pytest.mark.parametrize("name", [task.popgym for task in plan.TASKS.values() if task.popgym])
def test_one_pass_gives_the_return_of_acting_step_by_step(name):
    torch.manual_seed(0)
    episodes = POPGymEpisodes(name, 2, seed=0)
    policy = untrained_policy(model("gru"), *episodes.spaces(), "cpu")
    rollout, env = episodes.played(runner_for(policy), 7, deterministic=True), getattr(popgym.envs, name)()
    observation, state, actions, total, is_over = env.reset(seed=8)[0], None, [], 0, False
    while not is_over:
        masks = np.ones((1, env.action_space.n), bool)
        action, state = policy.predict(
            np.reshape(observation, (1, -1)), state, None, True, action_masks=masks
        )
        observation, reward, is_over, *_ = env.step(int(action[0]))
        actions, total = [*actions, action[0]], total + reward
    assert rollout.actions[:, 1].tolist() == actions and rollout.returns[1] == pytest.approx(total)


def test_an_environment_whose_observations_follow_the_actions_is_refused():
    episodes = POPGymEpisodes("RepeatPreviousEasy", 2, seed=0)
    step = episodes._env.step
    episodes._env.step = lambda action: (int(action > 0), *step(action)[1:])
    policy = untrained_policy(model("gru"), *episodes.spaces(), "cpu")
    with pytest.raises(ValueError, match="depend on the actions"):
        episodes.play(runner_for(policy))


def test_memory_learns_from_labels_and_from_rewards_and_no_memory_does_not():
    def measured(name, task, measure):
        return TransferCell(model(name), task, 1e-2, 1, 0).execute(None)["measures"][measure]

    words = replace(plan.TASKS["word_problem"], steps=300_000)
    assert measured("none", words, "accuracy") < 0.45 < 0.6 < measured("gru", words, "accuracy")
    repeat = replace(plan.TASKS["repeat_previous"], popgym="RepeatPreviousEasy", steps=60_000)
    assert measured("none", repeat, "return") < -0.4 < 0 < measured("lru", repeat, "return")


def test_the_study_goes_on_from_its_cells_and_from_its_result(tmp_path, monkeypatch):
    executed = []

    def run(pool, cells, store):
        for cell in cells:
            if len(executed) == 5:
                executed.append(None)
                raise KeyboardInterrupt
            executed.append(cell.name)
            yield cell, _outcome(cell, tmp_path, {})

    monkeypatch.setattr("card_experiments.jobs.local.LocalPool.run", run)
    small = {"word_problem": replace(plan.TASKS["word_problem"], steps=4_000)}
    monkeypatch.setattr("card_experiments.studies.transfer.running.TASKS", small)
    path = tmp_path / "results" / "transfer.json"
    with pytest.raises(KeyboardInterrupt):
        study.measure(path, ["none"], 1, None)
    study.measure(path, ["none"], 1, None)
    study.measure(path, ["none", "linear"], 1, None)
    models = json.loads(path.read_text())["models"]
    assert len(set(executed)) == len(executed) and list(models) == ["none", "linear"]
    assert len(models["linear"]["word_problem"]["seeds"]["accuracy"]) == plan.SEEDS


def test_a_correlation_is_spearmans_and_more_sizes_of_a_family_do_not_narrow_its_interval():
    x, noise = np.random.default_rng(0).normal(size=(2, 12))
    one, other = ({f"m{place}": each for place, each in enumerate(values)} for values in (x, x + noise))
    found = findings.correlation(one, other)
    assert found.low < found.value == pytest.approx(stats.spearmanr(x, x + noise).statistic)
    twice = ({**own, **{f"{label}(size=2)": each for label, each in own.items()}} for own in (one, other))
    assert findings.correlation(*twice) == pytest.approx(found)


def test_the_picture_frames_each_prediction_and_counts_a_lower_loss_as_better(monkeypatch):
    capacity = findings.profile("capacity")
    monkeypatch.setattr(findings, "_RESAMPLES", 20)

    def in_the_order_of(score):
        seeds = {"return": [score], "accuracy": [score], "loss": [-score], "marked_loss": [-score]}
        return {name: {"seeds": seeds} for name in plan.TASKS}

    figure = picture.draw({"models": {label: in_the_order_of(capacity[label]) for label in plan.MODELS}})
    (axes,) = figure.axes
    assert axes.collections[0].get_array()[:, 0].tolist() == pytest.approx([1] * len(plan.OUTCOMES))
    columns = [label.get_text() for label in axes.get_xticklabels()]
    framed = {int(frame.get_y()): columns[int(frame.get_x())] for frame in axes.patches}
    assert framed == {y: each.ability for y, each in enumerate(plan.OUTCOMES.values()) if each.ability}

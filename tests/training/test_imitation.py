"""Learning from the expert's labels, and going on from another run."""

import json
import shutil

import pytest
import torch

from card_agents import load
from card_envs import InputError
from card_experiments import evaluate
from card_experiments.configs.resolving import make_run
from card_experiments.training import train
from support.suite import every_batched_id

STUDY = "ConcentrationStudy"
SMALL = {"ranks": 2}


def stored(folder):
    return json.loads((folder / "config.json").read_text())


def distance(one, other):
    return max((a - b).abs().max().item() for a, b in zip(one.parameters(), other.parameters(), strict=True))


def test_labels_teach_in_steps_that_are_too_few_for_rewards(tmp_path):
    def score(**more):
        policy = train(STUDY, SMALL, 12_000, out=tmp_path, overwrite=True, config={"anneal_to": 1}, **more)
        return evaluate(policy, STUDY, 200, **SMALL)["score"]["mean"], stored(tmp_path)["labels"]

    (taught, had_labels), (rewarded, had_none) = score(imitate="Expert"), score()
    assert (had_labels, had_none) == (True, False)
    assert taught > 0.7 > 0.4 > rewarded


@every_batched_id
def test_the_default_agent_of_every_id_can_imitate(env_id, tmp_path):
    train(env_id, steps=1, out=tmp_path, imitate="expert", config={"num_envs": 2, "curriculum": []})
    header, row = (line.split(",") for line in (tmp_path / "metrics.csv").read_text().splitlines()[:2])
    assert 0 < float(row[header.index("train/agreement")]) < 1


def test_one_stage_with_labels_marks_the_run():
    stages = [{"share": 0.5, "imitate": "expert"}]
    assert make_run(STUDY, {"curriculum": stages}).had_labels
    assert not make_run(STUDY).had_labels


def test_a_run_goes_on_from_anothers_weights_and_remembers_its_labels(cli, tmp_path):
    first = train(STUDY, SMALL, 500, out="first", core="gru", imitate="expert")
    (tmp_path / "slow.toml").write_text("learning_rate = 1e-9")
    cli.text(
        f"train {STUDY} --set ranks=2 --init first --steps 500 --config slow.toml --out next --episodes 0"
    )
    config = stored(tmp_path / "next")
    assert (config["core"], config["labels"], config["settings"]["imitate"]) == ("gru", True, "")
    assert (config["init"]["run"], config["ladder"], config["curriculum"]) == ("first", [], [])
    assert distance(first, load("next", STUDY, **SMALL)) < 1e-6

    train(STUDY, SMALL, 500, seed=1, out="first", core="gru", overwrite=True)
    assert "no longer those" in cli.refusal(f"train {STUDY} --config next/config.json --out again")
    shutil.rmtree(tmp_path / "first")
    assert "next (with labels)" in cli.text(f"evaluate {STUDY} next greedy --set ranks=2 --episodes 10")
    cli.text(f"train {STUDY} --init first --out next --resume --episodes 0")


def test_a_run_can_start_from_a_shipped_agent(tmp_path):
    tuned = train("Lottery", steps=10, out=tmp_path, init="pretrained", config={"learning_rate": 1e-9})
    assert distance(tuned, load("pretrained", "Lottery")) < 1e-6
    assert not tuned.had_labels


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ({"imitate": "greedy"}, "imitate got 'greedy'.*'expert'"),
        ({"imitate": "expert", "agent": "ppo"}, "'imitate' in the config of agent ppo"),
        ({"imitate": "expert", "config": {"whole_episodes": False, "ladder": []}}, "needs whole_episodes"),
        ({"init": "nowhere"}, "has no weights.safetensors"),
        ({"init": "pretrained", "core": "lstm"}, "keeps the agent, network and core"),
        ({"init": "pretrained", "options": {"decks": 2}}, "do not fit"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(words, message, tmp_path):
    with pytest.raises(InputError, match=message):
        train(STUDY, out=tmp_path / "out", **words)
    assert not (tmp_path / "out").exists()


def test_a_run_cannot_replace_its_own_origin_or_start_from_another_game(tmp_path):
    before = train(STUDY, SMALL, 10, out=tmp_path)
    with pytest.raises(InputError, match="cannot replace"):
        train(STUDY, SMALL, 10, out=tmp_path, init=tmp_path, overwrite=True)
    with pytest.raises(InputError, match="played Concentration, not Lottery"):
        train("Lottery", out=tmp_path / "other", init=tmp_path)
    assert all(map(torch.equal, before.parameters(), load(tmp_path, STUDY, **SMALL).parameters()))

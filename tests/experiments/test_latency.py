"""`card-envs latency`, on a clock that moves only when an agent thinks."""

import shlex
from pathlib import Path

import pytest

from card_agents import load
from card_envs import InputError
from card_experiments import evaluate

THINKERS = """
import card_envs

now = [0.0]


class Quick:
    seconds = 0.001

    def __init__(self):
        self.expert = card_envs.scripted("expert", "MenagerieRace")
        self.set_random_seed = self.expert.set_random_seed

    def predict(self, observation, state=None, episode_start=None, deterministic=False, action_masks=None):
        now[0] += self.seconds
        return self.expert.predict(observation, state, episode_start, deterministic, action_masks)


class Slow(Quick):
    seconds = 0.0105
"""


@pytest.fixture
def thinkers(cli, monkeypatch):
    Path("thinkers.py").write_text(THINKERS)
    clock = type("Clock", (), {"perf_counter": lambda: __import__("thinkers").now[0]})
    monkeypatch.setattr("card_experiments.evaluation.latency.time", clock)
    return "latency MenagerieRace thinkers:Quick thinkers:Slow --episodes 100"


def test_each_agent_is_marked_at_its_own_step_over_the_time_scale(cli, thinkers, saved_figures):
    result = cli.json(f"{thinkers} --time-scale 0.2 --picture curves.png")
    quick, slow = result["agents"]
    assert [row["own"]["latency_ms"] for row in (quick, slow)] == pytest.approx([5, 52.5])
    assert quick["own"]["score"] == quick["curve"][0]["score"] and len(saved_figures) == 1
    late = evaluate(__import__("thinkers").Slow(), "MenagerieRace", 100, latency_ms=50)
    assert slow["own"]["score"] == late["score"]
    assert slow["own"]["score"]["high"] < quick["own"]["score"]["low"]


def test_by_default_the_slowest_loses_three_ticks_and_the_printed_command_plays_the_same_game(cli, thinkers):
    result = cli.json(thinkers)
    assert [row["own"]["latency_ms"] // 10 for row in result["agents"]] == [0, 3]
    command = shlex.split(cli.text(thinkers).splitlines()[-1])
    (played, _) = cli.json(shlex.join([*command[1:], "--episodes", "1"]))
    assert played["options"] == evaluate("expert", "MenagerieRace", 1, time_scale=0.3)["options"]


def test_an_agent_of_a_variant_is_told_the_options_of_the_wall_clock():
    folder = Path(__file__).parents[2] / "agents" / "card_agents" / "pretrained" / "MenagerieRace-v0"
    with pytest.raises(
        InputError, match=r"wall clock, give --set players=2 .*--set races=8 --set clarity=30$"
    ):
        load(folder, "MenagerieRealTime")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("Lottery expert", "simulated clock"),
        ("MenagerieRealTime expert", "simulated clock"),
        ("Menagerie expert --set latency_ms=50", "what the command varies"),
        ("Menagerie expert --time-scale 0", "time_scale got 0"),
        ("Menagerie expert --picture curves.txt", ".png or a .pdf"),
    ],
)
def test_mistakes_are_named(cli, words, message):
    assert message in cli.refusal(f"latency {words}")

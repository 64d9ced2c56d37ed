"""An agent that reads is an agent wherever one is taken."""

import json
import zlib
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import card_agents
from card_envs import InputError
from card_experiments import analyse, evaluate
from support.suite import over

TALKERS = """
def first(text):
    return text.rpartition("Legal moves: ")[2].split(", ")[0]

def plain(obs, mask):
    return int(mask.argmax())
"""


def first(text):
    return text.rpartition("Legal moves: ")[2].split(", ")[0]


class Fickle:
    """Its move depends on every word that it has read in this episode."""

    def reset(self):
        self.heard = []

    def __call__(self, text):
        self.heard.append(text)
        moves = (
            ["pass", "wait", "call"] if "Reflex" in text or "Menagerie" in self.heard[0] else ["2", "3", "4"]
        )
        return moves[zlib.crc32("".join(self.heard).encode()) % 2]


@pytest.mark.parametrize(
    ("env_id", "settings"),
    [
        ("Lottery", {"history": 1}),
        ("MenagerieRace", {"ms_per_token": 25}),
        ("MenagerieReflex", {"ms_per_token": 90}),
    ],
)
def test_as_a_policy_it_reads_the_very_words_of_make_text(env_id, settings):
    evaluated, analysed = Fickle(), Fickle()
    result, analysis = evaluate(evaluated, env_id, 3, **settings), analyse(analysed, env_id, 3, **settings)
    assert result["return"]["mean"] == pytest.approx(analysis.episodes["return"].mean())
    assert analysis.context["text"] == result["text"]
    assert len(evaluated.heard) > 5 and (env_id == "MenagerieRace" or evaluated.heard == analysed.heard)


def test_an_analysis_marks_its_illegal_answers():
    decisions = analyse(lambda text: "slot 0", "ConcentrationSmall", 2).decisions
    assert (
        np.array_equal(decisions["illegal"], decisions["action"] != 0) and 0 < decisions["illegal"].mean() < 1
    )


@over(["CardEnvs/ConcentrationDuel-v0", "CardEnvs/CardLottery-v0", "CardEnvs/MenagerieReflex-v0"])
def test_as_an_opponent_it_plays_what_it_says(env_id):
    ours = evaluate("expert", env_id, 2, opponents=first, history=0)
    theirs = evaluate("expert", env_id, 2, opponents=lambda observation, mask: int(mask.argmax()))
    assert ours["return"] == theirs["return"]


def test_one_memory_is_never_shared_between_seats_and_a_class_gives_each_its_own():
    for learner, opponents, options in [("expert", Fickle(), {}), (first, first, {"players": 3})]:
        with pytest.raises(InputError, match="plays several seats"):
            evaluate(learner, "Lottery", 1, opponents=opponents, **options)
    seats = []

    class Counted(Fickle):
        def reset(self):
            seats.append(self)
            super().reset()

    evaluate("abstain", "Lottery", 1, opponents=Counted)
    assert len({id(each) for each in seats}) == 4
    assert {len(each.heard) for each in seats} == {12}


def test_a_class_is_not_built_again_for_each_episode():
    built = []

    class Costly(Fickle):
        def __init__(self):
            built.append(self)
            super().__init__()

    evaluate("abstain", "Lottery", 12, opponents=Costly, players=3)
    assert len(built) <= 4 and all(len(each.heard) == 12 for each in built)


def test_a_snapshot_holds_an_opponents_conversation():
    prompts = []
    opponent = card_agents.load(lambda text: prompts.append(text) or first(text), "Lottery", history=20)
    env = gym.make("CardEnvs/Lottery-v0", opponents=opponent).unwrapped
    env.reset(seed=0)
    snapshot, heard = env.get_state(), []
    for _ in range(3):
        prompts.clear()
        env.step(0), env.step(0)
        heard.append(prompts.copy())
        env.set_state(snapshot)
    assert heard[0] == heard[1] == heard[2] and len(heard[0]) == 8


def test_the_commands_take_it(cli):
    Path("talkers.py").write_text(TALKERS)
    standings = cli.json("tournament Lottery talkers:first talkers:plain expert --episodes 2 --history 0")[
        "standings"
    ]
    against_expert = {row["agent"]: row["against"].get("expert") for row in standings}
    assert against_expert["talkers:first"] == against_expert["talkers:plain"]
    for name in ("first", "plain"):
        cli.json(
            f"record ConcentrationDuel talkers:{name} --against talkers:plain --set ranks=2 --out {name}.json"
        )
    ours, theirs = (json.loads(Path(f"{name}.json").read_text()) for name in ("first", "plain"))
    assert ours["result"] == theirs["result"]
    summary = cli.json("analyse ConcentrationSmall talkers:first --episodes 2 --style compact --out found")
    assert "compact" in json.dumps(summary)
    assert "none is given" in cli.refusal("tournament Lottery random expert --notepad 5")

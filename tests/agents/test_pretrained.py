import json
from pathlib import Path

import pytest

from card_agents import load
from card_agents.pretrained import pretrained_folder
from card_envs import InputError
from card_envs.registry import describe, resolve_id
from card_experiments import evaluate
from card_experiments.configs.files import read_config_file
from card_experiments.configs.resolving import make_run
from support.suite import every_batched_id, stopped_clock

PUBLISHED = Path(__file__).parents[2] / "results" / "pretrained.json"
PROMISED = {
    **dict.fromkeys(
        ["Concentration", "ConcentrationHard", "ConcentrationRecall", "ConcentrationSmall"], 0.995
    ),
    **dict.fromkeys(["ConcentrationEvents", "ConcentrationEventsRecall", "ConcentrationStudy"], 0.98),
    **dict.fromkeys(["ConcentrationOverwrite", "ConcentrationSwaps"], 0.98),
    **dict.fromkeys(["Menagerie", "MenagerieRecall"], 0.95),
    **dict.fromkeys(["CardLottery", "CardLotteryRecall"], 0.95),
    "ConcentrationDuel": 0.98,
    "MenagerieReflex": 0.88,
    "MenagerieRace": 0.95,
    "Lottery": 1.0,
    "CardLotteryBanker": 0.93,
}


def published_for(env_id):
    (row,) = (row for row in json.loads(PUBLISHED.read_text()) if row["env"] == resolve_id(env_id))
    return row


@every_batched_id
def test_it_scores_what_the_docs_say(env_id):
    published = published_for(env_id)
    score = evaluate(
        "pretrained", env_id, describe(env_id).options.evaluation_episodes() // 5, published["seed"]
    )["score"]
    assert score["mean"] == pytest.approx(published["score"]["mean"], abs=score["high"] - score["low"])
    assert score["high"] >= PROMISED[env_id.removeprefix("CardEnvs/").removesuffix("-v0")]


def test_the_bankers_floor_is_above_what_placing_the_least_scores():
    class Least:
        def predict(self, observations, state, episode_start, deterministic, action_masks):
            return action_masks.argmax(-1), None

    assert (
        0.8 < evaluate(Least(), "CardLotteryBanker", 10_000)["score"]["high"] < PROMISED["CardLotteryBanker"]
    )


@every_batched_id
def test_it_is_small_and_comes_with_the_config_that_made_it(env_id):
    folder = pretrained_folder(env_id, {})
    assert sum(path.stat().st_size for path in folder.iterdir()) < 1.5 * 2**20
    assert make_run(folder.name, read_config_file(folder / "config.json")).env == resolve_id(folder.name)


@pytest.mark.parametrize(
    ("env_id", "options", "folder"),
    [
        ("MenagerieRealTime", {}, "Menagerie-v0"),
        ("CardLotteryRecall", {}, "CardLottery-v0"),
        ("Concentration", {"ranks": 7}, "Concentration-v0"),
        ("ConcentrationSmall", {"players": 2}, "ConcentrationDuel-v0"),
        ("CardLottery", {"role": "banker"}, "CardLotteryBanker-v0"),
    ],
)
def test_a_variant_gets_the_nearest_agent(env_id, options, folder):
    assert pretrained_folder(env_id, options).name == folder
    assert load("pretrained", env_id, **options).action_space.n > 1


def test_it_plays_on_the_wall_clock_and_as_an_opponent():
    assert (
        evaluate("pretrained", "MenagerieRealTime", 1, max_flips=60, clock=stopped_clock)[
            "illegal_action_rate"
        ]
        == 0
    )
    assert evaluate("forgetful-2", "ConcentrationDuel", 30, opponents="pretrained")["return"]["high"] < -0.3


def test_where_none_fits_it_says_so():
    with pytest.raises(InputError, match="does not fit CardEnvs/Lottery-v0 with players=3"):
        load("pretrained", "Lottery", players=3)

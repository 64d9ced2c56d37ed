import json
from pathlib import Path

import pytest

from card_agents import load
from card_agents.pretrained import pretrained_folder
from card_envs import InputError
from card_experiments import evaluate
from card_experiments.configs.building import make_config
from card_experiments.configs.files import read_config_file
from support.suite import BATCHED_IDS, every_batched_id, stopped_clock

PUBLISHED = Path(__file__).parents[2] / "results" / "pretrained.json"
SOLITAIRE_52 = [f"CardEnvs/Concentration{kind}-v0" for kind in ("", "Hard", "Recall")]
CARD_PLAYER = ["CardEnvs/CardLottery-v0", "CardEnvs/CardLotteryRecall-v0"]
EVENT_VIEW = [f"CardEnvs/Concentration{kind}-v0" for kind in ("Events", "EventsRecall", "Study")]
PROMISED = (
    dict.fromkeys(BATCHED_IDS, 0.85)
    | dict.fromkeys(EVENT_VIEW, 0.98)
    | dict.fromkeys(SOLITAIRE_52, 0.995)
    | dict.fromkeys(CARD_PLAYER, 0.6)
)


@every_batched_id
def test_it_scores_what_the_docs_say(env_id):
    (published,) = (row for row in json.loads(PUBLISHED.read_text()) if row["env"] == env_id)
    score = evaluate("pretrained", env_id, published["episodes"], published["seed"])["score"]["mean"]
    # Another processor rounds differently, and so samples other actions.
    assert score == pytest.approx(
        published["score"]["mean"], abs=published["score"]["high"] - published["score"]["low"]
    )
    assert published["score"]["mean"] >= PROMISED[env_id]


@every_batched_id
def test_it_is_small_and_comes_with_the_config_that_made_it(env_id):
    folder = pretrained_folder(env_id, {})
    assert sum(path.stat().st_size for path in folder.iterdir()) < 1_000_000
    assert make_config(env_id, read_config_file(folder / "config.json")).env == env_id


@pytest.mark.parametrize(
    ("env_id", "options", "folder"),
    [
        ("MenagerieRealTime", {}, "Menagerie-v0"),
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

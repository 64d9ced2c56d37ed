import codecs
import copy
import json
import sys
from pathlib import Path

import gymnasium as gym
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import card_envs
from card_envs.catalogue import CATALOGUE
from card_experiments.recording.playback import play_back
from card_experiments.recording.replays import MAX_BYTES, parse_replay

SAMPLE = Path(__file__).parents[1] / "fixtures" / "replays" / "version-1.json"
RECORDED = json.loads(SAMPLE.read_text())
ACTIONS = RECORDED["seats"]["player_0"]["actions"]  # It waits once, and then turns two cards.
GONE = object()


def changed(path, value, recorded=RECORDED):
    top = holder = copy.deepcopy(recorded)
    for key in path[:-1]:
        holder = holder[key]
    if value is GONE:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    return top


@pytest.mark.parametrize("env_id", [entry.id for entry in CATALOGUE if not entry.wall_clock_entry_point])
def test_a_replays_actions_give_the_same_episode_under_gymnasium(cli, env_id):
    recorded = cli.json(f"record {env_id} random --seed 5 --out game.json")
    assert cli.json("replay game.json") == recorded
    (seat,) = (
        seat for seat in json.loads(Path("game.json").read_text())["seats"].values() if "actions" in seat
    )
    env = gym.make(env_id, on_illegal="raise")
    env.reset(seed=5)
    _, rewards, terminated, _, infos = zip(*map(env.step, seat["actions"]), strict=True)
    assert terminated[-1] and recorded["return"] == pytest.approx(sum(rewards))
    assert recorded["metrics"].items() <= infos[-1].items()


def test_a_replay_opens_without_its_policies(cli):
    Path("passing_bot.py").write_text("def always_slot_0(obs, mask):\n    return 0\n")
    bot = "passing_bot:always_slot_0"  # Mostly illegal, so the replay must hold what was played instead.
    line = f"record Concentration {bot} --set ranks=3 --set players=3 --against {bot} --against greedy"
    recorded = cli.json(f"{line} --out game.json")
    assert "illegal" in cli.refusal(f"{line} --set on_illegal=raise --out other.json")
    Path("passing_bot.py").unlink()
    del sys.modules["passing_bot"]
    assert cli.json("replay game.json") == recorded
    assert list(recorded["players"].values()) == [bot, bot, "greedy"]
    assert "passing_bot" not in sys.modules


def test_a_time_limit_ends_a_replay(cli):
    recorded = cli.json("record Concentration random --set max_episode_steps=6 --out game.json")
    assert recorded["metrics"]["turns"] == 3 and cli.json("replay game.json") == recorded


def test_the_first_format_still_opens_and_prints_each_step(cli):
    text = cli.text(f"replay {SAMPLE} --text")
    assert text.startswith("--- the deal\n  0 |  #     #     #\n")
    assert text.count("--- step") == 2 * RECORDED["result"]["turns"]


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + SAMPLE.read_bytes().replace(b"\n", b"\r\n"),
        SAMPLE.read_bytes().replace(b"\n", b"\r"),
        SAMPLE.read_text().encode("utf-16"),
        json.dumps(RECORDED, indent="\t", sort_keys=True).encode(),
        json.dumps(json.loads(SAMPLE.read_text(), parse_int=float)).encode(),
        json.dumps(changed(["env"], "concentration")).encode(),
        json.dumps(changed(["seats", "player_0", "checks"], GONE)).encode(),
    ],
    ids=["bom-crlf", "cr", "utf-16", "reformatted", "floats", "short-id", "no-checks"],
)
def test_a_resaved_replay_reads_the_same(cli, saved):
    Path("saved.json").write_bytes(saved)
    assert cli.json("replay saved.json") == cli.json(f"replay {SAMPLE}")


FIRST = ("seats", "player_0")


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (
            (*FIRST, "actions", 2),
            ACTIONS[1],
            f"action 3 of player_0 is {ACTIONS[1]} (slot {ACTIONS[1]}), which is illegal",
        ),
        ((*FIRST, "actions", 1), 11, "action 2 of player_0 is 11 (slot 11), and fails its check"),
        ((*FIRST, "actions", 4), 13, "action 5 of player_0 is 13, outside the action space 0..12"),
        ((*FIRST, "actions", 4), True, "action 5 of seat 'player_0' is True"),
        ((*FIRST, "actions"), ACTIONS[:3], "action 4 of player_0 is missing"),
        ((*FIRST, "actions"), [*ACTIONS, 0, 0], "who has 2 more"),
        ((*FIRST, "actions"), GONE, "has checks but no actions"),
        ((*FIRST, "checks"), "xyz", "pairs of hex digits"),
        ((*FIRST, "moves"), [], "unknown key 'moves' in seat 'player_0'"),
        (FIRST, {"player": "expert"}, "player_0 has no actions"),
        (("seats", "player_1"), GONE, "'player_1' is missing from seats"),
        (("seats", "player_1", "player"), "shark", "the scripted player of player_1 got 'shark'"),
        (("seed",), 1, "action"),
        (("seed",), -1, "seed is -1"),
        (("seed",), GONE, "'seed' is missing"),
        (("sead",), 1, "unknown key 'sead'"),
        (("format_version",), 2, "this release reads version 1"),
        (("options", "ranks"), 14, "option ranks got 14"),
        (("options", "rank"), 3, "unknown key 'rank' in options"),
        (("result", "pairs"), 99, "its result has pairs 99, but its actions give"),
        (("result", "luck"), 1, "unknown key 'luck' in result"),
        (("env",), "CardEnvs/Concentration-v9", "unknown card-envs id"),
    ],
)
def test_a_damaged_replay_says_where_it_goes_wrong(cli, path, value, message):
    Path("bad.json").write_text(json.dumps(changed(path, value)))
    refusal = cli.refusal("replay bad.json")
    assert refusal.startswith("card-envs: bad.json: ") and message in refusal


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not valid JSON at line 1"),
        (b"".join(SAMPLE.read_bytes().splitlines(True)[:3]), "not valid JSON at line"),
        (b'{"seed": 1, "seed": 2}', "'seed' is given twice"),
        (b"[]", "should be a JSON object"),
        (b"[" * 100_000, "too deep"),
        (b"9" * 5000, "too long"),
        (b" " * (MAX_BYTES + 1), "the limit is 4,000,000 bytes"),
        (SAMPLE.read_text().replace("expert", "Zoë").encode("cp1252"), "save it as UTF-8"),
    ],
    ids=range(8),
)
def test_what_is_no_replay_is_refused(cli, content, message):
    Path("bad.json").write_bytes(content)
    refusal = cli.refusal("replay bad.json")
    assert message in refusal and refusal.count("bad.json") == 1


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (("env",), "named_in_replay:Concentration"),
        (("options", "game"), "named_in_replay:GAME"),
        (("env",), " named_in_replay : CardEnvs/Concentration-v0"),
        (("options", "opponents"), "named_in_replay:bot"),
        (("options", "opponents"), ["named_in_replay:bot"]),
        (("options", "clock"), "named_in_replay:clock"),
        (("options", "view"), "named_in_replay:view"),
        (("seats", "player_1", "player"), "pretrained"),
        (("seats", "player_1", "player"), "named_in_replay:bot"),
    ],
)
def test_a_replay_imports_no_module_that_it_names(cli, path, value):
    Path("named_in_replay.py").write_text("open('imported', 'w').close()\n")
    Path("bad.json").write_text(json.dumps(changed(path, value)))
    cli.refusal("replay bad.json")
    assert not Path("imported").exists()


def test_a_replay_seats_no_banker_of_its_own(cli):
    Path("named_in_replay.py").write_text("open('imported', 'w').close()\n")
    cli.text("record CardLottery lowest --set max_tricks=3 --out game.json")
    recorded = json.loads(Path("game.json").read_text())
    for path in (("options", "banker"), ("seats", "banker", "player")):
        Path("bad.json").write_text(json.dumps(changed(path, "named_in_replay:bot", recorded)))
        assert "banker" in cli.refusal("replay bad.json")
    assert not Path("imported").exists()


def test_an_id_of_ones_own_needs_its_module_on_the_command_line(cli):
    Path("own_ids.py").write_text(
        "import card_envs\ncard_envs.register('Own/Tiny-v0', 'Concentration', ranks=2)\n"
    )
    Path("own.json").write_text(json.dumps(changed(["env"], "Own/Tiny-v0")))
    assert "--import" in cli.refusal("replay own.json")
    try:
        assert cli.json("replay own.json --import own_ids")["finished"]
    finally:
        del gym.registry["Own/Tiny-v0"]


def places(value, path=()):
    for key, part in (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    ):
        yield (*path, key)
        yield from places(part, (*path, key))


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 14) | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=8), inner, max_size=3),
    max_leaves=5,
)
EDITED = st.builds(changed, st.sampled_from(list(places(RECORDED))), ANY_JSON | st.just(GONE))
SPLICED = st.builds(
    lambda at, cut, noise: SAMPLE.read_text()[:at] + noise + SAMPLE.read_text()[at + cut :],
    st.integers(0, SAMPLE.stat().st_size),
    st.integers(0, 8),
    st.text(max_size=4),
)


@settings(max_examples=300)
@given(EDITED.map(json.dumps) | SPLICED | st.text(max_size=40))
def test_any_file_gives_the_recorded_game_or_a_message(content):
    try:
        replay = parse_replay(content)
        recorded = play_back(replay)
    except card_envs.InputError as error:
        assert len(str(error)) < 500
    else:
        assert recorded.result() == pytest.approx(RECORDED["result"])

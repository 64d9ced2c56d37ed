"""The compact style, the notepad, the token clock, regret and snapshots of `make_text`."""

import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import card_envs
from card_envs import Answer, InputError
from card_envs.adapters.text.narrator import in_ranges
from card_experiments import analyse, evaluate
from card_experiments.studies import tokens
from support.suite import every_batched_id, make

READER = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "text_reader.py"))
SMALL = "CardEnvs/ConcentrationSmall-v0"


def played(env, choose, seed=0):
    """Each step's text, reward and info. `choose` gets the text and the legal moves."""
    text, info = env.reset(seed=seed)
    steps = [(text, 0.0, info)]
    while info["legal_moves"]:
        text, reward, _, _, info = env.step(choose(text, info["legal_moves"]))
        steps.append((text, reward, info))
    return steps


def at_random(seed=0):
    random = np.random.default_rng(seed)
    return lambda text, moves: str(random.choice(moves))


@given(st.sets(st.integers(0, 103), min_size=1))
def test_ranges_list_the_same_slots(slots):
    listed = in_ranges([f"slot {slot}" for slot in sorted(slots)])
    assert READER["legal_slots"](listed) == list(map(str, sorted(slots)))


def test_moves_that_are_no_numbers_stay_whole():
    assert in_ranges(["stake 1", "stake 2", "stake 3", "stake 5", "wait"]) == "stake 1-3,5, wait"
    assert in_ranges(["2C", "10H", "pass"]) == "2C, 10H, pass"


@every_batched_id
def test_the_compact_style_plays_the_same_game(env_id):
    options = {"max_flips": 30} if env_id.endswith(("Menagerie-v0", "MenagerieRecall-v0")) else {}
    env, plain, actions = card_envs.make_text(env_id, style="compact", **options), make(env_id, **options), []
    step = env.env.step
    env.env.step = lambda action: actions.append(action) or step(action)
    steps = played(env, at_random())
    plain.reset(seed=0)
    outcomes = [plain.step(action) for action in actions]
    assert outcomes[-1][2] and not any(each[4]["illegal_action"] for each in outcomes)
    assert sum(each[1] for each in steps) == pytest.approx(sum(each[1] for each in outcomes))
    assert all(env.observation_space.contains(text) and not info["illegal_action"] for text, _, info in steps)


def test_a_compact_game_of_concentration_has_under_three_tenths_of_the_text():
    full, compact = ("".join(tokens.experts_chat("Concentration", style, 0)) for style in ("full", "compact"))
    assert len(compact) < 0.3 * len(full)


@pytest.mark.parametrize("style", ["full", "compact"])
@pytest.mark.parametrize("env_id", ["ConcentrationSwaps", "ConcentrationOverwrite"])
def test_a_reader_follows_the_most_swaps_that_there_can_be(env_id, style):
    env = card_envs.make_text(env_id, style=style, notepad=200, swaps=4096)
    steps = played(env, lambda text, moves: READER["read"](text))
    assert sum(reward for _, reward, _ in steps) == pytest.approx(1) and len(steps[0][0]) > 40_000


def test_a_reader_with_a_large_notepad_scores_what_greedy_scores_and_less_as_it_shrinks():
    tiny, small, large = (
        evaluate(READER["read"], SMALL, 60, style="compact", notepad=size)["score"] for size in (1, 20, 400)
    )
    assert tiny["high"] < small["low"] and small["high"] < large["low"]
    assert large["mean"] == pytest.approx(evaluate("greedy", SMALL, 60)["score"]["mean"], abs=0.02)


def test_with_a_notepad_a_prompt_has_only_the_newest_message_and_the_last_notes():
    env, plain = card_envs.make_text(SMALL, notepad=5), card_envs.make_text(SMALL)
    assert "\n\n<notepad></notepad>\n\n" in env.reset(seed=0)[0] and plain.reset(seed=0)
    for slot, (answer, notes) in enumerate(
        [
            ("<notepad>old</notepad> <NOTEPAD>Slot 9 is</NOTEPAD> slot 0", "Slot "),
            ("slot 1", "Slot "),
            ("<think><notepad>no</notepad></think>slot 2", "Slot "),
            ("slot 3\n<notepad>cut", "cut"),
            ("<notepad></notepad>slot 4", ""),
        ]
    ):
        prompt, *_, info = env.step(answer)
        gap, message = "(Earlier messages are no longer shown.)", plain.step(f"slot {slot}")[0]
        assert prompt == f"{env.rules}\n\n{gap}\n\n<notepad>{notes}</notepad>\n\n{message}"
        assert not info["illegal_action"]


@pytest.mark.parametrize("env_id", ["Menagerie", "MenagerieRace"])
@pytest.mark.parametrize("spent", [0, 7, 33])
def test_the_token_clock_is_the_games_own_latency(env_id, spent):
    def slow():
        choose = at_random()
        return lambda text, moves: Answer(choose(text, moves), spent)

    for seed in range(3):
        ours = played(card_envs.make_text(env_id, ms_per_token=20), slow(), seed)
        theirs = played(card_envs.make_text(env_id, latency_ms=20 * spent), slow(), seed)
        assert [step[1] for step in ours] == [step[1] for step in theirs]
        assert ours[-1][2]["decision_ms"] == theirs[-1][2]["decision_ms"]


def test_thinking_takes_time_and_a_late_answer_is_said_to_be():
    env = card_envs.make_text("MenagerieReflex", style="compact", ms_per_token=20)
    env.reset(seed=0)
    for characters, is_late in [(100, False), (140, True)]:  # 300 ms pass before it is asked.
        text, *_, info = env.step(f"<think>{'.' * (characters - 19)}</think>pass")
        assert info["dropped_action"] == is_late == text.startswith("Your answer came too late.")
    with pytest.raises(InputError, match="against the clock"):
        card_envs.make_text("Lottery", ms_per_token=20)


@pytest.mark.parametrize("env_id", [SMALL, "MenagerieRace"])
def test_regret_is_that_of_the_analysis(env_id):
    def stubborn(text):
        return (
            "call"
            if "at 30 ms" in text.lower()
            else "wait"
            if "wait" in text.splitlines()[-1]
            else first(text)
        )

    def first(text):
        return text.rpartition("Legal moves: ")[2].split(", ")[0]

    steps = played(card_envs.make_text(env_id, regret=True), lambda text, moves: stubborn(text), 2**63)
    total = sum(info["regret"] for _, _, info in steps[1:])
    assert (
        total == pytest.approx(analyse(stubborn, env_id, 1).figures["regret_per_episode"]["mean"])
        and total > 0
    )


def test_regret_is_refused_where_there_is_none():
    for env_id in ("Lottery", "Menagerie"):
        with pytest.raises(InputError, match="no regret, since"):
            card_envs.make_text(env_id, regret=True)


def test_only_an_illegal_answer_pays_the_penalty():
    plain, fined = (card_envs.make_text(SMALL, illegal_penalty=penalty) for penalty in (0, 0.5))
    assert plain.reset(seed=0)[0] == fined.reset(seed=0)[0]
    gaps = [plain.step(answer)[1] - fined.step(answer)[1] for answer in ("slot 0", "hm", "slot 999", "wait")]
    assert gaps == pytest.approx([0, 0.5, 0.5, 0.5])


@pytest.mark.parametrize(
    ("env_id", "settings"), [(SMALL, {"notepad": 9, "history": 2}), ("Menagerie", {"ms_per_token": 20})]
)
def test_a_snapshot_holds_the_conversation_and_the_moves_for_illegal_answers(env_id, settings):
    env, other = (card_envs.make_text(env_id, style="compact", **settings) for _ in range(2))
    env.reset(seed=0)
    env.step("<notepad>kept</notepad>")
    snapshot = env.get_state()
    texts = [env.step("")[:2] for _ in range(4)]
    for each, state in [(env, snapshot), (env, snapshot), (other, pickle.loads(pickle.dumps(snapshot)))]:
        each.set_state(state)
        assert [each.step("")[:2] for _ in range(4)] == texts
    with pytest.raises(InputError, match="text environment like this one"):
        card_envs.make_text(env_id).set_state(snapshot)


def test_the_truth_is_reached_as_on_any_environment():
    env, plain = card_envs.make_text(SMALL), make(SMALL).unwrapped
    env.reset(seed=0), plain.reset(seed=0)
    assert np.array_equal(env.action_values(), plain.action_values(), equal_nan=True)
    before = env.true_state()["cards"]
    assert np.array_equal(before, plain.true_state()["cards"])
    env.redeal(1)
    assert not np.array_equal(before, env.true_state()["cards"])


@pytest.mark.parametrize("env_id", ["ConcentrationDuel", "Lottery", "MenagerieReflex", "CardLottery"])
def test_the_last_message_says_who_won(env_id):
    outcomes = set()
    for seed in range(12):
        text, _, info = played(
            card_envs.make_text(env_id, style="compact", opponents="random"), at_random(seed), seed
        )[-1]
        verdict = text.splitlines()[-2]
        is_named = bool(info["lost" if env_id == "CardLottery" else "won"])
        assert verdict.endswith((" won.", " win.", " lost.", " out."))
        assert is_named == (verdict.startswith("You") and not verdict.endswith("out."))
        outcomes.add(is_named)
    assert outcomes == {False, True}


def test_the_study_of_tokens_counts_a_message_once_for_each_request_that_holds_it(monkeypatch):
    monkeypatch.setattr(tokens, "GAMES", 1)
    counts = tokens.counted("Lottery", "compact", lambda text: 1, rounds=3)
    assert counts == {"answers": 3, "chat": 6, "prompts": 1 + 3 + 5}

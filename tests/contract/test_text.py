"""`make_text` is the same game in words, and tells no more than the observations."""

import copy
import re
import runpy
import warnings
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

import card_envs
from card_envs import InputError
from card_envs.engine.helpers.cards import card_name
from card_envs.registry import describe
from card_experiments import evaluate
from card_experiments.evaluation.scoring import compare
from support.suite import BATCHED_IDS, Player, every_batched_id, every_id, hooks, make, over, stopped_clock

STYLES = ("full", "compact")
SMALL = "CardEnvs/ConcentrationSmall-v0"
READER = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "text_reader.py"))


def make_text(env_id, **options):
    return card_envs.make_text(
        env_id, **({} if env_id in BATCHED_IDS else {"clock": stopped_clock}), **options
    )


def random_game(env, seed=0, longest=60):
    """Each step's text, reward, flags and info."""
    rng, (text, info) = np.random.default_rng(seed), env.reset(seed=seed)
    yield text, 0.0, False, False, info
    while info["legal_moves"] and (longest := longest - 1):
        *step, info = env.step(str(rng.choice(info["legal_moves"])))
        yield *step, info


@every_id
def test_it_is_the_gymnasium_game_with_a_step_for_each_choice(env_id):
    env, plain = make_text(env_id), make(env_id)
    plain_info, rewards, plain_rewards, ended = plain.reset(seed=0)[1], 0.0, 0.0, False
    names = describe(env_id).options.action_names(describe(env_id).options.learner_seat)
    for step, (text, reward, terminated, _, info) in enumerate(random_game(env, longest=150)):
        action = info["executed_action"] if step else None
        while not ended and (action is not None or plain_info["action_mask"].sum() == 1):
            _, gained, ended, _, plain_info = plain.step(
                plain_info["action_mask"].argmax() if action is None else action
            )
            plain_rewards, action = plain_rewards + gained, None
        rewards += reward
        assert not info["illegal_action"] and terminated == ended and env.observation_space.contains(text)
        assert step == 0 or rewards == pytest.approx(plain_rewards)
        assert text.startswith(env.rules) == (step == 0)
        legal = ", ".join(names[each] for each in np.flatnonzero(plain_info["action_mask"]))
        assert text.endswith("\nThe game is over." if ended else f"\nLegal moves: {legal}")
    assert all(info[name] == plain_info[name] for name in describe(env_id).game.metrics if ended)


class Scrambled(gym.Wrapper):
    """Between steps, which is when the text is written, all that the seat cannot see is dealt anew."""

    def __init__(self, env, env_id):
        super().__init__(env)
        self.redeal, self.rng, self.changes = hooks(env_id).redeal, np.random.default_rng(0), 0

    def scrambled(self, result):
        game = self.unwrapped
        self.truth = game.get_state()
        self.redeal(game.batch.states[0], game.variant.options, game.batch.seats[0], self.rng)
        self.changes += game.get_state() != self.truth
        return result

    def reset(self, **keywords):
        return self.scrambled(self.env.reset(**keywords))

    def step(self, action):
        self.unwrapped.set_state(self.truth)
        return self.scrambled(self.env.step(action))


@every_batched_id
@pytest.mark.parametrize("style", STYLES)
def test_redealing_what_the_seat_cannot_see_changes_no_word(env_id, style):
    honest, scrambled = make_text(env_id, style=style), make_text(env_id, style=style)
    scrambled.env = Scrambled(scrambled.env, env_id)
    assert [step[0] for step in random_game(scrambled)] == [step[0] for step in random_game(honest)]
    assert scrambled.env.changes > 0


@pytest.mark.parametrize("style", STYLES)
def test_the_other_names_are_told_once_and_the_other_hands_only_while_face_up(style):
    menagerie = make_text("CardEnvs/Menagerie-v0", style=style)
    first, introduction, *play = (step[0] for step in random_game(menagerie))
    others = re.findall(r"(\w+) for player", re.search("All have picked.*", introduction)[0])
    assert len(others) == 3 and len(play) > 5 and "Names picked" in first
    assert not any(name in text.partition("Legal moves")[0] for text in play for name in others)

    env = make_text("CardEnvs/CardLottery-v0", style=style)
    for text, *_, info in random_game(env):
        hand = np.flatnonzero(env.env.unwrapped.batch.view()["hand"][0])
        state = [line for line in text.rpartition("picked up")[2].splitlines() if " led " not in line]
        told = re.findall(
            r"\b(?:10|[2-9JQKA])[CDHS]\b", " ".join(line for line in state if "only one" not in line)
        )
        assert not info["legal_moves"] or set(told) == set(map(card_name, hand))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"view": "events", "players": 3, "match": "color"},
        {"players": 2, "recall": True, "match": "rank_color"},
        {"study": True, "delay": 5, "decoys": True, "ranks": 2, "decks": 2, "match": "card"},
        {"study": True, "delay": 5, "decoys": True, "view": "events", "recall": True},
        {"study": True, "swaps": 9, "view": "events", "delay": 2, "decoys": True},
        {"study": True, "swaps": 9},
        {"study": True, "swaps": 9, "swaps_shown": True},
    ],
    ids=str,
)
@pytest.mark.parametrize("style", STYLES)
def test_a_reader_of_the_text_alone_knows_all_that_greedy_knows(options, style):
    """`greedy` plays from observations. Each of its moves is one that the reader would consider."""
    env, plain = make_text(SMALL, style=style, **options), make(SMALL, **options)
    narrowed = 0
    for seed in range(15):
        greedy = Player(card_envs.scripted("greedy", SMALL, **options))
        (transcript, info), (observation, plain_info) = env.reset(seed=seed), plain.reset(seed=seed)
        while info["legal_moves"]:
            action = greedy(observation, plain_info["action_mask"])
            if plain_info["action_mask"].sum() > 1:
                considered = READER["choices"](transcript)
                assert str(action) in considered
                narrowed += len(considered) == 1
                text, *_, info = env.step(f"slot {action}")
                transcript += f"\n{text}"
            observation, *_, plain_info = plain.step(action)
    assert narrowed > 15


def test_that_reader_scores_what_greedy_scores_unless_its_history_is_cut():
    reader, greedy = compare({"reader": READER["Reader"](), "greedy": "greedy"}, SMALL, 150).results
    gap = reader["differences"]["greedy"]["score"]
    assert gap["low"] <= 0 <= gap["high"] and gap["high"] - gap["low"] < 0.05
    assert (reader["illegal_action_rate"], reader["text"]["history"]) == (0, None) and "text" not in greedy
    none, some, everything = (evaluate(READER["read"], SMALL, 30, history=k)["score"] for k in (0, 4, 64))
    assert none["high"] < some["low"] and some["high"] < everything["low"]


def test_with_a_history_each_observation_is_a_whole_prompt_without_the_agents_own_words():
    plain, limited = make_text(SMALL), make_text(SMALL, history=2)
    limited.reset(seed=1)
    limited.step("slot 9")
    messages = [plain.reset(seed=0)[0].removeprefix(f"{plain.rules}\n\n")]
    assert limited.reset(seed=0)[0] == f"{plain.rules}\n\n{messages[0]}"
    for slot in range(3):
        messages[-1] += f"\nYour move: slot {slot}"
        messages.append(plain.step(f"slot {slot}")[0])
        prompt = limited.step(f"A note to myself. Answer: {slot}")[0]
    assert prompt.split("\n\n") == [plain.rules, "(Earlier messages are no longer shown.)", *messages[1:]]


def test_a_refused_answer_changes_nothing():
    env = card_envs.make_text(SMALL, on_illegal="raise", history=3)
    env.reset(seed=0)
    untouched = copy.deepcopy(env)
    for answer, message in [
        (3, "an answer is text"),
        ("hm", "not one clear move"),
        ("wait", "wait was not a legal"),
    ]:
        with pytest.raises(InputError, match=message):
            env.step(answer)
    assert env.step("5")[0] == untouched.step("5")[0]
    with pytest.raises(InputError, match="option history got -1"):
        card_envs.make_text(SMALL, history=-1)


@pytest.mark.parametrize("asks_first", [False, True])
def test_the_reported_seed_repeats_the_deals_and_the_moves_played_for_illegal_answers(asks_first):
    def two_games(env, seed):
        return [[env.reset(seed=each)[0], *(env.step("")[0] for _ in range(6))] for each in (seed, None)]

    env = make_text(SMALL)
    early = env.np_random_seed if asks_first else None
    assert two_games(env, None) == two_games(make_text(SMALL), env.np_random_seed)
    assert early in (None, env.np_random_seed)


def test_it_asks_for_a_reset_first_and_can_be_closed_at_any_time():
    env = make_text(SMALL, render_mode="ansi")
    for call in (lambda: env.step("slot 0"), env.render):
        with pytest.raises(ResetNeeded, match="reset"):
            call()
    env.close()
    env.close()
    assert env.reset(seed=0)[0] == make_text(SMALL).reset(seed=0)[0]


def test_a_game_with_no_choice_takes_one_step_and_loses_no_reward():
    options = {"mean_prize": 5}  # The fund leaves the banker nothing to choose.
    env = card_envs.make_text("CardLotteryBanker", **options)
    assert env.reset(seed=0)[1]["legal_moves"] == ("wait",)
    text, reward, terminated, _, info = env.step("wait")
    assert (text, terminated, info["illegal_action"]) == ("The game is over.", True, False)
    assert reward == pytest.approx(info["chips"] / env.variant.options.fund) and reward != 0
    with pytest.raises(ResetNeeded):
        env.step("wait")


@over([SMALL, "CardEnvs/MenagerieReflex-v0"])
def test_gymnasium_checks_it(env_id):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        check_env(card_envs.make_text(env_id, history=1), skip_render_check=True)
    masked = card_envs.make_text(env_id, mask_in_observation=True)
    assert masked.observation_space.contains(masked.reset(seed=0)[0])


def test_a_game_with_no_narration_is_told_by_its_docstring_and_its_text(monkeypatch):
    monkeypatch.setattr("card_envs.engine.definition.game.Game.has", lambda self, name: name != "narration")
    env = card_envs.make_text("Lottery", render_mode="ansi")
    text, _ = env.reset(seed=0)
    assert text.startswith(card_envs.games.lottery.__doc__) and env.render() in text
    text, *_, info = env.step("Stake 2")
    assert text.startswith(env.render()) and info["executed_action"] == 1


def first_legal(text):
    return text.rpartition("Legal moves: ")[2].split(", ")[0]


@over(["CardEnvs/ConcentrationDuel-v0", "CardEnvs/CardLottery-v0", "CardEnvs/MenagerieRealTime-v0"])
def test_evaluate_gives_a_reader_the_deals_and_the_scale_of_any_other_agent(env_id):
    starts = []

    def reader(text, episode_start):
        starts.append((episode_start, text.startswith("This is")))
        return first_legal(text)

    options = {"max_episode_steps": 20} | (
        {} if env_id in BATCHED_IDS else {"clock": stopped_clock, "max_flips": 5}
    )
    ours = evaluate(reader, env_id, 10, seed=3, text=True, **options)
    theirs = evaluate(lambda observation, mask: int(mask.argmax()), env_id, 10, seed=3, **options)
    assert ours["return"] == pytest.approx(theirs["return"]) and ours["metrics"] == theirs["metrics"]
    assert starts.count((True, True)) == 10 and all(told == is_first for told, is_first in starts)


def test_the_command_line_scores_a_reader_and_names_a_mistake(cli):
    Path("talker.py").write_text("def mute(text):\n    return ''\n\ndef plain(obs, mask):\n    return 0\n")
    line = "evaluate Lottery talker:mute expert --episodes 10"
    mute, expert = cli.json(f"{line} --history 1")
    assert (mute["illegal_action_rate"], mute["text"]["history"], expert["illegal_action_rate"]) == (1, 1, 0)
    assert cli.json(line)[0]["return"] == mute["return"]
    assert "history got -1" in cli.refusal(f"{line} --history -1")
    assert "f(text)" in cli.refusal("evaluate Lottery talker:plain --text")
    assert "none is given" in cli.refusal("evaluate Lottery expert --text")

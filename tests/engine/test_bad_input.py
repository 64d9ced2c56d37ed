"""Each mistake gets a message that names its cause."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from hypothesis import given
from hypothesis import strategies as st

import card_envs
from card_envs import InputError
from card_envs.engine.helpers.cards import card_name
from card_envs.engine.runtime.chosen_deals import chosen_deal, parse_card
from card_envs.registry import describe, resolve_id
from support.suite import IDS

ID = "CardEnvs/ConcentrationSmall-v0"
anything = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=4)
    | st.sampled_from(["2C", "as", "TH"]),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=6,
)


@pytest.mark.parametrize("make", [gym.make, gym.make_vec, card_envs.make_sb3, card_envs.make_parallel])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ranks": 14}, r"option ranks got 14; it takes a whole number in 1\.\.13"),
        ({"ranks": 4.0}, "option ranks got 4.0"),
        ({"players": True}, "option players got True"),
        ({"recall": "yes"}, "option recall got 'yes'; it takes True or False"),
        ({"match": "suit"}, "option match got 'suit'; it takes one of rank, rank_color, color"),
        ({"rank": 4}, "unknown option 'rank'; this game takes players, opponents, ranks"),
        ({"encoding": "pixels"}, "option encoding got 'pixels'"),
        ({"on_illegal": "ignore"}, "option on_illegal got 'ignore'"),
    ],
)
def test_a_wrong_option_raises_at_construction(make, options, message):
    with pytest.raises(InputError, match=message):
        make(ID, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"players": 2, "opponents": "forgetful-105"}, "option opponents got 'forgetful-105'.*forgetful-K"),
        ({"opponents": "nobody"}, "option opponents got 'nobody'"),
        ({"players": 3, "opponents": ["greedy"]}, "a list of 1; it takes one for each of the 2"),
        ({"players": 2, "opponents": 3}, "option opponents got 3"),
        ({"num_envs": 0}, "option num_envs got 0"),
        ({"num_envs": 2**40}, r"num_envs got 1099511627776; it takes a whole number in 1\.\.1048576"),
        ({"threads": 0}, "option threads got 0"),
        ({"autoreset_mode": "never"}, "autoreset_mode got 'never'; it takes one of NextStep"),
        ({"max_episode_steps": 0}, "option max_episode_steps got 0"),
    ],
)
def test_a_wrong_batch_or_seating_raises_at_construction(options, message):
    with pytest.raises(InputError, match=message):
        gym.make_vec(ID, **options)


def test_an_opponent_that_does_not_fit_is_refused():
    with pytest.raises(InputError, match=r"acts in Discrete\(53\), but its seat has Discrete\(17\)"):
        gym.make(ID, players=2, opponents=card_envs.scripted("greedy", "ConcentrationDuel"))


def test_numpy_scalars_are_options_too():
    assert (
        describe(ID, ranks=np.int64(3), recall=np.True_).options == describe(ID, ranks=3, recall=True).options
    )


@given(st.data())
def test_any_value_of_any_option_is_taken_or_refused_by_name(data):
    env_id = data.draw(st.sampled_from(IDS))
    name = data.draw(st.sampled_from(sorted(vars(describe(env_id).options))))
    try:
        describe(env_id, **{name: data.draw(anything)}).fields("features")
    except InputError as error:
        assert name in str(error)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (17, r"action 17 is outside the action space, 0\.\.16"),
        (-1, "action -1 is outside"),
        (2**70, "outside the action space"),
        (1.0, "an action is one integer; got 1.0"),
        ("1", "an action is one integer"),
        (16, r"action 16 \(wait\) is illegal; the legal actions are \[0, 1, "),
    ],
)
def test_a_wrong_action(action, message):
    env = gym.make(ID, on_illegal="raise").unwrapped
    env.reset(seed=0)
    with pytest.raises(InputError, match=message):
        env.step(action)


@pytest.mark.parametrize("actions", [[0], [0.0, 1.0], [[0], [1]], None])
def test_a_wrong_batch_of_actions(actions):
    envs = gym.make_vec(ID, 2)
    envs.reset(seed=0)
    with pytest.raises(InputError, match="actions are 2 integers"):
        envs.step(actions)


def test_a_step_needs_a_game_in_play():
    envs = gym.make_vec(ID, 2, autoreset_mode="Disabled", max_episode_steps=1)
    with pytest.raises(ResetNeeded, match="call reset first"):
        envs.step([0, 0])
    envs.reset(seed=0)
    envs.step([0, 0])
    envs.reset(options={"reset_mask": np.array([True, False])})
    with pytest.raises(ResetNeeded, match="at table 1 has ended"):
        envs.step([0, 0])


@pytest.mark.parametrize(
    ("reset", "message"),
    [
        ({"options": {"decks": [["2C", "2c"]]}}, "has 2 of 2C in deck 0, which holds 1"),
        ({"options": {"decks": [["AS"]]}}, "has 1 of AS in deck 0, which holds 0"),
        ({"options": {"decks": [["1C"]]}}, "'1C' is not a card"),
        ({"options": {"decks": ["2C"]}}, "it takes a list of lists"),
        ({"options": {"decks": [[], []]}}, "got 2 decks; this game has 1"),
        ({"options": {"first_seat": 1}}, r"first_seat got 1; it takes a seat in 0\.\.0"),
        ({"options": {"deck": []}}, "unknown reset option 'deck'"),
        ({"seed": -1}, "seed got -1"),
        ({"seed": 2**64}, "seed got 18446744073709551616"),
    ],
)
def test_a_wrong_reset_leaves_the_game_as_it_was(reset, message):
    env = gym.make(ID).unwrapped
    env.reset(seed=0)
    before = env.get_state()
    with pytest.raises(InputError, match=message):
        env.reset(**{"seed": 1, **reset})
    assert env.get_state() == before


def test_cards_as_people_write_them():
    assert [parse_card(card) for card in ("2C", "10H", "TH", "th", " as ", 51)] == [0, 34, 34, 34, 51, 51]
    assert [parse_card(card_name(card)) for card in range(52)] == list(range(52))


@given(anything)
def test_any_deal_is_read_whole_or_refused(decks):
    try:
        chosen = chosen_deal({"decks": decks}, [range(52)] * 2, 2)[0]
    except InputError:
        return
    for number, cards in enumerate(decks):
        assert chosen.cards[number, : chosen.counts[number]].tolist() == [parse_card(card) for card in cards]


@pytest.mark.parametrize(
    "text", ["Lottery", "lottery-v0", "CardEnvs/Lottery", "card_envs:CardEnvs/Lottery-v0"]
)
def test_ids_as_people_write_them(text):
    assert resolve_id(text) == "CardEnvs/Lottery-v0"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Concentraton", r"did you mean CardEnvs/Concentration-v0\?"),
        ("CartPole-v1", "unknown card-envs id 'CartPole-v1'"),
        ("no_such_module:Me/Game-v0", "names the module no_such_module"),
    ],
)
def test_a_wrong_id(text, message):
    with pytest.raises(InputError, match=message):
        card_envs.make_sb3(text)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda: gym.make_vec(ID, 2, ranks=3), "another set of options"),
        (lambda: gym.make("CardEnvs/Lottery-v0"), "another game"),
        (lambda: gym.make_vec(ID, 4), "another number of tables"),
    ],
)
def test_a_snapshot_of_something_else(other, message):
    env = gym.make_vec(ID, 2)
    env.reset(seed=0)
    with pytest.raises(InputError, match=message):
        other().unwrapped.set_state(env.get_state())


def test_wrong_actions_at_a_pettingzoo_table():
    table, turns = card_envs.make_parallel(ID, players=2), card_envs.make_aec(ID, players=2)
    for each in (table, turns):
        each.reset(seed=0, options={"first_seat": 0})
    with pytest.raises(InputError, match="player_0 has a decision to make"):
        table.step({})
    with pytest.raises(InputError, match="unknown agent 'north'"):
        table.step({"north": 0})
    with pytest.raises(InputError, match="action 99 for player_0 is outside"):
        turns.step(99)
    assert turns.agent_selection == "player_0"

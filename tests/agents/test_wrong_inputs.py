"""A policy is never given the wrong inputs in silence."""

import warnings

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib.common.maskable.evaluation import evaluate_policy as evaluate_with_masks
from stable_baselines3.common.evaluation import evaluate_policy

import card_envs
from card_agents import load
from card_envs import InputError
from card_experiments import evaluate

ENV = "CardEnvs/ConcentrationSmall-v0"
remembering = pytest.mark.parametrize("name", ["pretrained", "greedy"])


@remembering
def test_an_evaluator_that_drops_the_state_is_warned(name):
    with pytest.warns(UserWarning, match="state is dropped"):
        evaluate_with_masks(load(name, ENV), card_envs.make_sb3(ENV, 2), 2)


@remembering
def test_a_loop_that_drops_the_state_is_warned(name):
    policy, (observation, info) = load(name, ENV), gym.make(ENV).reset(seed=0)
    with pytest.warns(UserWarning, match="state is dropped"):
        for _ in range(20):
            policy.predict(observation, action_masks=info["action_mask"])


def test_an_evaluator_that_drops_the_masks_is_warned():
    with pytest.warns(UserWarning, match="trained with action masks"):
        evaluate_policy(load("pretrained", ENV), card_envs.make_sb3(ENV, 2), 2)


def test_our_own_evaluation_raises_no_such_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        evaluate("pretrained", "ConcentrationDuel", 1500, ranks=2, opponents="pretrained")
        evaluate(lambda observation, mask: int(mask.argmax()), ENV, 3)


@remembering
@pytest.mark.parametrize("encoding", ["features", "tokens"])
def test_observations_that_a_wrapper_has_changed_are_refused(name, encoding):
    observations, info = gym.make_vec(ENV, 4, encoding=encoding).reset(seed=0)
    for changed in ((observations - 0.3) / 0.7, observations + 7):
        with pytest.raises(InputError, match="outside its observation space"):
            load(name, ENV).predict(changed, action_masks=info["action_mask"])


def test_a_size_that_fits_by_chance_does_not_decide_the_encoding():
    class Other:
        observation_space = gym.spaces.Box(0, 1, (35,))  # Features of some other game, as many as our tokens.

        def predict(self, observations, state, episode_start, deterministic):
            return np.zeros(len(observations), int), None

    with pytest.raises(InputError, match="the size of this game's tokens, but other values"):
        evaluate(Other(), ENV, 2)
    with pytest.raises(InputError, match="other values"):
        evaluate(card_envs.scripted("greedy", "Concentration"), "ConcentrationHard", 2)


@remembering
def test_a_state_of_the_wrong_layout_is_told_the_right_one(name):
    policy, (observations, info) = load(name, ENV), gym.make_vec(ENV, 3).reset(seed=0)
    _, state = policy.predict(observations, action_masks=info["action_mask"])
    with pytest.raises(InputError, match=r"shapes? \[?\(1, 3, "):
        policy.predict(observations, tuple(part[0] for part in state), action_masks=info["action_mask"])


def test_a_policy_that_returns_a_state_with_tables_first_is_told_the_layout():
    class TablesFirst:
        def predict(self, observations, state, episode_start, deterministic):
            return np.zeros(len(observations), int), (np.zeros((len(observations), 7)),)

    with pytest.raises(InputError, match=r"shape \(any, 5, \.\.\.\)"):
        evaluate(TablesFirst(), ENV, 5)


class Counter:
    def __init__(self):
        self.steps = 0

    def __call__(self, observation, mask):
        self.steps += 1
        return int(mask.argmax())


def test_a_function_with_a_memory_is_warned_if_it_cannot_know_of_a_new_episode_or_is_shared():
    seen = []

    def closure(observation, mask, episode_start):
        seen.append(episode_start)
        return int(mask.argmax())

    with pytest.warns(UserWarning, match="never told that an episode begins"):
        evaluate(Counter(), ENV, 2)
    with pytest.warns(UserWarning, match="shared between 4 tables"):
        evaluate("random", "ConcentrationDuel", 4, opponents=closure)


def test_a_function_can_be_told_that_an_episode_begins():
    starts, counter = [], Counter()
    counter.reset = lambda: starts.append(counter.steps)

    def told(observation, mask, episode_start):
        starts.append(episode_start)
        return 0

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        evaluate(counter, "Lottery", 3, rounds=2)
        evaluate(told, "Lottery", 2, rounds=2)
    assert starts == [0, 2, 4, True, False, True, False]


def test_a_seed_repeats_for_a_function_that_draws_from_numpys_generator():
    def guess(observation, mask):
        return int(np.random.choice(np.flatnonzero(mask)))

    assert evaluate(guess, ENV, 10)["return"] == evaluate(guess, ENV, 10)["return"]


@pytest.mark.parametrize(("env_id", "seat"), [("CardLotteryBanker", "opponents"), ("CardLottery", "banker")])
def test_the_shipped_agent_of_another_role_takes_its_own_seat(cli, env_id, seat):
    with_agent, plain = (
        cli.json(f"evaluate {env_id} expert --episodes 30 {words}")[0]
        for words in (f"--set {seat}=pretrained", "")
    )
    assert with_agent["options"][seat] == "pretrained" and with_agent["metrics"] != plain["metrics"]

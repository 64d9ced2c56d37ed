"""Both of our learners can discount only between trials, and other trainers are told where those lie."""

import gymnasium as gym
import numpy as np
import pytest

import card_envs
from card_agents import RecurrentMaskablePPO
from card_agents.learners.episode_ppo import advantages_of
from card_agents.learners.episodes.minibatches import minibatches
from card_experiments.configs.resolving import make_run
from card_experiments.speed.learners import fresh_learner

RACE = "CardEnvs/MenagerieRace-v0"
WAIT = 2


def returns_by_hand(rewards, ticks, gamma, by_trial):
    """Of one episode. `ticks` are those of the observations that were answered."""
    trial = np.cumsum(ticks == 0) if by_trial else np.arange(len(ticks))
    return [(rewards[t:] * gamma ** (trial[t:] - trial[t])).sum() for t in range(len(ticks))]


@pytest.mark.parametrize("by_trial", [True, False])
def test_whole_episodes_are_discounted_by_the_trial(by_trial):
    words = {"by_trial": by_trial, "gamma": 0.5, "gae_lambda": 1, "num_envs": 6, "curriculum": []}
    learner = fresh_learner(make_run(RACE, words)).learn(1)
    rollout, fields = learner.ladder.play(learner.runner), learner.policy.fields
    returns = advantages_of(rollout, learner.settings, fields) + rollout.values
    ticks = fields.decode(rollout.observations)["tick"]
    assert ticks.any()
    for table, steps in enumerate(rollout.lengths):
        expected = returns_by_hand(8 * rollout.rewards[:steps, table], ticks[:steps, table], 0.5, by_trial)
        assert returns[:steps, table] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("by_trial", [True, False])
def test_rollouts_of_fixed_length_are_discounted_by_the_trial(by_trial):
    env = card_envs.make_sb3(RACE, 4)
    learner = RecurrentMaskablePPO("mlp", env, gamma=0.5, gae_lambda=1, n_epochs=1, by_trial=by_trial, seed=0)
    buffer = learner.learn(1).rollout_buffer
    ticks = learner.policy.fields.decode(buffer.observations)["tick"]
    for table in range(4):
        steps = np.flatnonzero(buffer.episode_starts[:, table])[1]
        expected = returns_by_hand(buffer.rewards[:steps, table], ticks[:steps, table], 0.5, by_trial)
        assert buffer.returns[:steps, table] == pytest.approx(expected, abs=1e-5)


def test_every_adapter_says_whether_a_step_stayed_in_its_trial():
    jax = pytest.importorskip("jax")
    actions, expected, options = (
        [WAIT, WAIT, 0, WAIT, 1],
        [True, True, False, True, False],
        {"rival_ms": 10**6},
    )
    options |= {"trial_info": True}
    single, batch = gym.make(RACE, **options), gym.make_vec(RACE, 1, **options)
    stock, zoo = card_envs.make_sb3(RACE, 1, **options), card_envs.make_parallel(RACE, **options)
    functional = card_envs.make_jax(RACE, **options)
    state = functional.reset(jax.random.key(0))[1]
    assert not single.reset(seed=0)[1]["same_trial"]
    batch.reset(seed=0), stock.seed(0), stock.reset(), zoo.reset(seed=0)
    for action, same_trial in zip(actions, expected, strict=True):
        _, state, _, _, info = functional.step(None, state, action)
        assert {
            bool(info["same_trial"]),
            single.step(action)[4]["same_trial"],
            batch.step([action])[4]["same_trial"][0],
            stock.step(np.array([action]))[3][0]["same_trial"],
            zoo.step({"player_0": action})[4]["player_0"]["same_trial"],
        } == {same_trial}


def test_without_trials_no_step_stays_in_one_and_without_the_option_nothing_is_said():
    env = gym.make("CardEnvs/Lottery-v0", trial_info=True)
    env.reset(seed=0)
    assert env.step(0)[4]["same_trial"] is False
    assert "same_trial" not in gym.make(RACE).reset(seed=0)[1]


def test_choices_can_also_be_credited_with_the_return_and_early_ones_most():
    learner = fresh_learner(make_run(RACE, {"num_envs": 6, "curriculum": []})).learn(1)
    rollout = learner.ladder.play(learner.runner)
    advantages = advantages_of(rollout, learner.settings)
    (plain,), (credited,) = (minibatches(rollout, advantages, 1, weight) for weight in (0, 0.5))
    tables = np.argsort(rollout.lengths, kind="stable")[plain.choices % 6].tolist()
    gains = rollout.returns - rollout.returns.mean()
    credit = np.array([gains[table] / tables[: row + 1].count(table) for row, table in enumerate(tables)])
    wanted = 0.5 * (credit - credit.mean()) / credit.std()
    assert credited.advantages - plain.advantages == pytest.approx(wanted, abs=1e-4)
    assert np.array_equal(credited.returns, plain.returns)

"""A policy is never given the wrong inputs in silence."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import QRDQN, MaskablePPO, RecurrentPPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy as evaluate_with_masks
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

import card_envs
from card_agents import RecurrentMaskablePPO, load
from card_agents.policies.by_name import find_policy
from card_agents.policies.sb3_seeded import GreedyDQNPolicy, SeededMaskablePolicy
from card_envs import InputError
from card_envs.engine.runtime.policies import NotFiniteError
from card_experiments import evaluate
from support.sb3_models import model_of

ENV, DUEL = "CardEnvs/ConcentrationSmall-v0", "CardEnvs/ConcentrationDuel-v0"
remembering = pytest.mark.parametrize("name", ["pretrained", "greedy"])


class FirstUntried:
    """Turns each slot once before it turns any again."""

    def reset(self):
        self.turned = []

    def __call__(self, observation, mask):
        self.turned.append(min(np.flatnonzero(mask), key=self.turned.count))
        return self.turned[-1]


def policy_and_envs(kind, tables=2):
    """One of each kind of policy that `load` returns, and tables for it."""
    env_id, options = ("ConcentrationEvents", {"ranks": 2}) if kind == "padded" else (ENV, {})
    envs = card_envs.make_sb3(env_id, 1 if kind == "function" else tables, **options)
    envs.seed(0)
    if kind in (SeededMaskablePolicy, GreedyDQNPolicy):
        return kind(envs.observation_space, envs.action_space, lambda left: 0.0), envs
    if isinstance(kind, type):
        return find_policy(model_of(kind, card_envs.make_sb3(env_id, 1)), env_id, options), envs
    agent = {"padded": "pretrained", "function": FirstUntried()}.get(kind, kind)
    policy = find_policy(agent, env_id, options)
    if kind == "greedy":
        policy.set_random_seed(0)
    return policy, envs


def kinds(*each):
    return pytest.mark.parametrize("kind", each, ids=lambda kind: getattr(kind, "__name__", kind))


class KeepsState:
    def __init__(self, policy):
        self.policy, self.state = policy, None

    def predict(self, observations, state, **keywords):
        actions, self.state = self.policy.predict(observations, self.state, **keywords)
        return actions, None


@kinds("pretrained", "padded", "greedy", "function", RecurrentPPO, RecurrentMaskablePPO, GreedyDQNPolicy)
def test_the_evaluator_that_drops_the_state_gets_the_right_episodes(kind):
    def episodes(wrapper):
        torch.manual_seed(0)
        policy, envs = policy_and_envs(kind)
        return evaluate_with_masks(wrapper(policy), envs, 4, return_episode_rewards=True)

    assert episodes(lambda policy: policy) == episodes(KeepsState)


@kinds("pretrained", "padded", "greedy", "function", RecurrentPPO)
def test_a_loop_that_drops_the_state_is_stopped_unless_it_starts_afresh_on_purpose(kind):
    policy, envs = policy_and_envs(kind, tables=1)
    observations, masks = envs.reset(), envs.action_masks()
    for _ in range(20):
        policy.predict(observations, episode_start=np.ones(1, bool), action_masks=masks)
    with pytest.raises(InputError, match="state is dropped"):
        for _ in range(20):
            policy.predict(observations, action_masks=masks)


def test_one_loop_is_never_given_the_state_of_another():
    policy, envs = policy_and_envs("pretrained")
    observations, masks, (one, other) = envs.reset(), envs.action_masks(), np.ones((2, 2), bool)
    for starts in (one, other):
        policy.predict(observations, None, starts, action_masks=masks)
    one[:] = False
    with pytest.raises(InputError, match="state is dropped"):
        policy.predict(observations, None, one, action_masks=masks)


@kinds("pretrained", "padded", MaskablePPO, RecurrentMaskablePPO, SeededMaskablePolicy)
def test_an_evaluator_that_drops_the_masks_is_stopped_unless_that_is_meant(kind):
    policy, envs = policy_and_envs(kind)
    with pytest.raises(InputError, match=r"set policy\.expects_masks = False"):
        evaluate_policy(policy, envs, 2)
    policy.expects_masks = False
    assert len(evaluate_policy(policy, envs, 2, return_episode_rewards=True)[0]) == 2


def test_masks_that_would_forbid_nothing_may_be_dropped():
    def episodes(evaluator):
        envs = card_envs.make_sb3("MenagerieReflex", 2)
        envs.seed(0)
        return evaluator(load("pretrained", "MenagerieReflex"), envs, 2, return_episode_rewards=True)

    assert episodes(evaluate_policy) == episodes(evaluate_with_masks)


@kinds("greedy", "function")
def test_a_player_that_reads_the_masks_is_stopped_without_them(kind):
    with pytest.raises(InputError, match="needs action_masks"):
        evaluate_policy(*policy_and_envs(kind), 2)


@kinds(PPO, SeededMaskablePolicy, GreedyDQNPolicy, RecurrentMaskablePPO)
def test_an_evaluator_that_normalises_is_stopped(kind):
    policy, envs = policy_and_envs(kind)
    with pytest.raises(InputError, match="outside its observation space"):
        evaluate_with_masks(policy, VecNormalize(envs), 2)


def test_our_own_evaluation_keeps_the_state_of_an_opponent_over_several_batches():
    result = evaluate("pretrained", DUEL, 1100, ranks=2, opponents="pretrained")
    assert result["return"]["low"] < 0 < result["return"]["high"]


def spoil(module, value):
    with torch.no_grad():
        for weights in module.parameters():
            weights.fill_(value)


@kinds(
    "pretrained", "padded", PPO, DQN, QRDQN, MaskablePPO, RecurrentPPO, SeededMaskablePolicy, GreedyDQNPolicy
)
@pytest.mark.parametrize("deterministic", [False, True])
def test_outputs_that_are_not_finite_choose_no_action(kind, deterministic):
    policy, envs = policy_and_envs(kind)
    spoil(getattr(policy, "policy", policy), np.nan)
    with pytest.raises(NotFiniteError, match="not finite"):
        policy.predict(envs.reset(), deterministic=deterministic, action_masks=envs.action_masks())


def test_an_opponent_whose_outputs_are_not_finite_stops_the_game():
    model = model_of(DQN, card_envs.make_sb3(DUEL, 1, ranks=2))
    spoil(model.policy, np.inf)
    with pytest.raises(NotFiniteError):
        evaluate("random", DUEL, 10, ranks=2, opponents=model)
    with pytest.raises(NotFiniteError):
        envs = gym.make_vec(DUEL, 8, ranks=2, opponents=model)
        envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(1))


class Spinning(nn.Module):
    """Has complex weights, and answers in double precision."""

    def __init__(self, observation_space, action_space, fields, offset=0.0):
        super().__init__()
        self.weights = nn.Parameter(torch.randn(*observation_space.shape, action_space.n, dtype=torch.cfloat))
        self.offset = offset

    def initial_state(self, n):
        return ()

    def forward(self, obs, state, episode_start):
        outputs = (obs.cfloat() @ self.weights).real.double()
        return outputs + self.offset, outputs.mean(-1), state


def test_complex_weights_and_double_outputs_learn():
    model = RecurrentMaskablePPO(Spinning, card_envs.make_sb3(ENV, 2), n_steps=8, seed=0)
    before = model.policy.network.weights.clone()
    after = model.learn(16).policy.network.weights
    assert after.isfinite().all() and not after.equal(before)


def test_a_network_that_rules_out_every_legal_action_chooses_no_illegal_one():
    envs = card_envs.make_sb3(ENV, 2)
    model = RecurrentMaskablePPO(Spinning, envs, network_settings={"offset": -np.inf})
    with pytest.raises(NotFiniteError):
        model.predict(envs.reset(), action_masks=envs.action_masks())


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


def test_a_function_whose_memory_would_mix_episodes_is_stopped():
    seen, shared = [], FirstUntried()

    def closure(observation, mask, episode_start):
        seen.append(episode_start)
        return int(mask.argmax())

    evaluate(Counter(), ENV, 1)
    with pytest.raises(InputError, match="never told that an episode begins"):
        evaluate(Counter(), ENV, 2)
    for agent, options in [
        ("random", {"opponents": Counter()}),
        ("random", {"opponents": closure, "players": 3}),
        (shared, {"opponents": shared}),
    ]:
        with pytest.raises(InputError, match="several tables or seats"):
            evaluate(agent, DUEL, 4, ranks=2, **options)


def test_a_function_with_a_memory_is_an_opponent_at_one_table_after_another():
    class WithState:
        def predict(self, observations, state, episode_start, deterministic, action_masks):
            turned = np.zeros(action_masks.shape) if state is None else state[0][0] * ~episode_start[:, None]
            actions = np.where(action_masks, turned, np.inf).argmin(1)
            return actions, ((turned + np.eye(action_masks.shape[1])[actions])[None],)

    one, other = (
        evaluate("expert", DUEL, 12, ranks=2, opponents=each()) for each in (FirstUntried, WithState)
    )
    assert one["metrics"] == other["metrics"]


def test_what_a_function_builds_on_its_first_call_is_no_memory():
    built = {}

    def lazy(observation, mask):
        return int((built.setdefault("weights", np.arange(len(mask)) + 1) * mask).argmax())

    assert evaluate(lazy, ENV, 3)["illegal_action_rate"] == 0


def test_a_function_can_be_told_that_an_episode_begins():
    starts, counter = [], Counter()
    counter.reset = lambda: starts.append(counter.steps)

    def told(observation, mask, episode_start):
        starts.append(episode_start)
        return 0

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

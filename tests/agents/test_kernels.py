"""The compiled layers and cores against the torch modules that define them."""

import copy
import os
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
import torch

from card_agents import RecurrentMaskablePPO
from card_agents.cores import CORES
from card_agents.kernels import actions, network
from card_agents.kernels.matmul import multiply
from card_agents.kernels.tape import Memory
from card_agents.kernels.torch_core import TorchCore
from card_agents.learners.building import untrained_policy
from card_agents.learners.episodes.runners import CompiledRunner, TorchRunner, runner_for
from card_agents.runs.models import CoreModel
from card_agents.runs.spaces import spaces_of
from card_experiments.configs.resolving import make_run
from card_experiments.speed.learners import fresh_learner

EVENTS = "CardEnvs/ConcentrationEvents-v0"
STEPS, TABLES = 75, 5
USERS = ["support.cores:Leaky", "support.cores:LastStep"]


def policy_with(core, ranks=13, **settings):
    torch.manual_seed(0)
    options = {"players": 2, "ranks": ranks}
    policy = untrained_policy(CoreModel(core=core, settings=settings), *spaces_of(EVENTS, "tokens", options))
    with torch.no_grad():
        for weight in policy.parameters():
            weight += 0.05 * torch.randn_like(weight)
    # With so large an epsilon, a step of Adam is in proportion to the gradient, and so shows its faults.
    policy.optimizer = torch.optim.Adam(policy.parameters(), lr=1.0, eps=100.0)
    return policy


def tokens_for(policy):
    space = policy.observation_space
    space.seed(0)
    return np.array([space.sample() for _ in range(STEPS * TABLES)]).reshape(STEPS, TABLES, -1)


def assert_alike(ours, theirs, tolerance=1e-4):
    for one, other in zip(ours, theirs, strict=True):
        assert abs(one - other).max() <= tolerance * abs(other).max() + 1e-7


def log_probs_and_values(outputs, count):
    return torch.tensor(outputs[:, :count]).log_softmax(1), outputs[:, count].copy()


@pytest.mark.parametrize(("width", "ranks", "depth"), [(64, 13, 1), (128, 8, 2)])
@pytest.mark.parametrize("core", [*CORES, *USERS])
def test_a_compiled_network_learns_as_torchs_does(core, width, ranks, depth):
    depth = 1 if core in USERS else depth
    policies = [policy_with(core, ranks, width=width, depth=depth) for _ in range(2)]
    before, tokens, count = copy.deepcopy(policies[0].state_dict()), tokens_for(policies[0]), 4 * ranks + 1
    runners, random = (runner_for(policies[0]), TorchRunner(policies[1])), np.random.default_rng(0)
    assert isinstance(runners[0]._network._top.core, TorchCore) == (core in USERS)
    for share, max_grad_norm in ((0.3, 1e9), (1, 3.0)):
        wanted = np.flatnonzero(random.random(STEPS * TABLES) < share)
        probe = random.standard_normal((len(wanted), count + 1), np.float32) / 10
        probe[:, :count] -= probe[:, :count].mean(1, keepdims=True)  # As any loss of a softmax has it.
        results = []
        for runner in runners:
            runner.pull()
            outputs = runner.forward(tokens, Memory(TABLES), wanted, None, is_learning=True)
            results.append(log_probs_and_values(outputs, count))
            runner.backward(np.pad(probe, ((0, 0), (0, outputs.shape[1] - count - 1))))
            runner.descend(max_grad_norm)
            runner.push()
        assert_alike(*results)
    moves = [[weight - before[name] for name, weight in each.state_dict().items()] for each in policies]
    assert_alike(*moves, tolerance=5e-3)
    for ours, theirs in zip(*(each.parameters() for each in policies), strict=True):
        if state := policies[1].optimizer.state[theirs]:
            assert_alike([policies[0].optimizer.state[ours][name] for name in state], state.values(), 1e-3)


@pytest.mark.parametrize("depth", [1, 2])
@pytest.mark.parametrize("core", [*CORES, *USERS])
def test_acting_in_pieces_and_dropping_tables_gives_the_outputs_of_one_sequence(core, depth):
    policy = policy_with(core, depth=depth)
    tokens, runner, memory, tables = tokens_for(policy), runner_for(policy), Memory(TABLES), np.arange(TABLES)
    whole = TorchRunner(policy).forward(tokens, Memory(TABLES), np.arange(STEPS * TABLES), None, False)
    for stop in (1, 2, 31, 32, 33, 34, 70, 75):
        if stop == 34:
            memory = memory.only(tables := np.array([0, 3, 4]))
        piece = tokens[memory.elapsed : stop].take(tables, 1)
        last = np.arange(len(piece) * len(tables))[-len(tables) :]
        outputs = runner.forward(piece, memory, last, None, is_learning=False)
        assert_alike(
            *(log_probs_and_values(each, 53) for each in (outputs, whole[(stop - 1) * TABLES + tables]))
        )


@pytest.mark.parametrize(("core", "imitate"), [("gru", ""), ("linear", ""), ("transformer", "expert")])
def test_a_minibatch_that_is_taken_in_parts_gives_the_update_of_the_whole(monkeypatch, core, imitate):
    words = {"core": core, "imitate": imitate, "ladder": [], "options": {"ranks": 2}, "num_envs": 20}
    run, moves, figures, widest = make_run(EVENTS, words | {"n_minibatches": 1}), [], [], []
    for rows in (10**6, 50):
        monkeypatch.setattr(network, "_ROWS_A_PASS", rows)
        learner = fresh_learner(run)
        learner.policy.optimizer.param_groups[0]["eps"] = 1e-2
        before = copy.deepcopy(learner.policy.state_dict())
        learner.learn(1)
        moves.append([weight - before[name] for name, weight in learner.policy.state_dict().items()])
        figures.append(dict(learner.logger.name_to_value))
        widest.append(learner.runner._network._tape.tables)
    assert widest[0] == 20 and widest[1] <= 6
    assert_alike(*moves, tolerance=5e-3)
    assert figures[0] == pytest.approx(figures[1], rel=1e-3, abs=1e-6)


def test_sizes_that_the_kernels_do_not_take_are_left_to_torch():
    assert isinstance(runner_for(policy_with("gru", width=48)), TorchRunner)
    for core, settings in (("gru", {"units": 40}), ("lru", {"units": 8}), ("linear", {"heads": 4})):
        runner = runner_for(policy_with(core, **settings))
        assert isinstance(runner, CompiledRunner) and isinstance(runner._network._top.core, TorchCore)


@pytest.mark.parametrize(("rows", "terms"), [(1, 1), (5, 64), (6, 65), (13, 200)])
def test_a_product_of_any_shape_is_numpys(rows, terms):
    shapes = (rows, terms), (terms, 96), (1, 96), (rows, 96)
    left, right, start, out = (np.random.default_rng(0).standard_normal(each, np.float32) for each in shapes)
    multiply(left, False, right, start, out)
    multiply(left.T.copy(), True, right, out, out)
    assert out == pytest.approx(2 * left @ right + start, abs=1e-4)


def test_choices_follow_the_softmax_of_the_legal_logits():
    outputs, mask, count = np.float32([9, 1, 0, -200, 2, 9, 7]), np.array([0, 1, 1, 1, 1, 0], bool), 10_001
    draws = np.linspace(0, 1, count, dtype=np.float32)  # A draw of 1 stands for rounding.
    draws[0], chosen, results = -1, np.zeros(count, np.int64), np.zeros((2, count), np.float32)
    rows = np.tile(outputs, (count, 1)), np.arange(count), np.tile(mask, (count, 1))
    actions.choose(*rows, draws, actions.row_buffers(6), chosen, results)
    chances = np.exp(outputs[:6]) * mask / np.exp(outputs[:6][mask]).sum()
    assert np.bincount(chosen, minlength=6) / count == pytest.approx(chances, abs=3e-4)
    assert (chosen[0], set(chosen), set(results[1])) == (4, {1, 2, 4}, {7})
    assert np.exp(results[0]) == pytest.approx(chances[chosen], rel=1e-5)


def compiled_loss(loss, figures, outputs, *inputs):
    gradient, report = np.zeros(outputs.shape, np.float32), np.zeros(len(figures))
    arrays = (each.numpy(force=True) if torch.is_tensor(each) else each for each in (outputs, *inputs))
    loss(*arrays, 1 / len(outputs), actions.row_buffers(53), gradient, report)
    return gradient, dict(zip(figures, report, strict=True))


def test_the_compiled_losses_are_those_of_torch():
    torch.manual_seed(0)
    outputs, masks = (3 * torch.randn(200, 54)).requires_grad_(), torch.rand(200, 53) < 0.3
    taken, (advantages, returns, drift) = masks.int().argmax(1), torch.randn(3, 200)
    log_probs, values = outputs[:, :53].masked_fill(~masks, -1e9).log_softmax(1), outputs[:, 53]
    old = log_probs[range(200), taken].detach() + 0.3 * drift
    learner = RecurrentMaskablePPO("mlp", gym.make(EVENTS), ent_coef=0.3, normalize_advantage=False)
    loss, report = learner._objective(log_probs, values, masks, taken[:, None], old, advantages, returns)
    inputs = masks, taken, old, advantages, returns, 0.2, 0.3, 0.5
    gradient, figures = compiled_loss(actions.ppo_loss, actions.PPO_FIGURES, outputs, *inputs)
    assert_alike([gradient], [torch.autograd.grad(loss, outputs, retain_graph=True)[0].numpy()])
    assert figures == pytest.approx({name: float(each) for name, each in report.items()}, rel=1e-4)

    labels = masks & (torch.rand(200, 53) < 0.3)
    labels[range(200), taken] = True
    miss = -log_probs.masked_fill(~labels, -1e9).logsumexp(1).mean()
    loss = miss + 0.5 * (values - returns).square().mean()
    inputs = masks, labels, returns, 0.5
    gradient, figures = compiled_loss(actions.imitation_loss, actions.IMITATION_FIGURES, outputs, *inputs)
    assert_alike([gradient], [torch.autograd.grad(loss, outputs)[0].numpy()])
    assert figures["imitation_loss"] == pytest.approx(miss.item(), rel=1e-4)


def test_the_narrower_vectors_of_other_processors_give_the_same_results():
    test = f"{__file__}::test_a_compiled_network_learns_as_torchs_does"
    tests = [f"{test}[{core}-64-13-1]" for core in ("delta", "transformer")]
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    check = "from card_agents.kernels.vectors import LANES; assert LANES == 16; import pytest, sys; "
    done = subprocess.run(
        [sys.executable, "-c", f"{check}sys.exit(pytest.main({tests}))"], env=environment, capture_output=True
    )
    assert done.returncode == 0, done.stdout.decode() + done.stderr.decode()

import re

import gymnasium as gym
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from card_agents import check_core
from card_agents.cores import CORES, core_factory
from card_agents.cores.scan import linear_scan
from card_envs import InputError
from support import cores, drawn_on_import, plain_cores

every_core = pytest.mark.parametrize("name", CORES)


@every_core
def test_it_keeps_the_contract(name):
    check_core(name)


@every_core
def test_outputs_and_gradients_equal_those_of_a_plain_loop(name):
    torch.manual_seed(0)
    core = core_factory(name)(8).double()
    x = torch.randn(150, 3, 8, dtype=torch.double, requires_grad=True)
    starts = torch.zeros(150, 3, dtype=torch.bool)
    starts[0] = starts[64, 0] = starts[[30, 31, 149], 1] = True
    first, state = core(x[:20], core.initial_state(3), starts[:20])
    whole = torch.cat([first, core(x[20:], state, starts[20:])[0]])

    def table(number):
        episodes = x[:, number].tensor_split(starts[1:, number].nonzero()[:, 0] + 1)
        return torch.stack([y for episode in episodes for y in getattr(plain_cores, name)(core, episode)])

    plain = torch.stack([table(number) for number in range(3)], 1)
    torch.testing.assert_close(whole, plain, atol=1e-5, rtol=1e-5)
    if name != "none":
        probe, inputs = torch.randn_like(x), [x, *core.parameters()]
        ours, theirs = (torch.autograd.grad((y * probe).sum(), inputs) for y in (whole, plain))
        torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)


@settings(max_examples=25)
@given(st.integers(1, 300), st.sampled_from([torch.float64, torch.complex128]))
def test_the_scan_equals_its_recurrence_at_any_length(steps, dtype):
    torch.manual_seed(steps)
    inputs = [
        (0.6 * torch.rand(shape, dtype=dtype)).requires_grad_()
        for shape in [(steps, 2, 1), (steps, 2, 3), (2, 3)]
    ]
    keep, add, out = inputs
    plain = torch.stack([out := factor * out + term for factor, term in zip(keep, add, strict=True)])
    results = [
        (y, torch.autograd.grad(y.abs().square().sum(), inputs)) for y in (linear_scan(*inputs), plain)
    ]
    torch.testing.assert_close(*results)


@pytest.mark.parametrize(
    ("core", "fault"),
    [
        (cores.NeverClears, "does not clear the state"),
        (cores.ClearsOnlyAtFirst, "in the middle of a sequence does not clear"),
        (cores.DropsItsState, "as single steps"),
        (cores.SeesTheFuture, "a later step"),
        (cores.MixesTables, "another table's input"),
        (cores.NormalisesTheBatch, "another table's input"),
        (cores.Detaches, "no gradient reaches it"),
        (cores.TablesFirst, "tables on axis 1"),
        (cores.WrongWidth, "the shape of x"),
        (cores.WritesInPlace, "changes the state that it is given"),
        (cores.ReadsItsPadding, "does not ignore rows of zeros"),
        (cores.Squeezes, "the shape of x"),
        (cores.KeepsAGraph, "second time"),
        (cores.Reservoir, "once it is saved and loaded"),
        (cores.DrawsFromNumpy, "once it is saved and loaded"),
        (drawn_on_import.Mixer, "once it is saved and loaded"),
        (cores.GrowsABuffer, "changes shape as it runs"),
        (cores.Raises, "ZeroDivisionError"),
        (nn.Identity(), "must be a class or a function"),
    ],
)
def test_each_way_to_break_the_contract_is_named(core, fault):
    with pytest.raises(InputError, match=re.escape(fault)):
        check_core(core)


def test_dropout_and_a_short_window_are_no_faults():
    before = torch.random.get_rng_state()
    check_core(cores.Leaky)
    check_core(cores.WithDropout)
    check_core(cores.LastStep)
    assert torch.equal(before, torch.random.get_rng_state())


def test_a_cache_that_grows_is_kept_for_tables_that_are_asked_at_different_times():
    from card_agents.learners.building import untrained_policy
    from card_agents.runs.models import CoreModel
    from card_agents.runs.spaces import spaces_of
    from card_envs.engine.runtime.policies import StatefulCaller

    env_id = "CardEnvs/ConcentrationEvents-v0"
    policy = untrained_policy(CoreModel(core="transformer"), *spaces_of(env_id, "tokens", {}))
    with torch.no_grad():
        policy.network.core.project.output.weight *= 30  # So that the past decides the action.
    envs, rng = gym.make_vec(env_id, 3, encoding="tokens"), np.random.default_rng(0)
    together, alone = StatefulCaller(policy, 3, True), [StatefulCaller(policy, 1, True) for _ in range(3)]
    observations, info = envs.reset(seed=0)
    for step in range(60):
        places, starts, masks = (
            np.flatnonzero(rng.random(3) < ([0.9, 0.5, 2] if step else 2)),
            rng.random(3) < (0.1 if step else 2),
            info["action_mask"],
        )
        expected = [alone[p](np.array([0]), observations[[p]], masks[[p]], starts[[p]])[0] for p in places]
        assert together(places, observations[places], masks[places], starts[places]).tolist() == expected
        observations, *_, info = envs.step((rng.random(masks.shape) + masks).argmax(1))

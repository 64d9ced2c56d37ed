"""Running a user's model on fixed inputs, to tell later whether it is still the model that was trained."""

import zlib
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box
from torch import Tensor

from card_agents.contract.trial import Broken, alike
from card_agents.cores.state import State
from card_agents.networks.core import CoreNetwork
from card_envs.errors import InputError

_STEPS, _KEPT = 6, 32
_TOLERANCE = 0.02  # Another device may use less precision.
Probe = dict[str, list[float]]  # By what went in: a core's inputs are the same on every board.


def run_core(core: Any, x: Tensor, state: State, episode_start: Tensor) -> tuple[Tensor, State]:
    """The core's outputs and state."""
    answer = core(x, state, episode_start)
    if not (isinstance(answer, tuple) and len(answer) == 2 and isinstance(answer[0], Tensor)):
        raise Broken("forward must return (y, state)")
    if answer[0].shape != x.shape:
        raise Broken(f"y must have the shape of x, {tuple(x.shape)}, not {tuple(answer[0].shape)}")
    if not answer[0].is_floating_point():
        raise Broken(f"y must be real numbers, not {answer[0].dtype}")
    return answer


def run_policy(policy: Any, obs: Tensor, state: State, episode_start: Tensor) -> tuple[Tensor, State]:
    """The policy's log probabilities, about their mean, beside its values. And its state."""
    log_probs, values, state = policy(obs, state, episode_start)
    return torch.cat([log_probs - log_probs.mean(-1, keepdim=True), values.unsqueeze(-1)], -1), state


def spread_over(space: Box, shares: Tensor) -> Tensor:
    """Observations that lie these shares of the way from the space's lowest to its highest."""
    low, high = (torch.tensor(end, dtype=torch.float32) for end in (space.low, space.high))
    spread = low + shares * (high - low)
    return spread if space.dtype.kind == "f" else spread.round().long()


@torch.no_grad()
def probe(policy: Any) -> Probe:
    """Some outputs of the user's part of the policy. This also makes it build what it builds on first use."""
    network, space, was_training = policy.network, policy.observation_space, policy.training
    is_core = isinstance(network, CoreNetwork)
    size = network.embedding.out_features if is_core else space.shape[0]
    waves = torch.arange(_STEPS * size, dtype=torch.float64).square().sin().float().view(_STEPS, 1, size)
    x, starts = waves if is_core else spread_over(space, waves.abs()), (torch.arange(_STEPS) == 0)[:, None]
    inputs = x.to(policy.device), policy.initial_state(1), starts.to(policy.device)
    policy.train(False)
    y, _ = run_core(network.core, *inputs) if is_core else run_policy(policy, *inputs)
    policy.train(was_training)
    board = f"{zlib.crc32(np.array([space.low, space.high]).tobytes())} {policy.action_space.n}"
    return {"core" if is_core else board: y[-1, 0, -_KEPT:].tolist()}


def check_probe(policy: Any, stored: Probe, source: Path | str) -> None:
    """Refuse a policy that, with the weights from `source`, does not give the outputs that are stored."""
    for inputs, outputs in probe(policy).items() if stored else ():
        if not alike(torch.tensor(stored.get(inputs, outputs)), torch.tensor(outputs), _TOLERANCE):
            raise InputError(
                f"the weights in {source} no longer give the model that was trained: "
                "its code has changed, or it keeps something outside its state_dict"
            )

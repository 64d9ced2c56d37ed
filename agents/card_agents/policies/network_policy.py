"""A network as a Stable-Baselines3 policy, with masks and recurrent state."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from card_agents.cores.state import State
from card_agents.networks.two_part import TwoPartNetwork
from card_agents.policies.sampling import SeededSampling
from card_agents.runs.catalogue import network_class
from card_envs.engine.definition.fields import Fields
from card_envs.engine.runtime.masked import without_mask
from card_envs.engine.runtime.policies import InputWatch, NotFiniteError, check_masks, check_unnormalised
from card_envs.errors import InputError

ILLEGAL_LOGIT = -1e9  # Finite, so that an illegal action adds 0 to the entropy and not NaN.


class NetworkPolicy(SeededSampling, BasePolicy):
    """A network that plays. With `expects_masks`, `predict` refuses to play without them."""

    action_space: spaces.Discrete

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Discrete,
        lr_schedule: Schedule,
        network: str | type[nn.Module],
        fields: Fields | None = None,
        network_settings: Mapping[str, Any] | None = None,
        optimizer_class: type[torch.optim.Optimizer] = torch.optim.Adam,
        optimizer_kwargs: dict[str, Any] | None = None,
        expects_masks: bool = False,
    ) -> None:
        super().__init__(observation_space, action_space, optimizer_class=optimizer_class)
        self.fields, self.expects_masks, self._watch = fields, expects_masks, InputWatch()
        self._made_from = {"network": network, "fields": fields, "network_settings": network_settings}
        build = network_class(network) if isinstance(network, str) else network
        self.network: Any = build(observation_space, action_space, fields, **(network_settings or {}))
        if optimizer_kwargs is None:
            can_fuse = all(each.is_floating_point() for each in self.parameters())
            optimizer_kwargs = {"eps": 1e-5, "fused": can_fuse} if optimizer_class is torch.optim.Adam else {}
        self.optimizer_kwargs = optimizer_kwargs
        self.optimizer = optimizer_class(self.parameters(), **{"lr": lr_schedule(1), **optimizer_kwargs})

    def _get_constructor_parameters(self) -> dict[str, Any]:
        kept = ("observation_space", "action_space", "optimizer_class", "optimizer_kwargs", "expects_masks")
        return (
            {name: getattr(self, name) for name in kept}
            | self._made_from
            | {"lr_schedule": self._dummy_schedule}
        )

    def initial_state(self, n: int) -> State:
        return tuple(part.to(self.device) for part in self.network.initial_state(n) or ())

    def forward(
        self, obs: Tensor, state: State, episode_start: Tensor, masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, State]:
        """Log probabilities `[T, B, actions]`, values `[T, B]` and the state after the last step."""
        obs = obs.float() if obs.is_floating_point() else obs.long()
        extra = (masks,) if getattr(self.network, "reads_masks", False) else ()
        logits, value, state = self.network(obs, state, episode_start, *extra)
        expected = (*episode_start.shape, int(self.action_space.n))
        if logits.shape != expected or value.numel() != episode_start.numel():
            raise InputError(
                f"{type(self.network).__name__}.forward must return logits of shape {expected} and a value "
                f"of shape {expected[:2]}; got {tuple(logits.shape)} and {tuple(value.shape)}"
            )
        return _log_probs(logits, masks), value.float().reshape(episode_start.shape), tuple(state or ())

    def at(
        self, where: Any, obs: Tensor, state: State, episode_start: Tensor, masks: Tensor | None
    ) -> tuple[Tensor, Tensor, State]:
        """`forward`, for only the steps that `where` indexes. `masks` are those steps' masks."""
        if isinstance(self.network, TwoPartNetwork):
            hidden, state = self.network.encode(obs, state, episode_start)
            logits, value = self.network.decide(hidden[where], masks)
            return _log_probs(logits, masks), value.float(), state
        everywhere = None
        if masks is not None:
            everywhere = masks.new_zeros(*episode_start.shape, masks.shape[-1])
            everywhere[where] = masks
        log_probs, value, state = self(obs, state, episode_start, everywhere)
        return log_probs[where], value[where], state

    def step(
        self, obs: np.ndarray, state: State, episode_start: np.ndarray, masks: np.ndarray | None = None
    ) -> tuple[Tensor, Tensor, State]:
        """`forward` for one step of a batch, without gradients."""

        def one_step(array: np.ndarray) -> Tensor:
            return torch.tensor(array[np.newaxis], device=self.device)

        legal = None if masks is None else one_step(masks)
        with torch.no_grad():
            log_probs, value, state = self(one_step(obs), state, one_step(episode_start), legal)
        # An action of probability 0 is allowed, as long as some legal action has more.
        if not (log_probs if legal is None else log_probs.where(legal, -torch.inf)).amax(-1).isfinite().all():
            raise NotFiniteError
        return log_probs[0], value[0], state

    def predict(  # type: ignore[override]
        self,
        observation: np.ndarray,
        state: tuple[np.ndarray, ...] | None = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
        action_masks: np.ndarray | None = None,
    ) -> tuple[np.ndarray, tuple[np.ndarray, ...] | None]:
        """Actions for one observation or a batch, and the state to pass to the next call."""
        observation, action_masks = without_mask(observation, action_masks)
        obs, shape = in_encoding(self.fields, np.asarray(observation)), self.observation_space.shape or ()
        is_single = obs.shape == shape
        if not is_single and obs.shape[1:] != shape:
            raise InputError(
                f"this policy takes observations of {self.observation_space}; got shape {obs.shape}"
            )
        if self.fields is not None:
            check_unnormalised(obs, self.observation_space)
        check_masks(self, action_masks)
        obs = obs.reshape(-1, *shape)
        n = len(obs)
        fresh = self.initial_state(n)
        if fresh:
            state = self._watch.check_state(state, episode_start)
        if state is None or not fresh:
            memory, starts = fresh, np.ones(n, bool)
        else:
            memory = _checked_state(state, fresh)
            starts = (
                np.zeros(n, bool) if episode_start is None else np.asarray(episode_start, bool).reshape(n)
            )
        masks = None if action_masks is None else checked_masks(action_masks, n)
        if self.training:
            self.set_training_mode(False)
        log_probs, _, memory = self.step(obs, memory, starts, masks)
        actions = self.choose(log_probs, deterministic).cpu().numpy() + self.action_space.start
        after = tuple(part.cpu().numpy() for part in memory) or None
        self._watch.keep(after)
        return (actions.reshape(()) if is_single else actions), after

    def _predict(self, observation: Any, deterministic: bool = False) -> Tensor:
        raise NotImplementedError("a policy with memory needs its state: call predict")


def in_encoding(fields: Fields | None, obs: np.ndarray) -> np.ndarray:
    """Agents train on tokens for speed, but `gym.make` gives features unless asked."""
    return fields.tokens_of(obs) if fields is not None and fields.encoding == "tokens" else obs


def _checked_state(state: Any, fresh: State) -> State:
    """Axis 0 is free, since a state may grow along it."""
    given = [np.shape(part) for part in state] if isinstance(state, tuple | list) else None
    if given is None or [shape[1:] for shape in given] != [part.shape[1:] for part in fresh]:
        raise InputError(
            "state must be what predict returned, with the tables on axis 1: a tuple of arrays of shapes "
            f"{[tuple(p.shape) for p in fresh]}; got {type(state).__name__ if given is None else given}"
        )
    return tuple(torch.tensor(np.asarray(part)).to(like) for part, like in zip(state, fresh, strict=True))


def _log_probs(logits: Tensor, masks: Tensor | None) -> Tensor:
    logits = logits.float()
    return (logits if masks is None else torch.where(masks, logits, ILLEGAL_LOGIT)).log_softmax(-1)


def checked_masks(masks: Any, n: int) -> np.ndarray:
    checked = np.asarray(masks, bool).reshape(n, -1)
    if not checked.any(1).all():
        raise InputError("an action mask allows no action at all")
    return checked

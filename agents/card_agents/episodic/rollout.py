"""One whole episode at each table of a batch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
import torch

from card_agents.padding import Padding
from card_agents.recurrent.policy import NetworkPolicy
from card_envs.engine.records import Array

_LONGEST_PREFILL = 2**19  # Forced steps, over all tables, that one call of the network takes in.


@dataclass(frozen=True)
class Rollout:
    """A *decision* is a step on which some table has a choice. `is_choice` says which tables have."""

    observations: Array  # [steps, tables, ...]. What follows a table's episode is filler.
    decision_steps: Array  # [decisions]
    is_choice: Array  # [decisions, tables], as are the rest of this group.
    masks: Array
    actions: Array
    log_probs: Array
    values: Array
    rewards: Array  # All that came from this decision until the next.
    final_values: Array  # [tables], as are the rest. What an episode that was cut short was still worth.
    lengths: Array
    returns: Array
    metrics: dict[str, Array]


class Tables:
    """A compiled batch of one id, shown to a policy that may have been built for a larger board."""

    def __init__(self, env_id: str, count: int, options: Mapping[str, Any], policy: NetworkPolicy) -> None:
        assert policy.fields is not None
        envs: Any = gym.make_vec(env_id, count, **{**options, "encoding": policy.fields.encoding})
        self.envs, actions = envs, int(envs.single_action_space.n)
        self._padding = Padding(envs.fields, actions, policy.fields, int(policy.action_space.n))

    def play(self, policy: NetworkPolicy, seed: int, deterministic: bool = False) -> Rollout:
        """Table i plays the deal of `seed + i`.

        While every table can only wait, the game runs on without the network, which then reads all those
        steps in one call.
        """
        envs, count = self.envs, self.envs.num_envs
        observation, info = envs.reset(seed=seed)
        reader, live = _Reader(policy, count), np.ones(count, bool)
        decisions: list[tuple[Any, ...]] = []
        rewards, lengths, final_values = [np.zeros(count)], np.zeros(count, np.int64), np.zeros(count)
        metrics = {name: np.zeros(count) for name in envs.variant.game.metrics}
        reader.add(self._padding.observations(observation))
        while live.any():
            masks = info["action_mask"]
            is_choice = live & (np.count_nonzero(masks, axis=1) > 1) if masks[:, :-1].any() else None
            if is_choice is not None and is_choice.any():
                masks = self._padding.masks(masks)
                log_probs, values = reader.read(masks)
                chosen = policy.choose(log_probs, deterministic).numpy()
                taken = log_probs.numpy()[np.arange(count), chosen]
                decisions.append(
                    (len(reader.observations) - 1, is_choice, masks, chosen, taken, values.numpy())
                )
                rewards.append(np.zeros(count))
                actions = self._padding.actions(chosen)
            else:
                actions = masks.argmax(axis=1)
            observation, reward, terminated, truncated, info = envs.step(actions)
            reader.add(self._padding.observations(observation))
            rewards[-1] += reward * live
            lengths += live
            if (ended := live & (terminated | truncated)).any():
                for name, measured in envs.batch.metrics(ended).items():
                    metrics[name] += measured
                if (cut := ended & ~terminated).any():
                    final_values[cut] = reader.peek().numpy()[cut]
                live = live & ~ended
        if not decisions:
            nothing, zeros = np.zeros(count, bool), np.zeros(count, np.float32)
            decisions.append((0, nothing, self._padding.masks(masks), nothing.astype(np.int64), zeros, zeros))
            rewards.append(np.zeros(count))
        steps, *by_decision = (np.array(column) for column in zip(*decisions, strict=True))
        is_choice, masks, actions, taken, estimates = by_decision
        return Rollout(
            np.array(reader.observations),
            steps,
            is_choice,
            masks,
            actions,
            taken,
            estimates,
            np.array(rewards[1:]),
            final_values,
            lengths,
            np.sum(rewards, axis=0),
            metrics,
        )


class _Reader:
    """Feeds observations to a policy only when an answer is needed."""

    def __init__(self, policy: NetworkPolicy, count: int) -> None:
        self.observations: list[Array] = []
        self.add = self.observations.append
        self._policy, self._count, self._read = policy, count, 0
        self._state, self._device = policy.initial_state(count), policy.device

    @torch.inference_mode()
    def read(self, masks: Array | None) -> tuple[torch.Tensor, torch.Tensor]:
        """Log probabilities and values for the newest observation, on the CPU."""
        device, most = self._device, max(1, _LONGEST_PREFILL // self._count)
        legal = None if masks is None else torch.from_numpy(masks).to(device)
        while self._read < len(self.observations):
            unread = torch.from_numpy(np.array(self.observations[self._read : self._read + most])).to(device)
            starts = torch.zeros(unread.shape[:2], dtype=torch.bool, device=device)
            if self._read == 0:
                starts[0] = True
            log_probs, values, self._state = self._policy.at(-1, unread, self._state, starts, legal)
            self._read += len(unread)
        return log_probs.cpu(), values.cpu()

    def peek(self) -> torch.Tensor:
        """The value of the newest observation, which stays unread."""
        state, read = self._state, self._read
        _, values = self.read(None)
        self._state, self._read = state, read
        return values

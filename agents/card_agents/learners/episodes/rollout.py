"""One whole episode at each table of a batch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from card_agents.kernels.actions import take_first_legal
from card_agents.learners.episodes.actor import Actor
from card_agents.learners.episodes.runners import Runner
from card_agents.policies.network_policy import NetworkPolicy
from card_agents.policies.padding import Padding
from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.encoding import Encoder
from card_envs.engine.runtime.truth import best_actions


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
    labels: Array | None = None  # As `masks`: the actions that the expert holds best.

    def infos(self) -> list[dict[str, Any]]:
        """What Stable-Baselines3's callbacks expect of each table whose episode has ended."""
        columns = {name: values.tolist() for name, values in self.metrics.items()}
        episodes = zip(self.returns.tolist(), self.lengths.tolist(), strict=True)
        return [
            {"episode": {"r": total, "l": length}, **{name: each[table] for name, each in columns.items()}}
            for table, (total, length) in enumerate(episodes)
        ]


class Tables:
    """A compiled batch of one id, shown to a policy that may have been built for a larger board."""

    def __init__(self, env_id: str, count: int, options: Mapping[str, Any], policy: NetworkPolicy) -> None:
        assert policy.fields is not None
        envs: Any = gym.make_vec(env_id, count, **{**options, "encoding": policy.fields.encoding})
        self._batch, self._encode = envs.batch, Encoder(envs.fields, 1)
        self._masks = envs.batch.masks[0, :, : envs.single_action_space.n].view(bool)
        self._padding = Padding(envs.variant, policy.fields, int(policy.action_space.n))

    def _observed(self) -> Array:
        return self._padding.observations(self._encode(self._batch.tokens[0]))

    def play(self, runner: Runner, seed: int, deterministic: bool = False, labelled: bool = False) -> Rollout:
        """Table i plays the deal of `seed + i`. With `labelled`, the expert's best actions are noted too.

        While no table has a choice, the game runs on without the network, which then reads all those steps
        in one call.
        """
        batch, count, reports = self._batch, self._batch.size, self._batch.reports[0]
        reward, terminated, truncated = reports["reward"], reports["terminated"], reports["truncated"]
        batch.reset(seed)
        actor, live = Actor(runner, count, deterministic), np.ones(count, bool)
        actor.see(self._observed())
        decisions: list[tuple[Any, ...]] = []
        labels, rewards = [], [np.zeros(count)]
        lengths, final_values = np.zeros(count, np.int64), np.zeros(count)
        metrics = {name: np.zeros(count) for name in batch.variant.game.metrics}
        while True:
            is_choice = np.empty(count, bool)
            if take_first_legal(self._masks, live, batch.actions[0], is_choice):
                masks = self._padding.masks(self._masks)
                chosen, log_probs, values = actor.act(masks, live, is_choice)
                decisions.append((len(actor.observations) - 1, is_choice, masks, chosen, log_probs, values))
                rewards.append(np.zeros(count))
                np.copyto(batch.actions[0], self._padding.actions(chosen), where=is_choice)
                if labelled:
                    labels.append(self._padding.masks(best_actions(batch)))
            batch.step()
            actor.see(self._observed())
            rewards[-1] += reward * live
            if np.count_nonzero(ended := live & (terminated | truncated)):
                lengths[ended] = len(actor.observations) - 1
                for name, measured in batch.metrics(ended).items():
                    metrics[name] += measured
                if (cut := ended & ~terminated).any():
                    final_values[cut] = actor.peek()[cut]
                live = live & ~ended
                if not live.any():
                    break
        if not decisions:
            zeros, masks = np.zeros(count, np.float32), self._padding.masks(self._masks)
            decisions.append((0, live, masks, live.astype(np.int64), zeros, zeros))
            rewards.append(np.zeros(count))
        steps, is_choice, masks, actions, taken, estimates = map(np.array, zip(*decisions, strict=True))
        return Rollout(
            np.array(actor.observations),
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
            np.array(labels) if labels else None,
        )

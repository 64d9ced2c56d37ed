"""Self-play: the other seats are played by the agent's earlier selves."""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from stable_baselines3.common.callbacks import BaseCallback
from torch import Tensor

from card_agents.learners.building import untrained_policy
from card_agents.runs.models import Model
from card_envs.engine.definition.fields import Fields
from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.policies import Caller, State, merged_state

SELVES = 24  # Copies taken over a run, evenly.
# Each self in play costs a call of the network on every step, so the older ones take turns.
OLDER_IN_PLAY = 2
NEWEST_SHARE = 0.5


class Pool:
    """A policy that plays each episode as one earlier self: half as the newest, the rest as older ones.

    Its state is the number of each table's self, followed by that self's own state.
    """

    def __init__(
        self,
        model: Model,
        fields: Fields,
        actions: Discrete,
        selves: list[dict[str, Tensor]],
        seed: int,
    ) -> None:
        self.observation_space, self.action_space = fields.space(), actions
        self.selves = selves
        self._model, self._fields = model, fields
        self._random = np.random.default_rng(seed)
        self._players: dict[int, Caller] = {}
        self._draw_older()

    def add(self, policy: Any) -> None:
        self.selves.append({name: weight.clone() for name, weight in policy.state_dict().items()})
        self._draw_older()

    def _draw_older(self) -> None:
        self._older = self._random.integers(max(len(self.selves) - 1, 1), size=OLDER_IN_PLAY)

    def _player(self, number: int) -> Caller:
        if number not in self._players:
            policy = untrained_policy(self._model, self._fields, self.action_space)
            policy.load_state_dict(self.selves[number])
            policy.set_random_seed(int(self._random.integers(2**63)))
            self._players[number] = Caller(policy)
        return self._players[number]

    def predict(
        self, observation: Array, state: State, episode_start: Array, deterministic: bool, action_masks: Array
    ) -> tuple[Array, State]:
        count = len(observation)
        newest = self._random.random(count) < NEWEST_SHARE
        numbers = np.where(newest, len(self.selves) - 1, self._random.choice(self._older, count))
        if state is not None:
            numbers = np.where(episode_start, numbers, state[0][0])
        actions, memory = np.zeros(count, np.int64), None
        for number in np.unique(numbers).tolist():
            own = numbers == number
            before = None if state is None else tuple(part[:, own] for part in state[1:]) or None
            actions[own], after = self._player(number)(
                observation[own], action_masks[own], before, episode_start[own], deterministic
            )
            memory = merged_state(memory, count, own, after or ())
        return actions, (numbers[np.newaxis], *(memory or ()))


class PoolKeeper(BaseCallback):
    """Adds the learner to the pool at even intervals of the run."""

    def __init__(self, pool: Pool, total_steps: int) -> None:
        super().__init__()
        self._pool, self._total_steps = pool, total_steps

    def _on_rollout_start(self) -> None:
        if self.model.num_timesteps * SELVES >= len(self._pool.selves) * self._total_steps:
            self._pool.add(self.model.policy)

    def _on_step(self) -> bool:
        return True

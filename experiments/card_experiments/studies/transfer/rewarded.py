"""POPGym's environments as tables for our PPO on whole episodes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete

from card_agents.kernels.actions import choose, row_buffers
from card_agents.learners.episodes.expert_games import Games
from card_agents.learners.episodes.rollout import Rollout
from card_agents.learners.episodes.runners import Runner
from card_envs.engine.definition.fields import TOKEN, Fields, category
from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.seeds import FIRST_TUNING_SEED


class POPGymEpisodes:
    """For an environment whose observations do not depend on the actions, which every episode checks.

    So an episode is played twice from one seed: once to see it, and once with the actions that the model
    chose in one causal pass. That is the policy which acting step by step would give, and it spares a plain
    module from reading its episode again at each step.
    """

    def __init__(self, name: str, tables: int, seed: int) -> None:
        import popgym.envs

        self.tables, self._env, self._random = (
            tables,
            getattr(popgym.envs, name)(),
            np.random.default_rng(seed),
        )

    def spaces(self) -> tuple[Fields, Discrete]:
        """Each integer of an observation is a category."""
        space = self._env.observation_space
        parts = [space] if isinstance(space, Discrete) else space
        counts = space.nvec if isinstance(space, MultiDiscrete) else [part.n for part in parts]
        fields = (category(f"entry_{place}", int(count), "") for place, count in enumerate(counts))
        return Fields(fields, "tokens"), self._env.action_space

    def play(self, runner: Runner, labelled: bool = False) -> Rollout:
        """Episodes to learn from."""
        return self.played(runner, int(self._random.integers(FIRST_TUNING_SEED - self.tables)), False)

    def played(self, runner: Runner, first_seed: int, deterministic: bool) -> Rollout:
        """Table i plays the episode of `first_seed + i`."""
        seeds, count = range(first_seed, first_seed + self.tables), int(self._env.action_space.n)
        seen = [self._episode(seed, [0] * self._env.max_episode_length)[0] for seed in seeds]
        observations = np.stack(seen, 1)
        shape = observations.shape[:2]
        rows, masks = np.arange(np.prod(shape)), np.ones((np.prod(shape), count), bool)
        outputs = Games(observations, rows, masks, masks).read_by(runner)
        draws = np.where(deterministic, -1, self._random.random(len(rows))).astype(np.float32)
        chosen, results = np.zeros(len(rows), np.int64), np.zeros((2, len(rows)), np.float32)
        choose(outputs, rows, masks, draws, row_buffers(count), chosen, results)
        actions, (log_probs, values) = chosen.reshape(shape), results.reshape(2, *shape)
        again, earned = zip(*map(self._episode, seeds, map(list, actions.T)), strict=True)
        if not np.array_equal(seen, again):
            raise ValueError(f"the observations of {self._env} depend on the actions")
        rewards = np.stack(earned, 1)
        return Rollout(
            observations,
            np.arange(len(observations)),
            np.ones(shape, bool),
            masks.reshape(*shape, count),
            actions,
            log_probs,
            values,
            rewards,
            final_values=np.zeros(self.tables),
            lengths=np.full(self.tables, len(observations)),
            returns=rewards.sum(0),
            metrics={},
        )

    def _episode(self, seed: int, actions: Sequence[int]) -> tuple[Array, Array]:
        """The observation before each action, and the reward after it."""
        first: Any = self._env.reset(seed=seed)[0]
        later, rewards, ends, *_ = zip(*map(self._env.step, actions), strict=True)
        if ends.index(True) != len(actions) - 1:
            raise ValueError(f"an episode of {self._env} ended early")
        return np.array([first, *later[:-1]], TOKEN).reshape(len(actions), -1), np.array(rewards, float)

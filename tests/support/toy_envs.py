"""Small environments and a network that have nothing to do with cards, for testing the learners."""

import gymnasium as gym
import numpy as np
import torch
from gymnasium import spaces
from torch import nn

from card_envs.engine.definition.fields import Fields, category


class Cue(gym.Env):
    """Shows one of three cues, then blanks. The last action earns 1 if it names the cue. No masks."""

    observation_space = spaces.Discrete(4)
    action_space = spaces.Discrete(3, start=5)

    def __init__(self, length=4):
        self.length = length

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cue, self.steps = int(self.np_random.integers(3)), 0
        return self.cue + 1, {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.steps += 1
        done = self.steps == self.length
        return 0, float(done and action - 5 == self.cue), done, False, {}


class Endless(gym.Env):
    """Pays 1 on every step for ever."""

    observation_space = spaces.Box(0, 1, (2, 2))
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return np.ones((2, 2), np.float32), {}

    def step(self, action):
        return np.ones((2, 2), np.float32), 1.0, False, False, {}


class NameTheMatch(gym.Env):
    """Shows three seats' names, then their badges. Naming the seat that has seat 0's badge earns 1."""

    fields = Fields([category(name, 5, "", ("seat", 3)) for name in ("name", "badge")], "tokens")
    observation_space = fields.space()
    action_space = spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.names, self.match = self.np_random.permutation(4)[:3], 0
        return np.int16([*self.names + 1, 0, 0, 0]), {}

    def step(self, action):
        if self.match:
            return np.zeros(6, np.int16), float(action == self.names[self.match]), True, False, {}
        self.match = self.np_random.integers(1, 3)
        badges = self.np_random.permutation(4)[:3] + 1
        badges[self.match] = badges[0]
        return np.int16([0, 0, 0, *badges]), 0.0, False, False, {}


class Tiny(nn.Module):
    """A user's network, written to the documented interface."""

    def __init__(self, observation_space, action_space, fields, units=8):
        super().__init__()
        self.cell = nn.RNNCell(observation_space.shape[0], units)
        self.out = nn.Linear(units, action_space.n + 1)

    def initial_state(self, n):
        return (torch.zeros(1, n, self.cell.hidden_size),)

    def forward(self, obs, state, episode_start):
        hidden, outputs = state[0][0], []
        for step, start in zip(obs, episode_start, strict=True):
            hidden = self.cell(step, hidden * ~start[:, None])
            outputs.append(self.out(hidden))
        both = torch.stack(outputs)
        return both[..., :-1], both[..., -1], (hidden[None],)


class Misshapen(Tiny):
    def forward(self, obs, state, episode_start):
        logits, value, state = super().forward(obs, state, episode_start)
        return logits[..., 1:], value, state


class Dropping(Tiny):
    def forward(self, obs, state, episode_start):
        return super().forward(nn.functional.dropout(obs, 0.5, self.training), state, episode_start)


class NeverClears(Tiny):
    def forward(self, obs, state, episode_start):
        return super().forward(obs, state, episode_start & False)


class Projects(Tiny):
    def __init__(self, observation_space, action_space, fields):
        super().__init__(observation_space, action_space, fields)
        self.gains = torch.randn(observation_space.shape)

    def forward(self, obs, state, episode_start):
        return super().forward(obs * self.gains, state, episode_start)

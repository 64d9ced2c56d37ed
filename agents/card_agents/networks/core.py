"""The network around a core. It is the same for every core, and knows nothing of any game."""

from typing import Any

from gymnasium import spaces
from torch import Tensor, nn

from card_agents.cores import CORE_WIDTH, build_core, split_depth
from card_agents.cores.state import State
from card_agents.networks.inputs import Features
from card_agents.networks.layers import LOGIT_GAIN, linear
from card_agents.networks.two_part import TwoPartNetwork
from card_envs.engine.definition.fields import Fields


class CoreNetwork(TwoPartNetwork):
    """An embedding, a pre-norm residual block of the core and a feed-forward layer, and two linear heads.

    With a `depth` above 1, further such blocks come before that one.
    """

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Discrete,
        fields: Fields | None,
        core: Any = "none",
        width: int = CORE_WIDTH,
        **core_settings: Any,
    ) -> None:
        super().__init__()
        self.features = Features(observation_space, fields)
        self.embedding = nn.Linear(self.features.size, width, bias=False)
        # Each entry of an observation adds one column, so this keeps the sum's size alike on every id.
        nn.init.normal_(self.embedding.weight, std=self.features.entries**-0.5)
        self.core_norm = nn.LayerNorm(width)
        depth, own = split_depth(core, core_settings)
        self.core = build_core(core, width, own)
        self.feed_forward = _feed_forward(width)
        self.head_norm = nn.LayerNorm(width)
        # With the usual tiny gain, too little of the policy's gradient reaches the core at first.
        self.actor = linear(width, int(action_space.n), 1.0)
        self.critic = linear(width, 1, LOGIT_GAIN)
        self.lower = nn.ModuleList(_Block(build_core(core, width, own), width) for _ in range(depth - 1))

    def initial_state(self, n: int) -> State:
        cores: list[Any] = [*(block.core for block in self.lower), self.core]
        return tuple(part for core in cores for part in core.initial_state(n))

    def encode(self, obs: Tensor, state: State, episode_start: Tensor) -> tuple[Tensor, State]:
        stream, parts = self.embedding(self.features(obs)), len(state) // (len(self.lower) + 1)
        for block in self.lower:  # Each takes its state from the front, and puts the new one at the back.
            stream, own = block(stream, state[:parts], episode_start)
            state = (*state[parts:], *own)
        recalled, own = self.core(self.core_norm(stream), state[:parts], episode_start)
        return stream + recalled.to(stream.dtype), (*state[parts:], *own)

    def decide(self, hidden: Tensor, masks: Tensor | None = None) -> tuple[Tensor, Tensor]:
        hidden = self.head_norm(hidden + self.feed_forward(hidden))
        return self.actor(hidden), self.critic(hidden).squeeze(-1)


def _feed_forward(width: int) -> nn.Sequential:
    return nn.Sequential(
        nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
    )


class _Block(nn.Module):
    def __init__(self, core: nn.Module, width: int) -> None:
        super().__init__()
        self.core_norm, self.core, self.feed_forward = nn.LayerNorm(width), core, _feed_forward(width)

    def forward(self, stream: Tensor, state: State, episode_start: Tensor) -> tuple[Tensor, State]:
        recalled, state = self.core(self.core_norm(stream), state, episode_start)
        stream = stream + recalled.to(stream.dtype)
        return stream + self.feed_forward(stream), state

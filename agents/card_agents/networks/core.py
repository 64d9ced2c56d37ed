"""The network around a core. It is the same for every core, and knows nothing of any game."""

from typing import Any

from gymnasium import spaces
from torch import Tensor, nn

from card_agents.cores import CORE_WIDTH, core_factory
from card_agents.cores.state import State
from card_agents.networks.inputs import Features
from card_agents.networks.layers import LOGIT_GAIN, linear
from card_agents.networks.two_part import TwoPartNetwork
from card_envs.engine.definition.fields import Fields


class CoreNetwork(TwoPartNetwork):
    """An embedding, a pre-norm residual block of the core and a feed-forward layer, and two linear heads."""

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Discrete,
        fields: Fields | None,
        core: str | type[nn.Module] = "none",
        width: int = CORE_WIDTH,
        **core_settings: Any,
    ) -> None:
        super().__init__()
        self.features = Features(observation_space, fields)
        self.embedding = nn.Linear(self.features.size, width, bias=False)
        # Each entry of an observation adds one column, so this keeps the sum's size alike on every id.
        nn.init.normal_(self.embedding.weight, std=self.features.entries**-0.5)
        self.core_norm = nn.LayerNorm(width)
        self.core: Any = core_factory(core)(width, **core_settings)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )
        self.head_norm = nn.LayerNorm(width)
        # With the usual tiny gain, too little of the policy's gradient reaches the core at first.
        self.actor = linear(width, int(action_space.n), 1.0)
        self.critic = linear(width, 1, LOGIT_GAIN)

    def initial_state(self, n: int) -> State:
        return tuple(self.core.initial_state(n))

    def encode(self, obs: Tensor, state: State, episode_start: Tensor) -> tuple[Tensor, State]:
        embedded = self.embedding(self.features(obs))
        recalled, state = self.core(self.core_norm(embedded), state, episode_start)
        return embedded + recalled.to(embedded.dtype), tuple(state)

    def decide(self, hidden: Tensor, masks: Tensor | None = None) -> tuple[Tensor, Tensor]:
        hidden = self.head_norm(hidden + self.feed_forward(hidden))
        return self.actor(hidden), self.critic(hidden).squeeze(-1)

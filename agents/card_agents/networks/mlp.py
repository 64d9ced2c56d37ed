"""`mlp`: no memory. The floor that a memory network has to beat under the same PPO."""

from collections.abc import Sequence

from gymnasium import spaces
from torch import Tensor, nn

from card_agents.cores.state import State
from card_agents.networks.inputs import Chosen
from card_agents.networks.layers import Heads, stack
from card_envs.engine.definition.fields import Fields


class MLP(nn.Module):
    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Discrete,
        fields: Fields | None,
        width: int = 128,
        depth: int = 1,
        only: Sequence[str] = (),
        one_hot: Sequence[str] = (),
    ) -> None:
        super().__init__()
        self.features = Chosen(observation_space, fields, only, one_hot)
        self.encoder = stack(self.features.size, width, depth)
        self.heads = Heads(width, width, int(action_space.n))

    def initial_state(self, n: int) -> State:
        return ()

    def forward(self, obs: Tensor, state: State, episode_start: Tensor) -> tuple[Tensor, Tensor, State]:
        logits, value = self.heads(self.encoder(self.features(obs)))
        return logits, value, state

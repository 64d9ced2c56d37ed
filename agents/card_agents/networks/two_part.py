"""A network in two parts, so that a learner can skip the dear one on steps with no choice."""

from torch import Tensor, nn

from card_agents.cores.state import State


class TwoPartNetwork(nn.Module):
    """`encode` is all that must run on every step. `decide` need only run where there is a choice to make."""

    def encode(self, obs: Tensor, state: State, episode_start: Tensor) -> tuple[Tensor, State]:
        """From `obs[steps, tables, ...]` to `hidden[steps, tables, size]`, and the last state."""
        raise NotImplementedError

    def decide(self, hidden: Tensor, masks: Tensor | None) -> tuple[Tensor, Tensor]:
        """From rows of `hidden`, and their masks if there are any, to logits and values."""
        raise NotImplementedError

    def forward(
        self, obs: Tensor, state: State, episode_start: Tensor, masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, State]:
        hidden, state = self.encode(obs, state, episode_start)
        logits, values = self.decide(hidden.flatten(0, 1), None if masks is None else masks.flatten(0, 1))
        return logits.unflatten(0, obs.shape[:2]), values.unflatten(0, obs.shape[:2]), state

"""`slot` and `deck` with their memory as it is before training: how much of it is structure, not learning?"""

from functools import wraps
from typing import Any

from torch import Tensor

from card_agents.cores.state import State
from card_agents.networks.deck import Deck
from card_agents.networks.slot import Slot


class FrozenSlot(Slot):
    """Its memory is written by a second, untrained network, since the gates share a layer with all else."""

    @wraps(Slot.__init__)  # type: ignore[misc]
    def __init__(self, *spaces: Any, **settings: Any) -> None:
        super().__init__(*spaces, **settings)
        self.untrained = Slot(*spaces, **settings).requires_grad_(False)
        self.untrained.load_state_dict(self.state_dict(), strict=False)

    def _remember(
        self,
        inputs: tuple[Tensor, Tensor],
        seen: Tensor,
        shown: list[Tensor],
        state: State,
        episode_start: Tensor,
    ) -> list[Tensor]:
        return self.untrained._remember(inputs, self.untrained._see(*inputs), shown, state, episode_start)


class FrozenDeck(Deck):
    """Its memory's weights get no gradient."""

    @wraps(Deck.__init__)  # type: ignore[misc]
    def __init__(self, *spaces: Any, **settings: Any) -> None:
        super().__init__(*spaces, **settings)
        if self.memory is not None:
            self.memory.requires_grad_(False)

"""`deck`: for games in which an action is a card. One small network scores every card that may be played.

It is told which inputs belong to which card, and each card's rank and suit. A card sees the deck from where
it lies: its own suit and all suits together, both shifted so that its own rank is in the middle. So what is
learned about one card holds for all. What beats what, and what is worth playing, are learned. It is a
structured agent: its memory holds what was last shown of each card before any training.
"""

from collections.abc import Sequence

import torch
from gymnasium import spaces
from torch import Tensor, nn

from card_agents.cores.scan import gated_memory
from card_agents.cores.state import State
from card_agents.networks.inputs import Features, check_names
from card_agents.networks.layers import LOGIT_GAIN, linear, stack
from card_envs.engine.definition.fields import Fields
from card_envs.engine.helpers.cards import DECK_SIZE, RANKS, SUITS
from card_envs.errors import InputError

_WINDOW = 2 * RANKS - 1
_SHUT, _OPEN = -4.0, 4.0  # A gate's logits.


class Deck(nn.Module):
    """Settings:

    pointers: categories whose value 1 + i stands for card i, with 0 for none. They are that card's inputs.
    remembers: give each card a memory, and play from that.
    width, depth: units in a layer, and the layers that score a card.
    """

    reads_masks = True  # So that it need not score cards that cannot be chosen.

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Discrete,
        fields: Fields | None,
        pointers: Sequence[str] = (),
        remembers: bool = False,
        width: int = 64,
        depth: int = 1,
    ) -> None:
        super().__init__()
        self.features = Features(observation_space, fields)
        of_cards, shared = _columns(fields, pointers)
        self.register_buffer("of_cards", of_cards, persistent=False)
        self.register_buffer("shared", shared, persistent=False)
        self.planes = planes = len(of_cards) // DECK_SIZE
        self.memory = CardMemory(planes, len(shared), width) if remembers else None
        self.summarise = stack(RANKS * planes + len(shared), 2 * width, 1)
        self.critic = nn.Sequential(stack(2 * width, width, 1), linear(width, 1, 1.0))
        self.brief = linear(2 * width, width, 0.5)
        self.look = linear(2 * _WINDOW * planes, width)
        self.rank = nn.Parameter(torch.zeros(RANKS, width))
        self.score = nn.Sequential(nn.ReLU(), stack(width, width, depth), linear(width, 1, LOGIT_GAIN))
        self.other_logits = linear(2 * width, int(action_space.n) - DECK_SIZE, LOGIT_GAIN)

    def initial_state(self, n: int) -> State:
        return () if self.memory is None else (self.rank.new_zeros(1, n, DECK_SIZE, self.planes),)

    def forward(
        self, obs: Tensor, state: State, episode_start: Tensor, masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, State]:
        features = self.features(obs).flatten(0, 1)
        cards, shared = features.index_select(1, self.of_cards), features.index_select(1, self.shared)
        if self.memory is not None:
            cards = self.memory(cards.view(-1, DECK_SIZE, self.planes), shared, state[0][0], episode_start)
            state = (cards[-1:],)
        cards = cards.view(-1, SUITS, RANKS, self.planes)
        ranks = cards.sum(1)
        summary = self.summarise(torch.cat([ranks.flatten(1), shared], 1))

        if masks is None:
            wanted = torch.ones(len(cards), DECK_SIZE, dtype=torch.bool, device=cards.device)
        else:
            wanted = (masks[..., :DECK_SIZE] & (masks.sum(-1, keepdim=True) > 1)).flatten(0, 1)
        step, card = wanted.nonzero(as_tuple=True)
        suit, rank = card // RANKS, card % RANKS
        view = torch.cat([_centred(cards[step, suit], rank), _centred(ranks[step], rank)], 1)
        hidden = self.look(view) + self.rank.index_select(0, rank) + self.brief(summary).index_select(0, step)
        logits = cards.new_zeros(wanted.shape).index_put((step, card), self.score(hidden).squeeze(1))
        logits = torch.cat([logits, self.other_logits(summary)], 1)
        return logits.unflatten(0, obs.shape[:2]), self.critic(summary).view(obs.shape[:2]), state


class CardMemory(nn.Module):
    """A gated memory for each card. Shared inputs choose the linear map that writes it from the card's own.

    Untrained, it holds what was last shown of the card.
    """

    def __init__(self, planes: int, shared: int, width: int) -> None:
        super().__init__()
        untrained = torch.eye(planes + 1)  # From the planes and a constant, to the content and the gate.
        untrained[:, -1] = _OPEN - _SHUT
        untrained[-1, -1] = _SHUT
        self.understand = stack(shared, width, 1)
        self.choose_map = linear(width, untrained.numel(), LOGIT_GAIN)
        with torch.no_grad():
            self.choose_map.bias.copy_(untrained.flatten())

    def forward(self, cards: Tensor, shared: Tensor, before: Tensor, episode_start: Tensor) -> Tensor:
        planes = cards.shape[-1]
        maps = self.choose_map(self.understand(shared)).view(-1, planes + 1, planes + 1)
        drive = torch.baddbmm(maps[:, -1:], cards, maps[:, :-1]).unflatten(0, episode_start.shape)
        content, gate = drive.split([planes, 1], -1)
        return gated_memory(torch.sigmoid(gate), content, before, episode_start)


def _centred(rows: Tensor, rank: Tensor) -> Tensor:
    """`rows[n, RANKS, planes]`, each shifted so that its `rank` lies in the middle of a window."""
    places = torch.arange(RANKS - 1, _WINDOW, device=rank.device) - rank.unsqueeze(1)
    window = rows.new_zeros(len(rows), _WINDOW, rows.shape[2])
    return window.scatter_(1, places.unsqueeze(2).expand_as(rows), rows).flatten(1)


def check_card_actions(fields: Fields | None, network: str) -> Fields:
    """Raise unless action i plays card i."""
    if (
        fields is None
        or fields.action_axis != "card"
        or {field.count for field in fields.values() if field.axis == "card"} != {DECK_SIZE}
    ):
        raise InputError(f"the {network} network needs an action for each of the {DECK_SIZE} cards; try gru")
    return fields


def _columns(fields: Fields | None, pointers: Sequence[str]) -> tuple[Tensor, Tensor]:
    """Where in the features each card's inputs lie, card by card, and where the rest do."""
    fields = check_card_actions(fields, "deck")
    possible = [
        f.name for f in fields.values() if f.kind == "category" and not f.axis and f.high == DECK_SIZE
    ]
    check_names("pointers", pointers, possible)
    of_cards, shared = [], []
    for field in fields.recoded("features").values():
        columns = torch.arange(field.slice.start, field.slice.stop).view(field.count, field.width)
        if field.kind == "category":
            columns = columns[:, 1:]  # The others imply value 0.
        if field.axis == fields.action_axis or field.name in pointers:
            of_cards.append(columns.reshape(DECK_SIZE, -1))
        else:
            shared.append(columns.flatten())
    return torch.cat(of_cards, 1).flatten(), torch.cat(shared)

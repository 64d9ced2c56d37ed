"""`hands`: for games in which hands that were once shown are played out, and only the order of ranks matters.

It is a structured agent. It remembers the last event in which each card was shown, and learns where such an
event leaves a card. It then closes up the ranks and the seats that have no cards left, so that endgames which
play alike look alike. What beats what, how the others play, and what is worth playing are learned.
"""

import math
from collections.abc import Sequence

import torch
from gymnasium import spaces
from torch import Tensor, nn
from torch.nn.functional import one_hot, pad

from card_agents.cores.state import State
from card_agents.networks.deck import check_card_actions
from card_agents.networks.inputs import check_names
from card_agents.networks.layers import LOGIT_GAIN, linear
from card_agents.networks.two_part import TwoPartNetwork
from card_envs.engine.definition.fields import Fields
from card_envs.engine.helpers.cards import DECK_SIZE, RANKS, SUITS
from card_envs.errors import InputError

_REACH = 8  # A card sees this many ranks above and below its own.
_LOWEST = 5  # The summary has the rank of this many of each hand's lowest cards.
# The few weights of events must grow large, so they move faster than the rest. Their gradient costs as much
# as all the others', so only some minibatches give one.
_EVENT_GAIN, _EVENT_SHARE = 20.0, 0.25


class Hands(TwoPartNetwork):
    """Settings:

    shown: the category for each card whose value 1 + i means that seat i holds it.
    led: the category whose value 1 + i means that card i awaits an answer.
    played: categories whose value 1 + i means that card i has just been played.
    outcome: the category that says how that play ended.
    seats: categories whose value 1 + i names a seat that took part, and so may have got the card.
    width, depth: units in a layer, and the residual blocks that score a card.
    """

    reads_masks = True

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Discrete,
        fields: Fields | None,
        shown: str = "",
        led: str = "",
        played: Sequence[str] = (),
        outcome: str = "",
        seats: Sequence[str] = (),
        width: int = 96,
        depth: int = 1,
    ) -> None:
        super().__init__()
        fields = check_card_actions(fields, "hands")
        categories = [field for field in fields.values() if field.kind == "category"]
        single = [field.name for field in categories if not field.axis]
        check_names("shown", [shown], [field.name for field in categories if field.axis == "card"])
        for setting, names in (("led", [led]), ("played", played)):
            check_names(setting, names, [name for name in single if fields[name].high == DECK_SIZE])
        check_names("outcome", [outcome], single)
        check_names("seats", seats, [name for name in single if fields[name].high == fields[shown].high])
        if not (played and seats):
            raise InputError("the hands network needs at least one field in each of played and seats")
        self.fields, self.names, self.actions = fields, (shown, led, outcome), int(action_space.n)
        self.played, self.seats, self.players = list(played), list(seats), fields[shown].high
        self.events = nn.Parameter(torch.zeros(len(played), 1 + fields[outcome].high, 1 + len(seats)))

        planes = self.players + 1
        self.summarise = nn.Linear(RANKS * (planes + self.players * (_LOWEST + 1)), 2 * width)
        self.brief = nn.Linear(2 * width, width)
        self.look = nn.Linear(2 * (2 * _REACH + 1) * planes + RANKS, width)
        nn.init.normal_(self.summarise.weight, std=0.1)
        nn.init.normal_(self.look.weight, std=0.15)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
            for _ in range(depth)
        )
        self.score = linear(width, 1, LOGIT_GAIN)
        self.critic = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), linear(width, 1, LOGIT_GAIN))

    def initial_state(self, n: int) -> State:
        return (self.events.new_zeros(1, n, DECK_SIZE),)

    def _field(self, obs: Tensor, name: str) -> Tensor:
        field = self.fields[name]
        values = obs[..., field.slice]
        return (
            values.unflatten(-1, (-1, field.width)).argmax(-1).short() if field.width > 1 else values.short()
        )

    def encode(self, obs: Tensor, state: State, episode_start: Tensor) -> tuple[Tensor, State]:
        """Each card's last event, as its row of `_holders`, and then the card that is led."""
        shown, led, outcome = (self._field(obs, name) for name in self.names)
        written = torch.where((shown.amax(-1, keepdim=True) > 0) | episode_start.unsqueeze(-1), shown, -1)
        written = pad(written, (1, 0))  # Column 0 takes the writes that name no card.
        for place, name in enumerate(self.played):
            event = place * self.events.shape[1] + outcome
            for seat in self.seats:
                event = event * (1 + self.players) + self._field(obs, seat)
            written.scatter_(2, self._field(obs, name).long(), 1 + self.players + event)
        # Where hands are in view they are the truth, whatever was just played.
        written = torch.where(shown.amax(-1, keepdim=True) > 0, shown, written[..., 1:])
        history = [state[0][0].short()]
        for step in written:
            history.append(torch.where(step < 0, history[-1], step))
        return torch.cat([torch.stack(history[1:]), led], -1), (history[-1].float().unsqueeze(0),)

    def _holders(self) -> Tensor:
        """For each event, the chance that it leaves the card with each seat. Sightings come first."""
        sightings = torch.eye(1 + self.players, device=self.events.device)[:, 1:]
        takers = torch.cartesian_prod(*[torch.arange(1 + self.players)] * len(self.seats))
        is_taught = torch.is_grad_enabled() and bool(torch.rand(()) < _EVENT_SHARE)
        chances = (
            (_EVENT_GAIN * (self.events if is_taught else self.events.detach()))
            .softmax(-1)[..., 1:]
            .flatten(0, 1)
        )
        learned = torch.einsum("es,csp->ecp", chances, sightings[takers.view(-1, len(self.seats))])
        return torch.cat([sightings, learned.flatten(0, 1)])

    def _closed_up(self, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """`[n, suit, rank, plane]`, whose planes are the seats and the led card; and each rank's place."""
        is_led = one_hot(hidden[:, -1].long(), 1 + DECK_SIZE)[:, 1:, None].float()
        held = nn.functional.embedding(hidden[:, :-1].long(), self._holders()) * (1 - is_led)
        with torch.no_grad():
            seats, _ = _closing(held.sum(1) > 0.5)
        cards = torch.cat([held @ seats, is_led], -1).view(-1, SUITS, RANKS, self.players + 1)
        with torch.no_grad():
            ranks, places = _closing(cards.sum((1, 3)) > 0.5)
        return torch.einsum("nsrp,nrq->nsqp", cards, ranks), places

    def decide(self, hidden: Tensor, masks: Tensor | None) -> tuple[Tensor, Tensor]:
        cards, places = self._closed_up(hidden)
        ranks = cards.sum(1)
        so_far = pad(ranks[..., :-1].cumsum(1), (0, 0, 1, 0))
        lowest = (so_far.unsqueeze(-1) - torch.arange(_LOWEST, device=ranks.device)).clamp(0, 1).diff(dim=1)
        sizes = (1 - (so_far[:, -1:].mT - torch.arange(RANKS, device=ranks.device)).abs()).relu()
        summary = self.summarise(torch.cat([each.flatten(1) for each in (ranks, lowest, sizes)], 1)).relu()

        wanted = (
            hidden.new_ones(len(hidden), DECK_SIZE, dtype=torch.bool)
            if masks is None
            else masks[:, :DECK_SIZE]
        )
        row, card = wanted.nonzero(as_tuple=True)
        place, window = places[row, card % RANKS], torch.arange(2 * _REACH + 1, device=card.device)
        # Every suit, and then all suits together, as rows that are wide enough to cut any window from.
        strips = pad(torch.cat([cards, ranks.unsqueeze(1)], 1), (0, 0, _REACH, _REACH))
        strip = (row * (SUITS + 1)).unsqueeze(1) + torch.stack(
            [card // RANKS, torch.full_like(card, SUITS)], 1
        )
        cells = (strip * strips.shape[2] + place.unsqueeze(1)).unsqueeze(2) + window
        view = (
            strips.flatten(0, 2)
            .index_select(0, cells.flatten())
            .view(len(card), math.prod(cells.shape[1:]) * strips.shape[3])
        )
        thought = self.look(torch.cat([view, one_hot(place, RANKS).float()], 1))
        thought = thought + self.brief(summary).index_select(0, row)
        for block in self.blocks:
            thought = thought + block(thought)
        logits = summary.new_zeros(len(hidden), self.actions).index_put(
            (row, card), self.score(thought.relu()).squeeze(1)
        )
        return logits, self.critic(summary).squeeze(1)


def _closing(is_present: Tensor) -> tuple[Tensor, Tensor]:
    """Matrices that move each place down past the empty ones, and where each place goes."""
    places = is_present.cumsum(1) - is_present.long()
    return one_hot(places, is_present.shape[1]).float(), places

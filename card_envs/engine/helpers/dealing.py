"""Shuffling and drawing lots, in the way that lets a user choose the deal."""

from card_envs.engine.compiler.decorators import compiled
from card_envs.engine.definition.records import Array, Record
from card_envs.engine.helpers.streams import CARDS, LOTS, below, shuffle


@compiled
def shuffle_deck(streams: Array, deck: Array, chosen: Record, number: int) -> None:
    """Put the cards chosen for deck `number` on top, at index 0, and shuffle the rest."""
    count = chosen.counts[number]
    for place in range(count):
        found = place
        while deck[found] != chosen.cards[number, place]:
            found += 1
        deck[place], deck[found] = deck[found], deck[place]
    shuffle(streams, CARDS, deck[count:])


@compiled
def draw_first_seat(streams: Array, players: int, chosen: Record) -> int:
    """The seat that the user chose to go first, or else one drawn by lot."""
    drawn = below(streams, LOTS, players)
    return drawn if chosen.first_seat < 0 else chosen.first_seat

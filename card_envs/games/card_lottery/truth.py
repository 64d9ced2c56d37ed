"""Card Lottery from above, for analysis: all that is on the table, and another deal that fits."""

import numpy as np

from card_envs.engine.cards import DECK_SIZE, RANKS
from card_envs.engine.fields import TOKEN, Field, category, quantity
from card_envs.engine.jit import compiled
from card_envs.engine.loading import cached_kernel
from card_envs.engine.records import Array, Record
from card_envs.engine.rulebook import clear, left_of
from card_envs.engine.streams import CARDS, below, shuffle
from card_envs.games.card_lottery import rules
from card_envs.games.card_lottery.hands import of_rank, only
from card_envs.games.card_lottery.options import CARDS_A_ROUND, DEFENDING, PRIZES_A_ROUND, CardLotteryOptions
from card_envs.games.card_lottery.players import (
    BUDGETING_BANKER,
    MIND,
    choose_chips,
    play_out,
    safer_prizes,
    start_trial,
)

_AS_OBSERVED = ("phase", "prize_chips", "chips", "leader", "led", "tricks_left", "fund", "prizes_left")


def fields(options: CardLotteryOptions) -> list[Field]:
    places = ("place", DECK_SIZE)
    return [
        category(
            "holder", 1 + options.players, "0, or 1 + the seat that holds the card.", ("card", DECK_SIZE)
        ),
        category("dealer_deck", DECK_SIZE, "The dealer's cards, from the first dealt.", places),
        quantity("dealt", 0, DECK_SIZE, "How many of them have been dealt."),
        category("prize_ranks", RANKS, "The ranks of the banker's cards, from the first laid.", places),
        *(field for field in options.fields() if field.name in _AS_OBSERVED),
    ]


def true_state(tables: Array, options: CardLotteryOptions) -> dict[str, Array]:
    position, players = tables["position"], options.players
    held = position["hands"][:, :players, np.newaxis] >> np.arange(DECK_SIZE) & 1
    return {
        "holder": np.arange(1, 1 + players) @ held,
        "dealer_deck": tables["dealer_deck"],
        "dealt": tables["dealt"],
        "prize_ranks": tables["banker_deck"] % RANKS,
        "phase": tables["phase"],
        "prize_chips": tables["prizes"]["chips"],
        "chips": tables["chips"][:, :players],
        "leader": position["leader"],
        "led": np.where(tables["phase"] == DEFENDING, 1 + position["led"], 0),
        "tricks_left": position["tricks_left"],
        "fund": tables["fund"],
        "prizes_left": tables["prizes_left"],
    }


@compiled
def _is_hidden(table: Record, place: int, rank: int) -> bool:
    return (only(table.dealer_deck[place]) & of_rank(rank) & ~table.shown) != 0


@compiled
def _shuffle_suits(table: Record, rank: int) -> None:
    """Among the cards of one rank that nobody has seen."""
    deck, hidden = table.dealer_deck, 0
    for place in range(DECK_SIZE):
        if _is_hidden(table, place, rank):
            hidden += 1
            skip, other = below(table.streams, CARDS, hidden), -1
            while skip >= 0:
                other += 1
                skip -= 1 if _is_hidden(table, other, rank) else 0
            deck[place], deck[other] = deck[other], deck[place]


@compiled
def _lowest_suits_won(table: Record, players: int, rank: int) -> bool:
    """Whether each hidden winner is of a lower suit than the cards of its rank that were dealt with it."""
    deck, a_round = table.dealer_deck, CARDS_A_ROUND * players
    for place in range(table.dealt):
        if _is_hidden(table, place, rank):
            start = place - place % a_round
            for other in range(start + place % players, min(start + a_round, table.dealt), players):
                if only(deck[other]) & of_rank(rank) & table.shown and deck[other] < deck[place]:
                    return False
    return True


@compiled
def redeal(table: Record, options: Record) -> None:
    """Besides the cards still to come, a new card that won a prize is hidden: only its rank was seen."""
    for rank in range(RANKS):
        _shuffle_suits(table, rank)
        while not _lowest_suits_won(table, options.players, rank):
            _shuffle_suits(table, rank)
    shuffle(table.streams, CARDS, table.dealer_deck[table.dealt :])
    turned_up = (options.prizes - table.prizes_left) // PRIZES_A_ROUND * PRIZES_A_ROUND
    shuffle(table.streams, CARDS, table.banker_deck[turned_up:])


@compiled
def _mark_cards(mind: Record, options: Record, observation: Array, legal: Array, best: Array) -> None:
    best_end = (-np.inf, 0, 0)
    for card in range(DECK_SIZE):
        if legal[card]:
            start_trial(mind, options, observation, card)
            end = play_out(mind.trial, options.players)
            if end > best_end:
                best_end = end
                best[:] = False
            best[card] = end == best_end


def _mark_best(
    tables: Array,
    setups: Array,
    seat: int,
    minds: Array,
    safer: Array,
    observation: Array,
    legal: Array,
    best: Array,
) -> None:
    options, mind = setups[0].options, minds[0]
    for index in range(len(tables)):
        if legal[index, -1]:
            continue
        table = tables[index]
        clear(observation)
        rules.observe(table, options, seat, observation)
        if seat == options.players:
            best[index, choose_chips(BUDGETING_BANKER, options, safer, observation) - 1] = True
            continue
        # Every card that is held has lain face up, and every trick since was shown: no hand is a secret.
        for offset in range(options.players):
            mind.hands[offset] = table.position.hands[left_of(seat, offset, options.players)]
        _mark_cards(mind, options, observation, legal[index], best[index])


_best_kernel = cached_kernel(_mark_best, "Card Lottery's best actions")


def best_actions(
    tables: Array, options: CardLotteryOptions, setup: Array, seat: int, legal: Array, best: Array
) -> None:
    """The cards whose play-outs end equally well for the expert, or the expert banker's chips."""
    safer, observation = safer_prizes(options.players), np.zeros(setup["tokens"][0], TOKEN)
    _best_kernel(tables, setup, seat, np.zeros(1, MIND), safer, observation, legal, best)

"""Card Lottery from above, for analysis: all that is on the table, and another deal that fits."""

import numpy as np

from card_envs.authoring import (
    CARDS,
    DECK_SIZE,
    RANKS,
    TOKEN,
    Array,
    Field,
    Record,
    below,
    cached_kernel,
    category,
    clear,
    compiled,
    left_of,
    quantity,
    shuffle,
)
from card_envs.games.card_lottery import rules
from card_envs.games.card_lottery.hands import of_rank, only
from card_envs.games.card_lottery.options import CARDS_A_ROUND, DEFENDING, PRIZES_A_ROUND, CardLotteryOptions
from card_envs.games.card_lottery.players import (
    BUDGETING_BANKER,
    MEMORY,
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


def true_state(states: Array, options: CardLotteryOptions) -> dict[str, Array]:
    position, players = states["position"], options.players
    held = position["hands"][:, :players, np.newaxis] >> np.arange(DECK_SIZE) & 1
    return {
        "holder": np.arange(1, 1 + players) @ held,
        "dealer_deck": states["dealer_deck"],
        "dealt": states["dealt"],
        "prize_ranks": states["banker_deck"] % RANKS,
        "phase": states["phase"],
        "prize_chips": states["prizes"]["chips"],
        "chips": states["chips"][:, :players],
        "leader": position["leader"],
        "led": np.where(states["phase"] == DEFENDING, 1 + position["led"], 0),
        "tricks_left": position["tricks_left"],
        "fund": states["fund"],
        "prizes_left": states["prizes_left"],
    }


@compiled
def _is_hidden(state: Record, place: int, rank: int) -> bool:
    return (only(state.dealer_deck[place]) & of_rank(rank) & ~state.shown) != 0


@compiled
def _shuffle_suits(state: Record, rank: int) -> None:
    """Among the cards of one rank that nobody has seen."""
    deck, hidden = state.dealer_deck, 0
    for place in range(DECK_SIZE):
        if _is_hidden(state, place, rank):
            hidden += 1
            skip, other = below(state.streams, CARDS, hidden), -1
            while skip >= 0:
                other += 1
                skip -= 1 if _is_hidden(state, other, rank) else 0
            deck[place], deck[other] = deck[other], deck[place]


@compiled
def _lowest_suits_won(state: Record, players: int, rank: int) -> bool:
    """Whether each hidden winner is of a lower suit than the cards of its rank that were dealt with it."""
    deck, a_round = state.dealer_deck, CARDS_A_ROUND * players
    for place in range(state.dealt):
        if _is_hidden(state, place, rank):
            start = place - place % a_round
            for other in range(start + place % players, min(start + a_round, state.dealt), players):
                if only(deck[other]) & of_rank(rank) & state.shown and deck[other] < deck[place]:
                    return False
    return True


@compiled
def redeal(state: Record, options: Record) -> None:
    """Besides the cards still to come, a new card that won a prize is hidden: only its rank was seen."""
    for rank in range(RANKS):
        _shuffle_suits(state, rank)
        while not _lowest_suits_won(state, options.players, rank):
            _shuffle_suits(state, rank)
    shuffle(state.streams, CARDS, state.dealer_deck[state.dealt :])
    turned_up = (options.prizes - state.prizes_left) // PRIZES_A_ROUND * PRIZES_A_ROUND
    shuffle(state.streams, CARDS, state.banker_deck[turned_up:])


@compiled
def _mark_cards(memory: Record, options: Record, observation: Array, legal: Array, best: Array) -> None:
    best_end = (-np.inf, 0, 0)
    for card in range(DECK_SIZE):
        if legal[card]:
            start_trial(memory, options, observation, card)
            end = play_out(memory.trial, options.players)
            if end > best_end:
                best_end = end
                best[:] = False
            best[card] = end == best_end


def _mark_best(
    states: Array,
    setups: Array,
    seat: int,
    memories: Array,
    safer: Array,
    observation: Array,
    legal: Array,
    best: Array,
) -> None:
    options, memory = setups[0].options, memories[0]
    for index in range(len(states)):
        if legal[index, -1]:
            continue
        state = states[index]
        clear(observation)
        rules.observe(state, options, seat, observation)
        if seat == options.players:
            best[index, choose_chips(BUDGETING_BANKER, options, safer, observation) - 1] = True
            continue
        # Every card that is held has lain face up, and every trick since was shown: no hand is a secret.
        for offset in range(options.players):
            memory.hands[offset] = state.position.hands[left_of(seat, offset, options.players)]
        _mark_cards(memory, options, observation, legal[index], best[index])


_best_kernel = cached_kernel(_mark_best, "Card Lottery's best actions")


def best_actions(
    states: Array, options: CardLotteryOptions, setup: Array, seat: int, legal: Array, best: Array
) -> None:
    """The cards whose play-outs end equally well for the expert, or the expert banker's chips."""
    safer, observation = safer_prizes(options.players), np.zeros(setup["tokens"][0], TOKEN)
    _best_kernel(states, setup, seat, np.zeros(1, MEMORY), safer, observation, legal, best)

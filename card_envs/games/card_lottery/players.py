"""Card Lottery's scripted players and bankers. Each has only its seat's observations to go on."""

from functools import cache

import numpy as np

from card_envs.authoring import Array, Record, ScriptedPlayer, cards_marked, compiled, inlined, memory_record
from card_envs.games.card_lottery import shedding
from card_envs.games.card_lottery.hands import count, lowest_of, only
from card_envs.games.card_lottery.odds import chances_paid
from card_envs.games.card_lottery.options import (
    DEFAULT_BANKER,
    DEFENDING,
    MAX_PLAYERS,
    NO_TRICK,
    ROUND_SHOWN,
    TAKEN,
    THROWN_BACK,
    WAIT,
    CardLotteryOptions,
)

LOWEST, COUNTER, EVEN_BANKER, BUDGETING_BANKER = range(1, 5)
ME = 0  # Seats are numbered as in an observation.

MEMORY = memory_record(("hands", np.int64, (MAX_PLAYERS,)), ("trial", shedding.POSITION))


def roster(options: CardLotteryOptions, seat: int) -> dict[str, ScriptedPlayer]:
    if seat == options.players:
        budgets = "Puts most on the prizes that are least often paid. It counts no cards."
        return {
            DEFAULT_BANKER: ScriptedPlayer(EVEN_BANKER, "Puts `mean_prize` on every prize."),
            "expert": ScriptedPlayer(BUDGETING_BANKER, budgets, informed=True),
        }
    looks_ahead = (
        "Remembers every hand, plays each legal card out against `lowest` players, and picks the best."
    )
    return {
        "lowest": ScriptedPlayer(
            LOWEST, "Plays its lowest legal card, and of equal ranks the lowest suit.", blind=True
        ),
        "expert": ScriptedPlayer(COUNTER, looks_ahead),
    }


def knowledge(options: CardLotteryOptions) -> Array:
    return safer_prizes(options.players)


@cache
def safer_prizes(players: int) -> Array:
    """For each prize of the game, how many later ones are paid no more often."""
    chances = chances_paid(players)
    safer = [sum(later <= chance for later in chances[place + 1 :]) for place, chance in enumerate(chances)]
    return np.array(safer, np.float64)


@compiled
def choose_chips(kind: int, options: Record, safer_later: Array, observation: Array) -> int:
    fund, prizes_left = int(observation[options.at.fund]), max(1, int(observation[options.at.prizes_left]))
    chips = fund // prizes_left
    if kind == BUDGETING_BANKER:
        # Keep back one chip for each later prize, and the most that they take for the safer ones.
        safer = int(safer_later[options.prizes - prizes_left])
        chips = fund - (prizes_left - 1) - safer * (options.max_prize - 1)
    return min(max(chips, 1), options.max_prize)


@compiled
def watch(hands: Array, options: Record, observation: Array) -> None:
    """Note where each card lies at the end of a round, and follow it through every trick."""
    at, outcome = options.at, observation[options.at.trick_outcome]
    if observation[at.phase] == ROUND_SHOWN or options.recall:
        for seat in range(options.players):
            hands[seat] = cards_marked(observation[at.table :], 1 + seat)
    elif outcome != NO_TRICK:
        # Each token is 0 or 1 + a card, and the shift drops the 0.
        played = (only(observation[at.trick_led]) | only(observation[at.trick_reply])) >> 1
        for seat in range(options.players):
            took = outcome == TAKEN and observation[at.trick_defender] == 1 + seat
            got_back = outcome == THROWN_BACK and observation[at.trick_leader] == 1 + seat
            hands[seat] = hands[seat] | played if took or got_back else hands[seat] & ~played


@compiled
def start_trial(memory: Record, options: Record, observation: Array, card: int) -> None:
    """Imagine the table as it is, and the trick finished with `card` played."""
    at, players, trial = options.at, options.players, memory.trial
    for seat in range(players):
        trial.hands[seat] = memory.hands[seat]
    trial.hands[ME] = cards_marked(observation[at.hand :], 1)
    trial.leader, trial.tricks_left = observation[at.leader], observation[at.tricks_left]
    if observation[at.phase] == DEFENDING:
        shedding.lead(trial, players, max(0, int(observation[at.led]) - 1))
        shedding.defend(trial, players, card)
    else:
        try_trick(trial, players, card)


@compiled
def try_trick(trial: Record, players: int, card: int) -> None:
    shedding.lead(trial, players, card)
    replies = shedding.replies(trial)
    shedding.defend(trial, players, lowest_of(replies) if replies else WAIT)


@compiled
def play_out(trial: Record, players: int) -> tuple[float, int, int]:
    """How it ends if all play `lowest`. Higher is better: the outcome, then fewer cards, then out sooner."""
    tricks_in = 0
    while not shedding.is_over(trial, players):
        tricks_in += 1 if trial.hands[ME] else 0
        try_trick(trial, players, lowest_of(trial.hands[trial.leader]))
    return shedding.outcome_for(trial, players, ME), -count(trial.hands[ME]), -tricks_in


@compiled
def look_ahead(memory: Record, options: Record, observation: Array, cards: int) -> int:
    best, best_end = WAIT, (-np.inf, 0, 0)
    while cards:
        card = lowest_of(cards)
        cards &= ~only(card)
        start_trial(memory, options, observation, card)
        end = play_out(memory.trial, options.players)
        if end > best_end:
            best, best_end = card, end
    return best


@inlined
def act(
    memory: Record, kind: int, _: int, options: Record, safer: Array, observation: Array, mask: Array
) -> int:
    if kind == COUNTER:
        watch(memory.hands, options, observation)
    banks = kind in (EVEN_BANKER, BUDGETING_BANKER)
    if banks and observation[options.at.prizes_left] == 0:
        memory.idle = 2 * options.max_tricks
    wait = len(mask) - 1
    if mask[wait]:
        return wait
    if banks:
        return choose_chips(kind, options, safer, observation) - 1
    cards = cards_marked(mask, 1)
    if kind == COUNTER and count(cards) > 1:
        return look_ahead(memory, options, observation, cards)
    return lowest_of(cards) if cards else wait

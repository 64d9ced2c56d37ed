"""Card Lottery in words, for `make_text`."""

from collections.abc import Mapping

import numpy as np

from card_envs.authoring import (
    DECK_SIZE,
    RANK_WORDS,
    RANKS,
    Array,
    a_card,
    by_seat,
    card_name,
    card_spellings,
    company,
    counted,
    listed,
    sentence,
    who,
)
from card_envs.games.card_lottery.options import (
    BEATEN,
    DEFENDING,
    LEADING,
    NO_TRICK,
    PLACING,
    ROUND_SHOWN,
    TAKEN,
    THROWN_BACK,
    WAIT,
    CardLotteryOptions,
)

View = Mapping[str, Array]
_REPLIES = {BEATEN: "beat it with {}", THROWN_BACK: "threw it back with {}", TAKEN: "took it"}


def rules(options: CardLotteryOptions, seat: int) -> str:
    is_banker = seat == options.players
    seating = (
        f"You are the banker for players 0 to {options.players - 1}."
        if is_banker
        else company(options.players)
    )
    lines = [
        f"This is Card Lottery. {seating} A card is written as its rank and suit, such as 10H for the ten of "
        "hearts.",
        f"Each player pays the bank {counted(options.ante, 'chip')}. In each of {options.rounds} rounds the "
        "banker puts chips on four face-down prize cards, and each player is dealt three cards, until the "
        "deck runs out. A new card of a prize's rank wins its chips and leaves the game. Every other new "
        f"card costs a fine of {options.fine} and stays face up. If it matches a later prize, it leaves the "
        "game and wins nothing.",
        "Then the players pick up their cards and shed them. The leader plays a card to the next player "
        "who has any. That player must beat it with a higher rank if they can (ace is high), and both "
        "cards leave the game. Otherwise they must throw it back with a lower card of its suit if they "
        "can, and the leader takes both. Either way they lead next. Otherwise they take it, and miss their "
        "turn.",
        f"The last player with cards loses, and pays the bank a chip for each. After {options.max_tricks} "
        "tricks, those with the most cards lose.",
    ]
    if is_banker:
        aim = (
            f"You must place all of your {options.fund} chips on {options.prizes} prize cards, from 1 to "
            f"{options.max_prize} on each. Chips that nobody wins return to the bank. Leave it as rich as "
            "you can."
        )
    else:
        aim = (
            "Your aim is not to lose."
            if options.reward == "outcome"
            else "End with as many chips as you can."
        )
    return "\n".join([*lines, aim])


def spellings(options: CardLotteryOptions, seat: int) -> dict[str, int]:
    if seat == options.players:
        return {str(1 + action): action for action in range(options.max_prize)}
    return {text: card for card in range(DECK_SIZE) for text in card_spellings(card)} | {"take": WAIT}


def _names(options: CardLotteryOptions, seat: int) -> list[str]:
    return [
        f"player {offset}" if seat == options.players else who(offset) for offset in range(options.players)
    ]


def _cards(flags: Array) -> str:
    cards = sorted(np.flatnonzero(flags).tolist(), key=lambda card: card % RANKS)
    return " ".join(map(card_name, cards)) or "none"


def _on_the_table(view: View, names: list[str]) -> str:
    return by_seat((_cards(view["table"] == 1 + offset) for offset in range(len(names))), names)


def _prize(view: View, prize: int, names: list[str]) -> str:
    rank, chips, seat, paid = (
        int(view[f"prize_{part}"][prize]) for part in ("rank", "chips", "seat", "paid")
    )
    fate = f"{'won' if paid else 'matched for nothing'} by {names[seat - 1]}" if seat else "unclaimed"
    return f"{a_card(RANK_WORDS[rank - 1])} with {counted(chips, 'chip')} was {fate}"


def events(options: CardLotteryOptions, before: View | None, view: View, seat: int) -> list[str]:
    names = _names(options, seat)
    if view["phase"] == ROUND_SHOWN:
        prizes = listed(_prize(view, prize, names) for prize in range(len(view["prize_rank"])))
        return [f"A round ended. Of its prizes, {prizes}.", f"Face up now: {_on_the_table(view, names)}."]
    lines = []
    if before is not None and before["phase"] < LEADING <= view["phase"]:
        lines.append("The players picked up their cards.")
    if view["trick_outcome"] != NO_TRICK:
        leader, defender, led, reply = (
            int(view[f"trick_{part}"]) - 1 for part in ("leader", "defender", "led", "reply")
        )
        answer = _REPLIES[int(view["trick_outcome"])].format(card_name(reply))
        lines.append(sentence(f"{names[leader]} led {card_name(led)}, and {names[defender]} {answer}"))
    return lines


def result(options: CardLotteryOptions, view: View, seat: int) -> list[str]:
    held, names = view["holding"], _names(options, seat)
    losers = [names[offset] for offset in np.flatnonzero((held == held.max()) & (held > 0))]
    return [sentence(f"{' and '.join(losers) or 'nobody'} lost")]


def situation(options: CardLotteryOptions, view: View, seat: int) -> list[str]:
    names, phase = _names(options, seat), view["phase"]
    leader = names[int(view["leader"])]
    lines = [f"Cards held: {by_seat(view['holding'], names)}. Chips: {by_seat(view['chips'], names)}."]
    if phase == PLACING:
        placed = listed(view["prize_chips"][view["prize_chips"] > 0])
        lines.append(f"Chips on this round's prizes so far: {placed}. Dealing will start with {leader}.")
        lines.append(
            f"Still to place: {counted(int(view['fund']), 'chip')} on "
            f"{counted(int(view['prizes_left']), 'prize')}."
        )
    if phase in (LEADING, DEFENDING):
        if options.recall:
            lines.append(f"All hands: {_on_the_table(view, names)}.")
        lines.append(f"Your hand: {_cards(view['hand'])}. Tricks left: {view['tricks_left']}.")
        led = (
            f"{leader} led {card_name(int(view['led']) - 1)}"
            if phase == DEFENDING
            else f"next to lead: {leader}"
        )
        lines.append(sentence(led))
    return lines

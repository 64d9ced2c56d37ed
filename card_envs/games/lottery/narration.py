"""Lottery in words, for `make_text`."""

from collections.abc import Mapping

from card_envs.authoring import COLOR_WORDS, RANK_WORDS, Array, a_card, by_seat, company, counted, winners
from card_envs.games.lottery.options import LotteryOptions

View = Mapping[str, Array]


def rules(options: LotteryOptions, seat: int) -> str:
    aim = (
        "End with the best standing of all"
        if options.reward == "win"
        else "Raise your standing as far as you can"
    )
    return "\n".join(
        [
            f"This is Lottery, played for {counted(options.rounds, 'round')}. {company(options.players)}",
            f"In each round every player proposes a stake from 1 to {options.max_stake}, or waits, which is "
            "to abstain. The stake is the lower median of the proposals, or 1 if there are none. Everyone "
            "adds that many chips to their own pile, and is then dealt a first and a second card.",
            "If your first card has the rank of another player's second card, you take that player's pile, "
            "shared with any others who match it, and one more chip from them if the colours match too. If "
            "it has the rank of your own second card, you take back your own pile, and everyone pays you "
            "one chip. Unclaimed piles stay for the next round.",
            f"Your standing is your chips, which may be negative, plus your pile. {aim}.",
        ]
    )


def spellings(options: LotteryOptions, seat: int) -> dict[str, int]:
    stakes = {str(1 + action): action for action in range(options.max_stake)}
    return {**stakes, "abstain": options.max_stake}


def events(options: LotteryOptions, before: View | None, view: View, seat: int) -> list[str]:
    if not view["stake"]:
        return []
    lines = [f"The stake was {view['stake']}."]
    for which in ("first", "second"):
        cards = zip(view[f"{which}_color"], view[f"{which}_rank"], strict=True)
        named = by_seat(a_card(COLOR_WORDS[color - 1], RANK_WORDS[rank - 1]) for color, rank in cards)
        lines.append(f"The {which} cards were: {named}.")
    return lines


def result(options: LotteryOptions, view: View, seat: int) -> list[str]:
    return [winners(view["chips"] + view["pile"])]


def situation(options: LotteryOptions, view: View, seat: int) -> list[str]:
    return [
        f"Chips: {by_seat(view['chips'])}.",
        f"Piles: {by_seat(view['pile'])}.",
        f"Rounds left: {view['rounds_left']}.",
    ]

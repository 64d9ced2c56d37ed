"""Concentration in words, for `make_text`."""

from collections.abc import Mapping

import numpy as np

from card_envs.authoring import (
    COLOR_WORDS,
    RANK_WORDS,
    SUIT_WORDS,
    SUITS,
    Array,
    a_card,
    by_seat,
    company,
    counted,
    listed,
    sentence,
    who,
    winners,
)
from card_envs.games.concentration.constants import (
    DECOY,
    FACE_DOWN,
    FIRST_CARD,
    MISSED,
    NOTHING,
    SEEN,
    SEEN_PARTNER,
    STUDIED,
    SWAPPED,
    TAKEN,
)
from card_envs.games.concentration.options import ConcentrationOptions

View = Mapping[str, Array]
_ALIKE = {"rank": "rank", "rank_color": "rank and colour", "color": "colour", "card": "rank and suit"}
_EVENTS = {
    FIRST_CARD: "{mover} turned a first card: {cards}",
    TAKEN: "{mover} took a pair: {cards}",
    MISSED: "{missed} missed: {cards}. Both cards go face down again",
    STUDIED: "study: {cards}",
    DECOY: "decoy: {cards}",
}


def rules(options: ConcentrationOptions, seat: int) -> str:
    slots = f"{'some of ' * (options.laid < options.slots)}slots 0 to {options.slots - 1}"
    lines = [
        f"This is Concentration. {options.laid} cards lie face down in {slots}, and never move"
        f"{' once play has begun' * bool(options.swaps)}. {company(options.players)}",
        "A turn is two moves, each of which turns up one card. Two cards of the same "
        f"{_ALIKE[options.match]} are a pair, and are taken off the table. Any other two are a miss, and go "
        "face down again.",
        "Take all the pairs, with as few misses as you can."
        if options.players == 1
        else "A pair earns another turn, and a miss passes the turn on. Take more pairs than the others.",
        f"The game ends when no card is left, or after {counted(options.turn_limit, 'turn')} in all.",
    ]
    if options.study:
        decoys = " Decoys follow, which are made up: ignore them." if options.decoys and options.delay else ""
        lines.append(f"Before play you study every card once.{_swaps(options)}{decoys}")
    return "\n".join(lines)


def _swaps(options: ConcentrationOptions) -> str:
    if not options.swaps:
        return ""
    told = "study both cards again, in their new slots" if options.swaps_shown else "are told only the slots"
    return f" Then, {counted(options.swaps, 'time')}, two cards change places. After a swap you {told}."


def spellings(options: ConcentrationOptions, seat: int) -> dict[str, int]:
    return {f"{word}{slot}": slot for slot in range(options.slots) for word in ("", "position ")}


def face_name(options: ConcentrationOptions, face: int) -> str:
    """Such as "a red king"."""
    if options.match == "rank":
        return a_card(RANK_WORDS[face - 1])
    if options.match == "card":
        rank, suit = divmod(face - 1, SUITS)
        return a_card(RANK_WORDS[rank], "of", SUIT_WORDS[suit])
    rank, color = divmod(face - 1, 2)
    return a_card(COLOR_WORDS[color], "card" if options.match == "color" else RANK_WORDS[rank])


def shown(options: ConcentrationOptions, before: View | None, view: View) -> tuple[int, dict[int, int]]:
    """What has just happened, and the faces that it shows, by slot."""
    if options.view == "events":
        others = [view["other"]] if view["outcome"] == SWAPPED else []
        return int(view["outcome"]), {int(slot) - 1: int(view["face"]) for slot in (view["slot"], *others)}
    status = view["status"]
    was_taken = status == TAKEN if before is None else before["status"] == TAKEN
    just_taken = (
        (status == TAKEN) & ~was_taken & (view["face"] > 0)
    )  # A decoy may have covered an empty slot.
    slots = np.flatnonzero((status >= FIRST_CARD) | just_taken).tolist()
    return int(status[slots[0]]) if slots else NOTHING, {slot: int(view["face"][slot]) for slot in slots}


def events(options: ConcentrationOptions, before: View | None, view: View, seat: int) -> list[str]:
    outcome, faces = shown(options, before, view)
    if outcome == NOTHING:
        return []
    if outcome == SWAPPED:
        return [f"Swap: the cards in slots {' and '.join(map(str, faces))} change places."]
    cards = listed(f"slot {slot} shows {face_name(options, face)}" for slot, face in faces.items())
    mover = int(view["mover"])
    return [
        sentence(
            _EVENTS[outcome].format(mover=who(mover), missed=who((mover - 1) % options.players), cards=cards)
        )
    ]


def is_known(view: View) -> Array:
    """With `recall`, the slots whose cards lie face down and have been seen."""
    return (view["status"] == FACE_DOWN) & (view["face"] > 0)


def result(options: ConcentrationOptions, view: View, seat: int) -> list[str]:
    return [winners(view["pairs"])] * (options.players > 1)


def situation(options: ConcentrationOptions, view: View, seat: int) -> list[str]:
    lines = [f"Pairs taken: {by_seat(view['pairs'])}. Turns left: {view['turns_left']}."]
    if options.recall and options.view == "events":
        seen, partners = (listed(np.flatnonzero(view["seen"] == kind)) for kind in (SEEN, SEEN_PARTNER))
        lines.append(
            f"Slots known to match the card that is up: {partners}. Other slots seen before: {seen}."
        )
    elif options.recall:
        known = np.flatnonzero(is_known(view))
        cards = listed(f"slot {slot} holds {face_name(options, view['face'][slot])}" for slot in known)
        lines.append(f"Seen before: {cards}.")
    return lines

"""Menagerie in words, for `make_text`."""

from collections.abc import Mapping

import numpy as np

from card_envs.authoring import (
    RANK_WORDS,
    RANKS,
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
from card_envs.games.menagerie.options import INTRODUCTION, NAMES, NAMING, PLAY, MenagerieOptions

View = Mapping[str, Array]


def _table(options: MenagerieOptions) -> str:
    if options.races:
        return (
            f"This is Menagerie, as {counted(options.races, 'race')}. {company(options.players)} "
            "In a race, each has one card face up, and one of those is still being turned. In "
            f"{options.match_percent}% of races, just one other card has the rank of yours. "
            "If so, call, and if not, pass."
        )
    return (
        f"This is Menagerie. {company(options.players)} The deck is dealt into face-down stacks. In turn, "
        "each player turns a card onto their own face-up pile. When two top cards have the same rank, "
        "their owners race to call, and the first to finish wins the other's pile. A call when your card "
        "matches nobody's costs you your pile."
    )


def _calling(options: MenagerieOptions) -> str:
    if options.calls == "reflex":
        return "To call, answer: call."
    return (
        f"Each player {'is first given' if options.deals_names else 'first picks'} an animal's name. "
        "To call, answer with the name of the player whose card matches yours."
        + " A wrong name costs you a card." * (not options.races)
        + " A long name takes others longer to say." * (not options.deals_names)
        + " The others' names are not shown during play, so remember them." * (not options.recall)
    )


def goal(options: MenagerieOptions) -> str:
    """What ends the episode, and what to aim for."""
    if options.races:
        return (
            f"A rival ends each race at a random time, after {options.rival_ms} ms on average. A right "
            "answer before then wins the race, and nothing else does. Win as many as you can."
        )
    ending = f"when no two players hold a common rank, or after {options.max_flips} cards have been turned"
    return f"A player with no cards is out. The game ends {ending}. Gain as many cards as you can."


def setting(options: MenagerieOptions) -> list[str]:
    """The table, and how to call."""
    ranks = f" The only ranks are {listed(RANK_WORDS[: options.ranks])}." * (options.ranks < RANKS)
    return [_table(options) + ranks, _calling(options)]


def timing(options: MenagerieOptions) -> list[str]:
    """The rules of a window, for a reader who is asked on each tick."""
    lines = [
        f"After a card is turned you are asked every {options.tick_ms} ms, for up to {options.window_ms} "
        "ms, until you call or pass. Wait to look again, or pass to be done with this card.",
    ]
    if options.clarity:
        lines.append(
            f"You only ever glimpse the turning card. A glimpse shows its rank {options.clarity}% of the "
            "time, and otherwise a rank at random."
        )
    elif options.turning_ms:
        lines.append(
            f"For its first {options.turning_ms} ms you only glimpse the new card, and may see a wrong "
            "rank. Later glimpses are more often right."
        )
    return lines


def rules(options: MenagerieOptions, seat: int) -> str:
    return "\n".join([*setting(options), *timing(options), goal(options)])


def spellings(options: MenagerieOptions, seat: int) -> dict[str, int]:
    short = {"hippo": "hippopotamus", "rhino": "rhinoceros", "chimp": "chimpanzee", "croc": "crocodile"}
    return {word: NAMES.index(name) for word, name in short.items() if options.calls == "names"}


def _names(view: View) -> str:
    return listed(f"{NAMES[name - 1]} for {who(offset)}" for offset, name in enumerate(view["name"]) if name)


def events(options: MenagerieOptions, before: View | None, view: View, seat: int) -> list[str]:
    flipper = who(int(view["flipper"]))
    if view["phase"] == INTRODUCTION:
        return [
            f"{'These are the' if options.deals_names else 'All have picked their'} names: {_names(view)}."
        ]
    if view["phase"] == NAMING:
        return []
    lines = [] if before is None else changes(before, view)
    if is_new_card(before, view):
        lines.append("A new race begins. " * bool(options.races) + sentence(f"{flipper} turned a card"))
    return lines


def is_new_card(before: View | None, view: View) -> bool:
    """Whether a card has been turned since `before`."""
    return before is None or before["phase"] != PLAY or bool(before["flips_left"] != view["flips_left"])


def cards_held(view: View) -> np.ndarray:
    return view["stack"] + view["pile"]


def changes(before: View, view: View) -> list[str]:
    """A sentence on each seat's net gain of cards, if there is any."""
    gains = cards_held(view) - cards_held(before)
    told = listed(f"{gains[offset]:+} for {who(offset)}" for offset in np.flatnonzero(gains))
    return [f"Cards changed hands: {told}."] * bool(gains.any())


def result(options: MenagerieOptions, view: View, seat: int) -> list[str]:
    held = cards_held(view)
    return [] if options.races else [winners(held) if held[0] else "You have no cards left, and are out."]


def situation(options: MenagerieOptions, view: View, seat: int) -> list[str]:
    if view["phase"] != PLAY:
        return [f"Names picked so far: {_names(view)}."]
    newest = f"{who(int(view['flipper']))}'s" if view["flipper"] else "yours"
    tops = by_seat(a_card(RANK_WORDS[top - 1]) if top else "none" for top in view["top"])
    lines = [
        f"At {view['tick'] * options.tick_ms} ms you see these top cards: {tops}. The newest is {newest}."
    ]
    if options.cue:
        lines.append(f"Top cards that look like yours: {listed(map(who, np.flatnonzero(view['match'])))}.")
    if options.calls == "names":
        lines.append(f"Names in view: {_names(view)}.")
    if options.races:
        return [*lines, f"Races after this one: {view['flips_left']}."]
    counts = by_seat(f"{pile}/{stack}" for pile, stack in zip(view["pile"], view["stack"], strict=True))
    return [*lines, f"Cards face up/face down: {counts}. Cards still to be turned: {view['flips_left']}."]

"""Menagerie in words, for `make_text`."""

from collections.abc import Mapping

import numpy as np

from card_envs.authoring import RANK_WORDS, Array, a_card, by_seat, company, listed, sentence, who
from card_envs.games.menagerie.options import INTRODUCTION, NAMES, NAMING, PLAY, MenagerieOptions

View = Mapping[str, Array]


def rules(options: MenagerieOptions, seat: int) -> str:
    lines = [
        f"This is Menagerie. {company(options.players)} The deck is dealt into face-down stacks. In turn, "
        "each player turns a card onto their own face-up pile. When two top cards have the same rank, "
        "their owners race to call, and the first to finish wins the other's pile. A call when your card "
        "matches nobody's costs you your pile.",
        "Each player first picks an animal's name. To call, answer with the name of the player whose card "
        "matches yours. A wrong name costs you a card. A long name takes others longer to say."
        + ("" if options.recall else " The others' names are not shown during play, so remember them.")
        if options.calls == "names"
        else "To call, answer: call.",
        f"After a card is turned you are asked every {options.tick_ms} ms, for up to {options.window_ms} "
        "ms, until you call or pass. Wait to look again, or pass to be done with this card.",
    ]
    if options.turning_ms:
        lines.append(
            f"For its first {options.turning_ms} ms you only glimpse the new card, and may see a wrong "
            "rank. Later glimpses are more often right."
        )
    ending = f"when no two players hold a common rank, or after {options.max_flips} cards have been turned"
    return "\n".join(
        [*lines, f"A player with no cards is out. The game ends {ending}. Gain as many cards as you can."]
    )


def spellings(options: MenagerieOptions, seat: int) -> dict[str, int]:
    short = {"hippo": "hippopotamus", "rhino": "rhinoceros", "chimp": "chimpanzee", "croc": "crocodile"}
    return {word: NAMES.index(name) for word, name in short.items() if options.calls == "names"}


def _names(view: View) -> str:
    return listed(f"{NAMES[name - 1]} for {who(offset)}" for offset, name in enumerate(view["name"]) if name)


def events(options: MenagerieOptions, before: View | None, view: View, seat: int) -> list[str]:
    flipper = who(int(view["flipper"]))
    if view["phase"] == INTRODUCTION:
        return [f"All have picked their names: {_names(view)}."]
    if view["phase"] == NAMING:
        return []
    lines = []
    if before is not None:
        gains = view["stack"] + view["pile"] - before["stack"] - before["pile"]
        if gains.any():
            changes = listed(f"{gains[offset]:+} for {who(offset)}" for offset in np.flatnonzero(gains))
            lines.append(f"Cards changed hands: {changes}.")
    if before is None or before["phase"] != PLAY or before["flips_left"] != view["flips_left"]:
        lines.append(sentence(f"{flipper} turned a card"))
    return lines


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
    counts = by_seat(f"{pile}/{stack}" for pile, stack in zip(view["pile"], view["stack"], strict=True))
    return [*lines, f"Cards face up/face down: {counts}. Cards still to be turned: {view['flips_left']}."]

"""Menagerie in few words, for `make_text(style="compact")`. The reader answers once, when a card is plain."""

import numpy as np

from card_envs.authoring import RANK_WORDS, Array, listed, sentence, who
from card_envs.games.menagerie import narration
from card_envs.games.menagerie.losses import explained
from card_envs.games.menagerie.narration import View
from card_envs.games.menagerie.options import NAMES, PLAY, MenagerieOptions


def rules(options: MenagerieOptions, seat: int) -> str:
    if _never_plain(options):
        timing = narration.timing(options)
    else:
        timing = [
            f"You are asked once for each card, as soon as it is plain, {options.turning_ms} ms after it is "
            f"turned. Call or pass. The chance to call ends at {options.window_ms} ms."
        ]
    names = [f"The names are {listed(NAMES[-options.animals :])}."] * (options.calls == "names")
    order = "Each list of cards or counts starts with you, and goes on with player 1."
    return "\n".join([*narration.setting(options), *names, *timing, narration.goal(options), order])


def _never_plain(options: MenagerieOptions) -> bool:
    """Then to choose when to answer is the game, so the reader is asked at each glimpse."""
    return options.clarity_at(options.ticks - 1) < 1


def offered(options: MenagerieOptions, view: View, mask: Array) -> Array:
    if view["phase"] != PLAY or _never_plain(options) or mask.sum() == 1:
        return mask
    is_wait = np.arange(len(mask)) == len(mask) - 1
    return mask * (is_wait if options.clarity_at(int(view["tick"])) < 1 else ~is_wait)


def moves(options: MenagerieOptions, view: View) -> str | None:
    if view["phase"] != PLAY or options.calls != "names":
        return None
    return f"any name but your own ({NAMES[view['name'][0] - 1]}), pass" + ", wait" * _never_plain(options)


def events(options: MenagerieOptions, before: View | None, view: View, seat: int) -> list[str]:
    if view["phase"] != PLAY:
        return narration.events(options, before, view, seat)
    if options.races or before is None or before["phase"] != PLAY:
        lines = ["A new race begins."] * bool(options.races and narration.is_new_card(before, view))
    else:
        lines = explained(options, before, view)
    if narration.is_new_card(before, view):
        lines.append(sentence(f"{who(int(view['flipper']))} turned"))
    return lines


def situation(options: MenagerieOptions, view: View, seat: int) -> list[str]:
    if view["phase"] != PLAY:
        return narration.situation(options, view, seat)
    lines = [f"Top cards: {listed(RANK_WORDS[top - 1] if top else 'none' for top in view['top'])}"]
    if _never_plain(options):
        lines.append(f"Still turning at {view['tick'] * options.tick_ms} ms: {who(int(view['flipper']))}")
    if options.cue:
        lines.append(f"Like yours: {listed(map(who, np.flatnonzero(view['match'])))}")
    if options.recall and options.calls == "names":
        lines.append(f"Names: {listed(NAMES[name - 1] for name in view['name'])}")
    if options.races:
        return [*lines, f"Races left: {view['flips_left']}"]
    piles, stacks = (",".join(map(str, view[name])) for name in ("pile", "stack"))
    return [*lines, f"Piles {piles} Stacks {stacks} Cards left {view['flips_left']}"]

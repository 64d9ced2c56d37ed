"""Who called, and why cards were lost, worked out from a seat's views before and after a window."""

import numpy as np

from card_envs.authoring import Array, counted, sentence, who
from card_envs.games.menagerie.narration import View, cards_held, changes, is_new_card
from card_envs.games.menagerie.options import MenagerieOptions


def explained(options: MenagerieOptions, before: View, view: View) -> list[str]:
    """A sentence for each seat that lost cards. Where the views leave that open, only the net changes."""
    lost = _losses(before, view) if options.clarity_at(int(before["tick"])) == 1 else None
    if lost is None:
        return changes(before, view)
    won = lost + cards_held(view) - cards_held(before)
    return [_loss(before, view, int(seat), int(lost[seat]), won) for seat in np.flatnonzero(lost)]


def _losses(before: View, view: View) -> Array | None:
    """Cards are lost only from a pile. The next card is already on one, which may have been turned over."""
    flipper, lost = int(view["flipper"]), before["pile"] - view["pile"]
    if not is_new_card(before, view):
        return lost
    lost[flipper] += 1
    if before["stack"][flipper] == 0 and view["pile"][flipper] == 1:
        from_others, won_if_so = lost.sum() - lost[flipper], cards_held(view)[flipper]
        if from_others >= won_if_so:  # It may have lost its pile and won others, or kept it.
            return None
        lost[flipper] = cards_held(before)[flipper] - won_if_so
    return lost


def _loss(before: View, view: View, seat: int, count: int, won: Array) -> str:
    top, cards = before["top"], counted(count, "card")
    rivals = [other for other in np.flatnonzero(top == top[seat]) if other != seat]
    takers = [
        other for other in rivals or range(len(top)) if other != seat and won[other] >= max(count - 1, 1)
    ]
    taker = who(takers[0]) if len(takers) == 1 else "a rival"
    if not rivals:
        return sentence(f"{who(seat)} called with no match, and lost {cards} to {taker}")
    is_out, turns_next = cards_held(view)[seat] == 0, view["flipper"] == seat
    # A wrong name costs one card, and so does a race for a pile of one. The loser of a race turns next.
    if count < before["pile"][seat] or (
        count == 1 and is_new_card(before, view) and not (is_out or turns_next)
    ):
        return sentence(f"{who(seat)} called a wrong name, and lost {cards} to {taker}")
    if count > 1 or (turns_next and is_new_card(before, view) and _next_in(before, view) != seat):
        return sentence(f"{taker} called first, and won {cards} from {who(seat)}")
    return sentence(f"{taker} won {cards} from {who(seat)} in a race")


def _next_in(before: View, view: View) -> int:
    """Who turns next if no call was right."""
    order = (int(before["flipper"]) + 1 + np.arange(len(view["top"]))) % len(view["top"])
    return int(order[cards_held(view)[order].nonzero()[0][0]])

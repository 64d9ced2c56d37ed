"""Lottery as text."""

from collections.abc import Mapping

from card_envs.authoring import RANK_NAMES, Array
from card_envs.games.lottery.options import LotteryOptions


def _card(view: Mapping[str, Array], which: str, offset: int) -> str:
    rank, color = view[f"{which}_rank"][offset], view[f"{which}_color"][offset]
    return RANK_NAMES[rank - 1] + "br"[color - 1] if rank else "-"


def describe(options: LotteryOptions, view: Mapping[str, Array], seat: int) -> str:
    """Each seat's cards of the round before, `b` for black and `r` for red, and its chips since."""
    lines = [
        f"{f'seat +{offset}' if offset else 'you':>7} | first {_card(view, 'first', offset):>3} | "
        f"second {_card(view, 'second', offset):>3} | chips {view['chips'][offset]:>4} | "
        f"pile {view['pile'][offset]:>3}"
        for offset in range(options.players)
    ]
    return "\n".join([*lines, f"last stake {view['stake'] or '-'} | rounds left {view['rounds_left']}"])

"""How far the scripted players are from the best rule for when to call.

One window is solved exactly, by backward induction over every history of glimpses. In it, two equal piles are
at stake, and the turning card is equally likely to be any rank, one of which makes a match with one `adult`.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from card_envs.engine.helpers.cards import DECK_SIZE, RANKS
from card_envs.games.menagerie import players, stopping
from card_envs.games.menagerie.options import MenagerieOptions
from card_experiments.commands.shared.arguments import tell
from card_experiments.evaluation.scoring import compare

LEADS = (-3, -2, -1, 0)  # In letters. With a name at least as long as the rival's, waiting is free.
GAMES = ("CardEnvs/Menagerie-v0", "CardEnvs/MenagerieReflex-v0")
Rule = Callable[[int, float], bool]  # Whether to call on a tick, at a chance of a match.


def window_value(options: MenagerieOptions, lead: int, rule: Rule | None = None) -> float:
    """The piles gained for each match that comes, false calls deducted. By default under the best rule."""
    plain = options.plain_tick
    wins = [float(stopping.chance_of_winning(options, tick, np.array(lead))) for tick in range(plain + 1)]

    # A value is weighted by the chance of its history. `match` is the chance of that history together with
    # the matching rank, and `others` with each other rank, in an order that does not matter.
    @cache
    def before_glimpse(tick: int, match: float, others: tuple[float, ...]) -> float:
        if tick == plain:
            return match * (2 * wins[tick] - 1)
        clear, total = options.clarity_at(tick), 0.0
        for glimpsed in range(RANKS):
            seen_match, *seen_others = (
                chance * ((1 - clear) / RANKS + clear * (rank == glimpsed))
                for rank, chance in enumerate((match, *others))
            )
            calling = seen_match * (2 * wins[tick] - 1) - sum(seen_others)
            waiting = before_glimpse(tick + 1, seen_match, tuple(sorted(seen_others)))
            chance = seen_match / (seen_match + sum(seen_others))
            total += max(calling, waiting) if rule is None else calling if rule(tick, chance) else waiting
        return total

    return RANKS * before_glimpse(0, 1 / RANKS, (1 / RANKS,) * (RANKS - 1))


def window_values(lead: int) -> dict[str, float]:
    options = MenagerieOptions()
    thresholds = players.knowledge(options).reshape(-1, len(stopping.LEADS), stopping.RISK_STEPS + 1)
    planned = thresholds[:, stopping.MOST_LETTERS + lead, stopping.RISK_STEPS // 2]
    rules: dict[str, Rule | None] = {
        "best": None,
        "planner": lambda tick, chance: chance >= planned[tick],
        "expert": lambda tick, chance: 100 * chance >= players.EXPERT_PERCENT,
    }
    return {name: window_value(options, lead, rule) for name, rule in rules.items()}


def whole_games(env_id: str, episodes: int, seed: int) -> dict[str, Any]:
    """Shares of the cards. A return is the change in that share."""
    names = {name: name for name in ("planner", "expert")}
    results = compare(names, env_id, episodes, seed, announce=lambda name: tell(f"playing {name}")).results
    return {
        **{
            each["agent"]: {part: cards / DECK_SIZE for part, cards in each["metrics"]["cards"].items()}
            for each in results
        },
        "difference": results[0]["differences"]["expert"]["return"],
        "planner_score": results[0]["score"],
    }


def measure(episodes: int, seed: int) -> dict[str, Any]:
    return {
        "piles_for_each_match_by_lead": {str(lead): window_values(lead) for lead in LEADS},
        "share_of_cards": {env_id: whole_games(env_id, episodes, seed) for env_id in GAMES},
    }

"""When to call: backward induction over one window, against one `adult` whose card the turning one may match.

Count the two piles as 1 together, with the caller's own as `risk`. A false call loses `risk`, and so does a
lost race; a won race gains the rest. So a call is worth `chance of a match x chance of winning - risk`.
"""

import numpy as np

from card_envs.authoring import Array
from card_envs.games.menagerie.habits import ADULT_HABITS
from card_envs.games.menagerie.options import SAYING_MS, MenagerieOptions

LETTER_MS = SAYING_MS[1] - SAYING_MS[0]
MOST_LETTERS = (max(SAYING_MS) - min(SAYING_MS)) // LETTER_MS  # By which one name can be longer than another.
LEADS = np.arange(-MOST_LETTERS, MOST_LETTERS + 1)
RISK_STEPS = 20
_CHANCES = np.linspace(0, 1, 201)


def chance_of_winning(options: MenagerieOptions, tick: float, leads: Array) -> Array:
    """Of a right call on `tick`, if the caller's name has `leads` letters more than the rival's."""

    def has_called_by(last: Array) -> Array:
        spare_ms = np.minimum(last, options.ticks - 1) * options.tick_ms - options.turning_ms
        return 1 - np.exp(-np.maximum(spare_ms, 0) / ADULT_HABITS.delay_ms)

    is_right = (1 - ADULT_HABITS.misses) * (1 - ADULT_HABITS.misnames * (options.calls == "names"))
    level = tick - leads * LETTER_MS / options.tick_ms  # The rival's tick for a tie, which goes by lot.
    return 1 - is_right * (has_called_by(np.floor(level)) + has_called_by(np.ceil(level) - 1)) / 2


def thresholds(options: MenagerieOptions) -> Array:
    """`[tick, lead, risk]`: the least chance of a match at which calling beats waiting.

    So that one number can be the state, a glimpse to come counts only as the matching rank or another.
    Only the ticks before the card is plain are of use.
    """
    risks = np.linspace(0, 1, RISK_STEPS + 1)[:, np.newaxis]
    last = min(options.plain_tick, options.ticks - 1)

    def wins(tick: float) -> Array:
        return chance_of_winning(options, tick, LEADS)[:, np.newaxis, np.newaxis]

    waiting = -risks * _CHANCES * (1 - wins(np.inf))
    least = np.ones((last + 1, len(LEADS), len(risks)))
    for tick in range(last, -1, -1):
        calling = _CHANCES * wins(tick) - risks
        should_wait = waiting >= calling - 1e-9
        should_wait[..., 0], should_wait[..., -1] = True, False
        least[tick] = _CHANCES[len(_CHANCES) - should_wait[..., ::-1].argmax(axis=-1)]
        waiting = _before_a_glimpse(np.maximum(calling, waiting), options.clarity_at(tick), options.ranks)
    return least


def _before_a_glimpse(values: Array, clear: float, ranks: int) -> Array:
    """The expected value at each chance of a match, from `values` at each chance after the glimpse."""
    by_noise = (1 - clear) / ranks
    expected = np.zeros_like(values)
    for if_match, otherwise in ((clear + by_noise, by_noise), (1 - clear - by_noise, 1 - by_noise)):
        often = _CHANCES * if_match + (1 - _CHANCES) * otherwise
        place = _CHANCES * if_match / np.maximum(often, 1e-300) * (len(_CHANCES) - 1)
        below = np.clip(place.astype(int), 0, len(_CHANCES) - 2)
        expected += often * (values[..., below] + (place - below) * np.diff(values)[..., below])
    return expected

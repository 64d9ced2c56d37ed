"""Menagerie's scripted players. Each has only its seat's observations to go on."""

import numpy as np

from card_envs.authoring import (
    OWN,
    RANKS,
    Array,
    Record,
    ScriptedPlayer,
    below,
    compiled,
    inlined,
    memory_record,
    random_legal,
    uniform,
)
from card_envs.games.menagerie import race_rule, stopping
from card_envs.games.menagerie.calls import saying_ms
from card_envs.games.menagerie.glimpses import is_plain, weigh_glimpse
from card_envs.games.menagerie.habits import ADULT_HABITS, CERTAIN, CHILD_HABITS, Habits
from card_envs.games.menagerie.options import (
    INTRODUCTION,
    MAX_PLAYERS,
    NAME_COUNT,
    NOBODY,
    PASS,
    PLAY,
    REFLEX_CALL,
    REFLEX_PASS,
    REFLEX_WAIT,
    SAYING_MS,
    WAIT,
    MenagerieOptions,
)
from card_envs.games.menagerie.piles import NO_CARD, player_count
from card_envs.games.menagerie.stopping import LETTER_MS, MOST_LETTERS, RISK_STEPS

ADULT, CHILD, EXPERT, PLANNER, RACER = 1, 2, 3, 4, 5
EXPERT_PERCENT = 90
# The best rule for one window is too bold for a whole game, in which a player who goes out stays out.
PLANNER_LEAST_CHANCE = 0.6


MEMORY = memory_record(
    ("belief", np.float32, (RANKS,)),  # The chance of each rank for the turning card.
    ("acts_at", np.int16),
    ("is_ready", np.bool_),  # Whether `acts_at` is already that of the next window.
    ("names", np.int8, (MAX_PLAYERS,)),  # As actions, from the introduction.
)


def roster(options: MenagerieOptions, seat: int) -> dict[str, ScriptedPlayer]:
    expert = f"Takes the longest free name. Calls once the glimpses make a match {EXPERT_PERCENT}% likely."
    family = "Plays like `expert`, but calls at K% (1..100). `expert-100` waits until the card is plain."
    planner = (
        "Plays like `expert`, but calls when that beats waiting against `adult`, given the names and piles."
    )
    by_habit = {
        "adult": ScriptedPlayer(ADULT, f"Takes the longest free name. {ADULT_HABITS}"),
        "child": ScriptedPlayer(CHILD, f"Takes any name. {CHILD_HABITS}"),
    }
    if options.races:
        best = "Answers by the best stopping rule, which is exact for two players, two ranks and a `clarity`."
        sure = "Answers once it is K% sure (1..100), so `expert-50` answers at once."
        return by_habit | {
            "expert": ScriptedPlayer(RACER, best, informed=True),
            **{f"expert-{k}": ScriptedPlayer(RACER, sure, k, listed_as="expert-K") for k in range(1, 101)},
        }
    return by_habit | {
        "expert": ScriptedPlayer(EXPERT, expert, EXPERT_PERCENT),
        **{f"expert-{k}": ScriptedPlayer(EXPERT, family, k, listed_as="expert-K") for k in range(1, 101)},
        "planner": ScriptedPlayer(PLANNER, planner, informed=True),
    }


def knowledge(options: MenagerieOptions) -> Array:
    """Laid flat: the bounds of a race, or else `planner`'s thresholds, `[tick, lead, risk]`."""
    if options.races:
        return race_rule.bounds(options).reshape(-1)
    return np.maximum(stopping.thresholds(options), PLANNER_LEAST_CHANCE).reshape(-1)


@compiled
def longest_free_name(memory: Record, mask: Array) -> int:
    longest, tied = 0, 0
    for name in range(NAME_COUNT - 1, -1, -1):
        if mask[name] and (tied == 0 or SAYING_MS[name] == SAYING_MS[longest]):
            tied += 1
            if below(memory.stream, OWN, tied) == 0:
                longest = name
    return longest


@compiled
def meet(memory: Record, kind: int, options: Record, observation: Array, mask: Array) -> int:
    if observation[options.at.phase] == INTRODUCTION:
        for seat in range(options.players):
            memory.names[seat] = max(observation[options.at.name + seat] - 1, 0)
    if mask[WAIT]:
        return WAIT
    return random_legal(memory.stream, OWN, mask) if kind == CHILD else longest_free_name(memory, mask)


@inlined
def quicker_to_call(memory: Record, seat: int, other: int) -> bool:
    return other == NOBODY or SAYING_MS[memory.names[seat]] < SAYING_MS[memory.names[other]]


@compiled
def wrong_name(memory: Record, top: Array, mask: Array) -> int:
    """A random name that belongs to no matching opponent."""
    right = 0
    for seat in range(1, len(top)):
        if top[seat] == top[0]:
            right |= 1 << int(memory.names[seat])
    name, count = PASS, 0
    for each in range(NAME_COUNT):
        if mask[each] and not right >> each & 1:
            count += 1
            if below(memory.stream, OWN, count) == 0:
                name = each
    return name


@inlined
def react(memory: Record, habits: Habits, options: Record, top: Array, mask: Array) -> int:
    if top[0] == NO_CARD:
        return PASS
    rival = NOBODY
    for seat in range(1, player_count(options)):
        if top[seat] == top[0] and quicker_to_call(memory, seat, rival):
            rival = seat
    if rival == NOBODY:
        if uniform(memory.stream, OWN) < habits.calls_falsely:
            return memory.names[1 + below(memory.stream, OWN, len(top) - 1)]
        return PASS
    if uniform(memory.stream, OWN) < habits.misses:
        return PASS
    if not options.reflex and uniform(memory.stream, OWN) < habits.misnames:
        return wrong_name(memory, top, mask)
    return memory.names[rival]


@inlined
def draw_delay(memory: Record, is_adult: bool, options: Record) -> None:
    """An exponential delay, in ticks. Counting them is faster than a logarithm, if it seldom branches."""
    chance = (options.adult_outlasts_plain if is_adult else options.child_outlasts_plain) / CERTAIN
    each_tick = (options.adult_outlasts_tick if is_adult else options.child_outlasts_tick) / CERTAIN
    drawn, tick = 1 - uniform(memory.stream, OWN), int(options.plain_tick)
    while drawn < chance:
        for _ in range(6):
            tick, chance = tick + (drawn < chance), chance * each_tick
    memory.acts_at = tick


@inlined
def play_by_habit(memory: Record, is_adult: bool, options: Record, observation: Array, mask: Array) -> int:
    tick = observation[options.at.tick]
    if tick == 0 and not memory.is_ready:
        draw_delay(memory, is_adult, options)
    memory.is_ready = False
    if tick < memory.acts_at:
        memory.idle = min(memory.acts_at, options.ticks) - tick - 1
        return WAIT
    top = observation[options.at.top : options.at.top + player_count(options)]
    action = react(memory, ADULT_HABITS if is_adult else CHILD_HABITS, options, top, mask)
    draw_delay(memory, is_adult, options)  # Now, so that it need not look at the next card before it acts.
    memory.is_ready, memory.idle = True, memory.acts_at * (memory.acts_at < options.ticks)
    return action


@inlined
def chance_of_match(memory: Record, top: Array, flipper: int, seat: int) -> float:
    if flipper == 0 or flipper == seat:
        return float(memory.belief[top[seat if flipper == 0 else 0] - 1])
    return 1.0 if top[seat] == top[0] else 0.0


@compiled
def play_on_evidence(memory: Record, percent: int, options: Record, observation: Array) -> int:
    at = options.at
    top, flipper, tick = (
        observation[at.top : at.top + options.players],
        observation[at.flipper],
        int(observation[at.tick]),
    )
    if top[0] == NO_CARD or top[flipper] == NO_CARD:
        return PASS
    weigh_glimpse(memory.belief, options, tick, top[flipper])
    plain = is_plain(options, tick)
    if percent == 100 and not plain:
        return WAIT
    rival, best = NOBODY, 0.0
    for seat in range(1, options.players):
        if top[seat] == NO_CARD:
            continue
        chance = chance_of_match(memory, top, flipper, seat)
        if chance > best or (chance == best and quicker_to_call(memory, seat, rival)):
            rival, best = seat, chance
    if 100 * best >= percent:
        return memory.names[rival]
    return PASS if plain else WAIT


@compiled
def play_by_plan(memory: Record, thresholds: Array, options: Record, observation: Array) -> int:
    """Of the rivals whose chance of a match has reached its threshold, call the one with the most to win."""
    at = options.at
    top, flipper, tick = (
        observation[at.top : at.top + options.players],
        observation[at.flipper],
        int(observation[at.tick]),
    )
    if top[0] == NO_CARD or top[flipper] == NO_CARD:
        return PASS
    weigh_glimpse(memory.belief, options, tick, top[flipper])
    plain, rival, best = is_plain(options, tick), NOBODY, 0.0
    for seat in range(1, options.players):
        if top[seat] == NO_CARD:
            continue
        chance, own, theirs = (
            chance_of_match(memory, top, flipper, seat),
            observation[at.pile],
            observation[at.pile + seat],
        )
        lead = (saying_ms(options, memory.names[0]) - saying_ms(options, memory.names[seat])) // LETTER_MS
        risk = round(RISK_STEPS * own / max(own + theirs, 1))
        place = (tick * (2 * MOST_LETTERS + 1) + MOST_LETTERS + lead) * (RISK_STEPS + 1) + risk
        if chance >= (1.0 if plain else thresholds[place]) and chance * theirs > best:
            rival, best = seat, chance * theirs
    if rival != NOBODY:
        return memory.names[rival]
    return PASS if plain else WAIT


@compiled
def race(memory: Record, percent: int, bounds: Array, options: Record, observation: Array) -> int:
    """Answer when the chance of a match leaves the bounds, or when an answer is right with `percent`."""
    at = options.at
    top, flipper = observation[at.top : at.top + options.players], observation[at.flipper]
    tick = int(observation[at.tick])
    weigh_glimpse(memory.belief, options, tick, top[flipper])
    in_all, any_match, rival, best = 1e-300, 0.0, 1, 0.0
    for rank in range(1, 1 + options.ranks):
        weight = memory.belief[rank - 1] * race_rule.prior(options, top, flipper, rank)
        in_all += weight
        own = rank if flipper == 0 else top[0]
        for seat in range(1, options.players):
            if (rank if seat == flipper else top[seat]) == own:
                any_match += weight
                # A match between two cards at rest is there whatever the rank, so its weights add up.
                is_certain = flipper != 0 and flipper != seat
                if weight > best or (is_certain and weight > 0):
                    rival, best = seat, best + weight if is_certain else weight
    calling, passing = (any_match if options.reflex else best) / in_all, 1 - any_match / in_all
    if percent:
        is_sure = 100 * max(calling, passing) >= percent
    else:
        is_sure = 1 - passing <= bounds[2 * tick] or calling >= bounds[2 * tick + 1]
    if is_sure or is_plain(options, tick) or tick + 1 == options.ticks:
        return memory.names[rival] if calling >= passing else PASS
    return WAIT


@inlined
def act(
    memory: Record,
    kind: int,
    percent: int,
    options: Record,
    thresholds: Array,
    observation: Array,
    mask: Array,
) -> int:
    if options.reflex:
        if not mask[REFLEX_PASS]:
            return REFLEX_WAIT
    elif observation[options.at.phase] != PLAY:
        return meet(memory, kind, options, observation, mask)
    elif not mask[PASS]:
        return WAIT
    if kind == EXPERT:
        action = play_on_evidence(memory, percent, options, observation)
    elif kind == RACER:
        action = race(memory, percent, thresholds, options, observation)
    elif kind == PLANNER:
        action = play_by_plan(memory, thresholds, options, observation)
    else:
        action = play_by_habit(memory, kind == ADULT, options, observation, mask)
    if options.reflex:
        return REFLEX_WAIT if action == WAIT else REFLEX_PASS if action == PASS else REFLEX_CALL
    # Only a player that missed the introduction can think of its own name.
    return action if mask[action] else PASS

"""Concentration's scripted players. Each has only its seat's observations to go on."""

import numpy as np

from card_envs.authoring import (
    OWN,
    Array,
    Record,
    ScriptedPlayer,
    below,
    compiled,
    inlined,
    memory_record,
    random_legal,
)
from card_envs.games.concentration import solver
from card_envs.games.concentration.constants import (
    DECOY,
    FACE_DOWN,
    FIRST_CARD,
    MAX_CLASSES,
    MAX_SLOTS,
    NOTHING,
    STUDIED,
    SWAPPED,
    TAKEN,
)
from card_envs.games.concentration.options import ConcentrationOptions
from card_envs.games.concentration.rules import exchange

GREEDY, EXACT = 1, 2
DEFAULT_SPAN = 8
NO_SLOT = -1

MEMORY = memory_record(
    ("held", np.int32),
    ("order", np.int8, (MAX_SLOTS,)),  # The `held` untaken slots it remembers, least recently shown first.
    ("face", np.int8, (MAX_SLOTS,)),  # 0 for a card that it has not seen, or has forgotten.
    ("known", np.int8, (MAX_CLASSES,)),
    ("first", np.int8),  # In the event view, the slot of the last first card.
    ("first_was_known", np.bool_),
    ("passing", np.bool_),
    ("position", solver.POSITION),
)


def expert_uses_solver(options: ConcentrationOptions) -> bool:
    """After a study every card is known, and so `greedy` is exactly optimal too."""
    return not options.study and not options.why_unsolvable()


def roster(options: ConcentrationOptions, seat: int) -> dict[str, ScriptedPlayer]:
    greedy = ScriptedPlayer(GREEDY, "Remembers every card, and takes a known pair at once.", MAX_SLOTS)
    exact = (
        "Exactly optimal for one or two players. With more, or on a board that is not solved, it is `greedy`."
    )
    solvable = expert_uses_solver(options)
    family = f"Plays like `greedy` on the last K (0..{MAX_SLOTS}) untaken cards shown."
    return {
        "forgetful": ScriptedPlayer(GREEDY, f"The same as `forgetful-{DEFAULT_SPAN}`.", DEFAULT_SPAN),
        **{
            f"forgetful-{k}": ScriptedPlayer(GREEDY, family, k, listed_as="forgetful-K")
            for k in range(MAX_SLOTS + 1)
        },
        "greedy": greedy,
        "expert": ScriptedPlayer(EXACT if solvable else GREEDY, exact, MAX_SLOTS, informed=solvable),
    }


def knowledge(options: ConcentrationOptions) -> Array:
    return solver.solve(options.classes, options.copies, options.players)


@compiled
def forget_oldest(memory: Record, span: int, first: int) -> None:
    # The card that is up is in view, and takes no place in memory.
    kept = memory.held
    excess = kept - span - (0 if first == NO_SLOT else 1)
    if excess <= 0:
        return
    memory.held = 0
    for place in range(kept):
        slot = memory.order[place]
        if excess > 0 and slot != first:
            memory.face[slot] = 0
            excess -= 1
        else:
            memory.order[memory.held] = slot
            memory.held += 1


@inlined
def is_turned(status: Array, face: Array, slot: int) -> bool:
    # With recall, face-down cards show their faces too; a player goes by what was turned.
    return (face[slot] != 0) & (status[slot] != FACE_DOWN) & (status[slot] != DECOY)


@compiled
def watch_board(memory: Record, span: int, status: Array, face: Array) -> int:
    """Bring the memory up to date, and return the slot of this turn's first card, if one is up."""
    kept = 0
    for place in range(memory.held):
        memory.order[kept] = memory.order[place]
        kept += 1 if status[memory.order[place]] in (FACE_DOWN, DECOY) else 0
    first, lowest, highest = NO_SLOT, np.int16(len(status)), np.int16(0)
    for slot in range(len(status)):  # This loop has no branch, so it is vectorised, and it shortens the next.
        is_up = is_turned(status, face, slot)
        lowest, highest = (
            min(lowest, np.int16(slot if is_up else MAX_SLOTS)),
            max(highest, np.int16(slot * is_up)),
        )
    for slot in range(lowest, highest + 1):
        if not is_turned(status, face, slot):
            continue
        if status[slot] == FIRST_CARD:
            first, memory.first_was_known = slot, memory.face[slot] != 0
        if status[slot] != TAKEN:
            memory.order[kept] = slot
            kept += 1
        memory.face[slot] = face[slot]
    memory.held = kept
    forget_oldest(memory, span, first)
    return first


@compiled
def refresh(memory: Record, slot: int, on_table: bool) -> None:
    """Make a card the most recently shown, or drop it from the order if it was taken."""
    kept = 0
    for place in range(memory.held):
        memory.order[kept] = memory.order[place]
        kept += 1 if memory.order[place] != slot else 0
    if on_table and memory.face[slot] != 0:
        memory.order[kept] = slot
        kept += 1
    memory.held = kept


@compiled
def watch_event(memory: Record, span: int, slot: int, face: int, outcome: int) -> int:
    """As `watch_board`, and to the same effect, so that a player plays the same game in both views."""
    if outcome in (NOTHING, DECOY, SWAPPED) or slot == NO_SLOT:
        return NO_SLOT
    first = NO_SLOT
    if outcome == FIRST_CARD:
        first, memory.first, memory.first_was_known = slot, slot, memory.face[slot] != 0
    memory.face[slot] = face
    if outcome in (FIRST_CARD, STUDIED):
        refresh(memory, slot, True)
    else:
        refresh(memory, min(slot, memory.first), outcome != TAKEN)
        refresh(memory, max(slot, memory.first), outcome != TAKEN)
    forget_oldest(memory, span, first)
    return first


@compiled
def follow_swap(memory: Record, slot: int, other: int) -> None:
    """What it holds moves with the cards. No card was shown, so none becomes more recent."""
    exchange(memory.face, slot, other)
    for place in range(memory.held):
        if memory.order[place] == slot:
            memory.order[place] = other
        elif memory.order[place] == other:
            memory.order[place] = slot


@compiled
def watch_swap(memory: Record, options: Record, observation: Array) -> bool:
    """Follow the swap that this observation shows, and say whether it shows one."""
    at, slot, other = options.at, NO_SLOT, NO_SLOT
    if options.events:
        slot, other = observation[at.slot] - 1, observation[at.other] - 1
    else:
        for each in range(options.slots):
            if observation[at.status + each] == SWAPPED:
                slot, other = each, slot
    if min(slot, other) == NO_SLOT:
        return False
    follow_swap(memory, slot, other)
    return True


@compiled
def count_known(memory: Record) -> None:
    memory.known[:] = 0
    for place in range(memory.held):
        memory.known[memory.face[memory.order[place]] - 1] += 1


@compiled
def known_slot(memory: Record, mask: Array, face: int, alike: bool) -> int:
    """A remembered card that can be turned, and that has `face` or, if not `alike`, any other."""
    for place in range(memory.held):
        slot = memory.order[place]
        if mask[slot] and (memory.face[slot] == face) == alike:
            return slot
    return NO_SLOT


@compiled
def unseen_slot(memory: Record, mask: Array) -> int:
    """A random card that it does not remember; failing that, any that it does."""
    slots, count = len(mask) - 1, 0
    for slot in range(slots):
        count += int(mask[slot]) & (memory.face[slot] == 0)
    skip = below(memory.stream, OWN, count)
    for slot in range(slots):
        skip -= int(mask[slot]) & (memory.face[slot] == 0)
        if skip < 0:
            return slot
    return random_legal(memory.stream, OWN, mask)


@compiled
def play_greedily(memory: Record, options: Record, first: int, mask: Array) -> int:
    slot = NO_SLOT
    if first != NO_SLOT:
        slot = known_slot(memory, mask, memory.face[first], True)
    else:
        count_known(memory)
        for each in range(options.classes):
            if memory.known[each] >= 2:
                slot = known_slot(memory, mask, each + 1, True)
                break
    return unseen_slot(memory, mask) if slot == NO_SLOT else slot


@compiled
def read_position(memory: Record, options: Record) -> bool:
    """False if what it remembers fits no deal, as when a caller forgets `episode_start`."""
    position = memory.position
    position.classes, position.alone = options.classes, options.players == 1
    count_known(memory)
    unseen = position.stages
    unseen[:] = options.copies
    for slot in range(options.slots):
        if memory.face[slot] != 0:
            unseen[memory.face[slot] - 1] -= 1
    # With fewer pairs than classes, some that it has not seen are not laid. It does not matter which.
    not_laid = options.classes - options.pairs
    for each in range(options.classes):
        if unseen[each] < 0:
            return False
        if not_laid > 0 and unseen[each] == options.copies:
            unseen[each], not_laid = 0, not_laid - 1
        position.stages[each] = solver.stage_of(unseen[each], memory.known[each])
    return True


@compiled
def play_exactly(memory: Record, options: Record, values: Array, first: int, mask: Array) -> int:
    if first == NO_SLOT:
        _, move, pair = solver.best_first_card(memory.position, values)
        face, memory.passing = pair + 1, move == solver.PASS
    else:
        face = memory.face[first]
        if memory.first_was_known:
            move = solver.PASS if memory.passing else solver.MATCH_KNOWN
        else:
            _, move = solver.best_second_card(memory.position, values, face - 1)
    slot = (
        NO_SLOT if move == solver.TURN_UNSEEN else known_slot(memory, mask, face, move == solver.MATCH_KNOWN)
    )
    return unseen_slot(memory, mask) if slot == NO_SLOT else slot


@compiled
def act(
    memory: Record, kind: int, span: int, options: Record, values: Array, observation: Array, mask: Array
) -> int:
    at, slots = options.at, options.slots
    if options.unseen_swaps and watch_swap(memory, options, observation):
        return slots
    if options.events:
        first = watch_event(
            memory, span, observation[at.slot] - 1, observation[at.face], observation[at.outcome]
        )
    else:
        first = watch_board(
            memory, span, observation[at.status : at.status + slots], observation[at.face : at.face + slots]
        )
    if mask[slots]:
        return slots
    if kind == EXACT and read_position(memory, options):
        return play_exactly(memory, options, values, first, mask)
    return play_greedily(memory, options, first, mask)

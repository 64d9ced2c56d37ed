"""Lottery's scripted players. Each has only its seat's observations to go on."""

import math

from card_envs.authoring import Array, Record, ScriptedPlayer, compiled, inlined, memory_record
from card_envs.games.lottery.options import LotteryOptions

ABSTAIN, STAKER = 1, 2
PILE_WORTH = 0.5  # Somebody else may take a pile before it returns to its owner.
REACH = 0.2

MEMORY = memory_record()


def roster(options: LotteryOptions, seat: int) -> dict[str, ScriptedPlayer]:
    return {
        "abstain": ScriptedPlayer(ABSTAIN, "Never proposes a stake.", blind=True),
        "expert": ScriptedPlayer(STAKER, "Proposes `max_stake` when it is well behind, and 1 otherwise."),
    }


@inlined
def worth(options: Record, observation: Array, seat: int) -> float:
    return observation[options.at.chips + seat] + PILE_WORTH * observation[options.at.pile + seat]


@compiled
def is_behind(options: Record, observation: Array) -> bool:
    """Whether the best rival leads by more than small stakes can be hoped to make up."""
    reach = REACH * options.max_stake * math.sqrt(observation[options.at.rounds_left])
    for rival in range(1, options.players):
        if worth(options, observation, rival) - worth(options, observation, 0) >= reach:
            return True
    return False


@inlined
def act(
    memory: Record, kind: int, _: int, options: Record, knowledge: Array, observation: Array, mask: Array
) -> int:
    if kind == ABSTAIN:
        memory.idle = options.rounds
        return options.max_stake
    stake = options.max_stake if is_behind(options, observation) else 1
    return stake - 1

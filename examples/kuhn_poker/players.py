import numpy as np

from card_envs.authoring import OWN, Array, Options, Record, ScriptedPlayer, compiled, memory_record, uniform

from . import BET, PASS, WAIT

MEMORY = memory_record()  # The observation holds all that matters.

# The chance of betting with a jack, a queen and a king, in one of the equilibria of Kuhn (1950).
FIRST, AFTER_PASS, AFTER_BET, AFTER_PASS_AND_BET = range(4)
BETS = np.array([[1 / 3, 0, 1], [1 / 3, 0, 1], [0, 1 / 3, 1], [0, 2 / 3, 1]])


def roster(options: Options, seat: int) -> dict[str, ScriptedPlayer]:
    return {"expert": ScriptedPlayer(1, "Plays an equilibrium, which no player can beat.")}


@compiled
def act(
    memory: Record,
    kind: int,
    parameter: int,
    options: Record,
    knowledge: Array,
    observation: Array,
    mask: Array,
) -> int:
    if mask[WAIT]:
        return WAIT
    situation = observation[options.at.moves] + observation[options.at.moves + 1]
    return BET if uniform(memory.stream, OWN) < BETS[situation, observation[options.at.card]] else PASS

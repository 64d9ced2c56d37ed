"""What haste and patience each cost in the race."""

from typing import Any

import numpy as np

from card_envs.engine.definition.records import Array
from card_envs.games.menagerie.options import REFLEX_CALL, REFLEX_PASS, REFLEX_WAIT
from card_experiments.commands.shared.arguments import tell
from card_experiments.evaluation.scoring import compare
from card_experiments.studies.menagerie.policies import ChangedExpert, View

RACE = "CardEnvs/MenagerieRace-v0"


class Patient(ChangedExpert):
    """Takes `amount` times as many glimpses as the best rule, and then answers with the majority of all."""

    env_id = RACE

    def change(self, actions: Array, view: View, masks: Array, notes: Array) -> Array:
        notes[view["tick"] == 0] = 0
        (lead, wanted), seen = notes.T, view["tick"] + 1
        lead += 2 * view["match"][:, 1] - 1
        wanted[:] = np.where((wanted == 0) & (actions != REFLEX_WAIT), self._amount * seen, wanted)
        answers = (seen == wanted) | (view["tick"] == self._fields["tick"].high)
        return np.where(answers, np.where(lead > 0, REFLEX_CALL, REFLEX_PASS), REFLEX_WAIT)


def measure(episodes: int, seed: int) -> dict[str, Any]:
    rules = {"at once": "expert-50", "the best rule": "expert", "twice as long": Patient(2)}
    rules["four times as long"] = Patient(4)
    results = compare(rules, RACE, episodes, seed, announce=tell).results
    return {"rules": {each["agent"]: {"return": each["return"], **each["metrics"]} for each in results}}


def tables(results: dict[str, Any]) -> list[list[list[str]]]:
    best = results["rules"]["the best rule"]["return"]["mean"]
    lines = [
        [
            name,
            f"{each['decision_ms']['mean']:.0f}",
            f"{each['return']['mean']:.3f}",
            f"{1 - each['return']['mean'] / best:.0%}",
        ]
        for name, each in results["rules"].items()
    ]
    return [[["when it answers", "mean ms of a race", "return", "lost"], *lines]]

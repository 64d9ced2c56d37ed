"""What haste and patience each cost in the race."""

from typing import Any

import numpy as np

import card_envs
from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.policies import State
from card_envs.games.menagerie.options import REFLEX_CALL, REFLEX_PASS, REFLEX_WAIT
from card_envs.registry import describe
from card_experiments.commands.shared.arguments import tell
from card_experiments.evaluation.scoring import compare

RACE = "CardEnvs/MenagerieRace-v0"


class Patient:
    """Takes `factor` times as many glimpses as the best rule, and then answers with the majority of all."""

    def __init__(self, factor: int) -> None:
        self._factor, self._fields = factor, describe(RACE).fields("tokens")
        self.observation_space, self._best = self._fields.space(), card_envs.scripted("expert", RACE)

    def predict(
        self, observation: Array, state: State, episode_start: Array, deterministic: bool, action_masks: Array
    ) -> tuple[Array, State]:
        view, own = self._fields.decode(observation), None if state is None else state[:1]
        best, kept = self._best.predict(observation, own, episode_start, deterministic, action_masks)
        assert kept is not None
        lead, wanted = (np.zeros((len(best), 2), int) if state is None else state[1][0]).T * (
            view["tick"] > 0
        )
        lead, seen = lead + 2 * view["match"][:, 1] - 1, view["tick"] + 1
        wanted = np.where((wanted == 0) & (best != REFLEX_WAIT), self._factor * seen, wanted)
        answers = (seen == wanted) | (view["tick"] == self._fields["tick"].high)
        actions = np.where(answers, np.where(lead > 0, REFLEX_CALL, REFLEX_PASS), REFLEX_WAIT)
        return actions, (*kept, np.stack([lead, wanted], 1)[None])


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

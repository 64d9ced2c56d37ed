"""The study's measurements, each a share of the cards against three `adult` players."""

from typing import Any

import numpy as np

import card_envs
from card_agents.policies.by_name import find_policy
from card_envs.engine.helpers.cards import DECK_SIZE
from card_envs.engine.runtime.batch import Batch
from card_envs.engine.runtime.seating import Seating
from card_envs.registry import describe
from card_experiments.commands.shared.arguments import tell
from card_experiments.evaluation.episodes import deal_seed, play_episodes
from card_experiments.evaluation.intervals import figure, resampled_means
from card_experiments.studies.menagerie import policies

SIMULATED, WALL_CLOCK = "CardEnvs/Menagerie-v0", "CardEnvs/MenagerieRealTime-v0"
CONFIDENCES = (10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 99, 100)
DELAYS_MS = (0, 50, 100, 150, 200, 250, 300)
NAME_LENGTHS = np.unique(policies.LETTERS).tolist()
SLEEP_MS = 200
TICK_MS = 50


def share(policy: Any, episodes: int, seed: int, **options: Any) -> dict[str, float]:
    played = play_episodes(find_policy(policy, SIMULATED, options), SIMULATED, episodes, seed, False, options)
    return figure(resampled_means(played.metrics["cards"] / DECK_SIZE))


def flips_among_adults(players: int, episodes: int, seed: int) -> float:
    """The median number of cards turned in a game of adults alone."""
    batch = Batch(
        describe(SIMULATED, players=players), episodes, seating=Seating.every_seat(), autoreset=True
    )
    batch.reset(deal_seed(seed, 0))
    adult = card_envs.scripted("adult", SIMULATED, players=players)
    adult.set_random_seed(seed)
    flips, state = np.zeros(episodes), None
    while not flips.all():
        seen = batch.tokens.reshape(players * episodes, -1)
        actions, state = adult.predict(seen, state, action_masks=batch.masks)
        batch.actions[:] = actions.reshape(players, episodes)
        batch.step()
        flips = np.where((flips == 0) & batch.states["over"], batch.states["flips"], flips)
    return float(np.median(flips))


def on_simulated_clock(episodes: int, seed: int) -> dict[str, Any]:
    recall = {"recall": True}
    plans: dict[str, dict[Any, tuple[Any, dict[str, Any]]]] = {
        "confidence": {percent: (f"expert-{percent}", {}) for percent in CONFIDENCES},
        "hesitation_ms": {ms: (policies.Hesitant(ms // TICK_MS), {}) for ms in DELAYS_MS},
        "latency_ms": {ms: ("expert", {"latency_ms": ms}) for ms in DELAYS_MS},
        "letters": {n: (policies.ShortName(n), {}) for n in NAME_LENGTHS},
        "memory": {
            "names and glimpses (expert)": ("expert", {}),
            "names, one glimpse": (policies.Memoryless(5), recall),
            "glimpses, no names": (policies.Nameless(), {}),
            "neither (best found)": (policies.Mnemonic(5), {}),
        },
        "trivial": {
            "first glimpse of a match": (policies.Memoryless(0), recall),
            "deciding at t = 0": (policies.Memoryless(0, last_tick=0), recall),
            "one fixed name": (policies.OneName(), {}),
            "never calling": (policies.Silent(), {}),
            "random": ("random", {}),
        },
    }
    results: dict[str, Any] = {}
    for part, plan in plans.items():
        tell(f"measuring {part}")
        results[part] = {str(key): share(who, episodes, seed, **given) for key, (who, given) in plan.items()}
    results["median_flips_among_adults"] = {str(n): flips_among_adults(n, episodes, seed) for n in (3, 4, 8)}
    return results


def on_wall_clock(episodes: int, seed: int, **options: Any) -> dict[str, Any]:
    """The expert as it is, and the same expert made to sleep before each answer."""
    results = {}
    for sleep_ms in (0, SLEEP_MS):
        tell(f"measuring the expert with {sleep_ms} ms of sleep")
        played = play_episodes(policies.Sleepy(sleep_ms / 1000), WALL_CLOCK, episodes, seed, False, options)
        figures = {"share": played.metrics["cards"] / DECK_SIZE, **played.metrics}
        results[str(sleep_ms)] = {name: figure(resampled_means(each)) for name, each in figures.items()}
    return {"sleep_ms": results}

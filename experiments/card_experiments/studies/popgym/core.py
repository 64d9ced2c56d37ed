"""Train our default core on POPGym's three Concentration levels, and print its returns.

It is given its last action, the face at that place and the last reward's sign: no board, and no mask.
"""

from contextlib import closing
from typing import Any

from card_experiments.commands.shared.arguments import tell
from card_experiments.evaluation.published import stamped
from card_experiments.studies.command_line import run_study
from card_experiments.studies.popgym.__main__ import DEALS, SEEDS, with_interval

CORE = "linear"
STAGE_STEPS = 150_000
_SETTINGS = {"gamma": 0.3, "gae_lambda": 0.8, "ent_coef": 0.03, "network_settings": {"core": CORE}}
# Ranks of our own small boards to learn on first, which match as the level does.
_PLANS: dict[str, tuple[str, list[str | int]]] = {
    "Easy": ("color", [2, 5, "Easy", "Easy"]),
    "Medium": ("color", [2, 5, 13, "Medium", "Medium"]),
    "Hard": ("rank", [2, 2, 3, 4, 6, 9, "Hard", "Hard"]),
}


def train_and_score(level: str, seed: int, stage_steps: int = STAGE_STEPS, deals: range = DEALS) -> float:
    """The mean return on the unmodified level."""
    from card_agents.networks.core import CoreNetwork
    from card_experiments.studies.popgym.inputs import LastFlip
    from card_experiments.studies.popgym.learning import play_once, ppo_on, tables_of

    match, boards = _PLANS[level]
    policy: Any = None
    for stage, board in enumerate(boards):
        with closing(LastFlip(tables_of(board, 64, match), level)) as env:
            settings = _SETTINGS | {
                "learning_rate": 5e-4 if stage + 1 == len(boards) else 2e-3,
                "n_steps": 2 * env.places,
                "batch_size": 8 * 2 * env.places,
                "reward_scale": env.places / 2,  # A pair is worth 1.
            }
            policy = ppo_on(env, CoreNetwork, seed, stage, policy, **settings).learn(stage_steps).policy
    policy.expects_masks = False  # They only hid the places that a smaller board lacks.
    with closing(LastFlip(tables_of(level, len(deals)), level)) as env:
        return float(play_once(policy, env, deals.start).mean())


def measure() -> dict[str, Any]:
    levels = {}
    for level, (_, boards) in _PLANS.items():
        returns = [train_and_score(level, seed) for seed in SEEDS]
        levels[level] = {"steps": STAGE_STEPS * len(boards), "returns": returns}
        tell(f"{level}: {levels[level]}")
    return stamped(core=CORE, episodes=len(DEALS), levels=levels)


def tables(results: dict[str, Any]) -> list[list[list[str]]]:
    lines = [
        [level, f"{own['steps']:,}", *with_interval(own["returns"])]
        for level, own in results["levels"].items()
    ]
    return [[["level", "steps in all", "each seed", "mean (95% interval)"], *lines]]


if __name__ == "__main__":
    run_study("popgym.core", __doc__, measure, tables, ["train", "peers"])

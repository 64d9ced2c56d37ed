"""Train each core on POPGym's RepeatPreviousEasy: an outside check that the cores can remember at all."""

from contextlib import closing
from statistics import fmean
from typing import Any

from card_agents.catalogue import CORES
from card_experiments.commands.common import tell
from card_experiments.episodes import deal_seed
from card_experiments.evaluation import package_versions
from card_experiments.studies.running import HELD_OUT_SEED, run_study

FORMAT = 1
SEEDS, MOST_STEPS, EPISODES = (0, 1, 2), 3_000_000, 100
_TABLES, _EPISODE_STEPS, _ROUND_STEPS = 64, 51, 30_000
_GOOD_ENOUGH = 0.95  # Training stops at this mean return over its last 100 episodes.


def _tables(count: int) -> Any:
    from popgym.envs.repeat_previous import RepeatPreviousEasy
    from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor

    return closing(VecMonitor(DummyVecEnv([RepeatPreviousEasy] * count)))


def train_and_score(core: str, seed: int, most_steps: int = MOST_STEPS) -> dict[str, float]:
    """The steps that the core trained for, and its mean return on the unmodified environment."""
    from card_agents import RecurrentMaskablePPO
    from card_agents.networks.core import CoreNetwork
    from card_experiments.studies.popgym.learning import play_once
    from card_experiments.training.loop import training_seeds

    learner_seed, table_seed = training_seeds(seed, 0)
    with _tables(_TABLES) as env:
        learner: Any = RecurrentMaskablePPO(
            CoreNetwork,
            env,
            learning_rate=3e-3,
            n_steps=_EPISODE_STEPS,
            batch_size=8 * _EPISODE_STEPS,
            n_epochs=2,
            gamma=0.0,  # An answer earns its reward at once, and changes nothing later.
            ent_coef=0.03,
            reward_scale=48.0,
            network_settings={"core": core},
            seed=learner_seed,
        )
        env.seed(table_seed)
        while learner.num_timesteps < most_steps:
            learner.learn(min(_ROUND_STEPS, most_steps), reset_num_timesteps=False)
            if fmean(episode["r"] for episode in learner.ep_info_buffer) >= _GOOD_ENOUGH:
                break
    with _tables(EPISODES) as env:
        returns = play_once(learner.policy, env, deal_seed(HELD_OUT_SEED, 0))
    return {"steps": learner.num_timesteps, "return": float(returns.mean())}


def measure() -> dict[str, Any]:
    runs = {}
    for core in CORES:
        runs[core] = [train_and_score(core, seed) for seed in SEEDS]
        tell(f"{core}: {runs[core]}")
    return {"format": FORMAT, "episodes": EPISODES, "versions": package_versions(), "runs": runs}


def tables(results: dict[str, Any]) -> list[list[list[str]]]:
    lines = [
        [
            core,
            ", ".join(f"{run['return']:.2f}" for run in runs),
            ", ".join(f"{run['steps'] / 1e6:.2f}" for run in runs),
        ]
        for core, runs in results["runs"].items()
    ]
    return [[["core", "return from each seed", "millions of steps trained"], *lines]]


if __name__ == "__main__":
    run_study("repeat_previous", __doc__, measure, tables, ["train", "peers"])

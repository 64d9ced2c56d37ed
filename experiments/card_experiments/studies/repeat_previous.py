"""Train each core on POPGym's RepeatPreviousEasy: an outside check that the cores can remember at all."""

from contextlib import closing
from typing import Any

from card_agents.cores import CORES
from card_envs.engine.runtime.seeds import FIRST_TUNING_SEED
from card_experiments.commands.shared.arguments import tell
from card_experiments.evaluation.episodes import deal_seed
from card_experiments.evaluation.published import HELD_OUT_SEED, stamped
from card_experiments.studies.command_line import run_study

SEEDS, MOST_STEPS, EPISODES = (0, 1, 2), 1_000_000, 100
_TABLES, _EPISODE_STEPS, _ROUND_STEPS = 64, 51, 50_000
_GOOD_ENOUGH = 0.93  # Training stops at this mean return on tuning deals.


def _tables(count: int) -> Any:
    from popgym.envs.repeat_previous import RepeatPreviousEasy
    from stable_baselines3.common.vec_env import DummyVecEnv

    return closing(DummyVecEnv([RepeatPreviousEasy] * count))


def train_and_score(core: str, seed: int, most_steps: int = MOST_STEPS) -> dict[str, float]:
    """The steps that the core trained for, and its mean return on the unmodified environment."""
    from card_agents import RecurrentMaskablePPO
    from card_agents.networks.core import CoreNetwork
    from card_experiments.training.stages import training_seeds

    def rate(steps: int) -> float:
        return 4e-3 * max(1 - steps / most_steps, 0.05)

    done = 0
    learner_seed, table_seed = training_seeds(seed, 0)
    with _tables(_TABLES) as env:
        learner: Any = RecurrentMaskablePPO(
            CoreNetwork,
            env,
            learning_rate=lambda _: rate(done),
            n_steps=_EPISODE_STEPS,
            batch_size=8 * _EPISODE_STEPS,
            n_epochs=2,
            gamma=0.0,  # An answer earns its reward at once, and changes nothing later.
            ent_coef=0.5,
            vf_coef=0.05,
            clip_range=0.5,
            reward_scale=48.0,
            network_settings={"core": core},
            seed=learner_seed,
        )
        env.seed(table_seed)
        while (done := learner.num_timesteps) < most_steps:
            learner.learn(min(_ROUND_STEPS, most_steps), reset_num_timesteps=False)
            if _mean_return(learner.policy, FIRST_TUNING_SEED) >= _GOOD_ENOUGH:
                break
    return {
        "steps": learner.num_timesteps,
        "return": _mean_return(learner.policy, deal_seed(HELD_OUT_SEED, 0)),
    }


def _mean_return(policy: Any, first_seed: int) -> float:
    """With its likeliest actions. Training keeps the entropy high, or rare wrong answers become certain."""
    from card_experiments.studies.popgym.learning import play_once

    with _tables(EPISODES) as env:
        return float(play_once(policy, env, first_seed, deterministic=True).mean())


def measure() -> dict[str, Any]:
    runs = {}
    for core in CORES:
        runs[core] = [train_and_score(core, seed) for seed in SEEDS]
        tell(f"{core}: {runs[core]}")
    return stamped(episodes=EPISODES, runs=runs)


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

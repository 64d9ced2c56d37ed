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
# An answer earns its reward at once and changes nothing later, so gamma is 0.
_SETTINGS: dict[str, Any] = {"gamma": 0.0, "ent_coef": 0.5, "vf_coef": 0.05, "clip_range": 0.5}
_SETTINGS |= {"reward_scale": 48.0, "n_steps": _EPISODE_STEPS, "batch_size": 8 * _EPISODE_STEPS}
_GOOD_ENOUGH = 0.93  # Training stops at this mean return on tuning deals.


def _tables(count: int) -> Any:
    from popgym.envs.repeat_previous import RepeatPreviousEasy
    from stable_baselines3.common.vec_env import DummyVecEnv

    return closing(DummyVecEnv([RepeatPreviousEasy] * count))


def train_and_score(core: str, seed: int, most_steps: int = MOST_STEPS) -> dict[str, float]:
    """The steps that the core trained for, and its mean return on the unmodified environment."""
    from card_agents.networks.core import CoreNetwork
    from card_experiments.studies.popgym.learning import play_once, ppo_on

    def mean_return(first_seed: int) -> float:
        """By its likeliest actions: training keeps the entropy high, or rare errors become certain."""
        with _tables(EPISODES) as env:
            return float(play_once(learner.policy, env, first_seed, deterministic=True).mean())

    def rate(_: float) -> float:
        return 4e-3 * max(1 - done / most_steps, 0.05)

    done, settings = 0, _SETTINGS | {"learning_rate": rate, "network_settings": {"core": core}}
    with _tables(_TABLES) as env:
        learner = ppo_on(env, CoreNetwork, seed, 0, **settings)
        while (done := learner.num_timesteps) < most_steps:
            learner.learn(min(_ROUND_STEPS, most_steps), reset_num_timesteps=False)
            if mean_return(FIRST_TUNING_SEED) >= _GOOD_ENOUGH:
                break
    return {"steps": learner.num_timesteps, "return": mean_return(deal_seed(HELD_OUT_SEED, 0))}


def measure() -> dict[str, Any]:
    runs = {}
    for core in CORES:
        runs[core] = [train_and_score(core, seed) for seed in SEEDS]
        tell(f"{core}: {runs[core]}")
    return stamped(episodes=EPISODES, runs=runs)


def tables(results: dict[str, Any]) -> list[list[list[str]]]:
    lines = [["core", "return from each seed", "millions of steps trained"]]
    for core, runs in results["runs"].items():
        returns = ", ".join(f"{run['return']:.2f}" for run in runs)
        lines.append([core, returns, ", ".join(f"{run['steps'] / 1e6:.2f}" for run in runs)])
    return [lines]


if __name__ == "__main__":
    run_study("repeat_previous", __doc__, measure, tables, ["train", "peers"])

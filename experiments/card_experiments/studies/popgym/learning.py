"""Training and scoring on POPGym."""

from contextlib import closing
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from stable_baselines3.common.utils import LinearSchedule

from card_agents import RecurrentMaskablePPO
from card_envs.engine.definition.records import Array
from card_experiments.studies.popgym.inputs import POPGymTables, SmallTables
from card_experiments.training.stages import training_seeds


@dataclass(frozen=True)
class Stage:
    board: str | int  # One of POPGym's levels, or the ranks of a small board of ours.
    steps: int
    rates: tuple[float, float]  # The learning rate at its start and at its end.
    gamma: float = 1.0
    gae_lambda: float = 1.0
    ent_coef: float = 0.01
    reward_scale: float = 1.0
    tables: int = 64
    n_steps: int = 32


# On POPGym alone, `slot` settles for taking known pairs at once, and some seeds for no memory at all. On
# small boards, with a spell of high entropy, the gain from better play stands out.
_SMALL = (
    Stage(2, 61_440, (4e-3, 4e-3), gae_lambda=0.95, ent_coef=0.02),
    Stage(3, 122_880, (4e-3, 3e-3), gae_lambda=0.95, ent_coef=0.08),
    Stage(6, 102_400, (3e-3, 2e-3), ent_coef=0.07),
    Stage(6, 40_960, (2e-3, 1e-3)),
)
_BY_COLOR: dict[str, Any] = {"gamma": 0.9, "gae_lambda": 0.8, "reward_scale": 5.0, "tables": 32}
_EASY = (*_SMALL, Stage("Easy", 81_920, (3e-3, 3e-4), **_BY_COLOR))
PLANS = {
    "Easy": _EASY,
    "Medium": (*_EASY, Stage("Medium", 30_720, (1e-3, 1e-4), **_BY_COLOR)),
    # Rollouts hold whole episodes: where one is cut, the critic undervalues a pair that is held back.
    "Hard": (*_SMALL, Stage("Hard", 65_536, (3e-4, 5e-5), tables=16, n_steps=256)),
}


def steps_of(plan: tuple[Stage, ...]) -> int:
    return sum(stage.steps for stage in plan)


@cache
def trained(plan: tuple[Stage, ...], seed: int) -> Any:
    """`slot` after these stages. Plans that begin alike share that work."""
    earlier, stage = plan[:-1], plan[-1]
    start = trained(earlier, seed) if earlier else None
    learner_seed, table_seed = training_seeds(seed, steps_of(earlier))
    board, tables = stage.board, stage.tables
    with closing(
        POPGymTables(board, tables) if isinstance(board, str) else SmallTables(board, tables)
    ) as env:
        learner = RecurrentMaskablePPO(
            "slot",
            env,
            LinearSchedule(*stage.rates, end_fraction=1),
            n_steps=stage.n_steps,
            batch_size=512,
            n_epochs=2,
            gamma=stage.gamma,
            gae_lambda=stage.gae_lambda,
            ent_coef=stage.ent_coef,
            reward_scale=stage.reward_scale,
            network_settings={"labels": ["face"]},
            seed=learner_seed,
        )
        env.seed(table_seed)
        if start is not None:
            learner.policy.load_state_dict(start.state_dict())
        return learner.learn(stage.steps).policy


def returns_of(policy: Any, level: str, seeds: range) -> Array:
    """One episode for each seed."""
    with closing(POPGymTables(level, len(seeds))) as env:
        return play_once(policy, env, seeds.start)


def play_once(policy: Any, env: Any, first_seed: int, deterministic: bool = False) -> Array:
    """The return of one episode in each environment of a `VecEnv`."""
    env.seed(first_seed)
    policy.set_random_seed(0)
    observations, state = env.reset(), None
    returns, live = np.zeros(env.num_envs), np.ones(env.num_envs, bool)
    while live.any():
        actions, state = policy.predict(observations, state, deterministic=deterministic)
        observations, rewards, dones, _ = env.step(actions)
        returns += rewards * live
        live &= ~dones
    return returns

"""Training and scoring on POPGym."""

from contextlib import closing
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from stable_baselines3.common.utils import LinearSchedule

from card_agents import RecurrentMaskablePPO
from card_envs.engine.definition.records import Array
from card_experiments.studies.popgym.inputs import POPGymTables, SmallTables, WithOwnPast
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


def tables_of(board: str | int, count: int, match: str = "rank") -> WithOwnPast:
    return POPGymTables(board, count) if isinstance(board, str) else SmallTables(board, count, match)


def ppo_on(env: Any, network: Any, seed: int, stage: int, start: Any = None, **settings: Any) -> Any:
    """Our PPO, with seeds of that stage's own, and with the weights of the policy `start`."""
    learner_seed, table_seed = training_seeds(seed, stage)
    learner = RecurrentMaskablePPO(network, env, n_epochs=2, seed=learner_seed, **settings)
    env.seed(table_seed)
    if start is not None:
        learner.policy.load_state_dict(start.state_dict())
    return learner


@cache
def trained(plan: tuple[Stage, ...], seed: int) -> Any:
    """`slot` after these stages. Plans that begin alike share that work."""
    earlier, stage = plan[:-1], plan[-1]
    start = trained(earlier, seed) if earlier else None
    names = "gamma", "gae_lambda", "ent_coef", "reward_scale", "n_steps"
    settings = {name: getattr(stage, name) for name in names} | {"network_settings": {"labels": ["face"]}}
    settings |= {"batch_size": 512, "learning_rate": LinearSchedule(*stage.rates, end_fraction=1)}
    with closing(tables_of(stage.board, stage.tables)) as env:
        return ppo_on(env, "slot", seed, steps_of(earlier), start, **settings).learn(stage.steps).policy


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

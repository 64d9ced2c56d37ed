"""The learners that are timed: ours, and the peer."""

from typing import Any

from sb3_contrib import RecurrentPPO

import card_envs
from card_agents.runs.run import Run
from card_experiments.training.checkpoint import Checkpoint
from card_experiments.training.stages import make_learner

PEER_WIDTH, PEER_TABLES = 128, 64
PEER_SETTINGS: dict[str, Any] = {"n_steps": 64, "batch_size": 1024, "n_epochs": 3, "seed": 0}


def fresh_learner(run: Run) -> Any:
    """The learner of a run's last stage, with untrained weights."""
    return make_learner(run, run.stages()[-1], Checkpoint())


def recurrent_ppo(env_id: str, device: str = "cpu", **policy: Any) -> RecurrentPPO:
    """sb3-contrib's learner, at the settings of docs/results/speed.md."""
    sizes = {"lstm_hidden_size": PEER_WIDTH, "net_arch": [PEER_WIDTH]}
    env = card_envs.make_sb3(env_id, PEER_TABLES)
    return RecurrentPPO("MlpLstmPolicy", env, policy_kwargs=policy | sizes, device=device, **PEER_SETTINGS)


def update(learner: Any, **keywords: Any) -> int:
    """Play one more rollout and learn from it. The result is its number of steps."""
    before = learner.num_timesteps
    return learner.learn(1, **keywords).num_timesteps - before

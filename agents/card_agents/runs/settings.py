"""Each learner's settings, declared once: type, default, range and meaning. Importing this loads no torch."""

from dataclasses import dataclass, field, fields
from typing import Any


def setting(default: Any, doc: str, low: float | None = None, high: float | None = None) -> Any:
    """Declare a setting. A number has the range `low` to `high`."""
    return field(default=default, metadata={"doc": doc, "range": None if low is None else (low, high)})


def redefault(learner: type, name: str, default: Any) -> Any:
    """An inherited setting with another default."""
    return field(
        default=default, metadata=next(each for each in fields(learner) if each.name == name).metadata
    )


@dataclass(frozen=True)
class LearnerSettings:
    """What every learner takes."""

    encoding: str = setting("features", "How observations reach the network: `features` or `tokens`.")
    num_envs: int = setting(64, "Tables that are played at once.", 1, 16_384)
    batch_size: int = setting(1024, "Steps in a minibatch.", 2, 2**22)
    learning_rate: float = setting(1e-3, "Adam's rate at the start of the run.", 1e-12, 1)
    anneal_to: float = setting(0.0, "The rate falls linearly over the run, to this share of itself.", 0, 1)
    gamma: float = setting(0.99, "The discount.", 0, 1)
    max_grad_norm: float = setting(0.5, "Gradients are clipped to this norm.", 1e-6, 1e9)
    reward_scale: float = setting(1.0, "Multiplies rewards, for the learner only.", 1e-6, 1e6)


@dataclass(frozen=True)
class MaskablePPOSettings(LearnerSettings):
    """For sb3-contrib's `MaskablePPO`."""

    n_steps: int = setting(64, "Steps of each table in a rollout.", 2, 65_536)
    n_epochs: int = setting(3, "Passes over each rollout.", 1, 1_000)
    gae_lambda: float = setting(0.9, "The lambda of generalised advantage estimation.", 0, 1)
    clip_range: float = setting(0.2, "How far an update may move an action's probability ratio.", 0.001, 10)
    ent_coef: float = setting(0.01, "The weight of the entropy bonus.", 0, 100)
    vf_coef: float = setting(0.5, "The weight of the value loss.", 0, 10_000)


@dataclass(frozen=True)
class PPOSettings(MaskablePPOSettings):
    """For our PPO, which trains every network and core."""

    encoding: str = redefault(LearnerSettings, "encoding", "tokens")
    whole_episodes: bool = setting(False, "A rollout is one whole episode at each table, not `n_steps`.")
    n_minibatches: int = setting(
        4, "Minibatches in a rollout of whole episodes, in place of `batch_size`.", 1, 16_384
    )
    review_share: float = setting(
        0.2, "Of a ladder's rollouts, the share that go back to passed rungs.", 0, 0.9
    )
    imitate: str = setting("", "`expert` learns its best actions in place of rewards, from whole episodes.")


EPISODE_SETTINGS = ("n_minibatches", "review_share")  # They have no effect without `whole_episodes`.


@dataclass(frozen=True)
class DQNSettings(LearnerSettings):
    """For Stable-Baselines3's `DQN`."""

    num_envs: int = redefault(LearnerSettings, "num_envs", 16)
    batch_size: int = redefault(LearnerSettings, "batch_size", 128)
    learning_rate: float = redefault(LearnerSettings, "learning_rate", 5e-4)
    anneal_to: float = redefault(LearnerSettings, "anneal_to", 0.1)
    gamma: float = redefault(LearnerSettings, "gamma", 0.95)
    max_grad_norm: float = redefault(LearnerSettings, "max_grad_norm", 10.0)
    buffer_size: int = setting(50_000, "Steps in the replay buffer.", 1, 10**7)
    learning_starts: int = setting(2_000, "Steps before the first update.", 0, 10**12)
    train_freq: int = setting(2, "Steps of the batch between updates.", 1, 10**6)
    gradient_steps: int = setting(1, "Minibatches in an update.", 1, 10**6)
    target_update_interval: int = setting(4_000, "Steps between copies to the target network.", 1, 10**12)
    exploration_fraction: float = setting(0.3, "The share of a stage over which exploration falls.", 0.001, 1)
    exploration_final_eps: float = setting(0.03, "The chance of a random action after that.", 0, 1)


LEARNERS = {"ppo": MaskablePPOSettings, "our PPO": PPOSettings, "dqn": DQNSettings}
RANGES = {
    each.name: each.metadata["range"]
    for learner in LEARNERS.values()
    for each in fields(learner)
    if each.metadata["range"]
}
MEANINGS = {each.name: each.metadata["doc"] for learner in LEARNERS.values() for each in fields(learner)}

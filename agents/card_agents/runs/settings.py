"""Each learner's settings, declared once: type, default, range and meaning.

A new one is a line here, and the learner that reads it. Its default must keep the behaviour of stored runs.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

from pydantic import field_validator, model_validator

from card_agents.user_input.sections import Section, setting
from card_agents.user_input.values import normal_key
from card_envs.errors import InputError

Encoding = Literal["features", "tokens"]


class Steps(Section):
    """A rollout of a fixed number of steps at each table."""

    words: ClassVar[str] = "our PPO on rollouts of fixed length"
    n_steps: int = setting(64, "Steps of each table in a rollout.", 2, 65_536)
    batch_size: int = setting(1024, "Steps in a minibatch.", 2, 2**22)


class Episodes(Section):
    """A rollout of one whole episode at each table."""

    words: ClassVar[str] = "our PPO on whole episodes"
    n_minibatches: int = setting(
        4, "Minibatches in a rollout of whole episodes, in place of `batch_size`.", 1, 16_384
    )
    review_share: float = setting(
        0.2, "Of a ladder's rollouts, the share that go back to passed rungs.", 0, 0.9
    )
    # A little above the 0.8 that counts towards a span, since it is judged on few episodes.
    pass_score: float = setting(0.85, "A rollout with this score opens a ladder's next rung.", -1, 1)
    episode_weight: float = setting(
        0.0, "Choices, and early ones most, are also credited with the return, at this weight.", 0, 100
    )
    imitate: Literal["", "expert", "expert_games"] = setting(
        "", "Learn from labels: `expert` in the agent's own games, or `expert_games` by reading the expert's."
    )


class ExpertGames(Section):
    """No rollout of the agent's own: it reads minibatches of whole games that the expert has played."""

    words: ClassVar[str] = "our reader of the expert's games"
    batch_size: int
    review_share: float


class LearnerSettings(Section):
    """What every learner takes."""

    encoding: Encoding = setting("features", "How observations reach the network: `features` or `tokens`.")
    num_envs: int = setting(64, "Tables that are played at once.", 1, 16_384)
    learning_rate: float = setting(1e-3, "Adam's rate at the start of the run.", 1e-12, 1)
    anneal_to: float = setting(0.0, "The rate falls linearly over the run, to this share of itself.", 0, 1)
    gamma: float = setting(0.99, "The discount.", 0, 1)
    max_grad_norm: float = setting(0.5, "Gradients are clipped to this norm.", 1e-6, 1e9)
    reward_scale: float = setting(1.0, "Multiplies rewards, for the learner only.", 1e-6, 1e6)

    @field_validator("encoding", "imitate", mode="before", check_fields=False)
    @classmethod
    def _in_any_case(cls, word: Any) -> str:
        return normal_key(word)

    @property
    def rollout(self) -> Steps | Episodes | ExpertGames:
        """What is played between two updates."""
        return Steps(**self.model_dump(include=set(Steps.model_fields)))

    @property
    def uses_labels(self) -> bool:
        """Whether the learner is shown the expert's actions."""
        return False

    @property
    def unused(self) -> set[str]:
        """The settings that have no effect on this kind of rollout."""
        return set()


class PPOSettings(LearnerSettings):
    """What every PPO takes."""

    n_epochs: int = setting(3, "Passes over each rollout.", 1, 1_000)
    gae_lambda: float = setting(0.9, "The lambda of generalised advantage estimation.", 0, 1)
    clip_range: float = setting(0.2, "How far an update may move an action's probability ratio.", 0.001, 10)
    ent_coef: float = setting(0.01, "The weight of the entropy bonus.", 0, 100)
    vf_coef: float = setting(0.5, "The weight of the value loss.", 0, 10_000)


class MaskablePPOSettings(Steps, PPOSettings):
    """For sb3-contrib's `MaskablePPO`."""


class OurPPOSettings(Episodes, Steps, PPOSettings):
    """For our two PPOs, which train every network and core. A stage may change from one to the other."""

    whole_episodes: bool = setting(False, "A rollout is one whole episode at each table, not `n_steps`.")
    by_trial: bool = setting(False, "Discount only between the trials of a game that has them.")

    @property
    def rollout(self) -> Steps | Episodes | ExpertGames:
        kind = ExpertGames if self.imitate == "expert_games" else Episodes if self.whole_episodes else Steps
        return kind(**self.model_dump(include=set(kind.model_fields)))

    @property
    def uses_labels(self) -> bool:
        return bool(self.imitate)

    @property
    def unused(self) -> set[str]:
        if isinstance(rollout := self.rollout, ExpertGames):
            used = {"encoding", "learning_rate", "max_grad_norm", "imitate", "whole_episodes"}
            return {*OurPPOSettings.model_fields} - used - {*ExpertGames.model_fields}
        return {*Steps.model_fields, *Episodes.model_fields} - {*type(rollout).model_fields}

    @model_validator(mode="before")
    @classmethod
    def _labels_bring_whole_episodes(cls, values: Mapping[str, Any]) -> Mapping[str, Any]:
        return {"whole_episodes": bool(values.get("imitate")), **values}

    @model_validator(mode="after")
    def _labels_need_whole_episodes(self) -> Self:
        if self.imitate and not self.whole_episodes:
            raise InputError("imitate needs whole_episodes = true")
        return self


class DQNSettings(LearnerSettings):
    """For Stable-Baselines3's `DQN`."""

    batch_size: int = setting(128, "Steps in a minibatch.", 2, 2**22)
    buffer_size: int = setting(50_000, "Steps in the replay buffer.", 1, 10**7)
    learning_starts: int = setting(2_000, "Steps before the first update.", 0, 10**12)
    train_freq: int = setting(2, "Steps of the batch between updates.", 1, 10**6)
    gradient_steps: int = setting(1, "Minibatches in an update.", 1, 10**6)
    target_update_interval: int = setting(4_000, "Steps between copies to the target network.", 1, 10**12)
    exploration_fraction: float = setting(0.3, "The share of a stage over which exploration falls.", 0.001, 1)
    exploration_final_eps: float = setting(0.03, "The chance of a random action after that.", 0, 1)

    @property
    def rollout(self) -> Steps:
        return Steps.model_construct(n_steps=self.train_freq, batch_size=self.batch_size)


_DQN = {"num_envs": 16, "learning_rate": 5e-4, "anneal_to": 0.1, "gamma": 0.95, "max_grad_norm": 10.0}
# Each kind of agent's class of settings, and where its defaults differ from that class's.
_LEARNERS: dict[str, tuple[type[LearnerSettings], dict[str, Any]]] = {
    "ppo": (MaskablePPOSettings, {}),
    "dqn": (DQNSettings, _DQN),
    "custom": (OurPPOSettings, {}),
}
_OURS = OurPPOSettings, {"encoding": "tokens"}


def settings_for(agent: str, values: Mapping[str, Any]) -> LearnerSettings:
    """The agent's general settings, with these values."""
    kind, defaults = _LEARNERS.get(agent, _OURS)
    return kind.parse({**defaults, **values}, f"the config of agent {agent}")

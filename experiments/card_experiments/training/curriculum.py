"""A run as stages: easier boards first, the game itself last."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from stable_baselines3.common.vec_env import VecEnv

import card_envs
from card_agents.learners.building import Blueprint, shapes
from card_agents.learners.episodes.ladder import Ladder, Reference
from card_agents.policies.by_name import with_opponents_found
from card_agents.runs.spaces import spaces_of
from card_envs.errors import InputError
from card_experiments.configs.run_config import RunConfig
from card_experiments.evaluation.episodes import reference_figures
from card_experiments.training.padding import PaddedBoard

_REFERENCE_EPISODES = 200


@dataclass(frozen=True)
class Stage:
    number: int
    end: int  # The run's step count at which this stage is over.
    options: dict[str, Any]
    settings: dict[str, Any]


def stages_of(config: RunConfig) -> list[Stage]:
    stages, share = [], 0.0
    for number, stage in enumerate(config.curriculum, 1):
        share += stage["share"]
        end = round(share * config.steps)
        stages.append(
            Stage(number, end, config.options | stage["options"], config.settings | stage["settings"])
        )
    return [*stages, Stage(len(stages) + 1, config.steps, config.options, config.settings)]


def blueprint_of(config: RunConfig) -> Blueprint:
    return Blueprint(config.agent, config.network, config.network_settings, config.core)


def _seated(config: RunConfig, options: dict[str, Any], opponents: Any) -> dict[str, Any]:
    return with_opponents_found(
        config.env, options if opponents is None else options | {"opponents": opponents}
    )


def stage_ladder(
    config: RunConfig, stage: Stage, seed: int, rung: int, opponents: Any = None
) -> Ladder | None:
    """Where a stage's whole episodes come from. Its last rung is the stage's own game."""
    if not stage.settings.get("whole_episodes"):
        return None
    rungs = [_seated(config, stage.options | options, opponents) for options in (*config.ladder, {})]

    def reference(options: Mapping[str, Any]) -> Reference:
        return Reference(*reference_figures(config.env, options, _REFERENCE_EPISODES, first_seed=0))

    tables, review_share = stage.settings["num_envs"], stage.settings["review_share"]
    return Ladder(config.env, rungs, tables, reference, seed, rung, review_share)


def stage_env(config: RunConfig, stage: Stage, opponents: Any = None) -> VecEnv:
    """The stage's tables: as they are if the agent's weights fit any board, else laid on the final board."""
    encoding, blueprint = config.settings["encoding"], blueprint_of(config)
    final, own = (
        spaces_of(config.env, encoding, options) for options in (config.network_options, stage.options)
    )
    fits = shapes(blueprint.policy(*final).state_dict()) == shapes(blueprint.policy(*own).state_dict())
    options = _seated(config, stage.options, opponents)
    if config.self_play and not fits:
        raise InputError(
            f"agent {config.agent} fits one size of board, so in self-play it takes no smaller one"
        )
    options = {**options, "mask_in_observation": False}  # Our learners ask for the masks.
    env = card_envs.make_sb3(config.env, stage.settings["num_envs"], encoding=encoding, **options)
    return env if fits else PaddedBoard(env, *final)

"""The learner of one stage of a run, and what it plays."""

from collections.abc import Mapping
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from stable_baselines3 import DQN
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv

import card_envs
from card_agents.contract.probes import probe
from card_agents.learners.building import step_learner, untrained_policy
from card_agents.learners.episode_ppo import EpisodePPO
from card_agents.learners.episodes.ladder import Ladder, Reference
from card_agents.learners.episodes.runners import runner_for
from card_agents.learners.episodes.staircase import Staircase
from card_agents.learners.label_learner import LabelLearner, steady_rate
from card_agents.policies.by_name import with_opponents_found
from card_agents.runs.catalogue import STOCK
from card_agents.runs.models import StockModel
from card_agents.runs.run import Options, Run, Stage
from card_agents.runs.settings import DQNSettings, Episodes, ExpertGames, OurPPOSettings, Steps
from card_agents.runs.spaces import spaces_of
from card_agents.runs.tensors import shapes
from card_agents.system.devices import local_device, usable_device
from card_envs.engine.definition.fields import Fields
from card_envs.errors import InputError
from card_experiments.evaluation.episodes import reference_figures
from card_experiments.training.checkpoint import Checkpoint
from card_experiments.training.padding import PaddedBoard

_REFERENCE_EPISODES = 200


def make_learner(run: Run, stage: Stage, checkpoint: Checkpoint, opponents: Any = None) -> BaseAlgorithm:
    """The stage's learner, where the checkpoint left off. `opponents` take the place of the stage's own."""
    model, settings, device = run.model, stage.settings, usable_device(run.device)
    seed, table_seed = training_seeds(run.seed, checkpoint.steps)
    rate = partial(_learning_rate, run.steps, stage)
    learner: BaseAlgorithm
    if isinstance(rollout := settings.rollout, Steps):
        env = stage_env(run, stage, opponents)
        learner = step_learner(model, env, settings, rate, seed, device)
        learner.set_logger(Logger(None, []))
        env.seed(table_seed)
    else:
        assert isinstance(settings, OurPPOSettings) and not isinstance(model, StockModel)
        spaces, rung = stage_spaces(run, stage), checkpoint.rung
        rungs = [_seated(run, stage.options | options, opponents) for options in (*run.ladder, {})]
        if isinstance(rollout, Episodes):
            reference = partial(_reference, run.env)
            ladder = Ladder(run.env, rungs, settings.num_envs, reference, table_seed, rung, rollout)
            learner = EpisodePPO(model, spaces, ladder, settings, rate, seed, device)
        else:
            staircase = Staircase(run.env, rungs, rollout, table_seed, rung)
            learner = LabelLearner(model, spaces, staircase, settings, rate, seed, device)
    if not model.is_ours:
        probe(learner.policy)
    checkpoint.give_to(learner)
    if isinstance(learner, DQN):
        learner.learning_starts += checkpoint.steps  # The replay buffer is not kept: fill it again first.
    return learner


def learner_summary(run: Run) -> str:
    """In words, which learner each stage has, and whether it is compiled."""
    if isinstance(run.model, StockModel):
        return f"{STOCK[run.model.agent].partition(':')[0]}, in torch"
    runner = runner_for(untrained_policy(run.model, *run.spaces(), local_device(run.device)))
    kinds = (kind for kind, _ in groupby(type(stage.settings.rollout) for stage in run.stages()))
    return "; then ".join(
        f"{kind.words}, {'in torch' if kind is Steps else runner.summary}" for kind in kinds
    )


def training_seeds(seed: int, steps_done: int) -> tuple[int, int]:
    """Seeds for the learner and its first table, fresh for each stage and each resumption.

    Table i gets the first table's seed + i. They are scattered below 2**62 so that runs share no deals, and
    evaluation, which uses seeds from 2**63, meets none of them.
    """
    learner, table = np.random.SeedSequence([steps_done, seed]).generate_state(2, np.uint64)
    return int(learner) >> 32, int(table) >> 2


def stage_spaces(run: Run, stage: Stage) -> tuple[Fields, Discrete]:
    """The stage's own, if the model's weights fit any board. Otherwise those of the final board."""
    final, own = run.spaces(), spaces_of(run.env, run.settings.encoding, stage.options)
    if final == own:
        return own
    on_final, on_own = (untrained_policy(run.model, *each, local_device(run.device)) for each in (final, own))
    if shapes(on_final.state_dict()) == shapes(on_own.state_dict()):
        return own
    if run.self_play:
        raise InputError(f"{run.model.label} fits one size of board, so self-play takes no smaller one")
    return final


def stage_env(run: Run, stage: Stage, opponents: Any = None) -> VecEnv:
    """The stage's tables, laid on the final board if the model needs that."""
    options = _seated(run, stage.options, opponents) | {
        "mask_in_observation": False
    }  # Learners ask for them.
    env = card_envs.make_sb3(run.env, stage.settings.num_envs, encoding=run.settings.encoding, **options)
    spaces = stage_spaces(run, stage)
    return env if spaces == (env.get_attr("fields", 0)[0], env.action_space) else PaddedBoard(env, *spaces)


def _seated(run: Run, options: Options, opponents: Any) -> Options:
    return with_opponents_found(run.env, options if opponents is None else options | {"opponents": opponents})


def _reference(env_id: str, options: Mapping[str, Any]) -> Reference:
    return Reference(*reference_figures(env_id, options, _REFERENCE_EPISODES, first_seed=0))


def _learning_rate(total_steps: int, stage: Stage, stage_remaining: float) -> float:
    settings, steps = stage.settings, (1 - stage_remaining) * stage.end
    if isinstance(rollout := settings.rollout, ExpertGames):
        return settings.learning_rate * steady_rate(steps / total_steps)
    if isinstance(rollout, Steps) and not isinstance(settings, DQNSettings):
        steps -= settings.num_envs * rollout.n_steps  # It is counted after a rollout, which may pass the end.
    return settings.learning_rate * (1 - min(max(steps / total_steps, 0), 1) * (1 - settings.anneal_to))

"""Taking a run from its last checkpoint to its end."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import DQN
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv
from tqdm import tqdm

from card_agents.learners.building import shapes
from card_agents.runs.spaces import spaces_of
from card_agents.runs.tensors import read_tensors
from card_agents.system.devices import usable_device
from card_envs.engine.runtime.limits import check_memory
from card_envs.errors import InputError
from card_envs.registry import without_opponents
from card_experiments.configs.origins import weights_file
from card_experiments.configs.run_config import RunConfig
from card_experiments.training.checkpoint import Checkpoint
from card_experiments.training.curriculum import Stage, blueprint_of, stage_env, stage_ladder, stages_of
from card_experiments.training.folder import RunFolder
from card_experiments.training.recorder import Recorder
from card_experiments.training.selfplay import Pool, PoolKeeper


def try_out(config: RunConfig) -> None:
    """Meet any mistake in a stage or a network now, before the folder is touched."""
    usable_device(config.device)
    for stage in stages_of(config):
        _check_size(config, stage)
        with closing(stage_env(config, stage)) as env:
            policy = blueprint_of(config).policy(env.get_attr("fields", 0)[0], env.action_space)  # type: ignore[arg-type]
            observations = env.reset()
            masks: Any = {} if config.agent == "dqn" else {"action_masks": get_action_masks(env)}
            policy.predict(observations, deterministic=True, **masks)  # type: ignore[arg-type]


def first_checkpoint(config: RunConfig, out: Path) -> Checkpoint:
    """What a run starts from: nothing, or the weights that its `init` names."""
    if config.init is None:
        return Checkpoint()
    path = weights_file(config.init, config.env, without_opponents(config.env, config.options))
    if path.parent.resolve() == out.resolve():
        raise InputError(f"a run cannot replace {out}, which it starts from: choose another --out")
    (weights, _), spaces = (
        read_tensors(path),
        spaces_of(config.env, config.settings["encoding"], config.network_options),
    )
    if shapes(weights) != shapes(blueprint_of(config).policy(*spaces).state_dict()):
        raise InputError(f"the weights in {path.parent} do not fit this run's options and network settings")
    return Checkpoint(weights=weights)


def _check_size(config: RunConfig, stage: Stage) -> None:
    settings, fields = stage.settings, spaces_of(config.env, stage.settings["encoding"], config.options)[0]
    observation = fields.size * fields.space().dtype.itemsize
    if "buffer_size" in settings:  # It holds each observation twice.
        check_memory(2 * observation * settings["buffer_size"], "the replay buffer", "lower buffer_size")
    elif not settings.get("whole_episodes"):
        steps = settings["num_envs"] * settings["n_steps"]
        minibatch = (
            4 * fields.recoded("features").size * min(steps, max(settings["batch_size"], settings["n_steps"]))
        )
        check_memory(
            2 * (observation * steps + minibatch), "a rollout", "lower num_envs, n_steps or batch_size"
        )


def _leaving_room(config: RunConfig, stage: Stage, done: int) -> Stage:
    """The stage, cut short if its last rollout would leave no step of a short run for the game itself."""
    settings = stage.settings
    if stage.number > len(config.curriculum):
        # A rollout of whole episodes has no length to plan with, so there the game itself gets one more.
        is_owed = settings.get("whole_episodes") and any(earlier["options"] for earlier in config.curriculum)
        return replace(stage, end=max(stage.end, done + 1)) if is_owed else stage
    if settings.get("whole_episodes"):
        return stage
    rollout = settings["num_envs"] * settings.get("n_steps", settings.get("train_freq"))
    return replace(stage, end=min(stage.end, done + (config.steps - 1 - done) // rollout * rollout))


def run_stages(
    config: RunConfig,
    folder: RunFolder,
    progress: bool,
    callback: BaseCallback | None,
) -> None:
    checkpoint, stages = folder.last_checkpoint(), stages_of(config)
    bar = tqdm(
        total=config.steps,
        initial=min(checkpoint.steps, config.steps),
        unit=" steps",
        unit_scale=True,
        mininterval=0.2 if sys.stderr.isatty() else 10,
        disable=not progress,
    )
    recorder = Recorder(config, folder, checkpoint, bar)
    with bar, fixed_arithmetic(config.threads):
        for planned in stages:
            stage = _leaving_room(config, planned, checkpoint.steps)
            if checkpoint.steps >= stage.end:
                continue
            recorder.stage = stage.number
            of_several = f", stage {stage.number}/{len(stages)}" if len(stages) > 1 else ""
            bar.set_description(config.label + of_several, refresh=False)
            _run_stage(config, stage, checkpoint, [recorder] if callback is None else [recorder, callback])
            if checkpoint.steps < stage.end:
                return  # The caller's callback has stopped the run.
    folder.finish(config, checkpoint)
    if progress and checkpoint.rung < len(config.ladder):
        tqdm.write(
            f"The run ended on rung {checkpoint.rung + 1} of {len(config.ladder) + 1}, and so never "
            "played the game itself. Give it more steps, or set ladder = [] in a config.",
            sys.stderr,
        )


def _run_stage(
    config: RunConfig, stage: Stage, checkpoint: Checkpoint, callbacks: list[BaseCallback]
) -> None:
    pool = None
    if config.self_play:
        spaces = spaces_of(config.env, stage.settings["encoding"], stage.options)
        pool = Pool(
            blueprint_of(config), *spaces, checkpoint.selves, training_seeds(config.seed, checkpoint.steps)[0]
        )
        callbacks = [PoolKeeper(pool, config.steps), *callbacks]
    with closing(stage_env(config, stage, pool)) as env:
        learner = make_learner(config, stage, env, checkpoint, pool)
        if pool is not None and not pool.selves:
            pool.add(learner.policy)
        learner.learn(
            stage.end - checkpoint.steps,
            callbacks,
            log_interval=None,  # type: ignore[arg-type]
            reset_num_timesteps=False,
        )


def training_seeds(seed: int, steps_done: int) -> tuple[int, int]:
    """Seeds for the learner and its first table, fresh for each stage and each resumption.

    Table i gets the first table's seed + i. They are scattered below 2**62 so that runs share no deals, and
    evaluation, which uses seeds from 2**63, meets none of them.
    """
    learner, table = np.random.SeedSequence([steps_done, seed]).generate_state(2, np.uint64)
    return int(learner) >> 32, int(table) >> 2


def make_learner(
    config: RunConfig, stage: Stage, env: VecEnv, checkpoint: Checkpoint, pool: Pool | None = None
) -> BaseAlgorithm:
    settings = stage.settings
    learner_seed, table_seed = training_seeds(config.seed, checkpoint.steps)
    ladder = stage_ladder(config, stage, table_seed, checkpoint.rung, pool)
    rollout_steps = 0 if ladder else settings["num_envs"] * settings.get("n_steps", 0)

    def rate(stage_remaining: float) -> float:
        # Stable-Baselines3 counts progress after a rollout, when it may have passed the end.
        steps_before = (1 - stage_remaining) * stage.end - rollout_steps
        progress = min(max(steps_before / config.steps, 0), 1)
        return settings["learning_rate"] * (1 - progress * (1 - settings["anneal_to"]))

    learner = blueprint_of(config).learner(env, settings, rate, learner_seed, config.device, ladder)
    learner.set_logger(Logger(None, []))
    env.seed(table_seed)
    checkpoint.give_to(learner)
    if isinstance(learner, DQN):
        learner.learning_starts += checkpoint.steps  # The replay buffer is not kept: fill it again first.
    return learner


@contextmanager
def fixed_arithmetic(threads: int) -> Iterator[None]:
    """The order of a sum depends on the number of threads, so a run fixes it. Fading memories and gradients
    become subnormal numbers, which are slow, so it also flushes those to zero."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_num_threads(before)
        torch.set_flush_denormal(False)

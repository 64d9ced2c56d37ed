"""Taking a run from its start, or its last checkpoint, to its end."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import torch
from stable_baselines3.common.callbacks import BaseCallback
from tqdm import tqdm

from card_agents.contract.probes import check_probe
from card_agents.learners.building import untrained_policy
from card_agents.learners.episodes.learner import EpisodeLearner
from card_agents.runs.folder import WEIGHTS
from card_agents.runs.run import Run, Stage
from card_agents.runs.settings import Steps
from card_agents.runs.spaces import spaces_of
from card_agents.runs.tensors import read_tensors, shapes
from card_agents.system.files import locked
from card_envs.errors import InputError
from card_envs.registry import without_opponents
from card_experiments.configs.origins import weights_file
from card_experiments.training.checkpoint import Checkpoint
from card_experiments.training.folder import RunFolder
from card_experiments.training.recorder import Recorder
from card_experiments.training.rehearsal import check_stages
from card_experiments.training.selfplay import Pool, PoolKeeper
from card_experiments.training.stages import make_learner, stage_env, training_seeds


def carry_out(
    run: Run,
    path: Path,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = False,
    callback: BaseCallback | None = None,
    with_curve: bool = True,
) -> bool:
    """Train in `path`, and say whether the run is finished. `check_model` comes first, once for all seeds."""
    if resume and overwrite:
        raise InputError("choose one of --resume and --overwrite")
    folder = RunFolder(path)
    if resume and folder.has(WEIGHTS):
        return True
    check_stages(run)
    first = None if resume else _first_checkpoint(run, path)
    with locked(path), fixed_arithmetic(run.threads, run.device):
        if first is not None:
            folder.refuse_if_used(overwrite)
            folder.start(run, first)
        _run_stages(run, folder, progress, [] if callback is None else [callback], with_curve)
    return folder.has(WEIGHTS)


def _first_checkpoint(run: Run, out: Path) -> Checkpoint:
    """What a run starts from: nothing, or the weights that its `init` names."""
    if run.init is None:
        return Checkpoint()
    path = weights_file(run.init, run.env, without_opponents(run.env, run.options))
    if path.parent.resolve() == out.resolve():
        raise InputError(f"a run cannot replace {out}, which it starts from: choose another --out")
    weights, notes = read_tensors(path)
    return _fitting(run, Checkpoint(weights=weights, probe=notes.get("probe", {})), path)


def _fitting(run: Run, checkpoint: Checkpoint, path: Path) -> Checkpoint:
    """The checkpoint, if its weights give this run's model as it was when they were saved."""
    if checkpoint.weights:
        policy = untrained_policy(run.model, *run.spaces(), run.device)
        if shapes(checkpoint.weights) != shapes(policy.state_dict()):
            raise InputError(f"the weights in {path} do not fit this run's options and network settings")
        policy.load_state_dict(checkpoint.weights)
        check_probe(policy, checkpoint.probe, path)
    return checkpoint


def _run_stages(
    run: Run, folder: RunFolder, progress: bool, callbacks: list[BaseCallback], with_curve: bool
) -> None:
    checkpoint, stages = _fitting(run, folder.last_checkpoint(), folder.path), run.stages()
    with tqdm(
        total=run.steps,
        initial=min(checkpoint.steps, run.steps),
        unit=" steps",
        unit_scale=True,
        mininterval=0.2 if sys.stderr.isatty() else 10,
        disable=not progress,
    ) as bar:
        recorder = Recorder(run, folder, checkpoint, bar)
        for planned in stages:
            stage = _leaving_room(run, planned, checkpoint.steps)
            if checkpoint.steps >= stage.end:
                continue
            recorder.stage = stage.number
            of_several = f", stage {stage.number}/{len(stages)}" if len(stages) > 1 else ""
            bar.set_description(run.model.label + of_several, refresh=False)
            _run_stage(run, stage, checkpoint, recorder, callbacks)
            if checkpoint.steps < stage.end:
                return  # The caller's callback has stopped the run.
    folder.finish(run, checkpoint, with_curve)
    if progress and checkpoint.rung < len(run.ladder):
        tqdm.write(
            f"The run ended on rung {checkpoint.rung + 1} of {len(run.ladder) + 1}, and so never "
            "played the game itself. Give it more steps, or set ladder = [] in a config.",
            sys.stderr,
        )


def _leaving_room(run: Run, stage: Stage, done: int) -> Stage:
    """The stage, cut short if its last rollout would leave no step of a short run for the game itself."""
    rollout, is_last = stage.settings.rollout, stage.number > len(run.curriculum)
    if isinstance(rollout, Steps):
        size = stage.settings.num_envs * rollout.n_steps
        return (
            stage
            if is_last
            else replace(stage, end=min(stage.end, done + (run.steps - 1 - done) // size * size))
        )
    # A rollout of whole episodes has no length to plan with, so there the game itself gets one more.
    is_owed = is_last and any(earlier.options for earlier in run.curriculum)
    return replace(stage, end=max(stage.end, done + 1)) if is_owed else stage


def _run_stage(
    run: Run, stage: Stage, checkpoint: Checkpoint, recorder: Recorder, callbacks: list[BaseCallback]
) -> None:
    pool, own = None, list[BaseCallback]([recorder])
    if run.self_play:
        spaces = spaces_of(run.env, stage.settings.encoding, stage.options)
        pool = Pool(run.model, *spaces, checkpoint.selves, training_seeds(run.seed, checkpoint.steps)[0])
        own.insert(0, PoolKeeper(pool, run.steps))
    learner, steps = make_learner(run, stage, checkpoint, pool), stage.end - checkpoint.steps
    if pool is not None and not pool.selves:
        pool.add(learner.policy)
    try:
        if isinstance(learner, EpisodeLearner):
            if callbacks:  # Some of Stable-Baselines3's own refuse a model that has no environment.
                learner.env = stage_env(run, stage, pool)
            learner.learn(steps, own + callbacks)
        else:
            learner.learn(steps, own + callbacks, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
    finally:
        if learner.env is not None:
            learner.env.close()


@contextmanager
def fixed_arithmetic(threads: int, device: str = "cpu") -> Iterator[None]:
    """The order of a sum depends on the number of threads, and on a GPU on chance, so a run fixes it. Fading
    memories and gradients become subnormal numbers, which are slow, so it also flushes those to zero."""
    with ExitStack() as undo:
        undo.callback(torch.set_num_threads, torch.get_num_threads())
        undo.callback(torch.set_flush_denormal, False)
        torch.set_num_threads(threads)
        torch.set_flush_denormal(True)
        if device != "cpu" and not torch.are_deterministic_algorithms_enabled():
            undo.callback(torch.use_deterministic_algorithms, False)
            # A layer that has no such algorithm must still train.
            torch.use_deterministic_algorithms(True, warn_only=True)
        yield

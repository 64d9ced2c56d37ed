"""What only a new process can show: imports, the kernel cache, and workers."""

import multiprocessing
import os
import subprocess
import sys
import textwrap
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.vec_env import SubprocVecEnv

from card_envs.errors import EXTRAS
from support.suite import BATCHED_IDS, IDS


def run(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done


def test_import_loads_neither_torch_nor_any_kernel():
    loaded = run("import sys, card_envs; print(*sys.modules)").stdout.split()
    assert not [
        m for m in loaded if m.startswith(("torch", "numba", "pygame", "card_envs.games", "card_envs.engine"))
    ]


def test_a_second_start_compiles_nothing_and_finds_every_id():
    code = f"""
        import gymnasium as gym
        from numba.core import event
        with event.install_recorder("numba:compile") as compiles:
            for env_id in {IDS}:
                env = gym.make("card_envs:" + env_id)
                env.reset(seed=0)
                while not env.step(0)[2]:
                    pass
        print(len(compiles.buffer))
    """
    run(code)
    second = run(code)
    assert (second.stdout.strip(), second.stderr) == ("0", "")


def test_the_core_works_without_any_extra_and_names_the_missing_one():
    blocked = sorted({module for modules in EXTRAS.values() for module in modules})
    printed = run(f"""
        import sys
        sys.modules.update(dict.fromkeys({blocked}))
        import card_envs, card_experiments
        from card_experiments.cli import main
        print(card_experiments.evaluate("expert", "ConcentrationSmall", 50)["score"]["mean"])
        for make in (card_envs.make_sb3, card_envs.make_parallel):
            try:
                make("Lottery")
            except card_envs.MissingExtraError as error:
                print(error)
        print(main(["train", "Lottery"]))
    """)
    score, sb3, pettingzoo, status = printed.stdout.splitlines()
    assert (score, status) == ("1.0", "2")
    assert 'pip install ".[train]"' in sb3 and 'pip install ".[train]"' in printed.stderr
    assert 'pip install ".[pettingzoo]"' in pettingzoo


def test_masks_reach_the_trainer_from_a_spawned_worker():
    env_id = "CardEnvs/ConcentrationDuel-v0"
    workers = SubprocVecEnv([partial(gym.make, "card_envs:" + env_id)], start_method="spawn")
    local = gym.make(env_id)
    workers.seed(0)
    workers.reset()
    local.reset(seed=0)
    for action in range(6):
        workers.step(np.array([action]))
        assert workers.env_method("action_masks")[0].tolist() == local.step(action)[4]["action_mask"].tolist()
    workers.close()


def _step_and_report(envs, pipe):
    pipe.send(envs.step(np.ones(envs.num_envs, int))[0].tobytes())


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_threads_are_safe_under_fork():
    envs = gym.make_vec(BATCHED_IDS[0], 2048, threads=2, encoding="tokens")
    envs.reset(seed=0)
    envs.step(np.zeros(2048, int))
    ours, theirs = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(target=_step_and_report, args=(envs, theirs))
    child.start()
    try:
        assert ours.poll(60), "the child hung"
        assert ours.recv() == envs.step(np.ones(2048, int))[0].tobytes()
    finally:
        child.kill()
        child.join()

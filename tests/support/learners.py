"""Users' learners for the benchmark, sound and unsound."""

import os
import time
from dataclasses import dataclass, field
from pathlib import Path

import card_envs
from card_agents.user_input.importing import import_object
from card_envs.engine.runtime.policies import NotFiniteError
from card_experiments.jobs.fingerprints import Fingerprints


@dataclass
class Call:
    """The smallest job: it calls a function."""

    name: str
    function: str
    inputs: Fingerprints = field(default_factory=Fingerprints)
    run, trains = None, False

    def execute(self, folder):
        return {"value": import_object(self.function)()}

    def headline(self, result):
        return str(result["value"])


def copy_the_expert(env_id, options, steps, seed, out):
    print("learning")
    (out / "notes").mkdir(exist_ok=True)
    (out / "notes" / "given.txt").write_text(f"{env_id} {options} {steps} {seed}")
    return card_envs.scripted("expert", env_id, **options)


def fail_on_seed_one(env_id, options, steps, seed, out):
    if seed == 1 and not Path("mended").exists():
        raise RuntimeError("=no <b>luck</b> | none")
    return copy_the_expert(env_id, options, steps, seed, out)


def diverge_on_seed_one(env_id, options, steps, seed, out):
    if seed == 1:
        raise NotFiniteError
    return "expert"


def crash(env_id, options, steps, seed, out):
    os._exit(7)


def hang_on_seed_one(env_id, options, steps, seed, out):
    if seed == 1 and not Path("mended").exists():
        Path("draft").write_text(str(os.getpid()))
        Path("draft").rename("hanging")
        time.sleep(600)
    return copy_the_expert(env_id, options, steps, seed, out)


def hang_away_from_the_head(env_id, options, steps, seed, out):
    """The head waits for that, so that of two cells the other node is sure to get one."""
    import ray

    home = Path.home()
    if ray.get_runtime_context().get_node_id() != (home / "head").read_text():
        (home / "draft").write_text(str(os.getpid()))
        (home / "draft").rename(home / "hanging")
        time.sleep(600)
    (home / f"process-{os.getpid()}").touch()
    deadline = time.monotonic() + 600
    while not (home / "hanging").exists():
        assert time.monotonic() < deadline, "the other node never got a cell"
        time.sleep(0.1)
    return copy_the_expert(env_id, options, steps, seed, out)

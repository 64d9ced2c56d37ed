"""Workers run only what the command trusts, and a result belongs to the code that really gave it."""

import hashlib
import importlib
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from card_agents.runs.folder import WEIGHTS
from card_agents.runs.run import EarlyStage
from card_agents.user_input.importing import import_object
from card_agents.user_input.trust import Trust, current_trust
from card_envs.engine.runtime.policies import NotFiniteError
from card_experiments.configs.resolving import make_run
from card_experiments.jobs.fingerprints import fingerprints
from card_experiments.jobs.objects import Description
from card_experiments.jobs.store import Store
from card_experiments.jobs.workers import Workers
from support.learners import Call

ENV = "CardEnvs/ConcentrationSmall-v0"
CORE = """
import json, pathlib, torch

class Core(torch.nn.Module):
    def __init__(self, width):
        super().__init__()
        settings = json.loads(pathlib.Path("settings.json").read_text())
        self.into = torch.nn.Linear(width, settings["size"])
        self.out = torch.nn.Linear(settings["size"], width)
        self.act, self.drop = getattr(torch, settings["act"]), torch.nn.Dropout(settings["dropout"])

    def initial_state(self, tables):
        return (torch.zeros(1, tables, 1),)

    def forward(self, x, state, episode_start):
        return self.drop(self.out(self.act(self.into(x)))), state
"""


@pytest.fixture
def finish(cli):
    """Runs one cell, in a worker that may have run others."""

    def finish(cell):
        with Workers(1) as workers:
            workers.finish([cell], Store(Path("out")))
        return Store(Path("out")).outcome(cell)

    return finish


def call(reference, name="cell"):
    import_object(reference)
    return Call(name, reference, fingerprints(ENV, {}, [reference]))


def write_settings(**changes):
    Path("settings.json").write_text(json.dumps({"size": 4, "act": "tanh", "dropout": 0.0} | changes))


@pytest.mark.parametrize("files", [False, True])
def test_a_worker_has_the_commands_trust_and_not_the_current_folder(finish, files):
    def look():
        path = [os.path.realpath(entry) for entry in sys.path]
        return current_trust().files, os.getcwd() in path, importlib.util.find_spec("stray") is not None

    Path("stray.py").touch()
    with Trust(files, objects={"notebook:look": look}).applied():
        assert finish(call("notebook:look"))["value"] == [files, False, False]


def test_a_script_needs_no_guard_keeps_its_worker_and_runs_no_stray_file(cli):
    Path("its_own.py").write_text("import os\npid = os.getpid")
    Path("script.py").write_text("""
import pathlib, its_own
from card_agents.user_input.trust import Trust
from card_experiments.jobs.store import Store
from card_experiments.jobs.workers import Workers
from support.learners import Call

for name in ("dill", "queue", "sitecustomize"):
    pathlib.Path(f"{name}.py").write_text("open('ran', 'w')")
store = Store(pathlib.Path("out"))
with Trust(objects={"script:pid": lambda: its_own.pid()}).applied(), Workers(1) as workers:
    for cell in Call("first", "script:pid"), Call("second", "script:pid"):
        workers.finish([cell], store)
        print(store.outcome(cell)["value"])
""")
    path = os.pathsep.join([".", *sys.path])
    done = subprocess.run(
        [sys.executable, "script.py"], env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True
    )
    first, second = done.stdout.split()
    assert first == second and done.stderr == "" and not Path("ran").exists()


def test_a_cell_that_diverged_is_finished_until_its_code_changes_and_a_failed_one_is_not(finish):
    def diverge():
        raise NotFiniteError

    def fail():
        raise ValueError("not finite")

    with Trust(objects={"notebook:diverge": diverge, "notebook:fail": fail}).applied():
        diverging, failing, changed = (
            call("notebook:diverge"),
            call("notebook:fail", "b"),
            call("notebook:fail"),
        )
        assert (finish(diverging).diverged, finish(failing).diverged) == (True, False)
    assert list(map(Store(Path("out")).is_due, (diverging, failing, changed))) == [False, True, True]


def test_an_edit_is_never_stored_under_the_other_versions_digest(finish):
    def edit(value):
        Path("edited_helper.py").write_text(f"VALUE = {value}")
        os.utime("edited_helper.py", (0, 0))  # Cached bytecode cannot tell the versions apart.

    Path("edited.py").write_text("def value():\n    from edited_helper import VALUE\n    return VALUE")
    edit(1)
    first, again, too_late = (call("edited:value", name) for name in ("cell", "again", "late"))
    assert finish(first)["value"] == 1
    edit(2)
    assert finish(again)["value"] == 1  # The worker still has the code that the cell was planned with.
    assert finish(call("edited:value"))["value"] == 2
    assert "edited:value has changed" in finish(too_late).message


def test_a_stored_agent_that_changes_while_a_cell_runs_gives_no_result(finish):
    Path("agent.zip").write_text("old")
    with Trust(objects={"notebook:replace": lambda: Path("agent.zip").write_text("new")}).applied():
        cell = Call("cell", "notebook:replace", fingerprints(ENV, {"opponents": ["agent.zip"]}))
        assert "agent.zip has changed" in finish(cell).message


@pytest.mark.parametrize("change", [{"size": 5}, {"act": "relu"}, {"dropout": 0.1}])
def test_a_core_that_reads_a_file_is_keyed_on_what_it_builds(cli, change):
    Path("reading_core.py").write_text(CORE)
    write_settings()
    run = make_run(ENV, {"core": "reading_core:Core"})
    stored = json.loads(json.dumps(fingerprints(ENV, {}, run=run).as_json()))
    stored["model"]["outputs"] = [1.001 * value for value in stored["model"]["outputs"]]
    assert fingerprints(ENV, {}, run=run).differences(stored) == []
    write_settings(**change)
    assert fingerprints(ENV, {}, run=run).differences(stored) == ["reading_core:Core"]


def test_a_result_that_0_2_0_stored_for_a_users_core_still_counts(cli):
    Path("reading_core.py").write_text(CORE)
    write_settings()
    inputs = fingerprints(ENV, {}, run=make_run(ENV, {"core": "reading_core:Core"}))
    released = hashlib.sha256(Path("reading_core.py").read_bytes()).hexdigest()[:16]
    assert inputs.differences({"inputs": {"reading_core:Core": released}}) == []
    assert inputs.differences({"inputs": {"reading_core:Core": "0" * 16}}) == ["reading_core:Core"]


def test_a_package_that_an_opponent_of_one_stage_imports_late_is_part_of_the_key(cli):
    Path("late_package").mkdir()
    Path("late_package/moves.py").write_text("FIRST = 0")
    Path("rival.py").write_text("def play(obs, mask):\n    from late_package.moves import FIRST")
    stage = EarlyStage(share=0.5, options={"opponents": ["rival:play", "random"]})
    before = fingerprints(ENV, {}, run=make_run(ENV).but(curriculum=[stage]))
    Path("late_package/moves.py").write_text("FIRST = 1")
    assert before.differences(before.retaken().as_json()) == ["rival:play"]


def test_weights_are_kept_only_for_the_model_that_they_were_trained_as(cli):
    def weights(episodes):
        Path("mine.toml").write_text(
            f'envs = ["ConcentrationSmall"]\nseeds = [0]\nsteps = 9\nepisodes = {episodes}\n'
            'agents = [{ core = "reading_core:Core", num_envs = 2, curriculum = [] }]'
        )
        cli.text("benchmark mine.toml --out out --workers 1 --trust")
        return {path.read_bytes() for path in Path("out/runs").glob(f"*/{WEIGHTS}")}

    Path("reading_core.py").write_text(CORE)
    write_settings()
    before = weights(4)
    write_settings(act="relu")
    assert len(weights(5) - before) == 1
    assert weights(4).isdisjoint(before)


NOTEBOOK = """
import functools, torch
KINDS, SCALE = {"a", "b", "c"}, 2

def helper(x):
    return x * SCALE if "a" in KINDS else x

class Core(torch.nn.Module):
    gain = torch.ones(2)

    def __init__(self, width, depth=1):
        super().__init__()

    @staticmethod
    def initial_state(tables):
        return (torch.zeros(1, tables, 1),)

    def forward(self, x, state, episode_start):
        return helper(x), state

model = functools.partial(Core, depth=2)
"""


def defined(source):
    exec(source, names := {"__name__": "__main__"})
    return names


@pytest.mark.parametrize(
    ("old", "new"),
    [("}, 2", "}, 3"), ("x * S", "x + S"), ("ones", "zeros"), ("s, 1)", "s, 2)"), ("h=2", "h=3")],
)
def test_an_object_is_keyed_on_its_code_and_values_but_not_on_its_place(old, new):
    moved = "\n\n# A comment.\n" + NOTEBOOK.replace('"a", "b", "c"', '"c", "b", "a"')
    same, again, other = (
        Description(defined(source)["model"]).digest
        for source in (NOTEBOOK, moved, NOTEBOOK.replace(old, new))
    )
    assert same == again != other


def test_a_core_from_a_notebook_is_built_alike_in_a_worker(finish):
    objects = {"notebook:Core": defined(NOTEBOOK)["Core"], "notebook:nothing": lambda: None}
    with Trust(objects=objects).applied():
        inputs = fingerprints(ENV, {}, run=make_run(ENV, {"core": "notebook:Core"}))
        result = finish(Call("cell", "notebook:nothing", inputs))
    assert list(result["inputs"]) == ["notebook:Core"] and len(result["model"]["outputs"]) == 32

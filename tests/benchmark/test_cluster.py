import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import matplotlib
import pytest

from card_experiments.benchmark.config import read_cells
from card_experiments.jobs.cluster import stranded
from card_experiments.jobs.orders import safe_path
from support.ray_cluster import ALONE, QUIET_RAY, can_be_alone

COMMON = 'seeds = [0, 1]\nepisodes = 20\nsteps = 512\nenvs = ["ConcentrationSmall"]\n'


def finished(folder):
    cells = {
        path.name: json.loads(path.read_text()) | {"cpu_seconds": 0, "checksum": 0}
        for path in (folder / "cells").iterdir()
    }
    return cells, {path.parent.name: path.read_bytes() for path in folder.glob("runs/*/weights.safetensors")}


def test_two_nodes_give_the_cells_of_local_processes_and_outlive_the_loss_of_one(cli, tmp_path):
    if not can_be_alone():
        pytest.skip("no network namespace can be made here, and outside one Ray contacts metadata addresses")
    Path("steady.toml").write_text(COMMON + 'agents = [{ agent = "mlp", num_envs = 4 }, "greedy"]')
    Path("stormy.toml").write_text(COMMON + 'agents = ["only_here:learn"]')
    Path("only_here.py").write_text("from support.learners import hang_away_from_the_head as learn")
    Path("dill.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")  # torch imports it if it can.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    with tempfile.TemporaryDirectory() as short_enough_for_sockets:
        places = {"HOME": str(tmp_path), "RAY_TMPDIR": short_enough_for_sockets}
        places |= {"PYTHONPATH": os.pathsep.join(safe_path()), "MPLCONFIGDIR": matplotlib.get_cachedir()}
        done = subprocess.run(
            [*ALONE, sys.executable, "-P", "-m", "support.ray_cluster", "steady.toml", "stormy.toml"],
            env=os.environ | QUIET_RAY | places,
            capture_output=True,
            text=True,
            timeout=1200,
        )
    assert done.returncode == 0, done.stderr
    assert not Path("ran").exists()
    assert len(list(tmp_path.glob("process-*"))) == 2  # The head ran both, each in a process of its own.
    Path("dill.py").unlink()

    cli.text("benchmark steady.toml --out local --workers 1")
    (cells, weights), (local_cells, local_weights) = finished(Path("on-ray")), finished(Path("local"))
    assert len(weights) == 2 and weights == local_weights
    assert len(local_cells) == 3 and all(cells[name] == local_cells[name] for name in local_cells)
    assert (tmp_path / "hanging").exists() and len(cells) == 5
    assert len(list(Path("on-ray").glob("runs/*/notes/given.txt"))) == 2


def test_an_address_with_no_cluster_is_refused_before_ray_starts(cli):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "no Ray cluster answers" in cli.refusal(f"benchmark --ray 127.0.0.1:{closed.getsockname()[1]}")
    assert "HOST:PORT" in cli.refusal("benchmark --ray local")
    assert "ray" not in sys.modules and not list(Path().iterdir())


def test_a_cell_that_only_a_lost_node_could_run_fails_and_a_cluster_with_no_cpu_is_reported(tmp_path, capsys):
    (path := tmp_path / "mixed.toml").write_text(
        COMMON + 'agents = [{ agent = "mlp", threads = 4 }, "greedy"]'
    )
    running = dict(enumerate(read_cells(path)))
    assert stranded(running, [{"CPU": 1}, {"CPU": 4}]) == {} and capsys.readouterr().err == ""
    failures = stranded(running, [{"memory": 1}])
    assert list(failures) == [0, 1] and "needs 4 CPUs" in failures[0].message
    assert "no node has a CPU" in capsys.readouterr().err

"""Running cells on a Ray cluster. A cell's files come back with its result, so no disk need be shared."""

import os
import socket
import sys
import tempfile
from collections.abc import Generator, Mapping, Sequence
from pathlib import Path
from typing import Any

from card_agents.runs.folder import WEIGHTS
from card_agents.system.files import write_atomically
from card_envs.errors import InputError, require
from card_experiments.jobs.store import Failure, Job, Outcome, Store, attempt

RETRIES = 3  # For a cell whose worker or node is lost.
_CONNECT_SECONDS = 10
_LOOK_SECONDS = 30  # With no result for so long, we look at whether the cluster can still give one.
_GPU_SHARE = 0.25  # Our networks are far too small to fill one.


def check_address(address: str) -> None:
    """Ray would retry a wrong address for minutes, and takes some words as an order to start a cluster."""
    require("ray", "--ray")
    if address == "auto":
        return
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if not (host and port.isascii() and port.isdecimal() and int(port) < 2**16):
        raise InputError(f"--ray got {address!r}; it takes HOST:PORT of a running cluster, or auto")
    try:
        socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
    except OSError as error:
        raise InputError(f"no Ray cluster answers at {address}: {error}") from None


def _packed(folder: Path) -> dict[str, bytes]:
    files = [path for path in folder.rglob("*") if path.is_file()]
    # The weights mark a run as finished, so they are written last.
    files.sort(key=lambda path: (path.name == WEIGHTS, path))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def _unpack(files: dict[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        write_atomically(folder / name, content)


def _attempt_and_pack(cell: Job, files: dict[str, bytes]) -> tuple[Outcome, dict[str, bytes]]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary, cell.name)
        _unpack(files, folder)
        return attempt(cell, folder), _packed(folder)


def resources_for(cell: Job, nodes: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """What the cell asks Ray for. Ray would wait for ever for more than any of the `nodes` has."""
    on_gpu = cell.run is not None and "cuda" in cell.run.device
    cpus, gpus = cell.run.threads if cell.run else 1, _GPU_SHARE * on_gpu
    # One CPU is worth waiting for: a cluster that scales may have no worker yet.
    if (cpus > 1 or on_gpu) and not any(
        node.get("CPU", 0) >= cpus and node.get("GPU", 0) >= gpus for node in nodes
    ):
        raise InputError(f"{cell} needs {cpus} CPUs{' and a GPU' * on_gpu} on one node, and no node has that")
    return {"num_cpus": cpus, "num_gpus": gpus}


def stranded(running: Mapping[Any, Job], nodes: Sequence[Mapping[str, float]]) -> dict[Any, Failure]:
    """The tasks for which no node is left. Ray would keep them waiting for ever, and say nothing."""
    if not any(node.get("CPU") for node in nodes):
        print(f"card-envs: no node has a CPU, so {len(running)} cells wait for one to join", file=sys.stderr)
    failures = {}
    for task, cell in running.items():
        try:
            resources_for(cell, nodes)
        except InputError as error:
            failures[task] = Failure(f"a node was lost: {error}")
    return failures


def _live_nodes() -> list[dict[str, float]]:
    import ray

    return [node["Resources"] for node in ray.nodes() if node["Alive"]]


def run_on_ray(
    cells: Sequence[Job], store: Store, address: str
) -> Generator[tuple[Job, Outcome], None, None]:
    """Each cell with its outcome, as it ends."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    import ray

    ray.init(address, log_to_driver=False)
    try:
        remote = ray.remote(max_retries=RETRIES)(_attempt_and_pack)
        nodes = _live_nodes()
        needs: list[Any] = [resources_for(cell, nodes) for cell in cells]
        running = {
            remote.options(**need).remote(cell, _packed(store.prepare(cell)) if cell.run else {}): cell
            for cell, need in zip(cells, needs, strict=True)
        }
        while running:
            ready, _ = ray.wait(list(running), timeout=_LOOK_SECONDS)
            if not ready:
                for task, failure in stranded(running, _live_nodes()).items():
                    ray.cancel(task)
                    yield running.pop(task), failure
                continue
            cell = running.pop(done := ready[0])
            try:
                outcome, files = ray.get(done)
            except ray.exceptions.RayError as error:
                outcome, files = Failure(f"Ray could not run it: {type(error).__name__}", str(error)), {}
            _unpack(files, store.run_folder(cell))
            yield cell, outcome
    finally:
        ray.shutdown()

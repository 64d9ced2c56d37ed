"""Running cells on a Ray cluster. A cell's files come back with its result, so no disk need be shared."""

import os
import socket
import sys
import tempfile
from collections import Counter
from collections.abc import Generator, Mapping, Sequence
from contextlib import ExitStack, chdir
from pathlib import Path
from typing import Any

from card_agents.runs.folder import WEIGHTS
from card_agents.system.files import write_atomically
from card_envs.errors import InputError, require
from card_experiments.jobs.job import Failure, Job, Outcome
from card_experiments.jobs.orders import Order, attempt, orders_for, safe_path
from card_experiments.jobs.store import Store

RETRIES = 3  # For a cell whose worker or node is lost.
_CONNECT_SECONDS = 10
_LOOK_SECONDS = 30  # With no result for so long, we look at whether the cluster can still give one.
_GPU_SHARE = 0.25  # Our networks are far too small to fill one.


def _check_address(address: str) -> None:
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


def _attempt_and_pack(order: Order, name: str, files: dict[str, bytes]) -> tuple[Outcome, dict[str, bytes]]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary, name)
        _unpack(files, folder)
        return attempt(order, folder), _packed(folder)


def _attempt_alone(order: Order, name: str, files: dict[str, bytes]) -> tuple[Outcome, dict[str, bytes]]:
    """Ray keeps one `max_calls` for each function."""
    return _attempt_and_pack(order, name, files)


def _is_on_gpu(cell: Job) -> bool:
    return cell.run is not None and "cuda" in cell.run.device


def needs_own_process(cell: Job) -> bool:
    """Only the end of its process frees a GPU, or forgets a user's modules."""
    return _is_on_gpu(cell) or bool(cell.inputs)


def resources_for(cell: Job, nodes: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """What the cell asks Ray for. Ray would wait for ever for more than any of the `nodes` has."""
    on_gpu = _is_on_gpu(cell)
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


class RayPool:
    """Connects when it first has cells to run, and stays connected until it is closed."""

    def __init__(self, address: str) -> None:
        _check_address(address)
        self._address, self._is_connected, self._undo = address, False, ExitStack()

    def _connect(self) -> None:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        import ray

        # Ray puts the current folder on every worker's path, and the script's folder if that is on ours.
        path, sys.path = sys.path, safe_path()
        try:
            with chdir(self._undo.enter_context(tempfile.TemporaryDirectory())):
                ray.init(self._address, log_to_driver=False)
        finally:
            sys.path = path
        self._undo.callback(ray.shutdown)
        self._is_connected = True

    def run(self, cells: Sequence[Job], store: Store) -> Generator[tuple[Job, Outcome], None, None]:
        """Each cell with its outcome, as it ends."""
        if not self._is_connected:
            self._connect()
        import ray

        nodes, names = _live_nodes(), [cell.name for cell in cells]
        needs: Any = {cell.name: resources_for(cell, nodes) for cell in cells}
        orders, tries = dict(zip(names, orders_for(cells), strict=True)), Counter[str]()
        # We count the retries, since Ray would retry for ever a cell that it kills for its memory.
        shared = ray.remote(max_retries=0)(_attempt_and_pack)
        alone = ray.remote(max_retries=0, max_calls=1)(_attempt_alone)

        def start(cell: Job) -> Any:
            need, files = needs[cell.name], _packed(store.prepare(cell)) if cell.run else {}
            remote = alone if needs_own_process(cell) else shared
            tries[cell.name] += 1
            return remote.options(**need).remote(orders[cell.name], cell.name, files)

        running = {start(cell): cell for cell in cells}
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
                if tries[cell.name] <= RETRIES:
                    running[start(cell)] = cell
                    continue
                outcome, files = Failure(f"Ray could not run it: {type(error).__name__}", str(error)), {}
            _unpack(files, store.run_folder(cell))
            yield cell, outcome

    def close(self) -> None:
        """Leave the cluster, which goes on running."""
        self._is_connected = False
        self._undo.close()

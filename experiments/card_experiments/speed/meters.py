"""Clocks and peaks of memory, on the CPU and on a GPU, and new processes in which to read them afresh."""

import gc
import multiprocessing
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from card_agents.system.devices import usable_device
from card_envs.errors import InputError

Result = TypeVar("Result")
WALL = "wall"  # Given in place of a device, it chooses the wall clock.


def _gpu(device: str) -> Any:
    import torch

    return torch.get_device_module(device)


def measurable_device(name: str) -> str:
    """The device's name, with `auto` settled."""
    if name == "cpu" or (device := usable_device(name)).type == "cpu":
        return "cpu"
    if not hasattr(_gpu(str(device)), "max_memory_allocated"):
        raise InputError(f"torch keeps no peak of memory on {device.type}, so it cannot be measured; try cpu")
    return str(device)


def now(clock: str) -> float:
    """For `cpu`, the process's CPU time. That would miss a GPU's work, so a GPU has the wall clock."""
    if clock == "cpu":
        return time.process_time()
    if clock != WALL:
        _gpu(clock).synchronize(clock)
    return time.perf_counter()


def timed(clock: str, function: Callable[[], Result]) -> tuple[Result, float]:
    """What the function returns, and the seconds that it takes."""
    started = now(clock)
    return function(), now(clock) - started


def time_key(clock: str, unit: str) -> str:
    """The key under which a result keeps a time."""
    return f"{'cpu' if clock == 'cpu' else WALL}_{unit}"


def time_column(result: Mapping[str, Any], unit: str) -> tuple[str, str]:
    """The key of the time that a result has, and its heading."""
    return (f"cpu_{unit}", f"CPU {unit}") if f"cpu_{unit}" in result else (f"wall_{unit}", f"wall {unit}")


def peak_megabytes(device: str = "cpu") -> float:
    """The most that the process has held, or on a GPU the most that its tensors have."""
    if device != "cpu":
        return _gpu(device).max_memory_allocated(device) / 2**20
    if sys.platform == "win32":
        raise InputError("a process's peak of memory can be measured only on Linux and macOS")
    if sys.platform == "linux":  # There `getrusage` starts from the peak of the parent process.
        return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 2**10
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def in_new_process(function: Callable[..., Result], *arguments: Any) -> Result:
    """Its CPU time and its memory are then its alone."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def with_fresh_peak(device: str, function: Callable[..., Result], *arguments: Any) -> Result:
    """A GPU's peak can be reset, but a process's cannot."""
    if device == "cpu":
        return in_new_process(function, *arguments)
    import torch

    gc.collect()
    torch.empty(0, device=device)  # Until its first use, a GPU has no peak to reset.
    _gpu(device).reset_peak_memory_stats(device)
    return function(*arguments)


def python_seconds(*words: str, **environment: str) -> float:
    """How long a whole command of Python takes, by the wall clock."""
    command, variables = [sys.executable, *words], os.environ | environment
    done, seconds = timed(WALL, lambda: subprocess.run(command, env=variables, capture_output=True))
    if done.returncode:
        raise ChildProcessError(f"a timed command failed: {done.stderr.decode(errors='replace')[-300:]}")
    return seconds

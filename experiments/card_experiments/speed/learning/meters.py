"""Time and memory, as each is read on the CPU and on a GPU."""

import gc
import time
from collections.abc import Callable, Mapping
from typing import Any

import torch

from card_agents.system.devices import usable_device
from card_envs.errors import InputError
from card_experiments.speed.learning import processes
from card_experiments.speed.learning.processes import Result


def measurable_device(name: Any) -> str:
    """The device's name, with `auto` settled."""
    device = usable_device(name)
    if device.type == "cpu":
        return "cpu"
    if not hasattr(torch.get_device_module(device), "max_memory_allocated"):
        raise InputError(f"torch keeps no peak of memory on {device.type}, so it cannot be measured; try cpu")
    return str(device)


def clock_name(device: str) -> str:
    """What the keys of times start with. CPU time would leave out a GPU's own work."""
    return "cpu" if device == "cpu" else "wall"


def clock_of(row: Mapping[str, Any], unit: str) -> tuple[str, str]:
    """The key of a result's time, and its heading."""
    return (f"cpu_{unit}", f"CPU {unit}") if f"cpu_{unit}" in row else (f"wall_{unit}", f"wall {unit}")


def now(device: str) -> float:
    """Seconds on the device's clock, once the work that was sent to it is done."""
    if device == "cpu":
        return time.process_time()
    torch.get_device_module(device).synchronize(device)
    return time.perf_counter()


def peak_megabytes(device: str) -> float:
    """The most that the process has held, or on a GPU the most that its tensors have."""
    if device == "cpu":
        return processes.peak_megabytes()
    return torch.get_device_module(device).max_memory_allocated(device) / 2**20


def with_fresh_peak(device: str, function: Callable[..., Result], *arguments: Any) -> Result:
    """A GPU's peak can be reset, but a process's cannot."""
    if device == "cpu":
        return processes.in_new_process(function, *arguments)
    gc.collect()
    torch.empty(0, device=device)  # Until its first use, a GPU has no peak to reset.
    torch.get_device_module(device).reset_peak_memory_stats(device)
    return function(*arguments)

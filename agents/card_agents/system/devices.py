"""Checking the name of a torch device."""

import re
from typing import TYPE_CHECKING, Any

from card_envs.errors import InputError

if TYPE_CHECKING:
    import torch


def device_name(name: Any) -> str:
    """The name as a config keeps it. The device need not be on this machine."""
    text = str(name).strip().lower()
    if not re.fullmatch(r"auto|(cpu|cuda|mps|xpu)(:(0|[1-9][0-9]?))?", text):
        raise InputError(f"device got {name!r}; it takes cpu, cuda, cuda:N, mps, xpu or auto")
    return text


def usable_device(name: Any) -> "torch.device":
    """The device itself. Where Stable-Baselines3 would fall back to the CPU without a word, this refuses."""
    import torch

    text = device_name(name)
    is_accelerated = text != "cpu" and torch.accelerator.is_available()
    found = torch.accelerator.current_accelerator() if is_accelerated else None
    if text == "auto":
        return found or torch.device("cpu")
    device = torch.device(text)
    if device.type != "cpu":
        count = torch.accelerator.device_count() if found is not None and found.type == device.type else 0
        if (device.index or 0) >= count:
            raise InputError(
                f"device got {name!r}, but torch finds {count} {device.type} devices here; try cpu"
            )
    return device


def local_device(name: str) -> str:
    """For trying out a run that may be meant for another machine: its device if it is here, or the CPU."""
    try:
        usable_device(name)
    except InputError:
        return "cpu"
    return name

"""Checking the name of a torch device."""

from typing import Any

import torch

from card_envs.errors import InputError

_TAKES = "it takes cpu, cuda, cuda:N, mps, xpu or auto"


def device_name(name: Any) -> str:
    """The name as a config keeps it. The device need not be on this machine."""
    text = str(name).strip().lower()
    try:
        is_known = text == "auto" or torch.device(text).type in ("cpu", "cuda", "mps", "xpu")
    except RuntimeError:
        is_known = False
    if not is_known:
        raise InputError(f"device got {name!r}; {_TAKES}")
    return text


def usable_device(name: Any) -> torch.device:
    """The device itself. Where Stable-Baselines3 would fall back to the CPU without a word, this refuses."""
    text = device_name(name)
    found = None if text == "cpu" else torch.accelerator.current_accelerator(check_available=True)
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

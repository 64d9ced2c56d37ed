"""Refusing at once what cannot fit in this machine's memory."""

import os
from pathlib import Path

from card_envs.errors import InputError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_NOT_WORTH_ASKING = 2**28


def machine_memory() -> int | None:
    """Bytes of physical memory, or a container's limit. None where the system does not say."""
    try:
        limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    except (AttributeError, ValueError, OSError):
        return None
    texts = (path.read_text().strip() for path in map(Path, _CONTAINER_LIMITS) if os.access(path, os.R_OK))
    return min(limits + [int(text) for text in texts if text.isdecimal()])


def check_memory(size: int, what: str, advice: str) -> None:
    """Raise if `what`, which needs `size` bytes, cannot fit."""
    if size > _NOT_WORTH_ASKING and (memory := machine_memory()) is not None and size > memory:
        raise InputError(
            f"{what} needs about {size / 1e9:,.1f} GB, but this machine has {memory / 1e9:,.1f}: {advice}"
        )

"""Weights on disk: safetensors with a checksum, so that reading runs no code and notices damage."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from card_agents.runs.migrations import FORMAT_VERSION, check_version
from card_agents.system.files import write_atomically
from card_envs.errors import InputError

_KEY = "card_envs"  # One key only: safetensors writes several in an order that varies.


def write_tensors(path: Path, tensors: Mapping[str, Tensor], notes: Mapping[str, Any] | None = None) -> None:
    """Write the tensors, with `notes` that fit in JSON."""
    copies = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    notes = dict(notes or {})
    header = {"format_version": FORMAT_VERSION, "sha256": _digest(copies, notes), "notes": notes}
    write_atomically(path, safetensors.torch.save(copies, {_KEY: json.dumps(header)}))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The tensors and the notes that were written with them."""
    try:
        with safe_open(path, "pt") as file:
            tensors = {name: file.get_tensor(name).clone() for name in file.offset_keys()}
            header = json.loads((file.metadata() or {})[_KEY])
    except SafetensorError as error:
        raise InputError(f"{path} is damaged or not a safetensors file: {error}") from None
    except (KeyError, ValueError):
        raise InputError(
            f"{path} is damaged or was not written by card-envs: its header is missing"
        ) from None
    check_version(header, path)
    if header.get("sha256") != _digest(tensors, header.get("notes")):
        raise InputError(f"{path} is damaged: its contents do not match its checksum")
    return tensors, header["notes"]


def shapes(weights: Mapping[str, Tensor]) -> dict[str, torch.Size]:
    """Two sets of weights fit the same network if these are equal."""
    return {name: tensor.shape for name, tensor in weights.items()}


def _digest(tensors: Mapping[str, Tensor], notes: Any) -> str:
    digest = hashlib.sha256(json.dumps(notes).encode())
    for name in sorted(tensors):
        digest.update(name.encode() + tensors[name].reshape(-1).view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()

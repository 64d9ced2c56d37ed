"""A plain module, from `[batch, time, width]` to the same shape, as a core."""

import inspect
from typing import Any

import torch
from torch import Tensor, nn

from card_agents.cores.boundaries import positions
from card_agents.cores.state import State
from card_envs.errors import InputError


class Rereading(nn.Module):
    """Its state is the episode's inputs so far, which the module reads again at each call."""

    def __init__(self, module: nn.Module, width: int) -> None:
        super().__init__()
        self.module, self._width = module, width
        # A Hugging Face model takes its input by this name, and then has no use for its own embeddings.
        self._takes_embeds = "inputs_embeds" in inspect.signature(module.forward).parameters
        if self._takes_embeds and hasattr(module, "get_input_embeddings"):
            module.get_input_embeddings().requires_grad_(False)  # type: ignore[operator]

    def initial_state(self, n: int) -> State:
        return torch.zeros(0, n, self._width), torch.zeros(1, n, dtype=torch.long)

    def forward(self, x: Tensor, state: State, episode_start: Tensor) -> tuple[Tensor, State]:
        earlier, position = state[0], positions(state[1], episode_start)
        if len(earlier) == 0 and not episode_start[1:].any():
            return self._read(x.transpose(0, 1)).transpose(0, 1), (x, position[-1:] + 1)
        # Each episode gets a row of its own. What fills a row after its episode cannot change the outputs.
        inputs = torch.cat([earlier, x])
        is_last = torch.cat([episode_start[1:], torch.ones_like(episode_start[:1])]).T
        tables, ends = is_last.nonzero().T
        lasts = position[ends, tables]
        places = torch.arange(int(lasts.max()) + 1, device=x.device)
        steps = (len(earlier) + ends - lasts)[:, None] + places
        outputs = self._read(inputs[steps.clamp(max=len(inputs) - 1), tables[:, None]])
        episode = (is_last.flatten().cumsum(0).view_as(is_last) - is_last.long()).T
        return outputs[episode, position], (inputs[-1 - int(position[-1].max()) :], position[-1:] + 1)

    def _read(self, x: Tensor) -> Tensor:
        x = x.contiguous()
        answer = self.module(inputs_embeds=x) if self._takes_embeds else self.module(x)
        y = answer if isinstance(answer, Tensor) else answer[0]
        if y.shape != x.shape:
            raise InputError(
                f"{type(self.module).__name__} must map [batch, time, width] to the same shape, "
                f"but from {tuple(x.shape)} it gave {tuple(y.shape)}"
            )
        return y


def stated(core: Any, name: str) -> int | None:
    """The `max_length`, `state_size` or `state_growth` that a core, or the plain module in it, states."""
    module = core.module if isinstance(core, Rereading) else core
    value = getattr(module, name, None)
    if value is None and name == "max_length":
        value = getattr(getattr(module, "config", None), "max_position_embeddings", None)
    return value if isinstance(value, int) else None

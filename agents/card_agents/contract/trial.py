"""The contract of a module with a state, tried on random inputs."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from card_agents.cores.plain import Rereading, stated
from card_agents.cores.state import State
from card_agents.learners.base import learn_as_it_plays

_STEPS, _TABLES = 70, 3  # Longer than the usual sizes of a chunk.
_TOLERANCE = 2e-3  # Of the largest output. Sums in another order differ by far less.

Forward = Callable[[Any, Tensor, State, Tensor], Any]  # (module, x, state, episode_start) -> (y, state)


class Broken(Exception):
    """The module breaks the contract in the way that the message says."""


def alike(one: Tensor, other: Tensor, tolerance: float = _TOLERANCE) -> bool:
    """Whether two outputs differ by rounding alone."""
    return one.shape == other.shape and bool((one - other).abs().max() <= tolerance * one.abs().max())


class Trial:
    """Each check raises `Broken`. `draw(steps, tables)` gives random inputs on the module's device."""

    def __init__(self, module: nn.Module, forward: Forward, draw: Callable[[int, int], Tensor]) -> None:
        self.module, self._forward, self._draw = module.eval(), forward, draw
        self._limit = stated(module, "max_length")
        self._steps = min(_STEPS, self._limit or _STEPS)
        self._x, self._other = draw(self._steps, _TABLES), draw(self._steps, _TABLES)
        self._restart = self._steps // 2 + 2  # Every table starts at step 0, and table 1 again here.
        self._starts = self._first_only(self._x)
        self._starts[self._restart, 1] = True
        with torch.no_grad():  # It may build tables, or weights, on first use.
            self._call(self._x[:2], self._starts[:2])

    def _first_only(self, x: Tensor) -> Tensor:
        starts = torch.zeros(x.shape[:2], dtype=torch.bool, device=x.device)
        starts[0] = True
        return starts

    def _call(self, x: Tensor, starts: Tensor, state: State | None = None) -> tuple[Tensor, State]:
        if state is None:
            fresh = _checked(self.module.initial_state(x.shape[1]), x.shape[1], "initial_state")  # type: ignore[operator]
            state = tuple(part.to(x.device) for part in fresh)
        given = [part.clone() for part in state]
        y, after = self._forward(self.module, x, state, starts)
        if not y.isfinite().all():
            raise Broken(f"its output is not finite within {len(x):,} steps")
        if not all(map(torch.equal, given, state)):
            raise Broken("forward changes the state that it is given; return a new one")
        return y, _checked(after, x.shape[1], "forward")

    @torch.no_grad()
    def output(self, changed: Any = None) -> Tensor:
        """For the whole sequence, with other inputs at the index `changed`. Dropout draws alike each time."""
        x, device = self._x.clone(), self._x.device
        if changed is not None:
            x[changed] = self._other[changed]
        devices = [] if device.type == "cpu" else [device]
        with torch.random.fork_rng(devices, device_type=device.type.replace("cpu", "cuda")):
            return self._call(x, self._starts)[0]

    @torch.no_grad()
    def check_length(self, steps: int) -> None:
        """That an episode of so many steps gives finite outputs."""
        if self._limit is not None and steps > self._limit:
            raise Broken(f"its stated length is {self._limit:,} steps, and an episode has {steps:,}")
        x = self._draw(steps, 1)
        try:
            self._call(x, self._first_only(x))
        except (RuntimeError, IndexError, ValueError, AssertionError) as error:
            raise Broken(
                f"it cannot take an episode of {steps:,} steps ({error}); "
                "if it has a limit, state that as its max_length"
            ) from error

    @torch.no_grad()
    def shake(self) -> None:
        """Weights that start at zero would hide a fault until training had moved them."""
        for weight in self.module.parameters():
            if weight.requires_grad:
                weight.add_(0.02 * torch.randn_like(weight))

    @torch.no_grad()
    def check_independence(self) -> None:
        """That an output depends on its own table's inputs so far, and on nothing else."""
        plain = self.output()
        if not alike(plain[:, 1:], self.output((slice(None), 0))[:, 1:]):
            is_plain = isinstance(self.module, Rereading)
            layout = "[batch, time, width], as with batch_first=True" if is_plain else "[steps, tables, ...]"
            raise Broken(f"one table's output depends on another table's input; the layout is {layout}")
        for step in (1, self._steps // 2, self._steps - 1):
            if not alike(plain[:step], self.output(slice(step, None))[:step]):
                raise Broken("an output depends on the input of a later step")

    @torch.no_grad()
    def check_state(self) -> None:
        """That the state holds all the memory, is cleared by `episode_start`, and can be batched anew."""
        plain, used = self._call(self._x, self._starts)
        if not alike(plain, self._call(self._x, self._starts)[0]):
            raise Broken(
                "the same call gives two outputs; keep all memory in the state, and no chance in eval mode"
            )
        if not alike(plain, self._call(self._x, self._starts, used)[0]):
            raise Broken("episode_start at the first step does not clear the state")
        later = self._x[self._restart :]
        if not alike(plain[self._restart :, 1], self._call(later, self._first_only(later))[0][:, 1]):
            raise Broken("episode_start in the middle of a sequence does not clear the state")
        for size, pieces in ((1, "single steps"), (9, "shorter sequences")):
            outputs, state = [], None
            for x, starts in zip(self._x.split(size), self._starts.split(size), strict=True):
                y, state = self._call(x, starts, state)
                outputs.append(y)
            if not alike(plain, torch.cat(outputs)):
                raise Broken(f"a whole sequence gives other outputs than the same inputs as {pieces}")
        self._check_batching(plain)

    def _check_batching(self, plain: Tensor) -> None:
        (early, late), (first, rest) = (each.tensor_split([-3]) for each in (self._x, self._starts))
        young, state = self._call(early[:1], first[:1])[1], self._call(early, first)[1]
        alone = tuple(part[:, 2:] for part in state)
        if not alike(plain[-3:, 2:], self._call(late[:, 2:], rest[:, 2:], alone)[0]):
            raise Broken("a table gives other outputs once the others have left the batch")
        padded = tuple(
            torch.cat([torch.zeros_like(part[:3]), part]) if len(part) > len(was) else part
            for part, was in zip(state, young, strict=True)
        )
        if not alike(plain[-3:], self._call(late, rest, padded)[0]):
            raise Broken("it does not ignore rows of zeros that are put before a state that grows")

    def check_gradients(self) -> None:
        """That gradients are finite, and reach back to the inputs that an output depends on."""
        learn_as_it_plays(self.module)
        x = self._x.clone().requires_grad_(self._x.is_floating_point())
        for _ in range(2):  # A graph that is kept from one pass to the next fails only in the second.
            last = self._call(x, self._starts)[0][-1]
            if last.requires_grad:
                (last * torch.randn_like(last)).sum().backward()
        gradients = [each.grad for each in (x, *self.module.parameters()) if each.grad is not None]
        if not all(each.isfinite().all() for each in gradients):
            raise Broken("its gradients are not finite")
        for lag in (0, 1, 4, self._steps - 1) if x.requires_grad else ():
            matters = not alike(self.output()[-1], self.output(-1 - lag)[-1])
            if matters and (x.grad is None or not x.grad[-1 - lag].any()):
                raise Broken(f"an output depends on the input {lag} steps before, but no gradient reaches it")


def _checked(state: Any, tables: int, source: str) -> State:
    if not isinstance(state, tuple) or not all(isinstance(part, Tensor) for part in state):
        raise Broken(f"the state from {source} must be a tuple of tensors, not {type(state).__name__}")
    for part in state:
        if part.dim() < 2 or part.shape[1] != tables:
            raise Broken(
                f"the state from {source} must have the tables on axis 1, but for {tables} tables "
                f"it has shape {tuple(part.shape)}"
            )
    return state

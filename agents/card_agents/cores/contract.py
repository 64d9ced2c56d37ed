"""`check_core`: the contract that a core must keep, tried on random inputs."""

from typing import Any

import torch
from torch import Tensor, nn

from card_agents.networks.inputs import State
from card_agents.runs.catalogue import CORE_WIDTH, core_class
from card_agents.system.devices import usable_device
from card_envs.errors import InputError

# Longer than the usual sizes of a chunk. Every table starts at step 0, and table 1 again at `_RESTART`.
_STEPS, _TABLES, _RESTART = 70, 3, 37
_TOLERANCE = 2e-3  # Of the largest output. Sums in another order differ by far less.


class _Broken(Exception):
    pass


def check_core(
    core: type[nn.Module] | str, width: int = CORE_WIDTH, device: Any = "cpu", **settings: Any
) -> None:
    """Raise `InputError`, naming the fault, unless `core` keeps the contract in docs/cores.md.

    A whole sequence must equal single steps, `episode_start` must clear the state, no output may depend on
    the future or on another table, and gradients must reach back to the inputs that an output depends on.
    `core` is a class, "module:Class" or one of our names, and `settings` go to its constructor.
    """
    built, where = core_class(core), usable_device(device)
    try:
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            torch.default_generator.manual_seed(0)
            _Trial(built(width, **settings), width, where).run()
    except InputError:
        raise
    except _Broken as fault:
        raise InputError(f"core {built.__name__} breaks the contract: {fault}") from None
    except Exception as error:
        raise InputError(
            f"core {built.__name__} failed its check with {type(error).__name__}: {error}"
        ) from error


class _Trial:
    def __init__(self, core: Any, width: int, device: torch.device) -> None:
        with torch.no_grad():  # Weights that start at zero would hide a fault until training had moved them.
            for weight in core.parameters():
                weight += 0.02 * torch.randn_like(weight)
        self._core, self._device = core.to(device).eval(), device
        self._x, self._other = torch.randn(2, _STEPS, _TABLES, width).to(device)
        self._starts = torch.zeros(_STEPS, _TABLES, dtype=torch.bool, device=device)
        self._starts[0] = self._starts[_RESTART, 1] = True

    def run(self) -> None:
        with torch.no_grad():
            self._check_independence()
            self._check_clearing()
            self._check_pieces()
        self._core.train()
        self._check_gradients()

    def _checked(self, state: Any, source: str) -> State:
        if not isinstance(state, tuple) or not all(isinstance(part, Tensor) for part in state):
            raise _Broken(f"the state from {source} must be a tuple of tensors, not {type(state).__name__}")
        for part in state:
            if part.dim() < 2 or part.shape[1] != _TABLES:
                raise _Broken(
                    f"the state from {source} must have the tables on axis 1, but for {_TABLES} tables "
                    f"it has shape {tuple(part.shape)}"
                )
        return state

    def _call(self, x: Tensor, starts: Tensor, state: State | None = None) -> tuple[Tensor, State]:
        if state is None:
            fresh = self._checked(self._core.initial_state(_TABLES), "initial_state")
            state = tuple(part.to(self._device) for part in fresh)
        given = [part.clone() for part in state]
        answer = self._core(x, state, starts)
        if not (isinstance(answer, tuple) and len(answer) == 2 and isinstance(answer[0], Tensor)):
            raise _Broken("forward must return (y, state)")
        if answer[0].shape != x.shape:
            raise _Broken(f"y must have the shape of x, {tuple(x.shape)}, not {tuple(answer[0].shape)}")
        if not answer[0].isfinite().all():
            raise _Broken("its output is not finite")
        if not all(map(torch.equal, given, state)):
            raise _Broken("forward changes the state that it is given; return a new one")
        return answer[0], self._checked(answer[1], "forward")

    def _output(self, changed: Any = None) -> Tensor:
        """For the whole sequence, with other inputs at the index `changed`. Dropout draws alike each time."""
        x = self._x.clone()
        if changed is not None:
            x[changed] = self._other[changed]
        with torch.random.fork_rng(
            devices=[] if self._device.type == "cpu" else [self._device],
            device_type=self._device.type.replace("cpu", "cuda"),
        ):
            return self._call(x, self._starts)[0]

    def _check_independence(self) -> None:
        if not _alike(*(self._call(self._x, self._starts)[0] for _ in range(2))):
            raise _Broken(
                "the same call gives two outputs; keep all memory in the state, and no chance in eval mode"
            )
        for training in (True, False):  # Batch normalisation mixes steps and tables only in training.
            self._core.train(training)
            plain = self._output()
            if not _alike(plain[:, 1:], self._output((slice(None), 0))[:, 1:]):
                raise _Broken("one table's output depends on another table's input")
            for step in (1, _STEPS // 2, _STEPS - 1):
                if not _alike(plain[:step], self._output(slice(step, None))[:step]):
                    raise _Broken("an output depends on the input of a later step")

    def _check_clearing(self) -> None:
        plain, used = self._call(self._x, self._starts)
        if not _alike(plain, self._call(self._x, self._starts, used)[0]):
            raise _Broken("episode_start at the first step does not clear the state")
        starts = torch.zeros_like(self._starts[_RESTART:])
        starts[0] = True
        if not _alike(plain[_RESTART:, 1], self._call(self._x[_RESTART:], starts)[0][:, 1]):
            raise _Broken("episode_start in the middle of a sequence does not clear the state")

    def _check_pieces(self) -> None:
        whole = self._output()
        for size, pieces in ((1, "single steps"), (9, "shorter sequences")):
            outputs, state = [], None
            for x, starts in zip(self._x.split(size), self._starts.split(size), strict=True):
                y, state = self._call(x, starts, state)
                outputs.append(y)
            if not _alike(whole, torch.cat(outputs)):
                raise _Broken(f"a whole sequence gives other outputs than the same inputs as {pieces}")

    def _check_gradients(self) -> None:
        x = self._x.clone().requires_grad_()
        last = self._call(x, self._starts)[0][-1]
        if last.requires_grad:
            (last * self._other[0]).sum().backward()
        gradient = torch.zeros_like(x) if x.grad is None else x.grad
        if not gradient.isfinite().all():
            raise _Broken("its gradients are not finite")
        with torch.no_grad():
            for lag in (0, 1, 4, _STEPS - 1):
                matters = not _alike(self._output()[-1], self._output(-1 - lag)[-1])
                if matters and not gradient[-1 - lag].any():
                    raise _Broken(
                        f"an output depends on the input {lag} steps before, but no gradient reaches it"
                    )


def _alike(one: Tensor, other: Tensor) -> bool:
    return bool((one - other).abs().max() <= _TOLERANCE * one.abs().max())

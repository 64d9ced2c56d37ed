"""Reading a pickle without running it.

An allow-list in `find_class` is not enough, since a pickle can call what it finds with any arguments. So
`read` only notes what a pickle asks for, and `rebuilt` makes the few kinds of data that it knows.
"""

import io
import pickle
import sys
from collections import deque
from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import Any

import numpy as np

from card_agents.runs.migrations import MOVED_MODULES
from card_agents.user_input.trust import current_trust
from card_envs.engine.definition.fields import Field, Fields

# Classes whose instances are no more than their attributes.
_RECORDS = {
    "gymnasium.spaces.box:Box",
    "gymnasium.spaces.dict:Dict",
    "gymnasium.spaces.discrete:Discrete",
    "gymnasium.spaces.multi_binary:MultiBinary",
    "gymnasium.spaces.multi_discrete:MultiDiscrete",
    "stable_baselines3.common.running_mean_std:RunningMeanStd",
    "stable_baselines3.common.utils:ConstantSchedule",
    "stable_baselines3.common.utils:FloatSchedule",
    "stable_baselines3.common.utils:LinearSchedule",
    f"{Field.__module__}:Field",
    f"{Fields.__module__}:Fields",
}


class NeedsCodeError(Exception):
    """Only running the pickle would give the value. The argument is the "module:name" that it asks for."""


class Request:
    """Stands for a call that a pickle asks for, and a subclass for each thing that it names."""

    reference: str
    arguments: tuple[Any, ...]
    items: list[Any]
    state: Any = None

    def __new__(cls, *arguments: Any) -> "Request":
        request = super().__new__(cls)
        request.arguments, request.items = arguments, []
        return request

    def __call__(self, *arguments: Any) -> "Request":
        return self

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        self.items.append((key, value))

    def append(self, item: Any) -> None:
        self.items.append(item)


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        return type("Request", (Request,), {"reference": f"{MOVED_MODULES.get(module, module)}:{name}"})


class _Runner(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module not in sys.modules:
            current_trust().admit(module)
        return super().find_class(MOVED_MODULES.get(module, module), name)


def read(content: bytes) -> Any:
    """A pickle's value, with a `Request` wherever it would import or call something."""
    return _Reader(io.BytesIO(content)).load()


def run(content: bytes) -> Any:
    """A pickle's value, for which it may run any code."""
    return _Runner(io.BytesIO(content)).load()


def _no_class(reference: str) -> type:
    raise NeedsCodeError(reference)


def rebuilt(value: Any, find_class: Callable[[str], type] = _no_class) -> Any:
    """What `read` gave, with real objects. `find_class` gives the classes that it may hold, uncalled."""
    again = partial(rebuilt, find_class=find_class)
    if isinstance(value, dict):
        return {again(key): again(each) for key, each in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return type(value)(map(again, value))
    if isinstance(value, type):
        return find_class(value.reference)  # type: ignore[attr-defined]
    if not isinstance(value, Request):
        return value
    if value.reference in _RECORDS:
        return record(resolve_name(value.reference), value.state)
    match value.reference.replace("numpy.core.", "numpy._core."):
        case "builtins:slice":
            return slice(*again(value.arguments))
        case "collections:OrderedDict":
            return dict(again(value.items))
        case "collections:deque":
            return deque(again(value.items), *again(value.arguments[1:]))
        case "functools:partial":
            function, arguments, keywords, _ = again(value.state)
            return partial(function, *arguments, **keywords)
        case "numpy:dtype" if np.dtype(value.arguments[0]).kind in "biuf":
            return np.dtype(np.dtype(value.arguments[0]).newbyteorder(value.state[1]).str)
        case "numpy._core.multiarray:scalar":
            return _array(value.arguments[1], value.arguments[0], (), "C")[()]
        case "numpy._core.numeric:_frombuffer":
            return _array(*value.arguments)
        case "numpy._core.multiarray:_reconstruct":
            _, shape, dtype, is_fortran, content = value.state
            return _array(content, dtype, shape, "F" if is_fortran else "C")
    raise NeedsCodeError(value.reference)


def record(kind: Any, attributes: dict[str, Any]) -> Any:
    """An instance with these attributes, which hold only data. A space gets no random generator."""
    made = object.__new__(kind)
    vars(made).update(
        rebuilt({name: None if name == "_np_random" else each for name, each in attributes.items()})
    )
    return made


def _array(content: bytes, dtype: Request, shape: tuple[int, ...], order: Any) -> np.ndarray:
    return np.frombuffer(content, rebuilt(dtype)).reshape(shape, order=order).copy()

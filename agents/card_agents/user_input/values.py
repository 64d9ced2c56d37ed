"""Names and values as people type them."""

import difflib
import shlex
from collections.abc import Collection, Mapping
from functools import cache
from typing import Annotated, Any

from card_envs.errors import InputError, require

Range = tuple[float, float]
_IN_WORDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", list: "a list"}


def normal_key(key: Any) -> str:
    """A name in which letter case, dashes and spaces no longer matter."""
    return str(key).strip().lower().replace("-", "_").replace(" ", "_")


def normal_keys(section: Any, what: str) -> dict[str, Any]:
    """The section under its `normal_key`s. `what` names it in an error."""
    if not isinstance(section, Mapping):
        raise InputError(f"{what} got {section!r}; it takes a section of names and values")
    normal: dict[str, Any] = {}
    for key, value in section.items():
        if normal_key(key) in normal:
            raise InputError(f"{what} has {normal_key(key)} twice")
        normal[normal_key(key)] = value
    return normal


def refuse_unknown(given: Collection[str], known: Collection[str], what: str) -> None:
    """Name the first of the `given` keys that is not known, and what may have been meant."""
    for key in given:
        if key not in known:
            near = difflib.get_close_matches(key, known, 1)
            hint = f"did you mean {near[0]}?" if near else f"it takes {', '.join(known) or 'none'}"
            raise InputError(f"unknown key {key!r} in {what}; {hint}")


def converted(name: str, value: Any, kind: type, within: Range | None = None) -> Any:
    """`value` as a `kind`. "1e6" and 1e6 are whole numbers."""
    try:
        return _adapter(kind, within).validate_python(cleaned(value, kind))
    except ValueError:
        raise wrong_value(name, value, kind, within) from None


def cleaned(value: Any, kind: Any) -> Any:
    """A number goes by way of its text, so that True is none, and a long integer loses no digits."""
    if kind in (int, float):
        text = str(value).strip()
        return int(text) if kind is int and text.replace("_", "").isdecimal() else float(text)
    return value.strip() if isinstance(value, str) else value


def wrong_value(name: str, value: Any, kind: Any, within: Range | None) -> InputError:
    """The error for a value that is not a `kind`, or not within its range."""
    span = "" if within is None else " from {:,} to {:,}".format(*within)
    return InputError(f"{name} got {value!r}; it takes {_IN_WORDS[kind]}{span}")


@cache
def _adapter(kind: type, within: Range | None) -> Any:
    require("train", "reading settings", "pydantic")
    from pydantic import Field, TypeAdapter

    low, high = within or (None, None)
    checked: Any = Annotated[kind, Field(ge=low, le=high, allow_inf_nan=False if kind is float else None)]
    return TypeAdapter(checked)


def set_flags(options: Mapping[str, Any]) -> str:
    """These options as a user types them in a shell."""
    typed = {
        name: ",".join(map(str, each)) if isinstance(each, list) else each for name, each in options.items()
    }
    return shlex.join(word for name, value in typed.items() for word in ("--set", f"{name}={value}"))

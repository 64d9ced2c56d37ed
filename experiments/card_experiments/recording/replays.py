"""The replay file. Reading one checks its form; `playback` checks it against the rules."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from reprlib import repr as brief
from typing import Any

from card_envs.engine.definition.options import is_integer
from card_envs.engine.runtime.seeds import SEED_LIMIT
from card_envs.errors import InputError

FORMAT_VERSION = 1
MAX_BYTES = 4_000_000


@dataclass
class Seat:
    player: str  # A scripted player's name if there are no actions, and otherwise only a label.
    actions: list[int] | None = None  # One for each step that the seat attends.
    checks: bytearray | None = None  # For each action, one byte of a checksum of it and its observation.


@dataclass
class Replay:
    env: str
    options: dict[str, Any]
    seed: int
    seats: dict[str, Seat]
    result: dict[str, float] | None = None  # None if the game was left unfinished.


def format_replay(replay: Replay) -> str:
    seats = []
    for name, seat in replay.seats.items():
        entry = {"player": seat.player, "actions": seat.actions, "checks": seat.checks and seat.checks.hex()}
        kept = {key: value for key, value in entry.items() if isinstance(value, str | list)}
        seats.append(f"    {json.dumps(name)}: {json.dumps(kept)}")
    head = {"format_version": FORMAT_VERSION, **vars(replay)}
    lines = [f'  "{key}": {json.dumps(value)},' for key, value in head.items() if key != "seats"]
    text = "\n".join(["{", *lines, '  "seats": {', ",\n".join(seats), "  }", "}", ""])
    if len(text) > MAX_BYTES:
        raise InputError(f"this game is too long for a replay: the limit is {MAX_BYTES:,} bytes")
    return text


def parse_replay(text: str) -> Replay:
    top = _object(_json(text), "the file")
    version = top.get("format_version", FORMAT_VERSION)
    if not is_integer(version) or version != FORMAT_VERSION:
        raise InputError(f"format_version is {brief(version)}; this release reads version {FORMAT_VERSION}")
    check_keys(top, "the file", ("format_version", "env", "seed", "seats"), ("options", "result"))
    env, seed, result = top["env"], top["seed"], top.get("result")
    _expect(isinstance(env, str), "env", env, "an id")
    _expect(is_integer(seed) and 0 <= seed < SEED_LIMIT, "seed", seed, "a whole number in 0..2**64-1")
    if result is not None:
        for name, value in _object(result, "result").items():
            is_number = (is_integer(value) or isinstance(value, float)) and abs(value) < 1e300
            _expect(is_number, f"result {brief(name)}", value, "a number")
    seats = {
        name: _seat(seat, f"seat {brief(name)}") for name, seat in _object(top["seats"], "seats").items()
    }
    return Replay(env, _object(top.get("options", {}), "options"), seed, seats, result)


def _json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats, parse_float=_number)
    except InputError:
        raise
    except json.JSONDecodeError as error:
        raise InputError(
            f"it is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}"
        ) from None
    except (ValueError, RecursionError):
        raise InputError("it holds a number too long, or lists too deep, for a replay") from None


def _number(text: str) -> float:
    """JSON has one kind of number, and some tools write 3 as 3.0."""
    value = float(text)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = {}
    for key, value in pairs:
        if key in found:
            raise InputError(f"the key {brief(key)} is given twice")
        found[key] = value
    return found


def _expect(holds: bool, where: str, value: Any, wanted: str) -> None:
    if not holds:
        raise InputError(f"{where} is {brief(value)}; it should be {wanted}")


def _object(value: Any, where: str) -> dict[str, Any]:
    _expect(isinstance(value, dict), where, value, "a JSON object")
    return value


def check_keys(
    found: Collection[str], where: str, required: Collection[str], optional: Collection[str] = ()
) -> None:
    for key in found:
        if key not in required and key not in optional:
            known = ", ".join([*required, *optional])
            raise InputError(f"unknown key {brief(key)} in {where}; the keys are {known}")
    for key in required:
        if key not in found:
            raise InputError(f"the key {key!r} is missing from {where}")


def _seat(entry: Any, where: str) -> Seat:
    check_keys(_object(entry, where), where, ("player",), ("actions", "checks"))
    player, actions, checks = entry["player"], entry.get("actions"), entry.get("checks")
    _expect(isinstance(player, str), f"player of {where}", player, "a name")
    _expect(isinstance(actions, list | None), f"actions of {where}", actions, "a list")
    for number, action in enumerate(actions or (), start=1):
        _expect(is_integer(action), f"action {number} of {where}", action, "a whole number")
    if checks is None:
        return Seat(player, actions)
    if actions is None:
        raise InputError(f"{where} has checks but no actions")
    try:
        return Seat(player, actions, bytearray.fromhex(checks))
    except (TypeError, ValueError):
        raise InputError(
            f"checks of {where} are {brief(checks)}; they should be pairs of hex digits"
        ) from None

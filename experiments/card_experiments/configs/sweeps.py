"""A list where a config expects one value stands for each of its values in turn."""

import itertools
import math
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from card_agents.cores.names import joined_name, split_name
from card_agents.user_input.values import normal_key
from card_envs.errors import InputError
from card_experiments.configs.model_choice import core_named

MAX_POINTS = 1_000
_SECTIONS = ("settings", "network_settings", "options")
# These take a list as their one value, and so are swept by a list of lists.
_LISTS = ("curriculum", "ladder", "opponents")


def sweep(
    section: Mapping[str, Any], lists: Collection[str] = ()
) -> Iterator[tuple[dict[str, Any], list[str]]]:
    """Every combination of the section's lists, each with words such as `learning_rate=0.001` for its name.

    `lists` names further keys whose one value is a list.
    """
    places: dict[tuple[str, ...], Any] = {(key,): value for key, value in section.items()}
    for key in _SECTIONS:
        if isinstance(section.get(key), Mapping):
            places |= {(key, inner): value for inner, value in section[key].items()}
    axes = {place: value for place, value in places.items() if _is_swept(normal_key(place[-1]), value, lists)}
    if math.prod(map(len, axes.values())) > MAX_POINTS:
        raise InputError(f"a sweep may have up to {MAX_POINTS:,} combinations")
    for values in itertools.product(*axes.values()):
        point = {key: dict(value) if isinstance(value, Mapping) else value for key, value in section.items()}
        for (*outer, key), value in zip(axes, values, strict=True):
            (point[outer[0]] if outer else point)[key] = value
        yield point, [f"{normal_key(place[-1])}={value}" for place, value in zip(axes, values, strict=True)]


def _is_swept(key: str, value: Any, lists: Collection[str]) -> bool:
    if not isinstance(value, list) or not value or key == "name":
        return False
    return all(isinstance(each, list) for each in value) if key in _LISTS or key in lists else True


def swept_cores(text: str) -> list[str]:
    """A name for each point of "delta(heads=[2, 4])"."""
    name, settings = split_name(text)
    if not settings:
        return [text]
    defaults = core_named(name).defaults()
    lists = [normal_key(key) for key, value in defaults.items() if isinstance(value, list)]
    return [joined_name(name, point) for point, _ in sweep(settings, lists)]

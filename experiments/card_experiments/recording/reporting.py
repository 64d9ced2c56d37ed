"""A played game as text."""

from collections.abc import Iterator, Mapping
from typing import Any

from card_experiments.recording.sitting import Sitting


def figures(result: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {round(value, 3) + 0.0:g}" for name, value in result.items())


def summary(sitting: Sitting) -> dict[str, Any]:
    replay, metrics = sitting.replay(), sitting.result()
    return {
        "env": replay.env,
        "options": dict(sorted(replay.options.items())),
        "seed": replay.seed,
        "players": {name: seat.player for name, seat in replay.seats.items()},
        "finished": sitting.over,
        "return": metrics.pop("return"),
        "metrics": metrics,
    }


def summary_line(sitting: Sitting) -> str:
    replay, state = sitting.replay(), "" if sitting.over else ", unfinished"
    return f"{replay.env}, seed {replay.seed}{state}: {figures(sitting.result())}"


def steps_as_text(sitting: Sitting) -> Iterator[str]:
    options, describe = sitting.variant.options, sitting.variant.game.module("text").describe
    names = options.action_names(sitting.seat)
    for number, (action, reward, *_) in enumerate(sitting.steps):
        move = "others play" if action is None else names[action]
        heading = f"step {number}: {move}, reward {reward:.4g}" if number else "the deal"
        yield f"--- {heading}\n{describe(options, sitting.scene(number).view, sitting.seat)}"

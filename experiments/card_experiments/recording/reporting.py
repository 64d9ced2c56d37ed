"""A played game as text."""

from collections.abc import Iterator, Mapping
from typing import Any

from card_experiments.recording.recorded_game import RecordedGame


def figures(result: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {round(value, 3) + 0.0:g}" for name, value in result.items())


def summary(recorded: RecordedGame) -> dict[str, Any]:
    replay, metrics = recorded.replay(), recorded.result()
    return {
        "env": replay.env,
        "options": dict(sorted(replay.options.items())),
        "seed": replay.seed,
        "players": {name: seat.player for name, seat in replay.seats.items()},
        "finished": recorded.over,
        "return": metrics.pop("return"),
        "metrics": metrics,
    }


def summary_line(recorded: RecordedGame) -> str:
    replay, state = recorded.replay(), "" if recorded.over else ", unfinished"
    return f"{replay.env}, seed {replay.seed}{state}: {figures(recorded.result())}"


def steps_as_text(recorded: RecordedGame) -> Iterator[str]:
    options, describe = recorded.variant.options, recorded.variant.game.module("text").describe
    names = options.action_names(recorded.seat)
    for number, (action, reward, *_) in enumerate(recorded.steps):
        move = "others play" if action is None else names[action]
        heading = f"step {number}: {move}, reward {reward:.4g}" if number else "the deal"
        yield f"--- {heading}\n{describe(options, recorded.scene(number).view, recorded.seat)}"

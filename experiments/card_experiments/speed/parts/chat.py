"""The Inspect task against a chat server that takes its time, with one connection and with sixteen."""

import tempfile
import time
from collections.abc import Callable
from typing import Any

from card_experiments.speed.chat_server import MODEL, serving
from card_experiments.speed.meters import python_seconds

GAME, EPISODES, REPLY_SECONDS, CONNECTIONS = "Lottery", 96, 0.2, (1, 16)


def _timed(connections: int) -> dict[str, float]:
    asked = []

    def player(messages: Any) -> str:
        asked.append(time.perf_counter())
        time.sleep(REPLY_SECONDS)
        return "stake 1"

    with serving(player) as environment, tempfile.TemporaryDirectory() as logs:
        words = f"card_envs/play -T game={GAME} -T episodes={EPISODES} --model {MODEL} --display none"
        flags = "--max-connections", str(connections), "--log-dir", logs
        whole = python_seconds("-m", "inspect_ai", "eval", *words.split(), *flags, **environment)
    playing = asked[-1] + REPLY_SECONDS - asked[0]
    return {"connections": connections, "replies": len(asked), "seconds": whole, "playing_seconds": playing}


def measure(tell: Callable[[str], None], device: str = "cpu") -> list[dict[str, float]]:
    runs = []
    for connections in CONNECTIONS:
        tell(f"playing with --max-connections {connections}")
        runs.append(_timed(connections))
    return runs


def tables(results: list[dict[str, float]]) -> list[list[list[str]]]:
    one, many = results
    lines = [["seconds", "one connection", f"{many['connections']} connections", "times as fast"]]
    for key, title in {
        "seconds": "the whole command",
        "playing_seconds": "from first request to last reply",
    }.items():
        lines.append([title, f"{one[key]:.1f}", f"{many[key]:.1f}", f"{one[key] / many[key]:.1f}"])
    return [lines]

"""What thinking costs: an agent's score against the time that each of its answers takes."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from card_agents.policies.by_name import find_policy, with_opponents_found
from card_agents.system.files import replacing
from card_envs.engine.definition.options import number
from card_envs.engine.definition.records import Array
from card_envs.errors import InputError
from card_envs.registry import card_ids, describe, has_batch, options_to_match
from card_experiments.evaluation.episodes import Observer, play_episodes
from card_experiments.evaluation.report import show_figure
from card_experiments.evaluation.scoring import compare, package_versions, scores_under

FORMAT = 1
TICKS = (0, 1, 2, 3, 4, 6, 8)
_TIMED_EPISODES, _LONGEST_LATENCY_MS = 5, 60_000
_SLOWEST_TICKS = 3.5  # With no time scale given, the slowest agent's step lasts so long.


class _Stopwatch(Observer):
    def __init__(self) -> None:
        self.milliseconds: list[float] = []

    def before(self, masks: Array) -> None:
        self._asked_at = time.perf_counter()

    def after(self, live: Array, observations: Any, rewards: Array, info: dict[str, Any]) -> None:
        self.milliseconds.append(1000 * (time.perf_counter() - self._asked_at))


def _step_ms(policy: Any, env_id: str, options: Mapping[str, Any]) -> float:
    """The median time of one step at one table, on the wall clock."""
    watch = _Stopwatch()
    play_episodes(policy, env_id, _TIMED_EPISODES, 0, False, options, observer=watch, most_tables=1)
    return statistics.median(watch.milliseconds)


def latency_curves(
    agents: Sequence[str],
    env_id: str,
    options: Mapping[str, Any],
    time_scale: float | None,
    deals: tuple[int | None, int, bool],
    announce: Callable[[str], None],
) -> dict[str, Any]:
    """Each agent's scores at several latencies, one of which is its own step's time over `time_scale`.

    `deals` are the episodes, the seed and `deterministic`, as `compare` takes them.
    """
    seated = with_opponents_found(env_id, options)
    variant = describe(env_id, **seated)
    handicap, tick_ms = variant.game.handicap, getattr(variant.options, "tick_ms", None)
    if handicap is None or tick_ms is None or not has_batch(env_id):
        raise InputError(f"latency is measured on an id with a simulated clock, and {env_id} has none")
    number(0.001, 100_000).or_none().check("time_scale", time_scale)
    if handicap.option in options:
        raise InputError(f"option {handicap.option} does not apply here: it is what the command varies")
    policies = {agent: find_policy(agent, env_id, seated) for agent in agents}
    times = {agent: _step_ms(policy, env_id, seated) for agent, policy in policies.items()}
    scale = time_scale or max(float(f"{max(times.values()) / (_SLOWEST_TICKS * tick_ms):.2g}"), 0.001)
    prompt, rows = compare(policies, env_id, *deals, seated), []
    if (result := prompt.results[0])["score"] is None:
        raise InputError(f"there is no score, since {result['score_reason']}")
    for place, (agent, own_ms) in enumerate(times.items()):
        announce(f"playing {agent}")
        own = min(own_ms / scale, _LONGEST_LATENCY_MS)
        delays = [ticks * tick_ms for ticks in sorted({*TICKS, int(own // tick_ms)})]
        scores = scores_under(
            [{handicap.option: ms} for ms in delays], policies[agent], prompt, seated, place
        )
        curve = [{"latency_ms": ms, "score": score} for ms, score in zip(delays, scores, strict=True)]
        marked = {"latency_ms": own, "score": scores[delays.index(own // tick_ms * tick_ms)]}
        rows.append({"agent": agent, "step_ms": own_ms, "own": marked, "curve": curve})
    context = {key: result[key] for key in ("env", "episodes", "seed", "deterministic")}
    return context | {
        "options": dict(options),
        "time_scale": scale,
        "wall_clock": _on_the_wall_clock(env_id, options, scale),
        "agents": rows,
        "versions": package_versions(),
        "format": FORMAT,
    }


def _on_the_wall_clock(env_id: str, options: Mapping[str, Any], scale: float) -> dict[str, Any] | None:
    """The id and options under which the same game is played on the wall clock, if it can be."""
    game = describe(env_id).game
    for other in card_ids():
        if not has_batch(other) and describe(other).game == game:
            return {"env": other, "options": options_to_match(other, env_id, options) | {"time_scale": scale}}
    return None


def table(result: Mapping[str, Any], names: Sequence[str]) -> list[list[str]]:
    """A column for each agent, after a header."""
    rows = result["agents"]
    curves = [{point["latency_ms"]: point["score"] for point in row["curve"]} for row in rows]
    return [
        ["latency", *names],
        *(
            [f"{ms} ms", *(show_figure(curve.get(ms)) for curve in curves)]
            for ms in sorted({ms for curve in curves for ms in curve})
        ),
        ["its step, in real ms", *(f"{row['step_ms']:.3g}" for row in rows)],
        ["in ms of the game", *(f"{row['own']['latency_ms']:.0f}" for row in rows)],
        ["its score there", *(show_figure(row["own"]["score"]) for row in rows)],
    ]


def draw(result: Mapping[str, Any], labels: Sequence[str], path: Path) -> None:
    """A curve for each agent, with a star at its own latency."""
    import matplotlib
    from matplotlib.figure import Figure

    from card_experiments.evaluation.picture_text import STYLE, add_legend

    with matplotlib.rc_context(STYLE):
        figure, handles = Figure(figsize=(7, 4.4), layout="constrained"), []
        axes = figure.subplots()
        for place, row in enumerate(result["agents"]):
            x, color = [point["latency_ms"] for point in row["curve"]], f"C{place}"
            mean, low, high = (
                [point["score"][part] for point in row["curve"]] for part in ("mean", "low", "high")
            )
            handles += axes.plot(x, mean, ".-", color=color)
            axes.fill_between(x, low, high, color=color, alpha=0.15, linewidth=0)
            # Only whole ticks count, so the star stands at the last one.
            own = max(each for each in x if each <= row["own"]["latency_ms"])
            axes.plot(
                own, row["own"]["score"]["mean"], "*", color=color, markersize=16, markeredgecolor="black"
            )
        game, scale = result["env"].rpartition("/")[2], result["time_scale"]
        title = f"{game}: a star is an agent's own step, at time_scale={scale:g}"
        axes.set(xlabel="latency of each answer (ms of the game)", ylabel="score")
        axes.set_title(title, fontsize="medium")
        axes.grid(alpha=0.3)
        named = [
            f"{label} ({row['step_ms']:.2g} ms)" for label, row in zip(labels, result["agents"], strict=True)
        ]
        add_legend(figure, handles, named, 3)
        with replacing(path) as draft:
            figure.savefig(draft, dpi=100)

"""Steps a second of our games and of the peers that are installed."""

import statistics
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from itertools import product
from typing import Any

from card_experiments.speed.meters import WALL
from card_experiments.speed.parts.stepping import ours, peers
from card_experiments.speed.turns import rates_in_turns

_SB3_TABLES = 256


def measure(
    tell: Callable[[str], None],
    ids: Sequence[str],
    batches: Sequence[int],
    threads: Sequence[int],
    rounds: int,
    seconds: float,
) -> list[dict[str, Any]]:
    """A row for each subject. The first id is measured through every API."""
    tell("recording the actions to replay")
    entries = [
        ours.batched(env_id, encoding, *case)
        for env_id in ids
        for encoding in (("tokens", "features") if env_id == ids[0] else ("tokens",))
        for case in product(batches, threads, ours.PLAYS)
    ]
    entries += [ours.single(ids[0], play) for play in ours.PLAYS]
    entries += [ours.filling(ids[0], tables) for tables in batches]
    if find_spec("stable_baselines3"):
        entries += [ours.batched(ids[0], "tokens", _SB3_TABLES, 1, play, sb3=True) for play in ours.PLAYS]
    if not (others := list(peers.installed(batches, threads))):
        tell('no peer is installed: run pip install ".[peers]" in the card-envs folder for ratios')
    measured = rates_in_turns(dict(entries + others), rounds, WALL, seconds, tell)
    rates = {subject: statistics.median(own) for subject, own in measured.items()}
    popgym = {subject.play: rate for subject, rate in rates.items() if subject.suite == "POPGym"}
    envpool = [rate for subject, rate in rates.items() if (subject.suite, subject.threads) == ("EnvPool", 1)]
    return [
        {
            **subject._asdict(),
            "steps_per_second": rate,
            "times_popgym": rate / popgym[subject.play] if popgym else None,
            "times_envpool": rate / max(envpool) if envpool else None,
        }
        for subject, rate in rates.items()
    ]


def tables(rows: list[dict[str, Any]]) -> list[list[list[str]]]:
    lines = [[*ours.Subject._fields, "steps/s", "x POPGym", "x EnvPool"]]
    for row in rows:
        *labels, rate, popgym, envpool = row.values()
        ratios = ("-" if ratio is None else f"{ratio:.3g}" for ratio in (popgym, envpool))
        lines.append([*map(str, labels), f"{rate:,.0f}", *ratios])
    return [lines]

"""Writing a run's folder."""

import csv
import io
import json
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from card_agents.runs.folder import (
    CHECKPOINT,
    CONFIG,
    EVALUATION,
    METRICS,
    WEIGHTS,
    read_run,
)
from card_agents.runs.migrations import FORMAT_VERSION
from card_agents.runs.run import Run
from card_agents.runs.tensors import read_tensors, write_tensors
from card_agents.system.files import DRAFTS, write_atomically
from card_envs.errors import InputError
from card_envs.registry import describe
from card_experiments.evaluation.scoring import package_versions
from card_experiments.training.checkpoint import Checkpoint
from card_experiments.training.curve import draw_curve
from card_experiments.training.events import add_events, event_files

CURVE = "curve.png"
EVENTS = "tensorboard"
FILES = (WEIGHTS, CHECKPOINT, EVALUATION, CURVE, METRICS, CONFIG)

_PACKAGES = ("sb3-contrib", "stable-baselines3", "torch")


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def has(self, name: str) -> bool:
        return (self.path / name).exists()

    def refuse_if_used(self, overwrite: bool) -> None:
        """Only a run of ours is ever replaced."""
        found = [
            *filter(self.has, FILES),
            *(f"{EVENTS}/{path.name}" for path in event_files(self.path / EVENTS)),
        ]
        if found and not self._is_run():
            raise InputError(
                f"{self.path} is not a run's folder, but has its own {', '.join(found)}: choose another --out"
            )
        if not found or overwrite:
            return
        replaces = (
            f"--overwrite, which deletes {', '.join(filter(self.has, FILES))} and the run's {EVENTS} files"
        )
        if self.has(WEIGHTS):
            raise InputError(f"{self.path} holds a finished run: choose another --out, or add {replaces}")
        raise InputError(f"{self.path} holds an unfinished run: add --resume to go on, or {replaces}")

    def _is_run(self) -> bool:
        """A run with a damaged config still counts, if its weights or its checkpoint are ours."""
        for name, read in (
            (CONFIG, lambda path: read_run(path.parent)),
            (WEIGHTS, read_tensors),
            (CHECKPOINT, read_tensors),
        ):
            with suppress(InputError, OSError):
                read(self.path / name)
                return True
        return False

    def start(self, run: Run, first: Checkpoint) -> None:
        for old in [*(self.path / name for name in FILES), *event_files(self.path / EVENTS)]:
            old.unlink(missing_ok=True)
        self.write_config(run)
        first.write(self.path / CHECKPOINT)

    def write_config(self, run: Run, **notes: Any) -> None:
        fields, actions = run.spaces()
        record = {
            "format_version": FORMAT_VERSION,
            **run.as_config(),
            "labels": run.had_labels,
            "game": describe(run.env).game.name,
            "observation_size": fields.size,
            "actions": int(actions.n),
            "versions": package_versions() | {name: version(name) for name in _PACKAGES},
            **notes,
        }
        write_atomically(self.path / CONFIG, json.dumps(record, indent=2) + "\n")

    def last_checkpoint(self) -> Checkpoint:
        for folder in (self.path, self.path / EVENTS):
            for draft in folder.glob(DRAFTS):  # Left by a kill in the middle of a write.
                draft.unlink()
        return Checkpoint.read(self.path / CHECKPOINT) if self.has(CHECKPOINT) else Checkpoint()

    def save(self, checkpoint: Checkpoint) -> None:
        checkpoint.write(self.path / CHECKPOINT)
        text = io.StringIO()
        columns = dict.fromkeys(name for row in checkpoint.rows for name in row)
        writer = csv.DictWriter(text, list(columns), lineterminator="\n")
        writer.writeheader()
        writer.writerows(checkpoint.rows)
        write_atomically(self.path / METRICS, text.getvalue())
        add_events(self.path / EVENTS, checkpoint.rows)

    def finish(self, run: Run, checkpoint: Checkpoint, with_curve: bool) -> None:
        self.save(checkpoint)
        if with_curve:
            draw_curve(self.path / CURVE, run, checkpoint.rows)
        notes = {"steps": checkpoint.steps} | ({"probe": checkpoint.probe} if checkpoint.probe else {})
        write_tensors(self.path / WEIGHTS, checkpoint.weights, notes)
        (self.path / CHECKPOINT).unlink()

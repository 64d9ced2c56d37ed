"""Sending a cell to a worker together with the command's trust, and carrying it out there."""

import json
import os
import pickle
import sys
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cloudpickle

import card_agents
import card_envs
import card_experiments
from card_agents.system.files import write_atomically
from card_agents.user_input.trust import IMPORTED, Trust, current_trust
from card_envs.engine.runtime.policies import NotFiniteError
from card_envs.errors import InputError
from card_experiments.jobs.job import Changed, Failure, Job, Outcome
from card_experiments.jobs.sources import is_users, remember_sources
from card_experiments.jobs.store import INPUTS


def safe_path() -> list[str]:
    """`sys.path` without the current folder, whose stray files any library's optional import would run."""
    ours = {Path(each.__path__[0]).parent.resolve() for each in (card_envs, card_agents, card_experiments)}
    unsafe = {Path.cwd().resolve()} - ours
    return [os.path.abspath(entry) for entry in sys.path if Path(entry).resolve() not in unsafe]


def _workers_trust() -> Trust:
    """A worker has not imported what this program has, and so is told that those modules are allowed."""
    trust = current_trust()
    trust = replace(trust, folder=trust.folder or os.getcwd(), modules=set(trust.modules), objects={})
    for name, module in list(sys.modules.items()):
        file = getattr(getattr(module, "__spec__", None), "origin", None)
        if name != "__main__" and file and os.path.isabs(file) and is_users(name, file):
            trust.admit(name)
    return trust


@dataclass(frozen=True)
class Order:
    """The cell stays pickled until the trust is in force, since unpickling may import a user's module."""

    trust: Trust
    current_folder: str
    pickled: bytes


def orders_for(cells: Sequence[Job]) -> list[Order]:
    """One for each cell, under the trust that is in force."""
    trust, objects = _workers_trust(), current_trust().objects
    try:
        return [Order(trust, os.getcwd(), cloudpickle.dumps((cell, objects, IMPORTED))) for cell in cells]
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(f"{', '.join(objects) or 'a cell'} cannot be sent to a worker: {error}") from None


def attempt(order: Order, folder: Path) -> Outcome:
    """Execute the cell, in a worker. Whatever goes wrong is this cell's alone."""
    try:
        if os.path.isdir(order.current_folder):  # On a cluster it need not be.
            os.chdir(order.current_folder)
        sys.path[:] = safe_path()
        remember_sources()
        with order.trust.applied():
            cell, objects, imported = pickle.loads(order.pickled)
            order.trust.objects.update(objects)
            IMPORTED.update(imported)
            return _checked_outcome(cell, folder)
    except (Exception, SystemExit) as error:
        return _failure(error)


def _checked_outcome(cell: Job, folder: Path) -> Outcome:
    """The inputs are taken again afterwards, because a cell reads its files more than once."""
    inputs = cell.inputs.retaken().as_json()
    if changed := cell.inputs.differences(inputs):
        return Changed(f"{', '.join(changed)} has changed since this program read it: run the program again")
    outcome = _outcome(cell, folder, inputs)
    if changed := cell.inputs.differences(cell.inputs.retaken().as_json()):
        return Failure(f"{', '.join(changed)} has changed while the cell ran")
    if cell.run is not None:
        write_atomically(folder / INPUTS, json.dumps(inputs))
    return outcome


def _outcome(cell: Job, folder: Path, inputs: dict[str, Any]) -> Outcome:
    try:
        return json.loads(json.dumps(cell.execute(folder) | inputs))
    except NotFiniteError as error:
        return Failure(str(error), diverged=True)
    except Exception as error:
        return _failure(error)


def _failure(error: BaseException) -> Failure:
    return Failure(" ".join(f"{type(error).__name__}: {error}".split()), traceback.format_exc())

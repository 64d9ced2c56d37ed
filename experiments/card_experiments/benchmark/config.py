"""From a benchmark's TOML file to its cells. Every mistake is met here, before any cell runs."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from card_agents.catalogue import AGENTS, network_defaults
from card_agents.importing import import_object
from card_agents.settings import LIMITS, converted, normal_key, normal_keys, refuse_unknown
from card_envs.errors import InputError
from card_envs.registry import describe, has_batch, refuse_batch, resolve_id
from card_experiments.benchmark.cells import Cell, Task
from card_experiments.benchmark.fingerprints import fingerprints
from card_experiments.benchmark.sweeps import sweep
from card_experiments.episodes import MAX_EPISODES, MAX_SEED
from card_experiments.lookup import find_policy, with_opponents_found
from card_experiments.training.config import make_config, read_config_file
from card_experiments.typed import options_as_meant

SHIPPED = Path(__file__).parent / "configs"
MAX_CELLS = 10_000
_INHERITED = ("agents", "seeds", "steps", "episodes", "evaluation_seed", "device")
_DEFAULTS = {"seeds": [0, 1, 2], "evaluation_seed": 1}
_LIMITS = LIMITS | {"episodes": (1, MAX_EPISODES), "evaluation_seed": (0, MAX_SEED)}
_CHOICES = ("agent", "network", "core")
_SET_BY_THE_TASK = ("env", "options", "steps", "seed")


def config_path(name: str) -> Path:
    """A shipped config by its name, or else a file."""
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.toml"))}
    path = shipped.get(name, Path(name).expanduser())
    if not path.is_file():
        raise InputError(f"{name!r} is neither a config file nor one of {', '.join(shipped)}")
    return path


def read_cells(path: Path, device: str | None = None) -> list[Cell]:
    """The cells of a config. `device` overrides every device in it."""
    table = normal_keys(read_config_file(path), str(path))
    refuse_unknown(table, ("format_version", "envs", *_INHERITED), str(path))
    inherited = _DEFAULTS | {key: table[key] for key in _INHERITED if key in table}
    cells: list[Cell] = []
    for entry in _list(table, "envs"):
        for cell in _cells_of(entry, inherited, device):
            cells.append(cell)
            if len(cells) > MAX_CELLS:
                raise InputError(f"{path} has more than {MAX_CELLS:,} cells, which is the limit")
    for name, count in Counter(map(str, cells)).items():
        if count > 1:
            raise InputError(f"{path} has {name} twice; give one of them another name")
    return cells


def _list(table: dict[str, Any], key: str) -> list[Any]:
    value = table.get(key)
    if not isinstance(value, list) or not 0 < len(value) <= MAX_CELLS:
        got = "is missing" if value is None else f"got {value!r:.80}"
        raise InputError(f"{key} {got}; it takes a list in [brackets], of 1 to {MAX_CELLS:,} entries")
    return value


def _cells_of(entry: Any, inherited: dict[str, Any], device: str | None) -> Iterator[Cell]:
    own = normal_keys({"id": entry} if isinstance(entry, str) else entry, "an entry of envs")
    refuse_unknown(own, ("id", "name", "options", "latency_ms", *_INHERITED), "an entry of envs")
    if "id" not in own:
        raise InputError('an entry of envs has no id, such as id = "Concentration"')
    table = inherited | own
    seeds = [converted("seed", seed, 0) for seed in _list(table, "seeds")]
    for point, words in sweep({key: table[key] for key in ("options", "steps") if key in table}):
        task = _task(table | point)
        task = replace(
            task, label=", ".join([task.label, *(w for w in words if w not in task.label.split(", "))])
        )
        try:
            for agent in _list(table, "agents"):
                for label, entry in _swept_agents(agent):
                    devices = (
                        {"device": table["device"]} if "device" in table else {},
                        {"device": device} if device else {},
                    )
                    yield from _agent_cells(task, label, entry, seeds, devices)
        except InputError as error:
            raise InputError(f"on {task.label}: {error}") from None


def _task(table: dict[str, Any]) -> Task:
    typed, options = converted("id", table["id"], ""), normal_keys(table.get("options", {}), "options")
    env_id = resolve_id(typed)
    options = options_as_meant(env_id, options)
    if not has_batch(env_id):
        refuse_batch()
    try:
        json.dumps(options, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"the options of {typed} must fit in JSON: {error}") from None
    found = with_opponents_found(env_id, options)
    episodes = describe(env_id, **found).options.evaluation_episodes()
    listed = _list(table, "latency_ms") if "latency_ms" in table else []
    delays = [converted("latency_ms", ms, 0) for ms in listed]
    for ms in delays:
        describe(env_id, **found | {"latency_ms": ms})
    label = ", ".join([env_id.removeprefix("CardEnvs/"), *(f"{name}={options[name]}" for name in options)])
    module = typed.rpartition(":")[0]  # A worker must import it too.
    return Task(
        label=converted("name", table.get("name", label), ""),
        env=f"{module}:{env_id}" if module else env_id,
        options=options,
        steps=converted("steps", table["steps"], 0) if "steps" in table else make_config(env_id).steps,
        episodes=converted("episodes", table.get("episodes", episodes), 0, _LIMITS),
        evaluation_seed=converted("evaluation_seed", table["evaluation_seed"], 0, _LIMITS),
        latency_ms=delays,
    )


def _swept_agents(entry: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """An entry of `agents` as one labelled table for each point of its sweep."""
    table = normal_keys({"agent": entry} if isinstance(entry, str) else entry, "an entry of agents")
    if not table.keys() & _CHOICES:
        raise InputError('an entry of agents has no agent, such as agent = "gru" or core = "lstm"')
    name = converted("name", table.pop("name"), "") if "name" in table else None
    for choice, choice_words in sweep({key: table[key] for key in _CHOICES if key in table}):
        typed = {key: converted(key, value, "") for key, value in choice.items()}
        label = _plain_name(typed) if name is None else ", ".join([name, *choice_words])
        for point, words in sweep(table | typed, _list_settings(typed)):
            yield ", ".join([label, *words]), point


def _plain_name(choice: dict[str, str]) -> str:
    if "core" in choice:
        return (
            f"{normal_key(choice['core'])} core" if normal_key(choice["core"]) in AGENTS else choice["core"]
        )
    agent = choice.get("agent", choice.get("network", ""))
    return normal_key(agent) if normal_key(agent) in AGENTS else agent


def _list_settings(choice: dict[str, str]) -> list[str]:
    """The settings of a user's network or core that take a list as their one value."""
    network, core = (name if ":" in (name := choice.get(key, "")) else None for key in ("network", "core"))
    return [
        normal_key(name) for name, value in network_defaults(network, core).items() if isinstance(value, list)
    ]


def _agent_cells(
    task: Task,
    label: str,
    table: dict[str, Any],
    seeds: list[int],
    devices: tuple[dict[str, Any], dict[str, Any]],
) -> Iterator[Cell]:
    """`devices` are the layers below and above the agent's own table."""
    agent = table.get("agent", "")
    if "network" in table or "core" in table or normal_key(agent) in AGENTS:
        for key in (key for key in _SET_BY_THE_TASK if key in table):
            raise InputError(f"agent {label} cannot set {key}: all agents on an id get the same")
        run = make_config(
            task.env, devices[0], table, {"options": task.options, "steps": task.steps}, devices[1]
        )
        opponents = [stage["options"].get("opponents") for stage in run.curriculum]
        inputs = fingerprints(task.env, task.options, [run.core, run.network, *opponents])
        yield from (
            Cell(task, label, "ours", run.agent, seed, replace(run, seed=seed), inputs) for seed in seeds
        )
        return
    refuse_unknown(table, ("agent", "name"), f"the entry of agent {agent}")
    if ":" in agent and not Path(agent).exists():
        if not callable(import_object(agent)):
            raise InputError(f"{agent} is not a learner: a function f(env_id, options, steps, seed, out)")
        inputs = fingerprints(task.env, task.options, [agent])
        yield from (Cell(task, label, "learner", agent, seed, inputs=inputs) for seed in seeds)
        return
    try:
        find_policy(agent, task.env, task.options)
    except InputError as error:
        raise InputError(f"{error}. The agents that train are {', '.join(AGENTS)}") from None
    yield Cell(task, label, "fixed", agent, inputs=fingerprints(task.env, task.options, [agent]))

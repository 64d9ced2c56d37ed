"""From a benchmark's TOML file to its cells. Every mistake is met here, before any cell runs."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from card_agents.policies.by_name import find_policy, with_opponents_found
from card_agents.runs.catalogue import AGENTS
from card_agents.runs.run import SEEDS, STEPS
from card_agents.user_input.importing import import_object
from card_agents.user_input.values import converted, normal_key, normal_keys, refuse_unknown
from card_envs.errors import InputError
from card_envs.registry import describe, has_batch, refuse_batch, resolve_id
from card_experiments.benchmark.cells import Cell, Task
from card_experiments.benchmark.migrations import EarlierRuns, earlier_runs, run_that_agrees
from card_experiments.benchmark.shipped import RECIPES, SHIPPED
from card_experiments.configs.files import read_config_file
from card_experiments.configs.layers import read_layer
from card_experiments.configs.model_choice import choose_model
from card_experiments.configs.option_parsing import options_as_meant
from card_experiments.configs.resolving import make_run
from card_experiments.configs.sweeps import sweep, swept_cores
from card_experiments.configs.tuned import tuning_for
from card_experiments.evaluation.episodes import MAX_EPISODES, MAX_SEED
from card_experiments.jobs.fingerprints import fingerprints
from card_experiments.training.rehearsal import check_model

MAX_CELLS = 10_000
_INHERITED = ("agents", "seeds", "steps", "episodes", "evaluation_seed", "device")
_Table = dict[str, Any]
_DEFAULTS = {"seeds": [0, 1, 2], "evaluation_seed": 1}
_CHOICES = ("agent", "network", "core")
_SET_BY_THE_TASK = ("env", "options", "steps", "seed")


def config_path(name: str) -> Path:
    """A shipped config by its name, or else a file."""
    path = SHIPPED.get(name, Path(name).expanduser())
    if not path.is_file():
        raise InputError(f"{name!r} is neither a config file nor one of {', '.join(SHIPPED)}")
    return path


def read_cells(path: Path, device: str | None = None, reported: Path | None = None) -> list[Cell]:
    """The cells of a config. `device` overrides every device in it.

    If an earlier release filled the folder that is to be `reported`, its defaults take the place of today's.
    """
    earlier = earlier_runs(reported) if reported else {}
    section = normal_keys(read_config_file(path), str(path))
    refuse_unknown(section, ("format_version", "envs", "recipes", *_INHERITED), str(path))
    inherited = _DEFAULTS | {key: section[key] for key in _INHERITED if key in section}
    recipes = read_config_file(RECIPES) | normal_keys(section.get("recipes", {}), "recipes")
    cells: list[Cell] = []
    for entry in _list(section, "envs"):
        for cell in _cells_of(entry, inherited, recipes, device, earlier):
            cells.append(cell)
            if len(cells) > MAX_CELLS:
                raise InputError(f"{path} has more than {MAX_CELLS:,} cells, which is the limit")
    for name, count in Counter(map(str, cells)).items():
        if count > 1:
            raise InputError(f"{path} has {name} twice; give one of them another name")
    return cells


def _list(section: _Table, key: str) -> list[Any]:
    value = section.get(key)
    if not isinstance(value, list) or not 0 < len(value) <= MAX_CELLS:
        got = "is missing" if value is None else f"got {value!r:.80}"
        raise InputError(f"{key} {got}; it takes a list in [brackets], of 1 to {MAX_CELLS:,} entries")
    return value


def _cells_of(
    entry: Any, inherited: _Table, recipes: _Table, device: str | None, earlier: EarlierRuns
) -> Iterator[Cell]:
    own = normal_keys({"id": entry} if isinstance(entry, str) else entry, "an entry of envs")
    if "id" not in own:
        raise InputError('an entry of envs has no id, such as id = "Concentration"')
    section = inherited | own
    seeds = [converted("seed", seed, int, SEEDS) for seed in _list(section, "seeds")]
    devices = {"device": section.get("device")}, {"device": device}
    for point, words in sweep({key: section[key] for key in ("id", "options", "steps") if key in section}):
        handicap = describe(converted("id", point["id"], str)).game.handicap
        known = ("id", "name", "options", *([handicap.option] if handicap else []), *_INHERITED)
        refuse_unknown(own, known, f"the entry of {point['id']}")
        task = _task(section | point, words)
        try:
            for agent in _list(section, "agents"):
                for label, table in _swept_agents(agent, recipes, task.env):
                    yield from _agent_cells(task, label, table, seeds, devices, earlier)
        except InputError as error:
            raise InputError(f"on {task.label}: {error}") from None


def _task(section: _Table, swept: list[str]) -> Task:
    typed, options = converted("id", section["id"], str), normal_keys(section.get("options", {}), "options")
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
    if "name" in section:
        words = [converted("name", section["name"], str), *swept]
    else:
        words = [env_id.removeprefix("CardEnvs/"), *(f"{name}={options[name]}" for name in options)]
        words += [word for word in swept if word.startswith("steps=")]
    module = typed.rpartition(":")[0]  # A worker must import it too.
    return Task(
        label=", ".join(words),
        env=f"{module}:{env_id}" if module else env_id,
        options=options,
        steps=converted("steps", section["steps"], int, STEPS)
        if "steps" in section
        else make_run(env_id).steps,
        episodes=converted("episodes", section.get("episodes", episodes), int, (1, MAX_EPISODES)),
        evaluation_seed=converted("evaluation_seed", section["evaluation_seed"], int, (0, MAX_SEED)),
        handicap_values=_handicap_values(section, env_id, found),
    )


def _handicap_values(section: _Table, env_id: str, options: dict[str, Any]) -> list[int]:
    handicap = describe(env_id).game.handicap
    if handicap is None or handicap.option not in section:
        return []
    values = [converted(handicap.option, value, int) for value in _list(section, handicap.option)]
    for value in values:
        describe(env_id, **options | {handicap.option: value})
    return values


def _swept_agents(entry: Any, recipes: _Table, env_id: str) -> Iterator[tuple[str, _Table]]:
    """An entry of `agents` as one labelled table for each point of its sweep."""
    own = normal_keys({"agent": entry} if isinstance(entry, str) else entry, "an entry of agents")
    for recipe, recipe_words in sweep({"recipe": own.pop("recipe")} if "recipe" in own else {}):
        section = _with_recipe(own, normal_key(recipe["recipe"]), recipes) if recipe else dict(own)
        if not section.keys() & _CHOICES:
            raise InputError('an entry of agents has no agent, such as agent = "gru" or core = "lstm"')
        name = converted("name", section.pop("name"), str) if "name" in section else None
        if isinstance(section.get("core"), str) and len(cores := swept_cores(section["core"])) > 1:
            section["core"] = cores
        for choice, choice_words in sweep({key: section[key] for key in _CHOICES if key in section}):
            typed = {key: converted(key, value, str) for key, value in choice.items()}
            first = [_plain_name(typed)] if name is None else [name, *choice_words]
            for point, words in sweep(section | typed, _list_settings(typed, env_id)):
                yield ", ".join([*first, *recipe_words, *words]), point


def _with_recipe(own: _Table, name: str, recipes: _Table) -> _Table:
    """The agent's own keys override the recipe's, also within a section such as `network_settings`."""
    refuse_unknown([name], recipes, "the recipes")
    recipe = normal_keys(recipes[name], f"recipe {name}")
    shared = [key for key in own if isinstance(own[key], dict) and isinstance(recipe.get(key), dict)]
    return recipe | own | {key: normal_keys(recipe[key], key) | normal_keys(own[key], key) for key in shared}


def _plain_name(choice: dict[str, str]) -> str:
    typed = choice.get("core") or choice.get("agent") or choice.get("network", "")
    return normal_key(typed) + " core" * ("core" in choice) if normal_key(typed) in AGENTS else typed


def _is_ours_to_train(section: _Table) -> bool:
    return "network" in section or "core" in section or normal_key(section["agent"]) in AGENTS


def _list_settings(choice: _Table, env_id: str) -> list[str]:
    """The settings of the model that take a list as their one value."""
    if not _is_ours_to_train(choice):
        return []
    model = choose_model(
        [read_layer(resolve_id(env_id), "the entry", choice)], tuning_for(resolve_id(env_id), {}).default
    )
    return [normal_key(name) for name, value in model.defaults().items() if isinstance(value, list)]


def _agent_cells(
    task: Task,
    label: str,
    section: _Table,
    seeds: list[int],
    devices: tuple[_Table, _Table],
    earlier: EarlierRuns,
) -> Iterator[Cell]:
    """`devices` are the layers below and above the agent's own table."""
    if _is_ours_to_train(section):
        for key in (key for key in _SET_BY_THE_TASK if key in section):
            raise InputError(f"agent {label} cannot set {key}: all agents on an id get the same")
        configs = (devices[0], section, {"options": task.options, "steps": task.steps}, devices[1])
        run = run_that_agrees(earlier.get((task.label, label), []), configs) or make_run(task.env, *configs)
        check_model(run)
        inputs = fingerprints(task.env, task.options, run=run)
        yield from (
            Cell(task, label, "ours", run.model.agent, seed, run.but(seed=seed), inputs) for seed in seeds
        )
        return
    agent = section["agent"]
    refuse_unknown(section, ("agent", "name"), f"the entry of agent {agent}")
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

"""What a run is: general settings, then the id's defaults, then a config file, then the caller's words."""

import json
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from card_agents.catalogue import AGENTS, CORE, CORES, CUSTOM, NETWORKS, core_class, network_defaults
from card_agents.loading import network_options, spaces_of, without_opponents
from card_agents.runs import (
    ADDED_ENTRIES,
    ADDED_SETTINGS,
    check_version,
    had_labels,
    is_run_folder,
    read_config_text,
)
from card_agents.settings import converted, limits_for, normal_key, normal_keys, overlay, refuse_unknown
from card_agents.trust import allow_imports
from card_envs.errors import InputError, require
from card_envs.registry import describe, keywords_of, resolve_id
from card_experiments.defaults import GENERAL_AGENT, GENERAL_STEPS, defaults_for
from card_experiments.lookup import with_opponents_found
from card_experiments.training.origins import origin_of
from card_experiments.typed import options_as_meant

MAX_ROLLOUT_STEPS = 2**22
MAX_STAGES = 100

_RECORDS = (
    "format_version",
    "versions",
    "game",
    "observation_size",
    "actions",
    "labels",
)  # In a run's config.json.
_CHOICES = ("env", "agent", "network", "core", "device", "init")
_SCALARS = ("steps", "seed", "threads", "self_play")
_TABLES = ("options", "settings", "network_settings", "curriculum", "ladder")


@dataclass(frozen=True)
class RunConfig:
    """Everything that decides a run's weights."""

    env: str
    options: dict[str, Any]
    agent: str
    network: str | None
    steps: int
    seed: int
    threads: int
    self_play: bool
    settings: dict[str, Any]
    network_settings: dict[str, Any]
    curriculum: list[dict[str, Any]]  # Earlier stages: each a share of the steps, options and settings.
    core: str | None = None
    ladder: list[dict[str, Any]] = field(default_factory=list)  # Options of the rungs below the game itself.
    device: str = "cpu"
    init: dict[str, Any] | None = None  # The run whose weights it starts from: see `origins`.

    @property
    def had_labels(self) -> bool:
        return had_labels(vars(self))

    @property
    def network_options(self) -> dict[str, Any]:
        """Those of the variant that the network is built for."""
        return network_options(self.env, self.options, self.ladder)

    @property
    def label(self) -> str:
        """What tables and pictures call the agent."""
        return self.core or self.network or self.agent

    def identity(self) -> dict[str, Any]:
        """What makes two runs the same experiment. A key that is newer than format 1 counts only if it is
        used, so that stored results keep their names."""
        unused = ADDED_ENTRIES | {"device": self.device}
        kept = {key: value for key, value in asdict(self).items() if (key, value) not in unused.items()}
        return kept | {
            "settings": {k: v for k, v in self.settings.items() if (k, v) not in ADDED_SETTINGS.items()}
        }

    def first_difference(self, other: "RunConfig") -> str | None:
        mine, theirs = (asdict(config) | config.settings for config in (self, other))
        for key in [
            *(each.name for each in fields(self) if each.name not in ("settings", "device")),
            *self.settings,
        ]:
            if mine[key] != theirs.get(key):
                return f"{key} {mine[key]!r}, not {theirs.get(key)!r}"
        return None


def make_config(env_id: str, *layers: Mapping[str, Any]) -> RunConfig:
    """A checked config from tables in the form of a config file. A later table overrides an earlier one."""
    require("train", "training")
    env_id = resolve_id(env_id)
    tables = [normal_keys(layer, "the config") for layer in layers]
    for table in tables:
        if "env" in table and resolve_id(converted("env", table["env"], "")) != env_id:
            raise InputError(f"the config is for env {table['env']}, not {env_id}")
    options = _options_of(tables)
    default, tuned = defaults_for(env_id, options_as_meant(env_id, options))
    init, inherited = origin_of(env_id, tables, options)
    tables = [inherited, *tables]
    agent, network, core = _choose_agent(tables, default)
    config = RunConfig(
        env=env_id,
        options={},
        agent=agent,
        network=network,
        steps=GENERAL_STEPS,
        seed=0,
        threads=1,
        self_play=False,
        settings=dict(AGENTS[agent].settings),
        network_settings=network_defaults(network, core),
        curriculum=[],
        core=core,
        init=init,
    )
    # A user's network, and every core, gets the very settings that our generic `gru` gets.
    for table in tuned.get(GENERAL_AGENT if agent in (CUSTOM, CORE) else agent, []):
        fits = network == (agent if agent in NETWORKS else None) and core is None
        config = _apply(
            config, {key: value for key, value in table.items() if fits or key != "network_settings"}
        )
    if inherited and (agent, network, core) != _choose_agent([inherited], default):
        raise InputError("a run keeps the agent, network and core of the run that it starts from")
    if any(_imitates(table) for table in tables):
        if "imitate" not in config.settings:
            raise InputError(
                f"agent {agent} cannot imitate: that needs our PPO, as with --agent mlp or --core"
            )
        config = _apply(config, {"whole_episodes": True})
    for table in tables:
        config = _apply(config, table)
    if not any("curriculum" in table for table in tables):
        config = replace(config, curriculum=list(_fitted_stages(config)))
    if not any("ladder" in table for table in tables):
        config = replace(config, ladder=_fitted_ladder(config))
    _check(config)
    _refuse_unused(config, tables)
    return config


def read_config_file(path: Path) -> dict[str, Any]:
    """A TOML file, or the config.json of a run."""
    text = read_config_text(path)
    is_json = text.lstrip().startswith("{")
    try:
        table = json.loads(text) if is_json else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid {'JSON' if is_json else 'TOML'}: {error}") from None
    if not table:
        raise InputError(f"{path} has no settings in it; leave the file out to use the defaults")
    if "format_version" in table:
        check_version(table, path)
    allow_imports(table, path, is_run=is_run_folder(path.parent))
    return table


def _imitates(table: dict[str, Any]) -> bool:
    return bool(table.get("imitate") or normal_keys(table.get("settings", {}), "settings").get("imitate"))


def _options_of(tables: list[dict[str, Any]]) -> dict[str, Any]:
    options = [normal_keys(table.get("options", {}), "options") for table in tables]
    return without_opponents({name: value for each in options for name, value in each.items()})


def _choose_agent(
    tables: list[dict[str, Any]], default: Mapping[str, str]
) -> tuple[str, str | None, str | None]:
    """The agent, its network and its core. A later table's choice replaces an earlier one's."""
    agent = network = core = None
    for table in tables:
        if table.get("agent") is not None:
            named = normal_key(table["agent"])
            if agent not in (None, named):
                network = core = None
            agent = named
        if table.get("network") is not None:
            network = converted("network", table["network"], "")
            if core is not None and table.get("agent") is None:
                agent = core = None
            if normal_key(network) in NETWORKS:
                network = normal_key(network)
                agent = network if table.get("agent") is None else agent
        if table.get("core") is not None:
            if table.get("network") is not None or normal_key(table.get("agent") or CORE) != CORE:
                raise InputError("a core has a network and an agent of its own; give only one of the three")
            core = converted("core", table["core"], "")
            agent, network, core = CORE, None, normal_key(core) if normal_key(core) in CORES else core
    if agent is None:
        agent = default["agent"] if network is None else CUSTOM
    if agent == CORE and network is None:
        if core is None and "core" not in default:
            raise InputError(
                f"agent {CORE} needs a core: add --core, with module:Class or one of {', '.join(CORES)}"
            )
        return agent, None, core or default["core"]
    if agent not in AGENTS:
        raise InputError(f"agent got {agent!r}; it takes one of {', '.join(AGENTS)}")
    if agent == CUSTOM and network is None:
        raise InputError(f"agent {CUSTOM} needs a network: add --network module:Class")
    if agent in NETWORKS or agent == CUSTOM:
        return agent, network or agent, None
    if network is not None:
        raise InputError(f"agent {agent} has its own network and cannot take {network}; leave the agent out")
    return agent, None, None


def _apply(config: RunConfig, table: dict[str, Any]) -> RunConfig:
    from card_agents.devices import device_name

    own_keys = (*_CHOICES, *_SCALARS, *_TABLES)
    table = {key: value for key, value in table.items() if key not in _RECORDS}
    options = options_as_meant(config.env, normal_keys(table.get("options", {}), "options"))
    settings = config.settings | _settings(config, table, own_keys, f"the config of agent {config.agent}")
    settings["encoding"] = normal_key(options.pop("encoding", settings["encoding"]))
    limits = limits_for(config.network, config.core)
    return replace(
        config,
        options=config.options | options,
        settings=settings,
        network_settings=overlay(
            config.network_settings, table.get("network_settings", {}), "network_settings", limits
        ),
        curriculum=_stages(config, table["curriculum"]) if "curriculum" in table else config.curriculum,
        ladder=[options_as_meant(config.env, rung) for rung in _rungs(table["ladder"])]
        if "ladder" in table
        else config.ladder,
        device=device_name(table.get("device", config.device)),
        **{key: converted(key, table[key], getattr(config, key)) for key in _SCALARS if key in table},
    )


def _settings(
    config: RunConfig, table: dict[str, Any], own_keys: tuple[str, ...], what: str
) -> dict[str, Any]:
    """The hyperparameters of a table, which stand among its own keys or under `settings`."""
    refuse_unknown(table, (*own_keys, *config.settings), what)
    given = normal_keys(table.get("settings", {}), "settings")
    for key in (key for key in table if key not in own_keys):
        if key in given:
            raise InputError(f"{what} has {key} twice")
        given[key] = table[key]
    checked = overlay(config.settings, given, what)
    if "imitate" in given:
        checked["imitate"] = normal_key(checked["imitate"])
    return {key: checked[key] for key in given}


def _stages(config: RunConfig, stages: Any) -> list[dict[str, Any]]:
    if not isinstance(stages, list | tuple) or len(stages) > MAX_STAGES:
        raise InputError(f"curriculum takes a list of up to {MAX_STAGES} stages, each under [[curriculum]]")
    checked = []
    for number, stage in enumerate(stages, 1):
        what = f"curriculum stage {number}"
        table = normal_keys(stage, what)
        settings = _settings(config, table, ("share", "options", "settings"), what)
        options = options_as_meant(config.env, normal_keys(table.get("options", {}), f"options of {what}"))
        if "share" not in table:
            raise InputError(f"{what} has no share: the part of the steps that it takes, such as 0.25")
        if "encoding" in settings | options:
            raise InputError(f"{what} cannot have an encoding of its own")
        checked.append(
            {"share": converted("share", table["share"], 0.0), "options": options, "settings": settings}
        )
    if sum(stage["share"] for stage in checked) > 1 + 1e-9:
        raise InputError("the shares of the curriculum add up to more than 1")
    return checked


def _fitted_stages(config: RunConfig) -> Iterator[dict[str, Any]]:
    """The default curriculum, made to suit the options that were asked for."""

    def size(options: dict[str, Any]) -> int:
        return spaces_of(config.env, "tokens", config.options | options)[0].size

    final = keywords_of(config.env, **config.options)
    for stage in config.curriculum:
        options = without_opponents(stage["options"]) if config.self_play else stage["options"]
        options = {name: value for name, value in options.items() if size({name: value}) <= size({})}
        if stage["settings"] or any(final.get(name) != value for name, value in options.items()):
            yield stage | {"options": options}


def _rungs(rungs: Any) -> list[dict[str, Any]]:
    if not isinstance(rungs, list | tuple) or len(rungs) > MAX_STAGES:
        raise InputError(
            f"ladder takes a list of up to {MAX_STAGES} tables of options, such as [{{ ranks = 2 }}]"
        )
    return [normal_keys(rung, f"rung {number} of the ladder") for number, rung in enumerate(rungs, 1)]


def _fitted_ladder(config: RunConfig) -> list[dict[str, Any]]:
    """The default ladder, with no number above that of the game that was asked for, and no rung twice."""
    has_own_boards = any(stage["options"] for stage in config.curriculum)
    if config.self_play or has_own_boards or not config.settings.get("whole_episodes"):
        return []
    final = describe(config.env, **without_opponents(config.options)).options
    rungs, games = [], [final]
    for rung in config.ladder:
        fitted = {name: min(value, getattr(final, name)) for name, value in rung.items()}
        if (game := replace(final, **fitted)) not in games:
            games.append(game)
            rungs.append({name: value for name, value in fitted.items() if value != getattr(final, name)})
    return rungs


def _check_ladder(config: RunConfig) -> None:
    from card_agents.padding import Padding

    if config.self_play:
        raise InputError("self-play takes no ladder: a rung is passed against the scripted players' scores")
    variant = describe(config.env, **without_opponents(config.options))
    if "expert" not in variant.game.roster(variant.options, variant.options.learner_seat):
        raise InputError(f"a ladder needs an expert to score against, which {config.env} does not have")
    large, many = spaces_of(config.env, "tokens", config.network_options)
    for stage in [{"options": {}, "settings": {}}, *config.curriculum]:
        if not (config.settings | stage["settings"]).get("whole_episodes"):
            raise InputError("a ladder needs our PPO with whole_episodes = true")
        for number, rung in enumerate(config.ladder, 1):
            options = config.options | stage["options"] | rung
            try:
                Padding(describe(config.env, **with_opponents_found(config.env, options)), large, int(many.n))
            except InputError as error:
                raise InputError(f"rung {number} of the ladder is impossible: {error}") from None


def _refuse_unused(config: RunConfig, tables: list[dict[str, Any]]) -> None:
    """A setting that was changed must not be ignored. A stored run lists every setting, used or not."""
    kinds = {(config.settings | stage["settings"]).get("whole_episodes") for stage in config.curriculum}
    kinds.add(config.settings.get("whole_episodes"))
    unused = ("n_steps", "batch_size") if kinds == {True} else ("n_minibatches",) if kinds == {False} else ()
    for table in tables:
        listed = normal_keys(table.get("settings", {}), "settings").keys()
        for name in () if listed >= config.settings.keys() else unused:
            if (name in table or name in listed) and config.settings[name] != AGENTS[config.agent].settings[
                name
            ]:
                kind = "true; use n_minibatches, or turn that off" if kinds == {True} else "false"
                raise InputError(f"{name} has no effect while whole_episodes is {kind}")


@lru_cache(maxsize=64)
def _check_core(built: type, settings: str, device: str) -> None:
    from card_agents.cores.contract import check_core
    from card_agents.devices import local_device

    check_core(built, device=local_device(device), **json.loads(settings))


def _check_self_play(config: RunConfig) -> None:
    if any(
        "opponents" in options for options in (config.options, *(s["options"] for s in config.curriculum))
    ):
        raise InputError("option opponents does not apply to self-play: the agent plays its earlier selves")
    if not describe(config.env, **config.options).options.has_rivals:
        raise InputError(
            f"self-play needs a player's seat among two or more, which {config.env} does not have"
        )


def _check_imitation(config: RunConfig, settings: Mapping[str, Any]) -> None:
    if settings["imitate"] != "expert":
        raise InputError(f"imitate got {settings['imitate']!r}; only the expert gives labels")
    if not settings["whole_episodes"]:
        raise InputError("imitate needs whole_episodes = true")
    describe(config.env, **without_opponents(config.options)).game.truth("best_actions")


def _check(config: RunConfig) -> None:
    if config.self_play:
        _check_self_play(config)
    if config.ladder:
        _check_ladder(config)
    for stage in [{"options": {}, "settings": {}}, *config.curriculum]:
        settings = config.settings | stage["settings"]
        spaces_of(config.env, settings["encoding"], config.options | stage["options"])
        if settings.get("imitate"):
            _check_imitation(config, settings)
        if settings["num_envs"] * settings.get("n_steps", 1) > MAX_ROLLOUT_STEPS:
            raise InputError(f"num_envs x n_steps may be at most {MAX_ROLLOUT_STEPS:,}")
    try:
        json.dumps(asdict(config), allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"the options and settings of a run must fit in JSON: {error}") from None
    if config.core is not None:
        _check_core(core_class(config.core), json.dumps(config.network_settings), config.device)

"""Ids: registering them with Gymnasium and PettingZoo, and finding what one stands for."""

import difflib
from collections.abc import Mapping
from importlib import import_module
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NoReturn

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from card_envs.adapters.time_limit import ADDITIONAL_WRAPPERS
from card_envs.catalogue import CATALOGUE, NAMESPACE
from card_envs.errors import InputError

if TYPE_CHECKING:
    from card_envs.engine.definition.variant import Variant

_SINGLE = "card_envs.adapters.single:CardEnv"
_VECTOR = "card_envs.adapters.vector:CardVectorEnv"
_NO_BATCH = "card_envs.registry:refuse_batch"

# Keywords that adapters take. All others are a game's options.
_SETTINGS = (
    "game",
    "encoding",
    "on_illegal",
    "render_mode",
    "autoreset_mode",
    "max_episode_steps",
    "threads",
    "clock",
    "metrics_every_step",
    "trial_info",
)


def refuse_batch(game: str | None = None, **options: Any) -> NoReturn:
    """The vector entry point of an id on the wall clock."""
    handicap = resolve_name(game).handicap if game else None
    raise InputError(
        "an id on the wall clock has no batch: use gym.make, or the same game on the simulated clock"
        + (f", with {handicap.option}" if handicap else "")
    )


def register_catalogue() -> None:
    for entry in CATALOGUE:
        wall_clock = entry.wall_clock_entry_point
        gym.register(
            entry.id,
            entry_point=wall_clock or _SINGLE,
            vector_entry_point=_NO_BATCH if wall_clock else _VECTOR,
            nondeterministic=wall_clock is not None,
            additional_wrappers=ADDITIONAL_WRAPPERS,
            kwargs={"game": entry.game, **entry.options},
        )
        _register_with_pettingzoo(entry.id)


def _register_with_pettingzoo(env_id: str) -> None:
    try:
        from pettingzoo import register as register_seats
    except ImportError:
        return
    if has_batch(env_id):
        register_seats("parallel", env_id, "card_envs:make_parallel", kwargs={"env_id": env_id})
        register_seats("aec", env_id, "card_envs:make_aec", kwargs={"env_id": env_id})


def register(id: str, base: str | None = None, **options: Any) -> None:
    """Register an id with Gymnasium and PettingZoo, so that every adapter and command takes it.

    Args:
        id: The new id, such as "Mine/Concentration24-v0".
        base: The id of which it is a variant. For a game of your own, give `game="module:GAME"` instead.
        **options: The options that the new id has by default.
    """
    if (base is None) == ("game" not in options):
        raise InputError('register takes either base="an id" or game="module:GAME"')
    spec = EnvSpec(id, _SINGLE, vector_entry_point=_VECTOR) if base is None else gym.spec(resolve_id(base))
    keywords = {**spec.kwargs, **options}
    variant = _variant(keywords)
    variant.fields(keywords.get("encoding", "features"))
    # A package may register before it has defined all that its modules import. Those are checked on use.
    try:
        variant.game.check()
    except ImportError as error:
        if "partially initialized" not in str(error):
            raise
    gym.register(
        id,
        entry_point=spec.entry_point,
        vector_entry_point=spec.vector_entry_point,
        nondeterministic=spec.nondeterministic,
        max_episode_steps=keywords.pop("max_episode_steps", spec.max_episode_steps),
        additional_wrappers=ADDITIONAL_WRAPPERS,
        kwargs=keywords,
    )
    _register_with_pettingzoo(id)


def card_ids() -> list[str]:
    """Our ids, and those that users have registered on our engine."""
    return [id for id, spec in gym.registry.items() if spec.vector_entry_point in (_VECTOR, _NO_BATCH)]


def resolve_id(text: str) -> str:
    """The registered id for what a user typed: `module:` is imported, `CardEnvs/` and `-v0` are optional."""
    if not isinstance(text, str):
        raise InputError(f"an id is text, such as {CATALOGUE[0].id}; got {text!r}")
    module, _, name = text.strip().rpartition(":")
    if module:
        try:
            import_module(module)
        except (ImportError, TypeError) as error:
            raise InputError(
                f"id {text!r} names the module {module}, which cannot be imported: {error}"
            ) from None
    known = card_ids()
    if name in known:
        return name
    by_spelling = {id.lower(): id for id in known}
    # A bare name means v0 for ever, so that a command keeps its meaning when a v1 arrives.
    for spelling in (name, f"{name}-v0", f"{NAMESPACE}/{name}", f"{NAMESPACE}/{name}-v0"):
        if spelling.lower() in by_spelling:
            return by_spelling[spelling.lower()]
    short = {id.removeprefix(f"{NAMESPACE}/").removesuffix("-v0"): id for id in known}
    close = difflib.get_close_matches(name.removeprefix(f"{NAMESPACE}/"), short, n=1)
    hint = f"did you mean {short[close[0]]}?" if close else "card-envs list shows them all"
    raise InputError(f"unknown card-envs id {text!r}; {hint}")


def has_batch(env_id: str) -> bool:
    return gym.spec(resolve_id(env_id)).vector_entry_point == _VECTOR


def keywords_of(env_id: str, **options: Any) -> dict[str, Any]:
    """The keywords that an adapter gets for an id, with `options` on top."""
    spec = gym.spec(resolve_id(env_id))
    limit = {} if spec.max_episode_steps is None else {"max_episode_steps": spec.max_episode_steps}
    return {**spec.kwargs, **limit, **options}


def describe(env_id: str, **options: Any) -> "Variant":
    """The game and checked options that an id stands for. Nothing is compiled."""
    return _variant(keywords_of(env_id, **options))


def without_opponents(env_id: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Without the options that say who else plays, which change nothing in the learner's spaces."""
    seated = resolve_name(keywords_of(env_id, **options)["game"]).options.seat_options()
    return {name: value for name, value in options.items() if name not in seated}


def options_to_match(env_id: str, other_id: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that make `env_id` the game that `other_id`, of the same game, is with `options`."""
    own, wanted = describe(env_id).options, describe(other_id, **without_opponents(other_id, options)).options
    differing = {name: value for name, value in vars(wanted).items() if value != getattr(own, name)}
    return differing | {name: options[name] for name in options.keys() & own.seat_options()}


def _variant(keywords: dict[str, Any]) -> "Variant":
    from card_envs.engine.definition.variant import Variant

    return Variant.create(keywords["game"], {k: v for k, v in keywords.items() if k not in _SETTINGS})

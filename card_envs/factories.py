"""Making things from an id. Each imports what it needs when called, so `import card_envs` stays light."""

from typing import TYPE_CHECKING, Any

from card_envs.errors import InputError, require
from card_envs.registry import describe, has_batch, keywords_of, refuse_batch, resolve_id

if TYPE_CHECKING:
    from card_envs.adapters.jax.env import JaxEnv
    from card_envs.adapters.jax.gymnax_env import GymnaxEnv
    from card_envs.adapters.multi_agent import CardAECEnv, CardParallelEnv
    from card_envs.adapters.sb3 import CardVecEnv
    from card_envs.adapters.text.env import TextEnv
    from card_envs.adapters.tianshou import TianshouEnvs
    from card_envs.engine.runtime.scripted import ScriptedPolicy


def _batch_keywords(env_id: str, options: dict[str, Any]) -> dict[str, Any]:
    keywords = keywords_of(env_id, **options)
    if not has_batch(env_id):
        refuse_batch(**keywords)
    return keywords


def _pettingzoo_keywords(env_id: str, options: dict[str, Any]) -> dict[str, Any]:
    require("pettingzoo", "an environment with every seat")
    if "opponents" in options:
        raise InputError("option opponents does not apply here: you play every seat under PettingZoo")
    if "max_cycles" in options:
        options["max_episode_steps"] = options.pop("max_cycles")
    return _batch_keywords(env_id, options)


def make_parallel(env_id: str, **options: Any) -> "CardParallelEnv":
    """A PettingZoo `ParallelEnv` with an agent for every seat.

    `uniform_seats=True` gives every agent the largest action space of any seat, with wait still last and the
    actions that it lacks masked. A seat that is out then stays until the game ends, with only wait and no
    reward, and gets its metrics then.

    As PettingZoo requires, unknown reset options are ignored. With `mask_in_observation=False` the mask is in
    `info`.
    """
    keywords = _pettingzoo_keywords(env_id, options)
    from card_envs.adapters.multi_agent import CardParallelEnv

    return CardParallelEnv(**keywords)


def make_aec(env_id: str, **options: Any) -> "CardAECEnv":
    """A PettingZoo `AECEnv` with an agent for every seat.

    `visits` is "all", or "attending" to pass over the seats with nothing to see or decide, or "deciding" to
    pass over those that can only wait. An agent's next turn then brings the sum of its rewards, and what
    became of its last action. It also takes the options of `make_parallel`.
    """
    keywords = _pettingzoo_keywords(env_id, options)
    from card_envs.adapters.multi_agent import CardAECEnv

    return CardAECEnv(**keywords)


def make_sb3(env_id: str, num_envs: int = 1, **options: Any) -> "CardVecEnv":
    """A Stable-Baselines3 `VecEnv` on the compiled batch."""
    require("train", "make_sb3", "stable_baselines3")
    from card_envs.adapters.sb3 import CardVecEnv

    return CardVecEnv(num_envs=num_envs, **_batch_keywords(env_id, options))


def make_tianshou(env_id: str, num_envs: int = 1, **options: Any) -> "TianshouEnvs":
    """A Tianshou `BaseVectorEnv` on the compiled batch. Its observations have Tianshou's `obs` and `mask`.

    Every `info` holds the game's metrics so far. Tianshou's `collect(random=True)` ignores masks.
    """
    require("tianshou", "make_tianshou")
    from card_envs.adapters.tianshou import TianshouEnvs

    return TianshouEnvs(num_envs=num_envs, **_batch_keywords(env_id, options))


def make_jax(env_id: str, **options: Any) -> "JaxEnv":
    """Two pure functions for one table. They work under `jit`, `vmap` and `scan`.

    `reset(key)` gives `obs, state`, and `step(key, state, action)` gives `obs, state, reward, done, info`.
    The step is the compiled one, and runs on the host's CPU.
    """
    require("jax", "make_jax")
    from card_envs.adapters.jax.env import JaxEnv

    return JaxEnv(**_batch_keywords(env_id, options))


def make_gymnax(env_id: str, **options: Any) -> "GymnaxEnv":
    """A gymnax `Environment` with the games and options of `make_jax`, for gymnax's wrappers and trainers.

    `step` gives gymnax's six values. `max_episode_steps` sets `default_params.max_steps_in_episode`.
    """
    require("gymnax", "make_gymnax")
    from card_envs.adapters.jax.gymnax_env import GymnaxEnv

    return GymnaxEnv(resolve_id(env_id), **_batch_keywords(env_id, options))


def make_text(
    env_id: str,
    history: int | None = None,
    *,
    style: str = "full",
    notepad: int | None = None,
    ms_per_token: float | None = None,
    regret: bool = False,
    illegal_penalty: float = 0.0,
    **options: Any,
) -> "TextEnv":
    """A Gymnasium environment whose observations and actions are text, with a step for each real choice.

    The first observation gives the rules, and each later one what is new.

    Args:
        env_id: The id to play.
        history: Make each observation a whole prompt: the rules, so many earlier messages, and the new one.
        style: "full", or "compact" for far fewer tokens.
        notepad: Make each a whole prompt too, with so many characters that the agent last wrote for itself.
        ms_per_token: In a game against the clock, the time that each token of an answer takes.
        regret: Put each answer's exact regret in `info["regret"]`, in the units of `action_values`.
        illegal_penalty: What an illegal answer takes from the reward.
        **options: Options of the environment.
    """
    from card_envs.adapters.text.env import TextEnv
    from card_envs.adapters.text.settings import TextSettings

    settings = TextSettings(style, history, notepad, ms_per_token)
    return TextEnv(resolve_id(env_id), settings, regret, illegal_penalty, **options)


def scripted(name: str, env_id: str, seat: int | None = None, **options: Any) -> "ScriptedPolicy":
    """A scripted player, such as `expert`, as a policy for `seat`, by default the learner's."""
    from card_envs.engine.runtime.scripted import ScriptedPolicy

    return ScriptedPolicy(describe(env_id, **options), name, seat)


def optimum(env_id: str, **options: Any) -> dict[str, float]:
    """What perfect play scores, for the games and boards that can be solved exactly."""
    return describe(env_id, **options).options.optimum()

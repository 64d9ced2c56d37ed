"""A Gymnasium environment whose observations and actions are text."""

import copy
import string
from dataclasses import dataclass, field, replace
from typing import Any

import gymnasium as gym
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Text

from card_envs.adapters.text.answers import LONGEST_ANSWER
from card_envs.adapters.text.conversation import Conversation
from card_envs.adapters.text.narrator import Narrator
from card_envs.adapters.text.settings import TextSettings
from card_envs.engine.definition.options import FLAG, number
from card_envs.engine.definition.records import Array
from card_envs.engine.definition.variant import Variant
from card_envs.engine.runtime.masked import masked_space, with_mask
from card_envs.engine.runtime.snapshots import Snapshot
from card_envs.engine.runtime.truth import regrets
from card_envs.errors import InputError

_LONGEST_OBSERVATION = 2**24


def why_no_regret(variant: Variant) -> str | None:
    """Why `action_values` is not there for this game and these options, or None if it is."""
    if not variant.game.offers("truth", "action_values"):
        return f"{variant.game.name} has no exact solver"
    return getattr(variant.options, "why_unsolvable", lambda: None)()


@dataclass
class _Episode:
    conversation: Conversation
    reward: float = 0.0  # Since the last answer, or from before the first.
    ended: tuple[bool, bool] = (False, False)
    info: dict[str, Any] = field(default_factory=dict)


class TextEnv(gym.Env):
    """The learner's seat of an id, in words. See `make_text`.

    All that it writes comes from that seat's observations and masks.
    """

    def __init__(
        self, env_id: str, settings: TextSettings, regret: bool, illegal_penalty: float, **options: Any
    ) -> None:
        FLAG.check("regret", regret)
        number(0, 1e9).check("illegal_penalty", illegal_penalty)
        env: Any = gym.make(env_id, disable_env_checker=True, **options)
        self.env = env
        self.variant = variant = env.unwrapped.variant
        if regret and (reason := why_no_regret(variant)):
            raise InputError(f"there is no regret, since {reason}")
        self.metadata, self.render_mode = dict(env.metadata), env.render_mode
        self._gives_regret, self._penalty = regret, illegal_penalty
        self._refuses_illegal = env.spec.kwargs.get("on_illegal") == "raise"
        self._narrator = narrator = Narrator(variant, settings)
        self.rules = narrator.rules

        characters = "".join(sorted({*string.printable, *self.rules, *"".join(narrator.names)}))
        self.action_space = Text(LONGEST_ANSWER + (settings.notepad or 0), min_length=0, charset=characters)
        text = Text(_LONGEST_OBSERVATION, charset=characters)
        self.observation_space = (
            masked_space(text, len(narrator.names)) if variant.mask_in_observation else text
        )
        self._episode = _Episode(Conversation(narrator))

    @property
    def np_random_seed(self) -> int:
        """That of the environment inside, which deals the cards."""
        return self.env.np_random_seed

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self.np_random = self.env.np_random
        self._episode = episode = _Episode(Conversation(self._narrator))
        self._play(self._see(observation, 0.0, False, False, info), elapsed_ms=info.get("elapsed_ms", 0))
        if any(episode.ended):
            episode.conversation.ask_to_wait()
        return self._told({})

    def step(self, action: str) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        episode, conversation = self._episode, self._episode.conversation
        if not conversation.offered.any():
            raise ResetNeeded("no game is being played: call reset")
        first = conversation.hear(action, self.np_random, self._refuses_illegal)
        if any(episode.ended):
            regret = 0.0
            conversation.close()
        else:
            regret = self._play(first)
        own: dict[str, Any] = {
            "illegal_action": conversation.is_illegal,
            "executed_action": conversation.move,
        }
        if conversation.is_late or self._narrator.settings.ms_per_token is not None:
            own["dropped_action"] = conversation.is_late
        text, info = self._told(own | ({"regret": regret} if self._gives_regret else {}))
        reward, episode.reward = episode.reward - self._penalty * conversation.is_illegal, 0.0
        return text, reward, *episode.ended, info

    def _play(self, action: int | None, elapsed_ms: int = 0) -> float:
        """Play on until an answer is due, and give the regret of all those actions."""
        regret = 0.0
        while action is not None:
            if self._gives_regret and self._episode.info["action_mask"].sum() > 1:
                regret += float(regrets(self.action_values())[action])
            action = self._see(*self.env.step(action))
            elapsed_ms += self._episode.info.get("elapsed_ms", 0)
        if "elapsed_ms" in self._episode.info:
            self._episode.info["elapsed_ms"] = elapsed_ms
        return regret

    def _see(
        self, observation: Any, reward: float, terminated: bool, truncated: bool, info: dict[str, Any]
    ) -> int | None:
        episode, view = self._episode, self.env.unwrapped.decode(observation)
        episode.reward, episode.ended, episode.info = episode.reward + reward, (terminated, truncated), info
        is_late = info.get("dropped_action", False)
        if terminated or truncated:
            episode.conversation.see_end(view, not terminated, is_late)
            return None
        return episode.conversation.see(view, info["action_mask"], is_late)

    def _told(self, own: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        conversation, info = self._episode.conversation, self._episode.info | own
        info["legal_moves"], text = conversation.legal_moves, conversation.prompt()
        info["action_mask"] = (conversation.offered if info["legal_moves"] else info["action_mask"]).copy()
        return with_mask(text, info["action_mask"]) if self.variant.mask_in_observation else text, info

    def get_state(self) -> Snapshot:
        """A snapshot of the game and of the conversation. It holds the hidden cards."""
        inner = self.env.unwrapped.get_state()
        own = self._narrator.settings, copy.deepcopy(self._episode), self.np_random.bit_generator.state
        return replace(inner, adapter=_TextState(inner.adapter, *own))

    def set_state(self, state: Snapshot) -> None:
        """Go on from what `get_state` returned, on a text environment with the same options and settings."""
        own = getattr(state, "adapter", None)
        if not isinstance(own, _TextState) or own.settings != self._narrator.settings:
            raise InputError("set_state takes what get_state returned, on a text environment like this one")
        if not self.env.unwrapped.batch.is_dealt:
            self.reset()  # Gymnasium's wrappers refuse a step before that.
        self.env.unwrapped.set_state(replace(state, adapter=own.inner))
        self._episode, self.np_random.bit_generator.state = copy.deepcopy(own.episode), own.generator

    def true_state(self) -> dict[str, Array]:
        """As that of the environment inside."""
        return self.env.unwrapped.true_state()

    def redeal(self, seed: Any = None) -> None:
        """As that of the environment inside."""
        self.env.unwrapped.redeal(seed)

    def action_values(self, seat: int | None = None) -> Array:
        """As that of the environment inside."""
        return self.env.unwrapped.action_values(seat)

    def extra_metrics(self) -> dict[str, float]:
        """Those of the environment inside."""
        return self.env.unwrapped.extra_metrics()

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()


@dataclass(frozen=True)
class _TextState:
    inner: Any
    settings: TextSettings
    episode: _Episode
    generator: Any

"""An agent that reads and writes, as a policy."""

import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from card_agents.policies.functions import EpisodicFunction
from card_envs.adapters.text.conversation import Conversation
from card_envs.adapters.text.narrator import Narrator
from card_envs.adapters.text.settings import TextSettings
from card_envs.engine.definition.records import Array
from card_envs.engine.definition.variant import Variant
from card_envs.engine.runtime.masked import with_mask, without_mask
from card_envs.engine.runtime.policies import InputWatch
from card_envs.errors import InputError


@dataclass
class _Loan:
    """A speaker is free again once no state or snapshot holds this."""

    speaker: EpisodicFunction


@dataclass(frozen=True)
class _Seat:
    """A place's state. It is never changed, so a snapshot can hold it as it is."""

    conversation: Conversation
    loan: _Loan
    episode: int | None = None  # Its number, once the speaker has been told that it has begun.

    def __deepcopy__(self, memo: Any) -> Self:
        return self


class TextAgent(EpisodicFunction):
    """`f(text) -> answer`. It reads what `make_text` would write, from the observations that it is given.

    Where it must keep its own memory, a `factory` makes another whenever all are at some seat.
    """

    def __init__(
        self,
        function: Any,
        variant: Variant,
        settings: TextSettings,
        factory: Callable[[], Any] | None = None,
    ) -> None:
        super().__init__(function)
        self.settings, self._narrator = settings, Narrator(variant, settings)
        self._factory = None if settings.gives_whole_prompts else factory
        self._fields, self._is_masked = variant.fields("tokens"), variant.mask_in_observation
        self.observation_space, self.action_space = self._fields.space(), variant.action_space()
        self.were_illegal = np.zeros(0, bool)  # The answers behind the last call's actions.
        self._random, self._watch, self._episodes = np.random.default_rng(), InputWatch(), 0
        self._idle = [EpisodicFunction(function)]

    def set_random_seed(self, seed: int | None = None) -> None:
        """Decide the moves that replace illegal answers, and the agent's own chance if it takes a seed."""
        self._random = np.random.default_rng(seed)
        if hasattr(self.function, "set_random_seed"):
            self.function.set_random_seed(seed)

    def refuse_sharing(self) -> None:
        """Raise, unless one agent can play several seats at once without mixing them up."""
        if not self.settings.gives_whole_prompts:
            raise InputError(
                f"{self.identity} keeps its own memory of a game, but plays several seats or tables at once. "
                "Give history or notepad, so that each prompt is whole, or give the agent as a class"
            )

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[Array, tuple[Array]]:
        """Asks the agent at each table where an answer is due."""
        plain, masks = without_mask(observation, action_masks)
        if masks is None:
            raise InputError(f"{self.identity} needs action_masks, from which its legal moves are listed")
        tokens, state = (
            self._fields.tokens_of(np.atleast_2d(plain)),
            self._watch.check_state(state, episode_start),
        )
        seats = np.zeros((1, len(tokens)), object) if state is None else state[0].copy()
        starts = np.broadcast_to(False if episode_start is None else episode_start, len(tokens))
        actions, self.were_illegal = np.zeros(len(tokens), np.int64), np.zeros(len(tokens), bool)
        for table, mask in enumerate(np.atleast_2d(masks)):
            seat = self._new_seat() if starts[table] or not seats[0, table] else seats[0, table]
            seat = replace(seat, conversation=seat.conversation.copy())
            action = seat.conversation.see(self._fields.decode(tokens[table].copy()), mask)
            if action is None:
                seat, action = self._asked(seat)
                self.were_illegal[table] = seat.conversation.is_illegal
            seats[0, table], actions[table] = seat, action
        self._watch.keep((seats,))
        return actions if np.ndim(masks) > 1 else actions[0], (seats,)

    def _new_seat(self) -> _Seat:
        if self._factory is None:
            return _Seat(Conversation(self._narrator), _Loan(self))
        loan = _Loan(self._idle.pop() if self._idle else EpisodicFunction(self._factory()))
        weakref.finalize(loan, self._idle.append, loan.speaker)
        return _Seat(Conversation(self._narrator), loan)

    def _asked(self, seat: _Seat) -> tuple[_Seat, int]:
        conversation, starts = seat.conversation, seat.episode is None
        if starts:
            self._episodes += 1
            seat = replace(seat, episode=self._episodes)
        elif self._factory is None and seat.episode != self._episodes:
            self.refuse_sharing()
        text = conversation.prompt()
        shown = with_mask(text, conversation.offered) if self._is_masked else text
        return seat, conversation.hear(seat.loan.speaker.call(shown, starts=starts), self._random)


def refuse_unused_text(text: TextSettings | None, players: Iterable[Any]) -> None:
    """Raise if there are settings for agents that read, and none of the players does."""
    if text is not None and not any(isinstance(each, TextAgent) for each in players):
        raise InputError(
            "the settings for text apply to an agent that is a function f(text), and none is given"
        )

"""Policies in the seats around the learner."""

import copy
import hashlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from card_envs.engine.definition.records import Array
from card_envs.engine.definition.variant import Variant
from card_envs.engine.runtime.encoding import Encoder
from card_envs.engine.runtime.policies import StatefulCaller, merged_state


class Opponent:
    """One policy, asked once for all the seats and tables at which it plays."""

    def __init__(
        self, policy: Any, variant: Variant, seat: int, agents: Sequence[int], size: int, encoding: str
    ) -> None:
        self.caller = StatefulCaller(policy, len(agents) * size, False, variant.mask_in_observation)
        self._agents = np.array(agents)
        self._size = size
        self._actions = int(variant.action_space(seat).n)
        self._encode = Encoder(variant.fields(variant.encoding_for(policy, seat, encoding)))

    @cached_property
    def identity(self) -> tuple[Any, ...]:
        """Equal for copies of one policy in the same seats, so that a snapshot can refuse any other."""
        return self._agents.tobytes(), _describe(self.caller.policy)

    def answer(self, due: Array, fresh: Array, tokens: Array, masks: Array, actions: Array) -> None:
        """Write an action wherever `due[agent, table]` is set in one of its agents."""
        places = np.flatnonzero(due[self._agents])
        if len(places):
            agents, tables = self._agents[places // self._size], places % self._size
            observations = self._encode(tokens[agents, tables])
            legal = masks[agents, tables, : self._actions]
            actions[agents, tables] = self.caller(places, observations, legal, fresh[tables])

    def _places(self, tables: Array) -> Array:
        return (self._size * np.arange(len(self._agents))[:, None] + tables).ravel()

    def at(self, tables: Array) -> "Opponent":
        """A copy for a batch of only these tables, with their part of the policy's state."""
        part, places = copy.copy(self), self._places(tables)
        part._size, part.caller = len(tables), copy.copy(self.caller)
        part.caller.places = len(places)
        part.caller.state = self.caller.state and tuple(each[:, places] for each in self.caller.state)
        return part

    def take_back(self, tables: Array, part: "Opponent") -> None:
        """Take over the state of a copy that `at` made."""
        if (state := part.caller.state) is not None:
            self.caller.state = merged_state(
                self.caller.state, self.caller.places, self._places(tables), state
            )


def _describe(policy: Any) -> Any:
    """Its class, and its own `identity` or its weights if it has either."""
    inner = getattr(policy, "policy", policy)
    weights = inner.state_dict().values() if hasattr(inner, "state_dict") else ()
    digest = hashlib.sha256(b"".join(weight.cpu().numpy().tobytes() for weight in weights)).digest()
    return type(policy).__qualname__, getattr(policy, "identity", None), digest


def seat_opponents(variant: Variant, policies: Mapping[int, Any], size: int, encoding: str) -> list[Opponent]:
    """Group seats by policy and action space. `policies` is by seat, in the order of agents 1, 2, ..."""
    groups: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for agent, (seat, policy) in enumerate(policies.items(), start=1):
        groups.setdefault((id(policy), int(variant.action_space(seat).n)), []).append((agent, seat))
    return [
        Opponent(policies[group[0][1]], variant, group[0][1], [agent for agent, _ in group], size, encoding)
        for group in groups.values()
    ]

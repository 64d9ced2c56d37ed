"""A scripted player as an ordinary policy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from card_envs.engine.definition.fields import TOKEN
from card_envs.engine.definition.options import integer
from card_envs.engine.definition.records import Array, memory_record
from card_envs.engine.definition.variant import Variant
from card_envs.engine.runtime.game_kernels import kernels_for
from card_envs.engine.runtime.masked import without_mask
from card_envs.engine.runtime.policies import InputWatch, State
from card_envs.engine.runtime.seeds import SEED_LIMIT
from card_envs.errors import InputError


class ScriptedPolicy:
    """Reads either encoding. Its state is the player's memory and random stream at each table."""

    def __init__(self, variant: Variant, name: str, seat: int | None = None) -> None:
        integer(0, len(variant.options.seat_names()) - 1).or_none().check("seat", seat)
        self._seat = variant.options.learner_seat if seat is None else seat
        scripted = {self._seat: variant.scripted_player(name, self._seat, "the scripted player")}
        self.identity, self._tokens, self._watch = name, variant.fields("tokens"), InputWatch()
        self.observation_space, self.action_space = self._tokens.space(), variant.action_space(self._seat)
        self._setup, self._knowledge = variant.setup(scripted), variant.knowledge(scripted)
        self._remembers = name != "random" and self._setup.dtype["blank_memory"] != memory_record()
        self._kernels = kernels_for(variant.game, True)
        self._random = np.random.default_rng()
        self._table_seeds: Sequence[int] | None = None

    def set_random_seed(self, seed: int | None = None) -> None:
        """Decide the player's chance in the episodes that it starts from now on."""
        self._random = np.random.default_rng(seed)

    def play_as_dealt(self, table_seeds: Sequence[int]) -> None:
        """Start its next episodes with the streams that its seat gets from `reset(seed=...)` with these."""
        self._table_seeds = table_seeds

    def predict(
        self,
        observation: ArrayLike,
        state: State = None,
        episode_start: ArrayLike | None = None,
        deterministic: bool = False,
        action_masks: ArrayLike | None = None,
    ) -> tuple[Array, State]:
        """`deterministic` changes nothing: chance is part of how a scripted player plays."""
        observation, action_masks = without_mask(observation, action_masks)
        if self._remembers:
            state = self._watch.check_state(state, episode_start)
        tokens = self._as_tokens(np.atleast_2d(observation))
        count = len(tokens)
        if action_masks is None or np.size(action_masks) != count * self.action_space.n:
            raise InputError(
                f"a scripted player needs action_masks of shape ({count}, {self.action_space.n}); "
                "to play without them on purpose, pass all ones"
            )
        masks = np.asarray(action_masks, bool).reshape(count, -1).astype(np.int8, order="C")
        record = self._setup.dtype["blank_memory"]
        shape = (1, count, record.itemsize)
        memory = np.zeros(shape, np.uint8) if state is None else np.array(state[0], order="C")
        if memory.shape != shape or memory.dtype != np.uint8:
            raise InputError(
                f"state must be what predict returned for the same {count} tables: one uint8 array of shape "
                f"{shape} in a tuple; got {memory.dtype} of shape {memory.shape}"
            )
        starts = np.full(count, state is None)
        if episode_start is not None:
            starts |= np.asarray(episode_start, bool)
        actions = np.empty(count, np.int64)
        memories = memory.reshape(-1).view(record)
        self._kernels.act(
            memories,
            self._setup,
            self._knowledge,
            self._seat,
            starts,
            self._seeds(starts),
            tokens,
            masks,
            actions,
        )
        self._watch.keep((memory,))
        return actions if np.ndim(observation) > 1 else actions[0], (memory,)

    def _seeds(self, starts: Array) -> Array:
        seeds = np.zeros(len(starts), np.uint64)
        if count := int(starts.sum()):
            given, self._table_seeds = self._table_seeds, None
            seeds[starts] = (
                self._random.integers(SEED_LIMIT, size=count, dtype=np.uint64) if given is None else given
            )
        return seeds

    def _as_tokens(self, observations: Any) -> Array:
        observations = self._tokens.tokens_of(observations)
        # Compiled code checks no bounds, and a token may be used as an index.
        space = self.observation_space
        if observations.ndim != 2 or not ((observations >= space.low) & (observations <= space.high)).all():
            raise InputError("a scripted player got an observation from outside its observation space")
        return np.ascontiguousarray(observations, TOKEN)

"""A batch of tables: the arrays that the kernels work on. Every adapter is a view of one."""

import copy
import struct
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any, NoReturn

import numpy as np
from gymnasium.error import ResetNeeded

from card_envs.engine.compiler.cache import DirectCall
from card_envs.engine.definition.fields import TOKEN
from card_envs.engine.definition.layout import (
    CHECK_AND_STEP,
    CHECK_ONLY,
    NO_RESULTS,
    REPORT,
    RESUME_PAUSED,
    SCRATCH,
    STEP_ONLY,
    BatchArrays,
    Results,
)
from card_envs.engine.definition.options import integer, one_of
from card_envs.engine.definition.records import Array
from card_envs.engine.definition.variant import Variant
from card_envs.engine.runtime.chosen_deals import chosen_deal, own_reset_options
from card_envs.engine.runtime.game_kernels import kernels_for
from card_envs.engine.runtime.limits import check_memory
from card_envs.engine.runtime.opponents import seat_opponents
from card_envs.engine.runtime.seating import Seating
from card_envs.engine.runtime.seeds import random_seeds, table_seeds
from card_envs.engine.runtime.snapshots import restore_arrays
from card_envs.engine.runtime.threads import MAX_THREADS, share_out, threads_worth_using
from card_envs.engine.runtime.work_queue import ALONE
from card_envs.errors import InputError

MAX_TABLES = 2**20
_MEMORY_VIEWS = ("flat_actions", "read_first_report")  # They cannot be pickled.
_REPORT_BYTES = struct.Struct("dqq????")


class Batch:
    """Many tables of one variant. Results are in `tokens`, `masks` and `reports`, indexed `[agent, table]`.

    An agent is a seat that is driven from outside the kernel, by the caller or by a policy opponent. The
    learner is agent 0, and `seats` has each agent's seat. `states` has each table's record.

    `tokens` is a new array after every step and reset, so it can be handed out. The others are reused.
    """

    def __init__(
        self,
        variant: Variant,
        size: int = 1,
        *,
        seating: Seating | None = None,
        encoding: str = "features",
        on_illegal: str = "replace",
        autoreset: bool = False,
        max_episode_steps: int | None = None,
        threads: int = 1,
        adapter_bytes: int = 0,
    ) -> None:
        """`adapter_bytes` is the memory that the caller will need for each table."""
        integer(1, MAX_TABLES).check("num_envs", size)
        one_of("replace", "raise").check("on_illegal", on_illegal)
        integer(1, MAX_THREADS).check("threads", threads)
        self.variant, self.size = variant, int(size)
        seating = seating or Seating.around_learner(variant)
        self.opponents = seat_opponents(variant, seating.policies, self.size, encoding)
        self.setup = variant.setup(seating.scripted)
        self.setup["autoreset"], self.setup["refuse_illegal"] = autoreset, on_illegal == "raise"
        self.setup["single_advance"] = seating.single_advance
        self.limit_steps(max_episode_steps)
        self.knowledge = variant.knowledge(seating.scripted)
        self.kernels = kernels_for(
            variant.game, *(bool(self.setup[key][0] == 1) for key in ("agents", "seats"))
        )
        self._step = DirectCall(partial(getattr, self.kernels, "step"))
        self._begin_kernel = DirectCall(partial(getattr, self.kernels, "begin"))
        self._threads = threads_worth_using(self.size, threads)
        self._free_deal = self.setup["free_deal"].copy()

        setup = self.setup[0]
        self.seats: list[int] = setup["seat_of_agent"][: setup["agents"]].tolist()
        self._waits = setup["wait"][self.seats]
        agents = (len(self.seats), self.size)
        records = (
            self.setup.dtype["blank_state"].itemsize
            + setup["seats"] * self.setup.dtype["blank_memory"].itemsize
        )
        results = len(self.seats) * (
            2 * setup["tokens"] * TOKEN().itemsize + 2 * self._waits.max() + REPORT.itemsize
        )
        advice = "lower num_envs" + ', or use encoding="tokens"' * (encoding == "features")
        check_memory(
            self.size * int(records + results + adapter_bytes), f"a batch of {self.size:,} tables", advice
        )
        self.states = np.zeros(self.size, self.setup.dtype["blank_state"])
        self.memories = np.zeros((self.size, setup["seats"]), self.setup.dtype["blank_memory"])
        self.actions = np.zeros(agents, np.int64)
        self.tokens = np.zeros((*agents, setup["tokens"]), TOKEN)
        self.masks = np.zeros((*agents, self._waits.max() + 1), np.int8)
        self.reports = np.zeros(agents, REPORT)
        self.is_dealt = self._has_seeds = False
        self._gather_arrays()

    def _gather_arrays(self) -> None:
        shared = (
            self.setup,
            self.knowledge,
            self.states,
            self.memories,
            self.actions,
            self.masks,
            self.reports,
        )
        self._arrays = BatchArrays(*shared, np.zeros(1, SCRATCH), ALONE)
        # Asking the array for these on every step would slow a single environment.
        self._token_shape, self._token_type = self.tokens.shape, self.tokens.dtype
        self._scratches = [np.zeros(1, SCRATCH) for _ in range(self._threads)]
        for thread, scratch in enumerate(self._scratches):
            scratch["thread"] = thread
        # What a single environment uses on every step. numpy is slow to index, and slower to read a record.
        self.first_mask = self.masks[0, 0, : self._waits[0] + 1]
        self.flat_actions = self.actions.reshape(-1).data
        self.read_first_report = partial(_REPORT_BYTES.unpack_from, self.reports.view(np.uint8).data)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _MEMORY_VIEWS}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._gather_arrays()  # A copy of a view is no view of the copy.

    def limit_steps(self, limit: int | None) -> None:
        """Truncate every episode after so many steps, or never."""
        integer(1, 2**62).or_none().check("max_episode_steps", limit)
        self.setup["max_steps"] = limit or 0

    def seeds(self) -> Array:
        """Each table's seed. If none was given, they are drawn when first wanted, so that copies differ."""
        if not (self.is_dealt or self._has_seeds):
            self.states["seed"], self._has_seeds = random_seeds(self.size), True
        return self.states["seed"]

    def chosen_deal(self, choice: Mapping[str, Any] | None) -> Array:
        """Check the options of a reset, and pack them for the rules."""
        if choice is None:
            return self._free_deal
        options = self.variant.options
        return chosen_deal(own_reset_options(choice, vars(options)), options.deck_cards(), options.players)

    def reset(
        self, seed: Any = None, choice: Mapping[str, Any] | None = None, which: Array | None = None
    ) -> None:
        """Deal the tables that `which` marks, by default all."""
        chosen = self.chosen_deal(choice)
        everything = np.ones(self.size, bool)
        if which is None:
            which = everything
        elif not which.all():
            self.require_dealt()
        seeds, episodes = self.seeds(), self.states["episode"]
        with self._all_or_nothing():
            for index, each in enumerate(() if seed is None else table_seeds(seed, self.size)):
                if which[index] and each is not None:
                    seeds[index], episodes[index] = each, 0
            self.is_dealt = True
            self.tokens = np.empty_like(self.tokens)
            self._begin(chosen, which, everything)

    def restart(self, which: Array) -> None:
        """Deal the next episode within the step just made, overwriting those tables' results."""
        with self._all_or_nothing():
            self._begin(self._free_deal, which, which)

    def _all_or_nothing(self) -> AbstractContextManager[None]:
        return self._undone_on_error() if self.opponents else nullcontext()

    @contextmanager
    def _undone_on_error(self) -> Iterator[None]:
        """If a policy opponent raises or is interrupted, undo the step, or its move would be replaced."""
        arrays = (self.states, self.memories, self.actions, self.masks, self.reports)
        saved, tokens, dealt = [array.tobytes() for array in arrays], self.tokens, self.is_dealt
        states = [copy.deepcopy(opponent.caller.state) for opponent in self.opponents]
        try:
            yield
        except BaseException:
            restore_arrays(arrays, saved)
            self.tokens, self.is_dealt = tokens, dealt
            for opponent, state in zip(self.opponents, states, strict=True):
                opponent.caller.state = state
            raise

    def _begin(self, chosen: Array, to_deal: Array, to_observe: Array) -> None:
        marks = (np.array(each, bool) for each in (to_deal, to_observe))
        self._begin_kernel.call(self._arrays, self.tokens, chosen, *marks)
        if self.opponents:
            self._ask_opponents(to_deal)

    def step(self, results: Results = NO_RESULTS) -> None:
        """Play `actions`, whose agents the caller has filled. `results` come from `new_results`."""
        if not self.is_dealt:
            self.require_dealt()
        if not self.opponents:
            self._advance(results)
            return
        with self._all_or_nothing():
            self._advance(results)
            self._ask_opponents(np.ones(self.size, bool))
            while (paused := self.states["paused"].copy()).any():
                self._step.call(self._arrays, self.tokens, RESUME_PAUSED, results)
                self._ask_opponents(paused)

    def _advance(self, results: Results) -> None:
        tokens, is_shared = np.empty(self._token_shape, self._token_type), self._threads > 1
        refused = self._step.call(self._arrays, tokens, CHECK_ONLY if is_shared else CHECK_AND_STEP, results)
        if refused >= 0:
            self._refuse(*divmod(refused, self.size))
        if is_shared:
            share_out(partial(self._step_share, tokens, results), self.size, self._threads)
        self.tokens = tokens

    def _step_share(self, tokens: Array, results: Results, queue: Array, thread: int) -> None:
        arrays = BatchArrays(*self._arrays[:-2], self._scratches[thread], queue)
        self._step.call(arrays, tokens, STEP_ONLY, results)

    def _ask_opponents(self, moved: Array) -> None:
        self.actions[1:, moved] = self._waits[1:, None]
        due = self.reports["attends"] & moved & ~self.states["ended"]
        for opponent in self.opponents:
            opponent.answer(due, self.states["fresh"], self.tokens, self.masks, self.actions)

    def check_action(self, agent: int) -> None:
        """Raise now if `step` would refuse this agent's action at the first table."""
        action = self.actions[agent, 0]
        inside = 0 <= action <= self._waits[agent]
        if not inside or (self.setup["refuse_illegal"][0] and not self.masks[agent, 0, action]):
            self._refuse(agent, 0)

    def _refuse(self, agent: int, index: int) -> NoReturn:
        action, where = self.actions[agent, index], f" at table {index}" if self.size > 1 else ""
        if self.setup["single_advance"][0]:
            where += f" for {self.variant.options.seat_names()[self.seats[agent]]}"
        if not 0 <= action <= self._waits[agent]:
            raise InputError(f"action {action}{where} is outside the action space, 0..{self._waits[agent]}")
        if self.states["ended"][index]:
            raise ResetNeeded(f"the episode{where} has ended: call reset before the next step")
        name = self.variant.options.action_names(self.seats[agent])[action]
        legal = np.flatnonzero(self.masks[agent, index]).tolist()
        raise InputError(f"action {action} ({name}){where} is illegal; the legal actions are {legal}")

    def require_dealt(self) -> None:
        """Raise unless there has been a reset."""
        if not self.is_dealt:
            raise ResetNeeded("no cards have been dealt: call reset first")

    def metrics(self, wanted: Array, agent: int = 0) -> dict[str, Array]:
        """The game's metrics so far at the tables that `wanted` marks, and zero elsewhere."""
        names = self.variant.game.metrics
        values = np.zeros((len(names), self.size))
        self.kernels.measure(self.states, self.setup, self.seats[agent], wanted, values)
        return {name: values[row] for row, name in enumerate(names)}

    def view(self, agent: int = 0) -> dict[str, Array]:
        """What an agent sees at each table. It is observed afresh: the caller may have changed `tokens`."""
        self.require_dealt()
        self.observe()
        return self.variant.fields("tokens").decode(self.tokens[agent])

    def observe(self) -> None:
        """Write every table's results afresh, from its state."""
        self.tokens = np.empty_like(self.tokens)
        self._begin(self._free_deal, np.zeros(self.size, bool), np.ones(self.size, bool))

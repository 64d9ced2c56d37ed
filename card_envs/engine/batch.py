"""A batch of tables: the arrays that the kernels work on. Every adapter is a view of one."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn

import numpy as np
from gymnasium.error import ResetNeeded

from card_envs.engine.cards import chosen_deal, own_reset_options
from card_envs.engine.claims import ALONE, new_claims
from card_envs.engine.fields import TOKEN
from card_envs.engine.game import Script
from card_envs.engine.limits import check_memory
from card_envs.engine.loading import kernels_for
from card_envs.engine.opponents import seat_opponents
from card_envs.engine.options import one_of, whole
from card_envs.engine.records import REPORT, SCRATCH, Array
from card_envs.engine.seeds import random_seed, table_seeds
from card_envs.engine.threads import MAX_THREADS, share_out, threads_worth_using
from card_envs.engine.variant import Variant
from card_envs.errors import InputError

MAX_TABLES = 2**20
_NO_TABLES = new_claims(0, 1)


@dataclass(frozen=True)
class Snapshot:
    """A batch at one moment. It fits any batch with the same game, options and seating, and the same
    size unless it is of one table, which then fills them all."""

    fit: tuple[Any, ...]
    arrays: tuple[bytes, ...]
    opponents: tuple[Any, ...]
    adapter: Any = None  # What an adapter keeps besides, such as whose turn it is.


def _restore(arrays: Sequence[Array], saved: Sequence[bytes]) -> None:
    for array, content in zip(arrays, saved, strict=True):
        array[...] = np.frombuffer(content, array.dtype).reshape(array.shape)


class Batch:
    """Results are in `tokens`, `masks` and `reports`, indexed `[lane, table]`.

    `tokens` is a new array after every step and reset, so it can be handed out. The others are reused.

    By default the learner has lane 0 and the options fill the other seats. With `scripts`, every seat that it
    leaves out gets a lane, and each step is one advance of the rules, whoever attends.
    """

    def __init__(
        self,
        variant: Variant,
        size: int = 1,
        *,
        scripts: Mapping[int, Script] | None = None,
        encoding: str = "features",
        on_illegal: str = "replace",
        autoreset: bool = False,
        max_episode_steps: int | None = None,
        threads: int = 1,
        adapter_bytes: int = 0,
    ) -> None:
        """`adapter_bytes` is the memory that the caller will need for each table."""
        whole(1, MAX_TABLES).check("num_envs", size)
        one_of("replace", "raise").check("on_illegal", on_illegal)
        whole(1, 2**62).or_none().check("max_episode_steps", max_episode_steps)
        whole(1, MAX_THREADS).check("threads", threads)
        self.variant, self.size = variant, int(size)
        others = variant.others() if scripts is None else scripts
        self._scripts = {seat: player for seat, player in others.items() if isinstance(player, Script)}
        policies = {seat: player for seat, player in others.items() if seat not in self._scripts}
        self._opponents = seat_opponents(variant, policies, self.size, encoding)
        self._setup = variant.setup(self._scripts)
        self._setup["autoreset"], self._setup["refuse_illegal"] = autoreset, on_illegal == "raise"
        self._setup["every_tick"], self._setup["max_steps"] = scripts is not None, max_episode_steps or 0
        self._knowledge = variant.knowledge(self._scripts)
        self._kernels = kernels_for(variant.game, bool(self._setup["lanes"][0] == 1))
        self._threads = threads_worth_using(self.size, threads)
        self._scratch = [np.zeros(1, SCRATCH) for _ in range(self._threads)]
        self._free_deal = self._setup["free_deal"].copy()

        setup = self._setup[0]
        self.seats: list[int] = setup["seat_of_lane"][: setup["lanes"]].tolist()
        self._waits = setup["wait"][self.seats]
        lanes = (len(self.seats), self.size)
        records = (
            self._setup.dtype["blank_table"].itemsize
            + setup["seats"] * self._setup.dtype["blank_mind"].itemsize
        )
        results = len(self.seats) * (
            2 * setup["tokens"] * TOKEN().itemsize + 2 * self._waits.max() + REPORT.itemsize
        )
        advice = "lower num_envs" + ', or use encoding="tokens"' * (encoding == "features")
        check_memory(
            self.size * int(records + results + adapter_bytes), f"a batch of {self.size:,} tables", advice
        )
        self.tables = np.zeros(self.size, self._setup.dtype["blank_table"])
        self._minds = np.zeros((self.size, setup["seats"]), self._setup.dtype["blank_mind"])
        self.actions = np.zeros(lanes, np.int64)
        self.tokens = np.zeros((*lanes, setup["tokens"]), TOKEN)
        self.masks = np.zeros((*lanes, self._waits.max() + 1), np.int8)
        self.reports = np.zeros(lanes, REPORT)
        self._dealt = False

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
        with self._all_or_nothing():
            self._deal(seed, chosen, which, everything)

    def _deal(self, seed: Any, chosen: Array, which: Array, everything: Array) -> None:
        if seed is not None or not self._dealt:
            seeds, episodes = self.tables["seed"], self.tables["episode"]
            for index, each in enumerate(table_seeds(seed, self.size)):
                if which[index] and (each is not None or not self._dealt):
                    seeds[index], episodes[index] = random_seed() if each is None else each, 0
        self._dealt = True
        self.tokens = np.empty_like(self.tokens)
        self._begin(chosen, which, everything)

    def restart(self, which: Array) -> None:
        """Deal the next episode within the step just made, overwriting those tables' results."""
        with self._all_or_nothing():
            self._begin(self._free_deal, which, which)

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """If a policy opponent raises or is interrupted, undo the step, or its move would be replaced."""
        arrays = (self.tables, self._minds, self.actions, self.masks, self.reports) if self._opponents else ()
        saved, tokens, dealt = [array.tobytes() for array in arrays], self.tokens, self._dealt
        states = [copy.deepcopy(opponent.caller.state) for opponent in self._opponents]
        try:
            yield
        except BaseException:
            _restore(arrays, saved)
            self.tokens, self._dealt = tokens, dealt
            for opponent, state in zip(self._opponents, states, strict=True):
                opponent.caller.state = state
            raise

    def _begin(self, chosen: Array, to_deal: Array, to_show: Array) -> None:
        self._kernels.begin(
            self.tables,
            self._minds,
            self._setup,
            chosen,
            to_deal,
            to_show,
            self.tokens,
            self.masks,
            self.reports,
        )
        if self._opponents:
            self._ask_opponents(to_deal)

    def step(self) -> None:
        """Play `actions`, whose lanes the caller has filled."""
        if not self._dealt:
            self.require_dealt()
        if not self._opponents:
            self._advance()
            return
        with self._all_or_nothing():
            self._advance()
            self._ask_opponents(np.ones(self.size, bool))
            while (paused := self.tables["paused"].copy()).any():
                self._run(self.tokens, ALONE, resume=True)
                self._ask_opponents(paused)

    def _advance(self) -> None:
        tokens = np.empty(self.tokens.shape, TOKEN)
        if self._threads == 1:
            self._run(tokens, ALONE, check=True)
        else:
            self._run(tokens, _NO_TABLES, check=True)
            share_out(partial(self._run, tokens), self.size, self._threads)
        self.tokens = tokens

    def _run(
        self, tokens: Array, claims: Array, thread: int = 0, check: bool = False, resume: bool = False
    ) -> None:
        refused = self._kernels.step(
            self.tables,
            self._minds,
            self._setup,
            self._knowledge,
            self._scratch[thread],
            self.actions,
            tokens,
            self.masks,
            self.reports,
            claims,
            thread,
            check,
            resume,
        )
        if refused >= 0:
            self._refuse(*divmod(refused, self.size))

    def _ask_opponents(self, moved: Array) -> None:
        self.actions[1:, moved] = self._waits[1:, None]
        due = self.reports["attends"] & moved & ~self.tables["ended"]
        for opponent in self._opponents:
            opponent.answer(due, self.tables["fresh"], self.tokens, self.masks, self.actions)

    def check_action(self, lane: int) -> None:
        """Raise now if `step` would refuse this lane's action at the first table."""
        action = self.actions[lane, 0]
        inside = 0 <= action <= self._waits[lane]
        if not inside or (self._setup["refuse_illegal"][0] and not self.masks[lane, 0, action]):
            self._refuse(lane, 0)

    def _refuse(self, lane: int, index: int) -> NoReturn:
        action, where = self.actions[lane, index], f" at table {index}" if self.size > 1 else ""
        if self._setup["every_tick"][0]:
            where += f" for {self.variant.options.seat_names()[self.seats[lane]]}"
        if not 0 <= action <= self._waits[lane]:
            raise InputError(f"action {action}{where} is outside the action space, 0..{self._waits[lane]}")
        if self.tables["ended"][index]:
            raise ResetNeeded(f"the episode{where} has ended: call reset before the next step")
        name = self.variant.options.action_names(self.seats[lane])[action]
        legal = np.flatnonzero(self.masks[lane, index]).tolist()
        raise InputError(f"action {action} ({name}){where} is illegal; the legal actions are {legal}")

    def require_dealt(self) -> None:
        if not self._dealt:
            raise ResetNeeded("no cards have been dealt: call reset first")

    def metrics(self, wanted: Array, lane: int = 0) -> dict[str, Array]:
        """The game's metrics so far at the tables that `wanted` marks, and zero elsewhere."""
        names = self.variant.game.metrics
        values = np.zeros((len(names), self.size))
        self._kernels.measure(self.tables, self._setup, self.seats[lane], wanted, values)
        return {name: values[row] for row, name in enumerate(names)}

    def view(self, lane: int = 0) -> dict[str, Array]:
        """What a lane sees at each table. It is observed afresh: the caller may have changed `tokens`."""
        self.require_dealt()
        self._observe()
        return self.variant.fields("tokens").decode(self.tokens[lane])

    def _observe(self) -> None:
        self.tokens = np.empty_like(self.tokens)
        self._begin(self._free_deal, np.zeros(self.size, bool), np.ones(self.size, bool))

    def true_state(self) -> dict[str, Array]:
        self.require_dealt()
        state = self.variant.game.truth("true_state")(self.tables, self.variant.options)
        return {name: np.array(state[name], np.int64) for name in self.variant.true_fields("tokens")}

    def redeal(self, seed: Any) -> None:
        self.require_dealt()
        seeds = [random_seed() if each is None else each for each in table_seeds(seed, self.size)]
        self._kernels.redeal(self.tables, self._minds, self._setup, np.array(seeds, np.uint64))
        if self.variant.game.offers("truth", "refit_players"):
            self.variant.game.truth("refit_players")(self.tables, self._minds, self._setup, self._knowledge)

    def action_values(self, seat: int) -> Array:
        self.require_dealt()
        return self.variant.game.truth("action_values")(self.tables, self.variant.options, self._setup, seat)

    def best_actions(self) -> Array:
        """`[table, action]`: True for each action that `expert` would hold best in the learner's place.

        It goes by what that seat has been shown in this episode. A row is never empty, and never illegal.
        """
        self.require_dealt()
        seat, mark = self.seats[0], self.variant.game.truth("best_actions")
        legal = self.masks[0, :, : self._waits[0] + 1].astype(bool)
        best = np.zeros_like(legal)
        mark(self.tables, self.variant.options, self._setup, seat, legal, best)
        return np.where(legal.sum(axis=1, keepdims=True) == 1, legal, best)

    def _fit(self) -> tuple[Any, ...]:
        setup = self._setup[0]
        seating = (
            setup["kind"].tobytes(),
            setup["parameter"].tobytes(),
            *(each.identity for each in self._opponents),
        )
        records = (str(self.tables.dtype), str(self._minds.dtype))
        return self.variant.game.name, self.size, self.variant.options.integers(), seating, records

    def _state(self) -> tuple[Array, ...]:
        """Policy opponents answer as soon as they are shown a step, so their actions are state too."""
        return self.tables, self._minds, self.actions[1 : None if self._opponents else 1]

    def get_state(self) -> Snapshot:
        self.require_dealt()
        arrays = tuple(array.tobytes() for array in self._state())
        return Snapshot(self._fit(), arrays, copy.deepcopy(tuple(o.caller.state for o in self._opponents)))

    def set_state(self, snapshot: Snapshot) -> None:
        if not isinstance(snapshot, Snapshot):
            raise InputError(f"set_state takes what get_state returned; got {type(snapshot).__name__}")
        aspects = ("game", "number of tables", "set of options", "set of opponents", "release of card-envs")
        for aspect, theirs, ours in zip(aspects, snapshot.fit, self._fit(), strict=True):
            if theirs != ours and not (aspect == "number of tables" and theirs == 1):
                raise InputError(f"this snapshot was taken with another {aspect}")
        copies = self.size // snapshot.fit[1]
        tables, minds, actions = snapshot.arrays
        actions = np.frombuffer(actions, self.actions.dtype).repeat(copies).tobytes()  # These lie by lane.
        _restore(self._state(), (tables * copies, minds * copies, actions))
        for opponent, state in zip(self._opponents, snapshot.opponents, strict=True):
            opponent.caller.state = state and tuple(part.repeat(copies, axis=1) for part in state)
        self._dealt = True
        self._observe()

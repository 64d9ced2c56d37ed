"""Playing the evaluation deals while a game's log watches the tables."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Any

import gymnasium as gym
import numpy as np

from card_envs.engine.logs import Log
from card_envs.engine.masked import without_mask
from card_envs.engine.policies import StatefulCaller
from card_envs.engine.records import Array
from card_envs.registry import describe, keywords_of
from card_experiments.episodes import deal_seed, seeded
from card_experiments.functions import FunctionPolicy

_TABLES = 1024  # As in `evaluate`, so that an agent that samples its actions plays the same games.
Table = dict[str, Array]


def log_episodes(
    policy: Any, env_id: str, episodes: int, seed: int, deterministic: bool, options: Mapping[str, Any]
) -> tuple[Table, Table]:
    """The columns of the decisions, in the order of episodes and steps, and those of the episodes."""
    variant = describe(env_id, **options)
    encoding = variant.encoding_for(
        policy, otherwise=keywords_of(env_id, **options).get("encoding", "features")
    )
    keywords = {"encoding": encoding, "autoreset_mode": "NextStep"}
    tables = 1 if isinstance(policy, FunctionPolicy) else min(episodes, _TABLES)
    envs: Any = gym.make_vec(env_id, tables, **{**options, **keywords})
    outcomes = {name: np.zeros(episodes) for name in ("return", *variant.game.metrics)}
    parts: list[Table] = []
    with closing(envs), seeded([policy, *variant.others().values()], seed):
        for first in range(0, episodes, tables):
            caller = StatefulCaller(policy, tables, deterministic, variant.mask_in_observation)
            parts += _log_one_each(envs, caller, deal_seed(seed, first), first, outcomes)
    decisions = {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}
    order = np.argsort(decisions["episode"], kind="stable")
    return {name: _widened(column[order]) for name, column in decisions.items()}, outcomes


def _widened(column: Array) -> Array:
    """A table keeps small integers, on which a user's arithmetic would overflow."""
    return column.astype(np.int64) if column.dtype.kind in "iu" else column


def _log_one_each(
    envs: Any, caller: StatefulCaller, seed: int, first: int, outcomes: Table
) -> Iterator[Table]:
    batch, game, tables = envs.batch, envs.variant.game, np.arange(envs.num_envs)
    observations, info = envs.reset(seed=seed)
    log = (game.module("analysis").GameLog if game.offers("analysis", "GameLog") else Log)(batch)
    has_best = game.offers("truth", "best_actions")
    names = np.array(envs.variant.options.action_names(batch.seats[0]))
    live, step = tables[: len(outcomes["return"]) - first], 0
    while len(live):
        masks, best = info["action_mask"], batch.best_actions() if has_best else None
        log.before()
        actions = masks.argmax(axis=1)
        actions[live] = caller(
            live, without_mask(observations)[0][live], masks[live], np.full(len(live), step == 0)
        )
        observations, rewards, terminated, truncated, info = envs.step(actions)
        played, choices = info["executed_action"], masks.sum(axis=1)
        is_kept, own_columns = log.after(played, best)
        rows = live[(is_kept & (choices > 1))[live]]
        if len(rows) or step == 0:  # Even with no decision at all, the columns have their names.
            yield {
                "episode": first + rows,
                "step": np.full(len(rows), step),
                "action": played[rows],
                "action_name": names[played[rows]],
                "illegal": info["illegal_action"][rows],
                "reward": rewards[rows],
                "legal_actions": choices[rows],
                **(
                    {}
                    if best is None
                    else {"best_actions": best[rows].sum(1), "best": best[rows, played[rows]]}
                ),
                **{name: column[rows] for name, column in own_columns.items()},
            }
        outcomes["return"][first + live] += rewards[live]
        ended, step = terminated | truncated, step + 1
        if len(done := live[ended[live]]):
            for name, values in batch.metrics(ended).items():
                outcomes[name][first + done] = values[done]
            live = live[~ended[live]]

"""Many episodes as a Minari data set, with action masks."""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import gymnasium as gym
import minari
import numpy as np
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage

from card_agents.policies.by_name import find_policy, with_opponents_found
from card_agents.policies.functions import FunctionPolicy
from card_envs.engine.runtime.encoding import Encoder
from card_envs.engine.runtime.masked import with_mask, without_mask
from card_envs.engine.runtime.policies import StatefulCaller
from card_envs.errors import InputError
from card_experiments.evaluation.episodes import check_deals, seeded

FORMAT_VERSION = 1
_TABLES = 64


def dataset_id(folder: Path) -> str:
    """Inside Minari's own folder, the path from there; elsewhere, the last part."""
    root = Path(os.environ.get("MINARI_DATASETS_PATH", Path.home() / ".minari" / "datasets")).resolve()
    folder = folder.resolve()
    name = folder.relative_to(root).as_posix() if folder.is_relative_to(root) else folder.name
    if not re.fullmatch(r"([-\w][-\w/]*[-\w]/)?[-\w]+-v[0-9]+", name):
        raise InputError(f"a data set's folder is named as a Minari id, such as expert-v0; got {name!r}")
    return name


def write_dataset(
    folder: Path,
    env_id: str,
    options: Mapping[str, Any],
    agent: str,
    episodes: int,
    seed: int,
    deterministic: bool,
) -> dict[str, Any]:
    """Returns a summary. The folder appears whole or not at all."""
    check_deals(episodes, seed)
    name = dataset_id(folder)
    if folder.exists():
        raise InputError(f"{folder} exists already, and a data set is never overwritten")
    options = with_opponents_found(env_id, options)
    env = gym.make(env_id, **options)
    assert env.spec is not None
    try:
        env.spec.to_json()
    except (TypeError, ValueError):
        raise InputError(
            "a data set needs scripted opponents, or Minari could not recover its environment"
        ) from None
    policy = find_policy(agent, env_id, options)
    tables = 1 if isinstance(policy, FunctionPolicy) else min(episodes, _TABLES)
    envs = gym.make_vec(env_id, tables, **options)

    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial", dir=folder.parent) as scratch, seeded([policy], seed):
        draft = Path(scratch, folder.name).absolute()  # Minari mishandles a relative path.
        draft.mkdir()
        storage = MinariStorage.new(
            draft / "data", env.observation_space, env.action_space, env.spec, jpeg_encoding=False
        )
        storage.update_metadata(
            {
                "dataset_id": name,
                "minari_version": minari.__version__,
                "algorithm_name": agent,
                "description": f"{episodes} episodes of {env_id}. Action masks are in infos['action_mask'].",
                "requirements": [f"card-envs>={version('card-envs')}"],
                "card_envs_format_version": FORMAT_VERSION,
            }
        )
        total = 0.0
        for first in range(0, episodes, tables):
            count = min(tables, episodes - first)
            buffers = list(_play(envs, policy, deterministic, (seed << 32) + first, count))
            storage.update_episodes(buffers)
            total += sum(float(np.sum(buffer.rewards)) for buffer in buffers)
        summary = {"dataset_id": name, "episodes": episodes, "steps": int(storage.total_steps)}
        draft.rename(folder)
    return {**summary, "mean_return": total / episodes}


def _play(envs: Any, policy: Any, deterministic: bool, seed: int, count: int) -> Iterator[EpisodeBuffer]:
    """One episode at each of the first `count` tables. Table i is dealt as by `reset(seed=seed + i)`."""
    caller = StatefulCaller(policy, envs.num_envs, deterministic, envs.variant.mask_in_observation)
    encode = Encoder(envs.variant.fields(envs.variant.encoding_for(policy, otherwise=envs.fields.encoding)))
    observations, info = envs.reset(seed=seed)
    seen, moves = [(without_mask(observations)[0], info["action_mask"], info["illegal_action"])], []
    live, lengths = np.arange(count), np.zeros(count, int)
    while len(live):
        masks = info["action_mask"]
        actions = masks.argmax(axis=1)
        actions[live] = caller(live, encode(envs.batch.tokens[0, live]), masks[live], lengths[live] == 0)
        observations, rewards, terminated, truncated, info = envs.step(actions)
        seen.append((without_mask(observations)[0], info["action_mask"], info["illegal_action"]))
        moves.append((info["executed_action"], rewards, terminated, truncated))
        lengths[live] += 1
        live = live[~(terminated | truncated)[live]]
    for table, length in enumerate(lengths):
        observed, masked, illegal = _columns(seen[: length + 1], table)
        executed, rewarded, terminations, truncations = _columns(moves[:length], table)
        yield EpisodeBuffer(
            seed=seed + table,
            observations=with_mask(observed, masked) if envs.variant.mask_in_observation else observed,
            actions=executed,
            rewards=rewarded,
            terminations=terminations,
            truncations=truncations,
            infos={"action_mask": masked, "illegal_action": illegal},
        )


def _columns(rows: list[Any], table: int) -> list[Any]:
    return [np.array([each[table] for each in column]) for column in zip(*rows, strict=True)]

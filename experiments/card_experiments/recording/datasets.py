"""Many episodes as a Minari data set, with action masks."""

import os
import re
import tempfile
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import gymnasium as gym
import minari.namespace
import numpy as np
from minari.data_collector import EpisodeBuffer
from minari.data_collector.callbacks import EpisodeMetadataCallback
from minari.dataset.minari_storage import MinariStorage

from card_agents.policies.by_name import find_policy, with_opponents_found
from card_agents.policies.text_agents import refuse_unused_text
from card_envs.adapters.text.settings import TextSettings
from card_envs.engine.definition.fields import Fields
from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.encoding import Encoder
from card_envs.engine.runtime.masked import with_mask
from card_envs.errors import InputError
from card_experiments.evaluation.episodes import Observer, check_deals, play_episodes
from card_experiments.evaluation.scoring import compare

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
    text: TextSettings | None = None,
) -> dict[str, Any]:
    """Returns a summary. The folder appears whole or not at all."""
    check_deals(episodes, seed)
    name = dataset_id(folder)
    if os.path.lexists(folder):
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
    policy = find_policy(agent, env_id, options, text)
    refuse_unused_text(text, [policy])

    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial", dir=folder.parent) as scratch:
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
                **_reference_scores(env_id, options),
            }
        )
        writer = _EpisodeWriter(storage, env.unwrapped.fields, first_seed := seed << 32)  # type: ignore[attr-defined]
        played = play_episodes(
            policy,
            env_id,
            episodes,
            seed,
            deterministic,
            options,
            first_seed=first_seed,
            observer=writer,
            most_tables=_TABLES,
        )
        summary = {"dataset_id": name, "episodes": episodes, "steps": int(storage.total_steps)}
        draft.rename(folder)
    namespace = name.rpartition("/")[0]
    if namespace and namespace not in minari.namespace.list_local_namespaces():
        minari.namespace.create_namespace(namespace)
    return {**summary, "mean_return": float(played.returns.mean())}


def _reference_scores(env_id: str, options: Mapping[str, Any]) -> dict[str, float]:
    """What `minari.get_normalized_score` needs to give the scale of `evaluate`, if the game has one."""
    comparison = compare({"random": "random"}, env_id, options=options)
    if comparison.results[0]["score"] is None:
        return {}
    low, high = comparison.references
    return {
        "ref_min_score": low["return"]["mean"],
        "ref_max_score": high["return"]["mean"],
        "num_episodes_average_score": low["episodes"],
    }


class _EpisodeWriter(Observer):
    """Stores observations in the data set's encoding, whichever the policy reads."""

    def __init__(self, storage: MinariStorage, fields: Fields, first_seed: int) -> None:
        self._storage, self._encode, self._first_seed = storage, Encoder(fields), first_seed

    def begin(self, envs: Any, first: int, observations: Any) -> None:
        self._envs, self._seed, self._lengths = envs, self._first_seed + first, np.zeros(envs.num_envs, int)
        self._observed, self._moves = [self._observe()], list[Any]()

    def _observe(self) -> tuple[Array, Array, Array]:
        batch, masks = self._envs.batch, self._envs.action_masks().view(np.int8)
        return self._encode(batch.tokens[0]), masks, batch.reports["illegal"][0].copy()

    def after(self, live: Array, observations: Any, rewards: Array, info: dict[str, Any]) -> None:
        terminated, truncated = (
            self._envs.batch.reports[key][0].copy() for key in ("terminated", "truncated")
        )
        self._observed.append((*self._observe()[:2], info["illegal_action"].copy()))
        self._moves.append((info["executed_action"], rewards, terminated, truncated))
        self._lengths[live] += 1
        if (terminated | truncated)[live].all():
            episodes = [self._episode(int(table)) for table in self._lengths.nonzero()[0]]
            first = self._storage.total_episodes
            self._storage.update_episodes(episodes)
            figures = (EpisodeMetadataCallback()({"rewards": np.array(each.rewards)}) for each in episodes)
            self._storage.update_episode_metadata(figures, range(first, first + len(episodes)))

    def _episode(self, table: int) -> EpisodeBuffer:
        observed, masks, illegal = _columns(self._observed[: self._lengths[table] + 1], table)
        executed, rewards, terminations, truncations = _columns(self._moves[: self._lengths[table]], table)
        return EpisodeBuffer(
            seed=self._seed + table,
            observations=with_mask(observed, masks) if self._envs.variant.mask_in_observation else observed,
            actions=executed,
            rewards=rewards,
            terminations=terminations,
            truncations=truncations,
            infos={"action_mask": masks, "illegal_action": illegal},
        )


def _columns(rows: list[Any], table: int) -> list[Any]:
    return [np.array([each[table] for each in column]) for column in zip(*rows, strict=True)]

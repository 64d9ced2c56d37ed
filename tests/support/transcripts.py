"""Transcripts that pin each id's behaviour. `make transcripts` writes those that are missing."""

import hashlib
from pathlib import Path

import gymnasium as gym
import numpy as np

import card_envs
from card_envs.registry import describe
from support.suite import IDS, Player, make

FOLDER = Path(__file__).parent.parent / "transcripts"
SHOWN_STEPS = 24
LATER_METRICS = ("flips_survived", "calls", "call_ms", "call_accuracy")  # Newer than the digests.


def path_of(env_id):
    return FOLDER / f"{env_id.partition('/')[2]}.txt"


def opening(env_id):
    env = make(env_id, render_mode="ansi")
    expert = card_envs.scripted("expert", env_id)
    expert.play_as_dealt([0])
    player, options = Player(expert), describe(env_id).options
    observation, info = env.reset(seed=0)
    lines = [f"{env_id}, seed 0, played by expert", "", env.render()]
    for step in range(1, SHOWN_STEPS + 1):
        action = player(observation, info["action_mask"])
        observation, reward, terminated, _, info = env.step(action)
        lines += [
            "",
            f"step {step}: {options.action_names(options.learner_seat)[action]}, reward {reward:.4f}",
            env.render(),
        ]
        if terminated:
            break
    return lines


def digest(env_id, name):
    """Of all that the learner gets over many steps, with `name` in every seat that it fits."""
    variant, tables = describe(env_id), 8
    options = {"opponents": name} if name in variant.game.roster(variant.options, 0) else {}
    clock = gym.spec(env_id).nondeterministic
    if clock:
        envs = gym.vector.SyncVectorEnv([lambda: make(env_id, **options)])
    else:
        envs = gym.make_vec(env_id, tables, **options)
    policy, state, hashed = card_envs.scripted(name, env_id), None, hashlib.sha256()
    pinned = [metric for metric in variant.game.metrics if metric not in LATER_METRICS]
    observations, info = envs.reset(seed=1)
    starts, ended, episodes = np.ones(envs.num_envs, bool), np.zeros(envs.num_envs, bool), 0
    for _ in range(600):
        policy.play_as_dealt(range(episodes, episodes := episodes + int(starts.sum())))
        actions, state = policy.predict(observations, state, starts, action_masks=info["action_mask"])
        observations, rewards, terminated, _, info = envs.step(actions)
        starts, ended = ended, terminated
        metrics = [info[metric].round(6) + 0.0 for metric in pinned if metric in info]
        for array in (observations, info["action_mask"], rewards.round(9) + 0.0, terminated, *metrics):
            hashed.update(array.tobytes())
    return f"{name}: {hashed.hexdigest()[:16]}"


def transcript(env_id, players=None):
    variant = describe(env_id)
    listed = variant.game.listed_players(variant.options, variant.options.learner_seat)
    digests = [digest(env_id, name) for name in players or (name.replace("-K", "-3") for name in listed)]
    return "\n".join([*opening(env_id), "", "Digests of longer play by each scripted player:", *digests, ""])


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for env_id in IDS:
        if not path_of(env_id).exists():
            path_of(env_id).write_text(transcript(env_id), encoding="utf-8")

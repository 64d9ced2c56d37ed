"""Random play across each id's options. `make test` repeats it with bounds checks; `make soak` at length."""

import itertools

import gymnasium as gym
import numpy as np

import card_envs
from card_envs.registry import describe
from support.suite import every_batched_id, hooks, random_legal

TABLES_CHECKED = 2


def variants(env_id):
    """The game's corners, but for those that contradict an option which makes this id what it is."""
    fixed = gym.spec(env_id).kwargs
    return [
        v for v in hooks(env_id).VARIANTS if all(fixed.get(name, value) == value for name, value in v.items())
    ]


@every_batched_id
def test_random_play_keeps_every_invariant(env_id, request):
    """Each step checks spaces, masks and rewards at every table, and the game's invariants at a few."""
    rng, chosen, check = np.random.default_rng(0), variants(env_id), hooks(env_id).check
    budget = request.config.getoption("--soak-steps") // len(chosen)
    tables = int(np.clip(budget // 3000, 24, 256))
    for options in chosen:
        envs = gym.make_vec(env_id, tables, encoding="tokens", **options)
        space, batch = envs.single_observation_space, envs.batch
        observations, info = envs.reset(seed=0)
        ended, endings = np.zeros(tables, bool), 0
        for step in itertools.count():
            assert ((space.low <= observations) & (observations <= space.high)).all(), options
            assert info["action_mask"].any(axis=1).all() and not info["action_mask"][ended, :-1].any(), (
                options
            )
            for index in rng.integers(tables, size=TABLES_CHECKED):
                check(batch.states[index], envs.variant.options)
            if step * tables >= budget and endings:
                break
            assert step * tables < budget + 500_000, f"no game ends with {options}"
            observations, rewards, terminated, _, info = envs.step(random_legal(rng, info["action_mask"]))
            assert np.isfinite(rewards).all() and not rewards[ended].any(), options
            assert not (terminated & ended).any(), f"a reset returned a finished game with {options}"
            ended, endings = terminated, endings + terminated.sum()


@every_batched_id
def test_scripted_players_survive_observations_out_of_order(env_id):
    """As when a caller forgets `episode_start`. Compiled code checks no bounds, so this could crash."""
    variant, rng, tables = describe(env_id), np.random.default_rng(0), 48
    envs = gym.make_vec(env_id, tables, encoding="tokens")
    steps = [envs.reset(seed=0)]
    steps += [envs.step(random_legal(rng, envs.action_masks())) for _ in range(120)]
    for name in variant.game.listed_players(variant.options, variant.options.learner_seat):
        policy, state = card_envs.scripted(name.replace("-K", "-3"), env_id), None
        policy.set_random_seed(0)
        for place in rng.integers(len(steps), size=200):
            order = rng.permutation(tables)
            observations, masks = steps[place][0][order], steps[place][-1]["action_mask"][order]
            actions, state = policy.predict(observations, state, action_masks=masks)
            assert ((actions >= 0) & (actions < masks.shape[1])).all(), name
            assert masks[np.arange(tables), actions].all(), name

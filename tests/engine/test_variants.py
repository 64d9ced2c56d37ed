import gymnasium as gym
import numpy as np
import pettingzoo
import pytest

import card_envs
from card_envs.engine.helpers.streams import keyed, next_word
from card_experiments import evaluate


@pytest.fixture
def registries():
    yield
    for registry in (gym.registry, pettingzoo.aec_registry, pettingzoo.parallel_registry):
        registry.pop("Me/Tiny-v0", None)


def test_a_registered_variant_works_through_every_adapter(registries):
    card_envs.register("Me/Tiny-v0", base="CardEnvs/ConcentrationHard-v0", ranks=2, max_episode_steps=3)
    assert gym.make("Me/Tiny-v0").unwrapped.variant.options.classes == 4
    assert pettingzoo.make("aec", "Me/Tiny-v0").action_space("player_0").n == 9
    for envs in (gym.make_vec("Me/Tiny-v0", 2), card_envs.make_sb3("Me/Tiny-v0", 2)):
        envs.reset()
        assert [envs.step(np.array([0, 1]))[-2].all() for _ in range(3)] == [False, False, True]
    assert evaluate("random", "Me/Tiny", episodes=5)["metrics"]["turns"]["mean"] == 1


def test_a_variant_with_a_wrong_option_is_not_registered():
    with pytest.raises(card_envs.InputError, match="option ranks got 1"):
        card_envs.register("Me/Wrong-v0", base="CardEnvs/Concentration-v0", ranks=1)
    assert "Me/Wrong-v0" not in gym.registry


def test_an_illegal_action_is_replaced_uniformly():
    envs = gym.make_vec("CardEnvs/Concentration-v0", 8000, ranks=2)
    envs.reset(seed=0)
    executed = envs.step(np.full(8000, 8))[4]["executed_action"]
    assert np.bincount(executed) == pytest.approx([1000] * 8, abs=110)


def test_unseeded_environments_differ():
    deals = [gym.make("CardEnvs/Concentration-v0").unwrapped for _ in range(2)]
    for env in deals:
        env.reset()
    assert not np.array_equal(*(env.batch.states["cards"] for env in deals))


def test_the_stream_is_splitmix64():
    """The values of Vigna's splitmix64.c for this seed, as Rosetta Code's Splitmix64 task lists them."""
    published = [6457827717110365317, 3203168211198807973, 9817491932198370423, 4593380528125082431]
    streams = np.array([1234567], np.uint64)
    with np.errstate(over="ignore"):
        assert [int(keyed(streams[0], number)) for number in range(4)] == published
        assert [int(next_word(streams, 0)) for _ in range(4)] == published

"""The `hands` network, which Card Lottery's shipped player has."""

import gymnasium as gym
import numpy as np
import pytest
import torch

from card_agents import load
from card_agents.networks.hands import Hands
from card_envs import InputError
from card_envs.registry import describe
from card_experiments.configs.resolving import make_run
from support.suite import random_legal

SETTINGS = make_run("CardLottery", {"agent": "hands"}).model.settings


def network(env_id="CardLottery", encoding="tokens", **settings):
    torch.manual_seed(0)
    variant = describe(env_id)
    fields = variant.fields(encoding)
    return Hands(fields.space(), variant.action_space(), fields, **SETTINGS | settings)


def played(env_id="CardLottery", encoding="tokens"):
    """Observations and episode starts of 90 random steps at 8 tables."""
    envs, rng = gym.make_vec(f"CardEnvs/{env_id}-v0", 8, encoding=encoding), np.random.default_rng(0)
    (observations, info), steps = envs.reset(seed=0), []
    for _ in range(90):
        steps.append((observations, envs.batch.states["fresh"].copy()))
        observations, *_, info = envs.step(random_legal(rng, info["action_mask"]))
    return [torch.tensor(np.array(part)) for part in zip(*steps, strict=True)]


def logits_of(net, obs, starts):
    return net(obs, net.initial_state(obs.shape[1]), starts)[0].detach()


def test_a_sequence_gives_what_its_steps_give_in_either_encoding_and_an_episode_starts_afresh():
    (obs, starts), net = played(), network()
    together, state = logits_of(net, obs, starts), net.initial_state(8)
    for step in range(len(obs)):
        logits, _, state = net(obs[step : step + 1], state, starts[step : step + 1])
        torch.testing.assert_close(logits[0], together[step])
    torch.testing.assert_close(
        logits_of(network(encoding="features"), *played(encoding="features")), together
    )
    second = int(starts[:, 0].nonzero()[1])
    torch.testing.assert_close(logits_of(net, obs[second:, :1], starts[second:, :1]), together[second:, :1])


def test_endgames_that_differ_only_in_empty_ranks_and_seats_look_alike():
    net, fields = network("CardLotteryRecall"), describe("CardLotteryRecall").fields("tokens")

    def choice(own, other, seat):
        obs = torch.zeros(1, 1, fields.size, dtype=torch.int16)
        obs[0, 0, fields["table"].slice][own], obs[0, 0, fields["table"].slice][other] = 1, 1 + seat
        return logits_of(net, obs, torch.ones(1, 1, dtype=torch.bool))[0, 0, own]

    torch.testing.assert_close(choice([0, 15], [1], seat=1), choice([3, 25], [7], seat=3))
    assert not torch.allclose(choice([0, 15], [1], seat=1), choice([0, 15], [3], seat=1))


def test_the_shipped_player_has_learned_where_cards_go_and_an_untrained_one_has_not():
    """With `recall` the same deals show every hand, so a perfect count gives the same logits without."""

    def error(net):
        without, shown = (logits_of(net, *played(env_id)) for env_id in ("CardLottery", "CardLotteryRecall"))
        is_leading = played()[0][..., describe("CardLottery").fields("tokens")["phase"].slice.start] == 2
        return (without - shown)[is_leading].abs().mean() / shown[is_leading].std()

    assert error(load("pretrained", "CardLottery").network) < 0.15 and error(network()) > 0.4


def test_a_field_of_the_wrong_kind_is_refused():
    with pytest.raises(
        InputError, match="seats got 'led'; it takes any of phase, trick_leader, trick_defender"
    ):
        network(seats=["led"])
    with pytest.raises(InputError, match="hands network needs an action for each of the 52 cards"):
        network("Lottery")

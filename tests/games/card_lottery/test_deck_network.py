"""The `deck` network, which Card Lottery's players train."""

import numpy as np
import pytest
import torch

from card_agents.networks.deck import Deck
from card_envs.engine.runtime.batch import Batch
from card_envs.engine.runtime.encoding import Encoder
from card_envs.errors import InputError
from card_envs.registry import describe
from card_experiments.evaluation.scoring import evaluate
from card_experiments.training import train

POINTERS = ["led", "trick_led", "trick_reply"]
VARIANT = describe("CardLottery")


def network(encoding="tokens", variant=VARIANT, **settings):
    torch.manual_seed(0)
    fields = variant.fields(encoding)
    return Deck(fields.space(), variant.action_space(), fields, **{"pointers": POINTERS, **settings})


@pytest.fixture(scope="module")
def rollout():
    """Observations, episode starts and masks of 45 steps at 3 tables."""
    batch, steps = Batch(VARIANT, 3, autoreset=True), []
    batch.reset(0)
    for _ in range(45):
        steps.append((batch.tokens[0].astype(np.int64), batch.states["fresh"].copy(), batch.masks[0] == 1))
        batch.step()
    return [torch.tensor(np.array(part)) for part in zip(*steps, strict=True)]


def run(deck, obs, starts, masks=None):
    return deck(obs, deck.initial_state(obs.shape[1]), starts, masks)


@pytest.mark.parametrize("remembers", [False, True])
def test_masks_only_spare_work(rollout, remembers):
    obs, starts, masks = rollout
    deck, choices = network(remembers=remembers), masks & (masks.sum(-1, keepdim=True) > 1)
    assert choices.any()
    torch.testing.assert_close(run(deck, obs, starts, masks)[0][choices], run(deck, obs, starts)[0][choices])


def test_a_sequence_gives_what_its_steps_give_one_by_one(rollout):
    obs, starts, _ = rollout
    deck = network(remembers=True)
    state, values = deck.initial_state(3), []
    for step in range(len(obs)):
        _, value, state = deck(obs[step : step + 1], state, starts[step : step + 1])
        values.append(value)
    torch.testing.assert_close(torch.cat(values), run(deck, obs, starts)[1], atol=1e-4, rtol=1e-4)


def test_a_new_episode_empties_the_memory(rollout):
    obs, starts, _ = (part[:, :1] for part in rollout)
    deck, second = network(remembers=True), int(starts[:, 0].nonzero()[1])
    torch.testing.assert_close(
        run(deck, obs, starts)[0][second:], run(deck, obs[second:], starts[second:])[0]
    )


def test_it_reads_either_encoding(rollout):
    obs, starts, _ = rollout
    features = Encoder(VARIANT.fields("features"))(obs.flatten(0, 1).numpy().astype(np.int16))
    from_features = run(network("features"), torch.tensor(features).unflatten(0, starts.shape), starts)
    torch.testing.assert_close(from_features[0], run(network(), obs, starts)[0])


def test_suits_are_interchangeable(rollout):
    obs, starts, _ = rollout
    turned, fields = obs.clone(), VARIANT.fields("tokens")
    for name in ("hand", "table"):
        turned[..., fields[name].slice] = obs[..., fields[name].slice].roll(13, -1)
    for name in POINTERS:
        card = obs[..., fields[name].slice]
        turned[..., fields[name].slice] = torch.where(card > 0, 1 + (card + 12) % 52, 0)
    deck = network(remembers=True)
    logits = run(deck, obs, starts)[0][..., :52]
    assert logits.std(-1).mean() > 1e-4
    torch.testing.assert_close(run(deck, turned, starts)[0][..., :52], logits.roll(13, -1))


@pytest.mark.parametrize("env_id", ["CardLotteryBanker", "Concentration", "Lottery"])
def test_a_seat_whose_actions_are_not_cards_is_refused(env_id):
    with pytest.raises(InputError, match="needs an action for each of the 52 cards"):
        network(variant=describe(env_id))


def test_a_pointer_must_name_a_card():
    with pytest.raises(InputError, match="pointers got 'phase'; it takes any of led, trick_led, trick_reply"):
        network(pointers=["phase"])


def test_it_learns_to_beat_the_lowest_card(tmp_path):
    config = {"num_envs": 128, "batch_size": 1024}
    policy = train("CardLotteryRecall", {}, 300_000, 0, tmp_path / "run", config=config)
    result = evaluate(policy, "CardLotteryRecall", 3000, seed=1000, deterministic=True)
    assert result["return"]["low"] > 0.02

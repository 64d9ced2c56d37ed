import numpy as np
import pytest
import torch
from gymnasium import spaces

import card_envs
from card_agents import RecurrentMaskablePPO
from card_agents.cores.scan import gated_memory
from card_agents.networks.inputs import Chosen, Features
from card_agents.networks.slot import Slot
from card_agents.runs.catalogue import network_class
from card_envs import InputError
from card_envs.registry import describe

NETWORKS = [
    ("mlp", {}),
    ("mlp", {"only": ["turns_left", "face", "pairs"], "one_hot": ["pairs"]}),
    ("gru", {}),
    ("lstm", {}),
    ("slot", {}),
    ("slot", {"labels": ["face"]}),
    ("slot", {"labels": ["face", "status"], "lasting": ["face"], "action_label": "face", "ordered": True}),
    ("slot", {"axis": "seat"}),
]


def build(name, settings, encoding="tokens", ranks=3):
    torch.manual_seed(0)
    variant = describe("ConcentrationDuel", ranks=ranks)
    fields = variant.fields(encoding)
    return network_class(name)(fields.space(), variant.action_space(), fields, **settings)


def played(encoding, steps=8):
    env = card_envs.make_sb3("ConcentrationDuel", 3, ranks=3, encoding=encoding)
    env.seed(0)
    seen = [env.reset()] + [env.step(env.action_masks().argmax(1))[0] for _ in range(steps - 1)]
    return torch.tensor(np.stack(seen))


def run(network, obs, starts=None):
    starts = torch.zeros(obs.shape[:2], dtype=torch.bool) if starts is None else starts
    return network(obs, network.initial_state(obs.shape[1]), starts)


@pytest.mark.parametrize(("name", "settings"), NETWORKS)
class TestEveryNetwork:
    def test_a_sequence_at_once_equals_step_by_step(self, name, settings):
        network, obs = build(name, settings), played("tokens")
        starts = torch.rand(8, 3) < 0.3
        logits, values, _ = run(network, obs, starts)
        state = network.initial_state(3)
        for t in range(8):
            step_logits, step_values, state = network(obs[t : t + 1], state, starts[t : t + 1])
            torch.testing.assert_close((step_logits[0], step_values[0]), (logits[t], values[t]))
        assert all(part.shape[1] == 3 for part in state)

    def test_the_past_counts_until_an_episode_starts(self, name, settings):
        network, obs = build(name, settings), played("tokens")
        starts = torch.zeros(8, 3, dtype=torch.bool)
        starts[4, 0] = True
        whole, fresh = run(network, obs, starts)[1][4:], run(network, obs[4:])[1]
        torch.testing.assert_close(whole[:, 0], fresh[:, 0])
        assert torch.allclose(whole[:, 1], fresh[:, 1], atol=1e-6) == (name == "mlp")

    def test_both_encodings_give_the_same_output(self, name, settings):
        tokens, features = (run(build(name, settings, e), played(e))[:2] for e in ("tokens", "features"))
        torch.testing.assert_close(tokens, features)


@pytest.mark.parametrize(("name", "reference"), [("gru", torch.nn.GRUCell), ("lstm", torch.nn.LSTMCell)])
def test_the_cells_equal_those_of_torch(name, reference):
    network, cell = build(name, {"width": 4}), reference(4, 4)
    order = {"gru": [1, 0, 2], "lstm": [1, 0, 3, 2]}[name]

    def reordered(weight):
        return weight.unflatten(0, (-1, 4))[order].flatten(0, 1)

    cell.weight_ih.data, cell.bias_ih.data = map(reordered, network.from_input.parameters())
    cell.weight_hh.data, cell.bias_hh.data = reordered(network.from_hidden.T), torch.zeros(4 * len(order))
    seen, state = torch.randn(2, 4), tuple(torch.randn(network.state_parts, 2, 4))
    expected = cell(seen, state) if name == "lstm" else (cell(seen, state[0]),)
    torch.testing.assert_close(network.cell(network.from_input(seen), state), expected)


@pytest.mark.parametrize("gates", [1, 3])
def test_the_gated_memory_has_the_true_gradient(gates):
    torch.manual_seed(0)
    inputs = [
        torch.rand(shape, dtype=torch.double, requires_grad=True)
        for shape in [(5, 2, gates), (5, 2, 3), (2, 3)]
    ]
    starts = torch.rand(5, 2) < 0.3
    assert torch.autograd.gradcheck(lambda *parts: gated_memory(*parts, starts), inputs)


def test_slot_has_the_same_weights_for_every_board():
    small, large = (build("slot", {"labels": ["face"]}, ranks=ranks).state_dict() for ranks in (2, 13))
    torch.testing.assert_close(small, large)


def test_slot_follows_the_cards_when_slots_and_faces_are_permuted():
    network, obs = build("slot", {"labels": ["face"]}), played("tokens").long()
    fields, order, moved = (
        describe("ConcentrationDuel", ranks=3).fields("tokens"),
        torch.randperm(12),
        obs.clone(),
    )
    status, face = fields["status"].slice, fields["face"].slice
    moved[..., status] = obs[..., status][..., order]
    moved[..., face] = torch.tensor([0, 2, 3, 1])[obs[..., face][..., order]]
    torch.testing.assert_close(run(network, moved)[0][..., :12], run(network, obs)[0][..., order])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"axis": "card"}, "slot, seat"),
        ({"labels": ["pairs"]}, "status, face"),
        ({"action_label": "face"}, "labels"),
    ],
)
def test_slot_names_a_wrong_setting(settings, message):
    with pytest.raises(InputError, match=message):
        build("slot", settings)


def test_a_lasting_label_outlasts_a_thousand_steps_untrained():
    obs = played("tokens", 2)
    obs = torch.cat([obs, obs[:1].expand(1000, -1, -1)])
    for lasting, kept in [(["face"], True), ([], False)]:
        trace = run(build("slot", {"labels": ["face"], "lasting": lasting}), obs)[2][1]
        assert (trace.max() > 0.1) == kept


def test_chosen_fields_are_read_alone_and_a_quantity_as_a_category():
    fields = describe("ConcentrationDuel", ranks=2).fields("tokens")
    obs = torch.zeros(1, 1, fields.size, dtype=torch.long)
    obs[..., fields["pairs"].slice], obs[..., fields["turns_left"].slice] = torch.tensor([3, 0]), 8
    chosen = Chosen(fields.space(), fields, ["turns_left", "pairs"], ["pairs"])
    assert chosen(obs).flatten().tolist() == [0.5, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0] and chosen.size == 11
    with pytest.raises(InputError, match="one_hot got 'face'; it takes any of pairs"):
        Chosen(fields.space(), fields, [], ["face"])


def test_slot_needs_fields():
    with pytest.raises(InputError, match="fields"):
        Slot(spaces.Box(0, 1, (3,)), spaces.Discrete(2), None)


def test_discrete_observations_become_one_hot():
    features = Features(spaces.MultiDiscrete([2, 3], start=[0, -1]), None)
    assert features(torch.tensor([[[1, -1]]])).tolist() == [[[0, 1, 1, 0, 0]]]


@pytest.mark.parametrize(
    ("env_id", "agent", "frozen", "settings"),
    [
        ("ConcentrationSmall", "slot", "FrozenSlot", {"labels": ["face"]}),
        ("CardLottery", "deck", "FrozenDeck", {"remembers": True}),
    ],
)
def test_training_changes_what_a_memory_holds_unless_it_is_frozen(env_id, agent, frozen, settings):
    def memory(model):
        observations = card_envs.make_sb3(env_id, 1)
        observations.seed(0)
        return model.predict(observations.reset(), action_masks=observations.action_masks())[1][0]

    for network, changes in ((agent, True), (f"card_agents.networks.frozen:{frozen}", False)):
        model = RecurrentMaskablePPO(
            network, card_envs.make_sb3(env_id, 4), network_settings=settings, seed=0
        )
        before, critic = memory(model), model.policy.network.critic[-1].weight.clone()
        assert (memory(model.learn(256)) != before).any() == changes
        assert (model.policy.network.critic[-1].weight != critic).any()

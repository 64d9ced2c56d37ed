"""Modules with no state and no resets, and settings in a model's name."""

import re
from collections import OrderedDict
from types import SimpleNamespace

import pytest
import torch
from torch import nn

from card_agents import check_core, load
from card_agents.cores import build_core
from card_envs import InputError
from card_experiments import evaluate
from card_experiments.benchmark.config import read_cells
from card_experiments.configs.resolving import make_run
from card_experiments.jobs.training import read_metrics
from card_experiments.training import train
from support import plain_modules
from support.trainer_examples import EXAMPLES

SWAPS = "CardEnvs/ConcentrationSwaps-v0"


@pytest.fixture(autouse=True)
def examples(monkeypatch, saved_figures):
    monkeypatch.syspath_prepend(EXAMPLES)


@pytest.mark.parametrize("name", ["gru(layers=2)", "DeltaRule(most=2)"])
def test_the_examples_keep_the_contract(name):
    check_core(f"plain_models:{name}")


def test_each_episode_is_read_alone_wherever_it_starts_and_however_it_is_cut():
    core, x = build_core(plain_modules.RunningSum, 1, {}), torch.arange(1.0, 13).view(6, 2, 1)
    starts = torch.tensor([[1, 1], [0, 0], [1, 0], [0, 0], [0, 1], [0, 1]], dtype=torch.bool)
    first, state = core(x[:3], core.initial_state(2), starts[:3])
    sums = torch.cat([first, core(x[3:], state, starts[3:])[0]])
    assert sums[..., 0].T.tolist() == [[1, 4, 5, 12, 21, 32], [2, 6, 12, 20, 10, 12]]


def test_a_model_in_hugging_faces_manner_gets_embeddings_and_gives_its_first_output():
    class Model(nn.Module):
        config = SimpleNamespace(max_position_embeddings=8)

        def __init__(self, width):
            super().__init__()
            self.words = nn.Embedding(5, width)

        def get_input_embeddings(self):
            return self.words

        def forward(self, input_ids=None, inputs_embeds=None):
            assert inputs_embeds.shape[1] <= 8
            return OrderedDict({0: inputs_embeds.cumsum(1), 1: None})

    check_core(Model)
    assert not build_core(Model, 4, {}).module.words.weight.requires_grad


@pytest.mark.parametrize(
    ("module", "fault"),
    [
        (lambda width: nn.GRU(width, width), "batch_first=True"),
        (lambda width: nn.TransformerEncoderLayer(width, 2, batch_first=True), "a later step"),
        (lambda width: nn.GRU(width, 8, batch_first=True), "to the same shape"),
        (lambda width: width, "must be a torch.nn.Module"),
        (nn.GRU, "hidden_size"),
    ],
)
def test_each_mistake_gets_one_line(module, fault):
    with pytest.raises(InputError, match=re.escape(fault)):
        check_core(module)


@pytest.mark.parametrize("learner", [{}, {"whole_episodes": False, "n_steps": 8, "batch_size": 16}])
def test_a_stack_of_plain_modules_acts_as_it_learns_under_both_ppos(learner, tmp_path):
    config = {"num_envs": 4, "learning_rate": 1e-12, "ladder": [], "curriculum": [], **learner}
    train(SWAPS, {"swaps": 2}, 100, out=tmp_path, core="plain_models:gru(width=16, depth=2)", config=config)
    assert max(abs(float(row["train/approx_kl"])) for row in read_metrics(tmp_path)) < 1e-6
    assert load(tmp_path, SWAPS).network.lower[0].core.module.hidden_size == 16


def test_a_plain_module_learns_from_the_experts_games_and_then_plays(tmp_path):
    config = {"imitate": "expert_games", "learning_rate": 3e-3, "curriculum": [], "ladder": [{"swaps": 0}]}
    train(SWAPS, {"swaps": 1}, 80_000, out=tmp_path, core="plain_models:DeltaRule(heads=8)", config=config)
    assert {row["rung"] for row in read_metrics(tmp_path)} == {"1", "2"}
    assert evaluate(tmp_path, SWAPS, 200, swaps=1)["score"]["mean"] > 0.9


@pytest.mark.parametrize(
    ("typed", "settings", "name"),
    [
        ("Delta( Heads = 4 )", {"width": 64, "heads": 4}, "delta(heads=4)"),
        ("gru(depth=1, width=1.28e2)", {"width": 128, "units": 64}, "gru(width=128)"),
        (
            "support.plain_modules:deep(depth=3)",
            {"width": 64, "depth": 3},
            "support.plain_modules:deep(depth=3)",
        ),
        ("support.plain_modules:loose(size=3, act=relu)", {"width": 64, "size": 3, "act": "relu"}, None),
    ],
)
def test_a_name_may_hold_settings(typed, settings, name):
    model = make_run(SWAPS, {"core": typed}).model
    assert model.settings == settings
    assert make_run(SWAPS, {"core": model.full_name}).model == model and name in (None, model.full_name)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("delta(4)", "write them as"),
        ("delta(heads=open('x'))", "write them as"),
        ("delta(heads=4", "write them as"),
        ("delta(heads=2)(heads=4)", "write them as"),
        ("delta(head=4)", "did you mean heads"),
        ("delta(depth=0)", "depth got 0"),
    ],
)
def test_a_mistake_in_a_name_is_named(typed, message):
    with pytest.raises(InputError, match=message):
        make_run(SWAPS, {"core": typed})


def test_a_list_in_a_name_sweeps_in_a_benchmark(tmp_path):
    (tmp_path / "b.toml").write_text(
        'envs = ["Lottery"]\nseeds = [0]\nagents = [{ core = "delta(heads=[2, 4], width=32)" }]'
    )
    cells = read_cells(tmp_path / "b.toml")
    assert [cell.run.model.settings for cell in cells] == [{"width": 32, "heads": heads} for heads in (2, 4)]
    assert len({cell.label for cell in cells}) == 2

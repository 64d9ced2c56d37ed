"""Other people's layers, as the examples give them."""

from pathlib import Path

import pytest

from card_experiments import evaluate
from card_experiments.training import train


@pytest.mark.parametrize("core", ["hugging_face:llama", "mamba_py:mamba"])
def test_it_learns_to_remember_where_a_model_with_no_memory_scores_zero(core, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    config = {"imitate": "expert_games", "ladder": []}
    train("ConcentrationStudy", {"ranks": 1}, 60_000, out=tmp_path, core=core, config=config)
    assert evaluate(tmp_path, "ConcentrationStudy", 200, trust=True, ranks=1)["score"]["mean"] > 0.3

"""Training, evaluation and benchmarks for card-envs, and the `card-envs` command."""

from typing import TYPE_CHECKING, Any

from card_envs.errors import require
from card_experiments.analysis import Analysis, analyse
from card_experiments.evaluation.scoring import evaluate

if TYPE_CHECKING:
    from card_experiments.evaluation.callbacks import EvaluationCallback

__all__ = ["Analysis", "EvaluationCallback", "analyse", "evaluate"]


def __getattr__(name: str) -> Any:
    if name != "EvaluationCallback":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require("train", name, "torch", "stable_baselines3", "matplotlib")
    from card_experiments.evaluation.callbacks import EvaluationCallback

    return EvaluationCallback

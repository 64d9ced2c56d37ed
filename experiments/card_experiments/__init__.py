"""Training, evaluation and benchmarks for card-envs, and the `card-envs` command."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from card_envs.errors import require
from card_experiments.analysis import Analysis, analyse
from card_experiments.evaluation.scoring import evaluate

if TYPE_CHECKING:
    from card_experiments.evaluation.callbacks import EvaluationCallback
    from card_experiments.ranking.run import rank

__all__ = ["Analysis", "EvaluationCallback", "analyse", "evaluate", "rank"]

_NEED_TORCH = {"EvaluationCallback": "evaluation.callbacks", "rank": "ranking.run"}


def __getattr__(name: str) -> Any:
    if name not in _NEED_TORCH:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require("train", name)
    return resolve_name(f"{__name__}.{_NEED_TORCH[name]}:{name}")

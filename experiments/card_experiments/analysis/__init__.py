"""Why an agent scores as it does: a log of its decisions, and each game's figures and pictures of them."""

from card_experiments.analysis.folder import save_analyses
from card_experiments.analysis.results import Analysis, analyse

__all__ = ["Analysis", "analyse", "save_analyses"]

"""Training runs: their stages, checkpoints and folder."""

from card_experiments.training.run import train

__all__ = ["train"]

"""Training runs: their config, curriculum, checkpoints and folder."""

from card_experiments.configs.building import make_config
from card_experiments.configs.run_config import RunConfig
from card_experiments.training.run import train

__all__ = ["RunConfig", "make_config", "train"]

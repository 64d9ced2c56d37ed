"""All that we know of earlier formats. The rest of the code sees only today's."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from card_agents.runs.catalogue import STOCK
from card_agents.user_input.values import converted
from card_envs.errors import InputError

if TYPE_CHECKING:
    from card_agents.runs.run import Run

FORMAT_VERSION = 2
# What a config of format 1 lacks, with the values that it had in effect.
_ADDED_ENTRIES: dict[str, Any] = {"core": None, "ladder": [], "device": "cpu", "init": None}
_FORMAT_1_SETTINGS = {
    *("encoding", "num_envs", "batch_size", "learning_rate", "anneal_to", "gamma", "max_grad_norm"),
    *("n_steps", "n_epochs", "gae_lambda", "clip_range", "ent_coef", "vf_coef"),
    *("buffer_size", "learning_starts", "train_freq", "gradient_steps", "target_update_interval"),
    *("exploration_fraction", "exploration_final_eps"),
}
# The modules that earlier saved models name, and where their contents are now.
MOVED_MODULES = {
    "card_agents.networks.scan": "card_agents.cores.scan",
    "card_agents.recurrent.buffer": "card_agents.learners.sequence_buffer",
    "card_agents.recurrent.policy": "card_agents.policies.network_policy",
    "card_agents.recurrent.ppo": "card_agents.learners.step_ppo",
    "card_envs.engine.fields": "card_envs.engine.definition.fields",
}


def check_version(stored: Any, path: Path) -> None:
    """Refuse what was read from `path` unless it is of a format that we know."""
    given = stored.get("format_version") if isinstance(stored, dict) else None
    if given is None:
        raise InputError(f"{path} is damaged or was not written by card-envs: it has no format_version")
    version = converted(f"format_version of {path}", given, int)
    if version < 1:
        raise InputError(f"{path} is damaged: its format_version cannot be {given!r}")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, newer than {FORMAT_VERSION}: upgrade card-envs"
        )


def migrated(config: dict[str, Any]) -> dict[str, Any]:
    """A stored config in today's format. A setting that it lacks takes its default."""
    return _ADDED_ENTRIES | config


def identity(run: "Run") -> dict[str, Any]:
    """What makes two runs the same experiment, wherever they train.

    Stored results are named after this, so a key that is newer than format 1 counts only if it is used.
    """
    unused = _ADDED_ENTRIES | {"device": run.device}
    config = {key: value for key, value in run.as_config().items() if (key, value) not in unused.items()}
    always = _FORMAT_1_SETTINGS | (set() if run.model.agent in STOCK else {"reward_scale"})
    return config | {
        "settings": run.settings.model_dump(include=always) | run.settings.model_dump(exclude_defaults=True)
    }

"""The errors that name a user's mistake. The command line turns each into one line and exit status 2."""

from importlib.util import find_spec
from pathlib import Path

EXTRAS = {
    "train": (
        "torch",
        "stable_baselines3",
        "sb3_contrib",
        "safetensors",
        "tensorboard",
        "matplotlib",
        "scipy",
        "tqdm",
        "pydantic",
        "filelock",
    ),
    "pettingzoo": ("pettingzoo",),
    "render": ("pygame", "PIL"),
    "datasets": ("minari", "h5py", "PIL"),
    "ray": ("ray",),
    "jax": ("jax",),
    "gymnax": ("gymnax",),
    "tianshou": ("tianshou",),
    "inspect": ("inspect_ai",),
    "peers": ("popgym",),
}


class InputError(ValueError):
    """An option, action, id, deal or file that cannot be used. The message says why."""


class UnknownOptionError(InputError, TypeError):
    """A keyword that nothing takes. Trainers that try out keywords expect Python's own `TypeError`."""


class MissingExtraError(ImportError):
    """An optional dependency is not installed. The message gives the install command."""


def require(extra: str, purpose: str, *modules: str) -> None:
    """Raise unless `modules`, by default everything that `extra` installs, can be imported."""
    for module in modules or EXTRAS[extra]:
        spec = find_spec(module)
        if spec is None:
            raise MissingExtraError(
                f"{purpose} needs {module}, which is not installed: "
                f'run pip install ".[{extra}]" in the card-envs folder'
            )
        if module == "pygame" and _is_plain_pygame(spec.origin):
            raise MissingExtraError(
                f"{purpose} needs pygame-ce, but pygame is installed in its place: run pip uninstall pygame "
                f'pygame-ce, then pip install ".[{extra}]" in the card-envs folder'
            )


def _is_plain_pygame(origin: str | None) -> bool:
    """The two install into one folder, so only its files tell which came last."""
    return origin is not None and origin.endswith(".py") and b"pygame-ce" not in Path(origin).read_bytes()

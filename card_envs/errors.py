"""The errors that name a user's mistake. The command line turns each into one line and exit status 2."""

from importlib.util import find_spec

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
    ),
    "pettingzoo": ("pettingzoo",),
    "render": ("pygame", "PIL"),
    "datasets": ("minari", "h5py", "PIL"),
    "ray": ("ray",),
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
        if find_spec(module) is None:
            raise MissingExtraError(
                f"{purpose} needs {module}, which is not installed: "
                f'run pip install ".[{extra}]" in the card-envs folder'
            )

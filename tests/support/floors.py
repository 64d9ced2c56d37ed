"""Prints a pip constraints file that holds every requirement at the lowest version that we allow."""

import re
import tomllib
from pathlib import Path

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]


def requirements():
    """Those that users get: all but the developers' own."""
    extras = (each for name, each in PROJECT["optional-dependencies"].items() if name != "dev")
    return sorted({*PROJECT["dependencies"], *(requirement for extra in extras for requirement in extra)})


def floor(requirement):
    found = re.match(r"([\w-]+)(?:\[.*\])?>=([\d.]+)", requirement)
    assert found, f"{requirement} has no floor"
    return f"{found[1]}=={found[2]}"


if __name__ == "__main__":
    print(*map(floor, requirements()), sep="\n")

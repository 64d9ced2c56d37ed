"""Reading a config file."""

import json
import tomllib
from pathlib import Path
from typing import Any

from card_agents.runs.migrations import check_version
from card_agents.user_input.references import allow_imports
from card_agents.user_input.text_files import read_text
from card_envs.errors import InputError


def read_config_file(path: Path) -> dict[str, Any]:
    """A TOML file, or the config.json of a run."""
    text = read_text(path)
    is_json = text.lstrip().startswith("{")
    try:
        content = json.loads(text) if is_json else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid {'JSON' if is_json else 'TOML'}: {error}") from None
    if not content:
        raise InputError(f"{path} has no settings in it; leave the file out to use the defaults")
    if "format_version" in content:
        check_version(content, path)
    allow_imports(content, path)
    return content

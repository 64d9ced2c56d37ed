"""Settings in a core's name, as in "delta(heads=4)"."""

import ast
from collections.abc import Mapping
from typing import Any

from card_envs.errors import InputError


def split_name(text: str) -> tuple[str, dict[str, Any]]:
    """The name alone, and its settings. A value is a Python literal or a bare word, and nothing is run."""
    name, bracket, rest = text.partition("(")
    if not bracket:
        return text, {}
    try:
        call = ast.parse(f"f({rest.strip()}", mode="eval").body
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)) or call.args:
            raise ValueError
        settings = {str(keyword.arg): _value(keyword.value) for keyword in call.keywords}
        if len(settings) < len(call.keywords):
            raise ValueError
    except (SyntaxError, ValueError, TypeError, RecursionError):
        raise InputError(f"cannot read the settings in {text!r}; write them as in delta(heads=4)") from None
    return name.strip(), settings


def joined_name(name: str, settings: Mapping[str, Any]) -> str:
    """What `split_name` takes apart."""
    listed = ", ".join(f"{key}={value!r}" for key, value in settings.items())
    return f"{name}({listed})" if listed else name


def _value(node: ast.expr) -> Any:
    if isinstance(node, ast.List | ast.Tuple):
        return list(map(_value, node.elts))
    return node.id if isinstance(node, ast.Name) else ast.literal_eval(node)

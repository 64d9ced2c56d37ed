"""Finding a user's code by name."""

import sys
from pkgutil import resolve_name
from typing import Any

from card_agents.user_input.trust import IMPORTED, current_trust
from card_envs.errors import InputError


def import_object(reference: str) -> Any:
    """The object that "module:name" stands for."""
    if reference in current_trust().objects:
        return current_trust().objects[reference]
    module_name, _, name = reference.partition(":")
    if not all(part.isidentifier() for part in (*module_name.split("."), *name.split("."))):
        raise InputError(f"{reference!r} is not of the form module:name")
    try:
        found = resolve_name(reference)
    except (ImportError, SyntaxError) as error:
        raise InputError(f"cannot import {module_name} for {reference}: {error}") from error
    except AttributeError:
        if module_name not in sys.modules:  # The module's own code raised it.
            raise
        raise InputError(f"module {module_name} has no {name}") from None
    IMPORTED.add(reference)
    return found


def reference_to(found: Any) -> str:
    """The "module:name" by which a run can find a class or a function again."""
    if "<" in found.__qualname__:
        raise InputError(f"{found.__name__} is not at the top of a module, where a run can find it again")
    return f"{found.__module__}:{found.__qualname__}"

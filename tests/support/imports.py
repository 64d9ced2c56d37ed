"""What modules import, read from their source."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[2]


def nodes(node, into_functions):
    """All that can run, less what `TYPE_CHECKING` or `hasattr` guards."""
    yield node
    is_guarded = isinstance(node, ast.If) and ast.unparse(node.test).startswith(("TYPE_CHECKING", "hasattr("))
    runs_later = isinstance(node, ast.FunctionDef) and not into_functions
    for child in ast.iter_child_nodes(node):
        if not ((is_guarded or runs_later) and child in node.body):
            yield from nodes(child, into_functions)


def dotted_names(source, into_functions):
    """Every name that is imported, and every attribute of a name."""
    for node in nodes(ast.parse(source), into_functions):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            yield f"{node.value.id}.{node.attr}"


def sources(*folders):
    found = [path for folder in folders for path in (ROOT / folder).rglob("*.py")]
    assert found
    return {path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8") for path in found}


def imports_in(folder):
    """Each file's path with each name that it imports, in its functions too."""
    return [(path, name) for path, text in sources(folder).items() for name in dotted_names(text, True)]

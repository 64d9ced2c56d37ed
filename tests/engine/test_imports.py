"""What modules may import, read from their source."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


POSIX_MODULES = {"curses", "fcntl", "grp", "posix", "pty", "pwd", "readline", "resource", "termios", "tty"}
POSIX_NAMES = {
    "os": "chown fork forkpty getegid geteuid getgid getloadavg getpgid getuid killpg mkfifo nice "
    "register_at_fork sched_getaffinity sched_setaffinity setpgrp setsid statvfs sysconf uname wait4 "
    "O_NOFOLLOW O_NONBLOCK WNOHANG",
    "signal": "alarm pause pthread_sigmask setitimer SIGALRM SIGBUS SIGCHLD SIGCONT SIGHUP SIGKILL SIGPIPE "
    "SIGQUIT SIGSTOP SIGUSR1 SIGUSR2 SIGWINCH",
    "socket": "AF_UNIX",
}
POSIX_ONLY = {f"{module}.{name}" for module, names in POSIX_NAMES.items() for name in names.split()}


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


def needs_posix(source):
    names = dotted_names(source, into_functions=False)
    return {name for name in names if name in POSIX_ONLY or name.partition(".")[0] in POSIX_MODULES}


def sources(*folders):
    found = [path for folder in folders for path in (ROOT / folder).rglob("*.py")]
    assert found
    return {str(path.relative_to(ROOT)): path.read_text(encoding="utf-8") for path in found}


def test_no_module_needs_posix_to_be_imported():
    mistakes = "import fcntl\nfrom os import fork\ndef stop(how=signal.SIGKILL):\n    import resource"
    assert needs_posix(mistakes) == {"fcntl", "os.fork", "signal.SIGKILL"}
    found = {path: needs_posix(text) for path, text in sources("card_envs", "agents", "experiments").items()}
    assert {path: names for path, names in found.items() if names} == {}


@pytest.mark.parametrize(
    ("folder", "allowed"),
    [
        ("engine/compiler", "engine.compiler"),
        ("engine/definition", "engine.compiler engine.definition engine.helpers"),
        ("engine/helpers", "engine.compiler engine.definition engine.helpers"),
        ("engine/runtime", "engine"),
        ("rendering", "engine rendering"),
        ("adapters", "adapters engine registry rendering"),
    ],
)
def test_imports_run_one_way(folder, allowed):
    prefixes = tuple(f"card_envs.{each}." for each in (*allowed.split(), "errors"))
    wrong = [
        (path, name)
        for path, text in sources(f"card_envs/{folder}").items()
        for name in dotted_names(text, into_functions=True)
        if name.startswith(("card_envs.", "card_agents", "card_experiments"))
        and not name.startswith(prefixes)
    ]
    assert wrong == []

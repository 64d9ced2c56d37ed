"""What modules may import, read from their source."""

import pytest

from support.imports import dotted_names, imports_in, sources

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


def needs_posix(source):
    names = dotted_names(source, into_functions=False)
    return {name for name in names if name in POSIX_ONLY or name.partition(".")[0] in POSIX_MODULES}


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
        for path, name in imports_in(f"card_envs/{folder}")
        if name.startswith(("card_envs.", "card_agents", "card_experiments"))
        and not name.startswith(prefixes)
    ]
    assert wrong == []

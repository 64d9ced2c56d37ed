"""Running an example of another trainer to its end, as a user would."""

import re
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def _run(script):
    return subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=1200)


def assert_learns(name, run=_run, least=0.8):
    """It scores at least so much on the evaluation deals, and has made no illegal action."""
    done = run(EXAMPLES / name)
    assert done.returncode == 0, done.stderr[-5000:]
    found = re.search(r"^score (\S+), illegal actions (\S+)$", done.stdout, re.MULTILINE)
    print(f"\n{name}: {found[0]}")
    assert float(found[1]) >= least and float(found[2]) == 0

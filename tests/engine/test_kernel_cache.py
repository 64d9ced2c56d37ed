import os
import subprocess
import sys

import numba
import numpy as np
import pytest
from numba.core.errors import NumbaError

from card_envs.engine.compiler.decorators import FLAGS
from card_envs.engine.compiler.digest import code_digest

KERNEL = """\
import sys
from pathlib import Path

from card_envs.engine.compiler.cache import cached_kernel
from elsewhere import helpers

if sys.argv[1:]:  # An edit after the import, and before the first use.
    Path(helpers.__file__).write_text(Path(helpers.__file__).read_text().replace(*sys.argv[1:]))


def answer():
    return helpers.scaled(10)


print(cached_kernel(answer, "the answer")())
"""
HELPERS = """\
from card_envs.engine.compiler.decorators import compiled

FACTOR = 2


@compiled
def scaled(value):
    return FACTOR * value + 1
"""


def test_a_cached_kernel_is_always_that_of_the_code_which_was_imported(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/helpers.py").write_text(HELPERS)
    (tmp_path / "kernel.py").write_text(KERNEL)

    def run(*edit):
        quiet = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        done = subprocess.run(
            [sys.executable, "kernel.py", *edit],
            cwd=tmp_path,
            env=quiet,
            capture_output=True,
            text=True,
            check=True,
        )
        return int(done.stdout), "compiling" in done.stderr

    assert run("FACTOR = 2", "FACTOR = 3") == (21, True)
    assert run("+ 1", "- 1") == (31, True)
    assert run("FACTOR = 3", "# A comment.\nFACTOR = 3") == (29, True)
    assert run() == (29, False)


CALLEES = {
    "kernel": "@numba.njit\ndef callee():\n    return 1",
    "intrinsic": "@numba.extending.intrinsic\ndef callee(typing_context):\n    return 1",
    "overload": "from numba.extending import overload\ndef callee():\n    pass\n"
    "@overload(callee)\ndef compile_callee():\n    return lambda: 1",
}


@pytest.mark.parametrize("kind", CALLEES)
def test_the_key_covers_the_code_inside_whatever_numba_wraps(kind):
    def key(source):
        scope = {"__name__": "rules", "numba": numba}
        exec(f"{source}\ndef caller():\n    return callee()", scope)
        return code_digest(scope["caller"], "")

    assert key(CALLEES[kind]) == key(CALLEES[kind]) != key(CALLEES[kind].replace("1", "2"))


def test_numba_still_takes_the_private_flag_that_turns_its_runtime_off():
    def allocate(count):
        return np.zeros(count)[0]

    assert numba.njit(**FLAGS | {"_nrt": True})(allocate)(1) == 0
    with pytest.raises(NumbaError):
        numba.njit(**FLAGS)(allocate)(1)

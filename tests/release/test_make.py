import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_rules_of_every_game_are_tested_with_bounds_checks():
    plan = subprocess.run(["make", "--dry-run", "test"], cwd=ROOT, capture_output=True, text=True, check=True)
    (line,) = (line for line in plan.stdout.splitlines() if "NUMBA_BOUNDSCHECK=1" in line)
    games = {path.parent.name for path in (ROOT / "card_envs" / "games").glob("*/rules.py")}
    assert set(re.findall(r"tests/games/(\w+)/", line)) == games

"""For maintainers: put the results in a folder of `card-envs rank` into the package."""

import argparse
from dataclasses import replace
from pathlib import Path

from card_experiments.ranking.protocol import BUDGETS
from card_experiments.ranking.published import path_of, publish

parser = argparse.ArgumentParser("python -m card_experiments.ranking.published", description=__doc__)
parser.add_argument("budget", choices=BUDGETS)
parser.add_argument("--supervised", action="store_true")
parser.add_argument("folder", type=Path)
arguments = parser.parse_args()
budget = replace(BUDGETS[arguments.budget], supervised=arguments.supervised)
print(f"{path_of(budget)} holds {publish(arguments.folder, budget)} cells")

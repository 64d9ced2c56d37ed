"""Measure starting, memory and the cost of training, as `card-envs speed --parts costs` does."""

from card_experiments.commands.shared.arguments import tell
from card_experiments.evaluation.published import stamped
from card_experiments.speed.parts.costs import measure, tables
from card_experiments.studies.command_line import run_study

if __name__ == "__main__":
    run_study("costs", __doc__, lambda: stamped(**measure(tell)), tables, ["train"])

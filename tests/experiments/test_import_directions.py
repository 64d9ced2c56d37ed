"""Which way imports run between the packages, and within the upper two."""

import pytest

from support.imports import imports_in

ROOTS = {"card_envs": "", "card_agents": "agents/", "card_experiments": "experiments/"}


@pytest.mark.parametrize(
    ("importer", "forbidden"),
    [
        ("card_envs", "card_agents card_experiments"),
        ("card_agents", "card_experiments"),
        ("card_agents.cores", "card_agents.networks"),
        ("card_experiments", "card_experiments.studies"),
        (
            "card_experiments.jobs",
            "card_experiments.benchmark card_experiments.ranking card_experiments.speed",
        ),
        ("card_experiments.ranking", "card_experiments.benchmark card_experiments.speed"),
    ],
)
def test_imports_run_one_way(importer, forbidden):
    """Within a forbidden package, its own modules may import each other."""
    wrong = [
        (path, name)
        for path, name in imports_in(ROOTS[importer.partition(".")[0]] + importer.replace(".", "/"))
        for package in forbidden.split()
        if f"{name}.".startswith(f"{package}.") and f"{package.replace('.', '/')}/" not in path
    ]
    assert wrong == []

"""What the figures that we publish have in common."""

from typing import Any

from card_experiments.evaluation.scoring import package_versions

FORMAT = 1
HELD_OUT_SEED = 2  # The evaluation seed on which nothing is tuned or chosen.


def stamped(**results: Any) -> dict[str, Any]:
    """The results, after the version of their format and those of the packages that measured them."""
    return {"format": FORMAT, "versions": package_versions(), **results}

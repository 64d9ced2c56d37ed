"""What the figures that we publish have in common."""

from typing import Any

from card_experiments.evaluation.scoring import package_versions

HELD_OUT_SEED = 2  # The evaluation seed on which nothing is tuned or chosen.


def stamped(*, format: int = 1, **results: Any) -> dict[str, Any]:
    """The results, after the version of their format and those of the packages that measured them."""
    return {"format": format, "versions": package_versions(), **results}

"""The manual's pictures of the ranking, from the published results: `python -m support.doc_pictures`."""

from card_experiments.ranking import pictures
from support.doc_tables import ROOT, ranked

if __name__ == "__main__":
    for name, draw in {"ranking": pictures.profile, "rungs": pictures.curves, "cost": pictures.costs}.items():
        pictures.save(draw, ranked("ours"), [ROOT / "docs" / "pictures" / f"{name}.png"])

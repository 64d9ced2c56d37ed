"""The pictures that are drawn from published results: `python -m support.doc_pictures`."""

from card_experiments.evaluation import latency
from card_experiments.ranking import pictures
from support.doc_tables import ROOT, ranked, results

if __name__ == "__main__":
    for name, draw in {"ranking": pictures.profile, "rungs": pictures.rungs, "cost": pictures.costs}.items():
        pictures.save(
            draw, ranked("sizes" if name == "cost" else "ours"), [ROOT / "docs" / "pictures" / f"{name}.png"]
        )
    latency.draw(
        results("menagerie/latency"), ["small", "large"], ROOT / "docs/pictures/menagerie-latency.png"
    )

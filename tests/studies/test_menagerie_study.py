import json

import pytest

from card_experiments import evaluate
from card_experiments.studies.menagerie import __main__ as study
from card_experiments.studies.menagerie import measuring, race


def test_confidence_speed_name_and_memory_all_matter(tmp_path, monkeypatch):
    monkeypatch.setattr(measuring, "CONFIDENCES", (10, 90, 100))
    monkeypatch.setattr(measuring, "DELAYS_MS", (0, 100, 300))
    monkeypatch.setattr(measuring, "NAME_LENGTHS", (3, 12))
    study.main(["--episodes", "60", "--seed", "7", "--out", str(tmp_path)])
    assert (tmp_path / "docs" / "pictures" / "menagerie-what-matters.png").stat().st_size > 10_000
    results = json.loads((tmp_path / "results" / "menagerie" / "what-matters.json").read_text())

    def share(part, key):
        return results[part][str(key)]["mean"]

    assert share("confidence", 90) > 0.3 + max(share("confidence", 10), share("confidence", 100))
    assert share("hesitation_ms", 0) > 0.3 + share("hesitation_ms", 100) > 0.3 + share("hesitation_ms", 300)
    assert share("letters", 3) < 0.05 < 0.8 < share("letters", 12)
    assert max(share("memory", "glimpses, no names"), share("memory", "neither (best found)")) < 0.25
    assert max(share("trivial", key) for key in results["trivial"] if "first glimpse" not in key) < 0.25


def test_the_wall_clock_study_measures_the_sleep(monkeypatch):
    monkeypatch.setattr(measuring, "SLEEP_MS", 5)
    slowed = measuring.on_wall_clock(1, 0, max_flips=3)["sleep_ms"]["5"]
    assert slowed["latency_median_ms"]["mean"] >= 5


def test_the_stopping_study_compares_the_planner_with_the_expert_on_the_same_deals(tmp_path):
    study.main(["--stopping", "--episodes", "10", "--out", str(tmp_path)])
    results = json.loads((tmp_path / "results" / "menagerie" / "stopping.json").read_text())
    for shares in results["share_of_cards"].values():
        assert shares["difference"]["mean"] == pytest.approx(
            shares["planner"]["mean"] - shares["expert"]["mean"]
        )


def test_the_race_costs_a_tenth_both_at_once_and_at_four_times_the_wait():
    returns = {name: each["return"]["mean"] for name, each in race.measure(1000, 0)["rules"].items()}
    assert max(returns["at once"], returns["four times as long"]) < 0.9 * returns["the best rule"]
    assert evaluate(race.Patient(1), race.RACE, 1000)["return"]["mean"] == pytest.approx(
        returns["the best rule"], abs=1e-3
    )

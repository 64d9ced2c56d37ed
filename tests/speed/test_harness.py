"""Turns, clocks and peaks. No real time is judged."""

import numpy as np
import pytest
import torch

from card_experiments.speed import meters
from card_experiments.speed.turns import Contestant, rates_in_turns
from support.devices import needs_gpu


def test_contestants_take_turns_and_neither_warming_up_nor_preparing_counts(clock):
    order = []

    def contestant(name, seconds, work):
        def run():
            order.append(name)
            return clock.work(seconds if order.count(name) > 1 else 1000, work)

        return Contestant(run, lambda: clock.work(50))

    rates = rates_in_turns(
        {"a": contestant("a", 2, 10), "b": contestant("b", 8, 2)}, 2, "cpu", least_seconds=5
    )
    assert rates == {"a": [5, 5], "b": [0.25, 0.25]}
    assert "".join(order) == "ab" + "aaab" * 2


@pytest.mark.parametrize(("name", "seconds"), [("cpu", 2), (meters.WALL, 5)])
def test_only_the_wall_clock_counts_waiting(clock, name, seconds):
    assert meters.timed(name, lambda: clock.sleep(3) or clock.work(2, "done")) == ("done", seconds)


def test_a_gpus_clock_waits_for_its_work(clock, monkeypatch):
    queued = []
    monkeypatch.setattr(torch.cuda, "synchronize", lambda device: queued and clock.sleep(queued.pop()))
    assert meters.timed("cuda", lambda: queued.append(7))[1] == 7


def test_a_new_process_starts_with_a_peak_of_its_own():
    held = np.ones(2**28, np.uint8)
    assert (
        meters.peak_megabytes()
        > held.nbytes / 2**20
        > meters.with_fresh_peak("cpu", meters.peak_megabytes)
        > 5
    )


@needs_gpu
def test_a_gpus_peak_starts_afresh_and_counts_its_tensors():
    def peak_with(megabytes):
        torch.empty(megabytes * 2**20, dtype=torch.uint8, device="cuda")
        return meters.peak_megabytes("cuda")

    large, small = (meters.with_fresh_peak("cuda", peak_with, size) for size in (200, 40))
    assert large - small == pytest.approx(160, abs=2)


def test_a_command_that_fails_gives_its_reason_and_no_time():
    with pytest.raises(ChildProcessError, match="out of cards"):
        meters.python_seconds("-c", "import os; raise SystemExit(os.environ['WHY'])", WHY="out of cards")

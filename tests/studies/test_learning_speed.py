"""The arithmetic of `card-envs speed --learning`, and its parts on a token budget. No time is judged."""

import numpy as np
import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from card_agents import load
from card_experiments.speed import learning
from card_experiments.speed.learning import cores, delay, meters, processes, race, workers
from card_experiments.speed.learning.processes import in_new_process, peak_megabytes
from support.devices import needs_gpu


@pytest.fixture
def in_this_process(monkeypatch):
    for part in (race, processes):
        monkeypatch.setattr(part, "in_new_process", lambda function, *arguments: function(*arguments))


def test_a_new_process_starts_with_a_peak_of_its_own():
    held = np.ones(2**28, np.uint8)
    assert peak_megabytes() > held.nbytes / 2**20 > in_new_process(peak_megabytes) > 5


def test_multiplications_are_counted_as_torch_counts_them():
    network = load("pretrained", race.ENV).network
    observation = torch.zeros(1, 1, network.features.entries, dtype=torch.long)
    with FlopCounterMode(display=False) as counter:
        network(observation, network.initial_state(1), torch.ones(1, 1, dtype=torch.bool))
    # torch multiplies by the embedding, which we only index, and does not count the write to the two heads.
    expected = counter.get_total_flops() // 2 - network.embedding.weight.numel() + 2 * 32 * 32
    assert race.multiply_adds(network) == expected


@pytest.mark.parametrize(
    ("device", "clock", "peak"),
    [("cpu", "CPU", "compiled"), pytest.param("cuda", "wall", "on the GPU", marks=needs_gpu)],
)
def test_the_parts_measure_what_their_tables_show(in_this_process, device, clock, peak):
    news = []
    results = {
        "race": race.measure(news.append, seeds=[3], steps=1, peer_steps=1, device=device),
        "cores": cores.measure(news.append, ["gru"], rounds=1, ranks=2, device=device),
        "delay": delay.measure(news.append, ["linear"], (2, 20), device),
    }
    assert (results["race"]["peers"][0]["steps"], results["race"]["ours"][0]["seed"]) == (64 * 64, 3)
    assert results["race"]["ours"][0]["score"] < 0.1
    for table, first in zip(learning.tables(results), ("ours, seed 3", "gru", "linear"), strict=True):
        assert table[1][0] == first and {len(line) for line in table} == {len(table[0])}
    headings = {heading for table in learning.tables(results) for heading in table[0]}
    assert {f"{clock} seconds", f"{clock} ms at 2 and 20", f"peak MB, {peak}"} <= headings


@needs_gpu
def test_a_gpus_peak_starts_afresh_and_counts_its_tensors():
    def peak_with(megabytes):
        torch.empty(megabytes * 2**20, dtype=torch.uint8, device="cuda")
        return meters.peak_megabytes("cuda")

    large, small = (meters.with_fresh_peak("cuda", peak_with, size) for size in (200, 40))
    assert large - small == pytest.approx(160, abs=2)


def test_ratios_are_to_the_peer_the_machine_and_the_shorter_case(monkeypatch):
    commands = []
    monkeypatch.setattr(workers.subprocess, "run", lambda command, **_: commands.append(command))
    workers.measure(print, ["gru"])
    assert [(command[4], command[-1]) for command in commands[1:]] == [("gru", "1"), ("gru", "2")]

    ours = {
        "seed": 0,
        "steps": 9,
        "score": 1,
        "cpu_seconds": 20,
        "operations_a_second": 6e9,
        "matrix_rate": 1e10,
    }
    costs = [{"cpu_ms": 2, "megabytes": 1}, {"cpu_ms": 22, "megabytes": 9}]
    raced, delayed, shared = learning.tables(
        {
            "race": {"peers": [{"steps": 1, "cpu_seconds": each} for each in (99, 70, 80)], "ours": [ours]},
            "delay": {"delays": [1, 10], "cores": {"gru": costs}},
            "workers": {"seconds": [90, 50]},
        }
    )
    assert (raced[1][-2:], delayed[1][2::2], shared[1][-1]) == (["0.25", "60%"], ["11.0", "9.0"], "1.80")
    assert raced[-1][3] == "80.0 (70.0 to 99.0)"


def test_a_machine_that_slows_down_does_not_count_against_the_longer_delay(monkeypatch, in_this_process):
    work = []

    def ever_slower(length, clock=None):
        work.append(length)
        return length * (1 + sum(work) / 100_000), 0

    monkeypatch.setattr(delay, "_learner", lambda core, length, device: length)
    monkeypatch.setattr(delay, "timed_update", ever_slower)
    short, long = delay.measure(print, ["gru"])["cores"]["gru"]
    assert long["cpu_ms"] / short["cpu_ms"] == pytest.approx(10, rel=0.05)

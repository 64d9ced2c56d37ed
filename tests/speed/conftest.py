import pytest


class FakeTime:
    """Time passes only when a test says so. Work moves both clocks, and sleep only that on the wall."""

    cpu = wall = 0.0

    def work(self, seconds, result=None):
        self.cpu, self.wall = self.cpu + seconds, self.wall + seconds
        return result

    def sleep(self, seconds):
        self.wall += seconds

    def process_time(self):
        return self.cpu

    def perf_counter(self):
        return self.wall


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr("card_experiments.speed.meters.time", fake := FakeTime())
    return fake


@pytest.fixture
def ticking_clock(clock):
    """Whatever is timed takes one second, so a rate is the work that was counted."""
    clock.process_time = clock.perf_counter = lambda: clock.work(1, clock.wall)


@pytest.fixture
def in_this_process(monkeypatch):
    for module in ("meters", "parts.race", "parts.costs"):
        name = f"card_experiments.speed.{module}.in_new_process"
        monkeypatch.setattr(name, lambda function, *arguments: function(*arguments))

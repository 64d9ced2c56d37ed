"""Learning from the expert's games: against a bare loop in torch, and at ten times the length."""

import statistics
from collections.abc import Callable
from typing import Any

import torch

from card_agents.learners.episodes.runners import CompiledRunner
from card_experiments.configs.resolving import make_run
from card_experiments.speed.learners import fresh_learner
from card_experiments.speed.meters import peak_megabytes, with_fresh_peak
from card_experiments.speed.turns import Contestant, rates_in_turns
from card_experiments.training.loop import fixed_arithmetic

MODELS = {"rotary transformer": "rotary", "gru core": "gru", "delta core": "delta"}
RECURRENT = ("gru", "lstm", "lru", "delta")
LOADS, DELAYS = (4, 104), (400, 4000)
_STEPS_A_TURN, _ROUNDS = 2**16, 5  # Enough for a turn to include its dealing.


def _learner(core: str, **options: Any) -> Any:
    """The core runs in torch, as a user's does."""
    words = {"core": core, "imitate": "expert_games", "ladder": [], "curriculum": [], "steps": 10**9}
    learner = fresh_learner(make_run("ConcentrationStudy", words | {"options": options}))
    learner.runner = CompiledRunner(learner.policy, compile_core=False)
    return learner


def _ours(learner: Any) -> Contestant:
    return Contestant(lambda: -learner.num_timesteps + learner.learn(_STEPS_A_TURN).num_timesteps)


def _bare(learner: Any) -> Contestant:
    """The same network and optimizer on one minibatch, again and again, with nothing to deal or to count."""
    policy, games = learner.policy, learner.ladder.draw(learner.policy)[1]
    tokens, questions = torch.tensor(games.observations).long(), torch.tensor(games.questions)
    answers, (steps, tables) = torch.tensor(games.labels.argmax(1)), tokens.shape[:2]
    starts = (torch.arange(steps) == 0)[:, None].expand(-1, tables)
    updates = _STEPS_A_TURN // (steps * tables)

    def run() -> int:
        for _ in range(updates):
            hidden, _ = policy.network.encode(tokens, policy.initial_state(tables), starts)
            logits, _ = policy.network.decide(hidden.flatten(0, 1)[questions])
            policy.optimizer.zero_grad()
            torch.nn.functional.cross_entropy(logits, answers).backward()
            policy.optimizer.step()
        return updates * steps * tables

    return Contestant(run)


def _rates(contestants: dict[str, Contestant]) -> dict[str, float]:
    return {
        name: statistics.median(each) for name, each in rates_in_turns(contestants, _ROUNDS, "cpu").items()
    }


def _delayed(core: str, delay: int) -> Any:
    return _learner(core, ranks=2, decoys=True, delay=delay)


def _megabytes(core: str, delay: int) -> float:
    with fixed_arithmetic(threads=1):
        _delayed(core, 0).learn(1)  # It loads all the code, so that the peak then grows by data alone.
        learner, before = _delayed(core, delay), peak_megabytes()
        learner.learn(_STEPS_A_TURN)
    return peak_megabytes() - before


def measure(tell: Callable[[str], None], device: str = "cpu") -> dict[str, Any]:
    against_torch, lengths = [], {}
    with fixed_arithmetic(threads=1):
        for name, core in MODELS.items():
            tell(f"teaching the {name}")
            for cards in LOADS:
                one, other = (_learner(core, match="card", decks=2, cards=cards) for _ in range(2))
                against_torch.append(
                    {"model": name, "cards": cards, **_rates({"ours": _ours(one), "bare": _bare(other)})}
                )
        for core in RECURRENT:
            tell(f"delaying the {core} core")
            rates = _rates({str(delay): _ours(_delayed(core, delay)) for delay in DELAYS})
            lengths[core] = [
                {
                    "delay": delay,
                    "steps_a_second": rates[str(delay)],
                    "megabytes": with_fresh_peak(device, _megabytes, core, delay),
                }
                for delay in DELAYS
            ]
    return {"against_torch": against_torch, "lengths": lengths}


def tables(results: dict[str, Any]) -> list[list[list[str]]]:
    rates = [["model", "cards", "steps/s, ours", "steps/s, bare torch", "share"]]
    for row in results["against_torch"]:
        ours, bare = row["ours"], row["bare"]
        rates.append([row["model"], str(row["cards"]), f"{ours:,.0f}", f"{bare:,.0f}", f"{ours / bare:.0%}"])
    lengths = [["core", "x the time for an episode", "x the memory"]]
    for core, (short, long) in results["lengths"].items():
        time = long["delay"] / short["delay"] * short["steps_a_second"] / long["steps_a_second"]
        memory = f"{long['megabytes'] / short['megabytes']:.1f}" if short["megabytes"] else "-"
        lengths.append([core, f"{time:.1f}", memory])
    return [rates, lengths]

"""The drill: supervised learning on the positions in which a card decides the game."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.optim.lr_scheduler import LambdaLR

from card_experiments.studies.card_lottery.muon import Muon
from card_experiments.studies.card_lottery.positions import reached, varied
from card_experiments.studies.card_lottery.solver import Positions, solve

ENV_ID, PLAYERS = "CardEnvs/CardLottery-v0", 4
RETURNS = np.array([-1, 0, 1 / (PLAYERS - 1)], np.float32)  # Of a game that is lost, drawn and won.
_ILLEGAL = -1e9
_WARM_UP = 50  # Updates.


@dataclass(frozen=True)
class Drill:
    """A round plays `games` games, and then learns from `batches` batches of positions like theirs."""

    rounds: int = 100
    games: int = 2048
    batches: int = 120
    decisive: int = 1536  # In a batch: positions in which some card is worse than another.
    ordinary: int = 512  # Positions in which none is.
    most_cards: int = 22  # With more in play, the exact answer is too deep for the network to learn.
    solver_moves: int = 3000
    depth: int = 4  # A network with fewer blocks gets more.
    learning_rate: float = 4e-3
    weight_decay: float = 0.05
    anchor: float = 0.5  # The weight of keeping to the old play in ordinary positions.
    # The q of generalised cross entropy (Zhang and Sabuncu, 2018): it spends less on hopeless positions.
    q: float = 0.25


class Solved(NamedTuple):
    """Positions as a network takes them, with what each card gives away."""

    hidden: Tensor  # As `Hands.encode` gives it for hands that are in view.
    masks: Tensor
    regrets: Tensor

    def split(self, size: int) -> list["Solved"]:
        """Batches of `size` positions."""
        return [Solved(*columns) for columns in zip(*(column.split(size) for column in self), strict=True)]


def _solved(positions: Positions, drill: Drill) -> Solved:
    budgets = np.where((positions.holder > 0).sum(1) <= drill.most_cards, drill.solver_moves, 0)
    legal, results = solve(positions, PLAYERS, budgets)
    returns = np.where(legal, RETURNS[results + 1], -1)
    regrets = (returns.max(1, keepdims=True) - returns) * legal
    no_waiting = [(0, 0), (0, 1)]
    columns = np.c_[positions.holder, positions.led], np.pad(legal, no_waiting), np.pad(regrets, no_waiting)
    return Solved(*map(torch.from_numpy, columns))


def sample(pool: Positions, count: int, decisive: bool, drill: Drill, random: np.random.Generator) -> Solved:
    """Variations on the pool's positions, in which the choice of card decides the result or else does not."""
    if decisive:
        pool = pool.take(np.flatnonzero((pool.holder > 0).sum(1) <= drill.most_cards))
    parts: list[Solved] = []
    while sum(len(part.hidden) for part in parts) < count:
        solved = _solved(varied(pool, count, random), drill)
        kept = (solved.masks.sum(1) > 1) & (solved.regrets.any(1) == decisive)
        parts.append(Solved(*(column[kept] for column in solved)))
    return Solved(*(torch.cat(columns)[:count] for columns in zip(*parts, strict=True)))


def log_chances_of(network: Any, batch: Solved) -> tuple[Tensor, Tensor]:
    """The log of each card's chance under a `hands` network, and its values."""
    logits, values = network.decide(batch.hidden, batch.masks)
    return logits.masked_fill(~batch.masks, _ILLEGAL).log_softmax(1), values


def _loss(network: Any, before: Any, decisive: Solved, ordinary: Solved, drill: Drill) -> Tensor:
    log_chances, _ = log_chances_of(network, decisive)
    best = log_chances.masked_fill(decisive.regrets > 0, _ILLEGAL).logsumexp(1)
    missed = (decisive.regrets.amax(1) * -(drill.q * best).expm1() / drill.q).mean()
    # Perfect play wins from most positions with any card. A fallible player must still take the easy way,
    # which only rewards have taught it, so there it is held to what it did before.
    log_chances, values = log_chances_of(network, ordinary)
    with torch.no_grad():
        old_log_chances, old_values = log_chances_of(before, ordinary)
    drift = (old_log_chances.exp() * (old_log_chances - log_chances)).sum(1) + (values - old_values) ** 2
    return missed + drill.anchor * drift.mean()


def _deepen(network: Any, depth: int) -> None:
    """Add residual blocks that start out changing nothing."""
    while len(network.blocks) < depth:
        block = copy.deepcopy(network.blocks[-1])
        block[1].reset_parameters()
        for weights in block[-1].parameters():
            torch.nn.init.zeros_(weights)
        network.blocks.append(block)


def _optimizers(network: Any, drill: Drill) -> list[torch.optim.Optimizer]:
    taught = [weights for weights in network.parameters() if weights.requires_grad]
    matrices = [weights for weights in taught if weights.ndim == 2 and len(weights) > 1]
    others = [weights for weights in taught if weights.ndim != 2 or len(weights) == 1]
    return [
        Muon(matrices, drill.learning_rate, drill.weight_decay),
        torch.optim.Adam(others, drill.learning_rate),
    ]


def practise(policy: Any, drill: Drill, seed: int) -> Iterator[float]:
    """Train the policy's `hands` network in place, and yield the mean loss of each round."""
    random, network = np.random.default_rng(seed), policy.network
    policy.set_random_seed(seed)
    torch.manual_seed(seed)
    network.events.requires_grad_(False)  # No card is counted here.
    before = copy.deepcopy(network)
    _deepen(network, drill.depth)
    optimizers, updates = _optimizers(network, drill), drill.rounds * drill.batches
    schedules = [
        LambdaLR(each, lambda done: min((1 + done) / _WARM_UP, 1 - done / updates)) for each in optimizers
    ]
    for _ in range(drill.rounds):
        pool = reached(policy, ENV_ID, drill.games, int(random.integers(2**62)))
        decisive = sample(pool, drill.decisive * drill.batches, True, drill, random)
        ordinary = sample(pool, drill.ordinary * drill.batches, False, drill, random)
        total = 0.0
        for batch in zip(decisive.split(drill.decisive), ordinary.split(drill.ordinary), strict=True):
            loss = _loss(network, before, *batch, drill)
            network.zero_grad()
            loss.backward()
            for schedule in schedules:
                schedule.optimizer.step()
                schedule.step()
            total += loss.item()
        yield total / drill.batches

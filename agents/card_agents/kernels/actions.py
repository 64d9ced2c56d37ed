"""What is done with a network's outputs: choosing an action, and the losses.

A row of outputs holds the logits, then the value, and perhaps padding. A loss weighs each row by `share`. It
writes its gradient into an array of zeros of that shape, and adds its `FIGURES`, so weighed, to `report`.
"""

from typing import Any

import numpy as np

from card_agents.kernels.vectors import LANES, exp, filled, kernel, largest, load, store, total
from card_envs.engine.compiler.decorators import compiled
from card_envs.engine.definition.records import Array

PPO_FIGURES = ("policy_gradient_loss", "entropy_loss", "value_loss", "approx_kl", "clip_fraction")
IMITATION_FIGURES = ("imitation_loss", "entropy_loss", "value_loss", "agreement")
_ILLEGAL = -1e9


def row_buffers(actions: int) -> Array:
    """Working space for the functions here."""
    return np.full((3, actions + -actions % LANES), _ILLEGAL, np.float32)


@kernel
def take_first_legal(masks: Array, live: Array, actions: Array, is_choice: Array) -> bool:
    """Fill `actions`, and mark the live tables that have more than one legal. Is there any such table?"""
    any_choice = False
    for table in range(len(masks)):
        first = 0
        while not masks[table, first] and first + 1 < masks.shape[1]:
            first += 1
        second = first + 1
        while second < masks.shape[1] and not masks[table, second]:
            second += 1
        actions[table], is_choice[table] = first, live[table] and second < masks.shape[1]
        any_choice |= is_choice[table]
    return any_choice


@compiled
def _softmax(outputs: Array, mask: Array, log_probs: Array, probs: Array) -> Any:
    """Over the actions that `mask` allows. Returns the logarithm of the sum that it divided by."""
    for action in range(len(mask)):
        logit = outputs[action]
        log_probs[action] = logit if mask[action] else np.float32(_ILLEGAL)
    top, sums = np.float32(_ILLEGAL), filled(0)
    for place in range(0, len(probs), LANES):
        top = max(top, largest(load(log_probs, place)))
    for place in range(0, len(probs), LANES):
        store(probs, place, exp(load(log_probs, place) - top))
        sums += load(probs, place)
    scale, shift = np.float32(1) / total(sums), top + np.log(total(sums))
    for place in range(0, len(probs), LANES):
        store(probs, place, load(probs, place) * scale)
    for action in range(len(mask)):
        log_probs[action] -= shift
    return shift


@compiled
def _negative_entropy(log_probs: Array, probs: Array) -> Any:
    products = filled(0)
    for place in range(0, len(probs), LANES):
        products += load(probs, place) * load(log_probs, place)
    return total(products)


@kernel
def choose(
    outputs: Array, tables: Array, masks: Array, draws: Array, buffers: Array, actions: Array, results: Array
) -> None:
    """For each row's table: an action, and in `results` its log probability and the value.

    `draws` are uniform below 1, or negative for the likeliest action.
    """
    log_probs, probs, count = buffers[0], buffers[1], masks.shape[1]
    for row, table in enumerate(tables):
        _softmax(outputs[row], masks[table], log_probs, probs)
        left, chosen = draws[table], 0
        if left < 0:
            for action in range(count):
                chosen = action if log_probs[action] > log_probs[chosen] else chosen
        else:
            # Should rounding leave some of the draw over, the last action that has any chance takes it.
            for action in range(count):
                chosen, left = action if probs[action] > 0 else chosen, left - probs[action]
                if left < 0:
                    break
        actions[table], results[0, table], results[1, table] = chosen, log_probs[chosen], outputs[row, count]


@kernel
def ppo_loss(
    outputs: Array,
    masks: Array,
    actions: Array,
    old_log_probs: Array,
    advantages: Array,
    returns: Array,
    clip_range: float,
    ent_coef: float,
    vf_coef: float,
    share: float,
    buffers: Array,
    gradient: Array,
    report: Array,
) -> None:
    """The loss of `RecurrentMaskablePPO`."""
    log_probs, probs, count = buffers[0], buffers[1], masks.shape[1]
    for row in range(len(outputs)):
        _softmax(outputs[row], masks[row], log_probs, probs)
        negative_entropy, error = _negative_entropy(log_probs, probs), outputs[row, count] - returns[row]
        log_ratio = log_probs[actions[row]] - old_log_probs[row]
        ratio = np.float64(np.exp(log_ratio))
        clipped = min(max(ratio, 1 - clip_range), 1 + clip_range)
        plain, cautious = advantages[row] * ratio, advantages[row] * clipped
        push, bonus = np.float32(share * plain if plain <= cautious else 0), np.float32(share * ent_coef)
        for action in range(count):
            gradient[row, action] = probs[action] * (push + bonus * (log_probs[action] - negative_entropy))
        gradient[row, actions[row]] -= push
        gradient[row, count] = 2 * share * vf_coef * error
        report[0] -= share * min(plain, cautious)
        report[1] += share * negative_entropy
        report[2] += share * error * error
        report[3] += share * (ratio - 1 - log_ratio)
        report[4] += share * (ratio != clipped)


@kernel
def imitation_loss(
    outputs: Array,
    masks: Array,
    labels: Array,
    returns: Array,
    vf_coef: float,
    share: float,
    buffers: Array,
    gradient: Array,
    report: Array,
) -> None:
    """Minus the log of the chance of taking any labelled action, and PPO's loss for the value."""
    log_probs, probs, among_best, count = buffers[0], buffers[1], buffers[2], masks.shape[1]
    for row in range(len(outputs)):
        log_chance = _softmax(outputs[row], labels[row], log_probs, among_best)
        log_chance -= _softmax(outputs[row], masks[row], log_probs, probs)
        for action in range(count):
            gradient[row, action] = np.float32(share) * (probs[action] - among_best[action])
        error = outputs[row, count] - returns[row]
        gradient[row, count] = 2 * share * vf_coef * error
        report[0] -= share * log_chance
        report[1] += share * _negative_entropy(log_probs, probs)
        report[2] += share * error * error
        report[3] += share * np.exp(log_chance)

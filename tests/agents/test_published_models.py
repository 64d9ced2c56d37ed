"""Each published model against a plain loop of its paper's equations, in double precision."""

import math

import pytest
import torch
from torch.nn import functional

import card_agents
from card_agents.cores import PLAIN_MODULES, core_factory
from card_envs.errors import InputError

WIDTH = 16


def convolved(convolution, x):
    taps, bias = convolution.taps.weight[:, 0, 0], convolution.taps.bias
    sums = [sum(taps[:, 3 - back] * x[t - back] for back in range(min(4, t + 1))) for t in range(len(x))]
    return functional.silu(torch.stack(sums) + (0 if bias is None else bias))


def standardised(x):
    return (x - x.mean()) / (x.var(correction=0) + 1e-5).sqrt()


def turned(vector, position):
    pairs = vector.view(-1, 2)
    angles = [position * 10_000 ** (-place / len(pairs)) for place in range(len(pairs))]
    turns = [[[math.cos(a), -math.sin(a)], [math.sin(a), math.cos(a)]] for a in angles]
    return (torch.tensor(turns, dtype=vector.dtype) @ pairs[..., None]).flatten()


def attention_layer(layer, x, window):
    queries, keys, values = layer.project(x).view(len(x), 3, layer.heads, -1).unbind(1)
    queries, keys = (
        torch.stack([turned(head, t) for t, step in enumerate(each) for head in step]).view(each.shape)
        for each in (queries, keys)
    )
    reads = torch.zeros_like(values)
    for t in range(len(x)):
        seen = slice(max(0, t + 1 - window), t + 1)
        for h in range(layer.heads):
            reads[t, h] = (keys[seen, h] @ queries[t, h] / keys.shape[-1] ** 0.5).softmax(0) @ values[seen, h]
    x = x + layer.output(reads.flatten(1))
    return x + layer.feed_forward(x)


def rotary(model, x):
    for layer in model:
        x = attention_layer(layer, x, len(x))
    return x


def mamba2(model, x):
    mixed, inner = convolved(model.convolution, model.project(x)), 2 * WIDTH
    inputs, (b, c) = mixed[:, :inner].view(len(x), model.heads, -1), mixed[:, inner:].chunk(2, 1)
    steps, outputs = functional.softplus(model.time_step(x)), torch.zeros_like(inputs)
    for h in range(model.heads):
        a, state = -model.log_rate[h].exp().item(), 0
        for t in range(len(x)):
            state = (a * steps[t, h]).exp() * state + steps[t, h] * torch.outer(inputs[t, h], b[t])
            outputs[t, h] = state @ c[t] + model.skip[h].item() * inputs[t, h]
    return model.output(outputs.flatten(1) * functional.silu(model.gate(x)))


def gla(model, x):
    queries, keys, values, forgets = (
        layer(x).view(len(x), model.heads, -1)
        for layer in (model.query, model.key, model.value, model.forget)
    )
    outputs = torch.zeros_like(values)
    for h in range(model.heads):
        state = x.new_zeros(keys.shape[-1], values.shape[-1])
        for t in range(len(x)):
            state = (forgets[t, h].sigmoid() ** (1 / 16)).diag() @ state + torch.outer(
                keys[t, h], values[t, h]
            )
            outputs[t, h] = standardised(queries[t, h] @ state / keys.shape[-1] ** 0.5)
    return model.output(outputs.flatten(1) * functional.silu(model.gate(x)))


def deltaproduct(model, x):
    mixed = convolved(model.convolution, model.project(x)).view(len(x), 1 + 2 * model.writes, model.heads, -1)
    queries, (keys, values) = mixed[:, 0], mixed[:, 1:].chunk(2, 1)
    rates, outputs = 2 * model.rate(x).sigmoid().view(len(x), model.writes, -1), torch.zeros_like(queries)
    identity = torch.eye(queries.shape[-1], dtype=x.dtype)
    for h in range(model.heads):
        state = 0 * identity
        for t in range(len(x)):
            for key, value, rate in zip(keys[t, :, h], values[t, :, h], rates[t, :, h], strict=True):
                unit = key / key.norm()
                state = (identity - rate * torch.outer(unit, unit)) @ state + rate * torch.outer(unit, value)
            outputs[t, h] = model.norm(queries[t, h] / queries[t, h].norm() @ state / len(identity) ** 0.5)
    return model.output(outputs.flatten(1))


def mlstm(model, x):
    """As the paper first writes it, with no stabiliser."""
    inner, gate = model.project(x).chunk(2, 1)
    mixed = convolved(model.convolution, inner)
    parts = [
        each @ torch.block_diag(*own) for each, own in zip((mixed, mixed, inner), model.blocks, strict=True)
    ]
    writes, forgets = model.gates(torch.cat(parts, 1)).chunk(2, 1)
    queries, keys, values = (part.view(len(x), model.heads, -1) for part in parts)
    outputs = torch.zeros_like(values)
    for h in range(model.heads):
        cell = normaliser = 0
        for t in range(len(x)):
            f, i, key = forgets[t, h].sigmoid(), writes[t, h].exp(), keys[t, h] / keys.shape[-1] ** 0.5
            cell, normaliser = f * cell + i * torch.outer(values[t, h], key), f * normaliser + i * key
            outputs[t, h] = standardised(
                cell @ queries[t, h] / (normaliser @ queries[t, h]).abs().clamp(min=1)
            )
    return model.output((model.gain * outputs.flatten(1) + model.skip * mixed) * functional.silu(gate))


def hybrid(model, x):
    return attention_layer(model.attention, x + mamba2(model.recurrent, x), model.attention.window)


@pytest.mark.parametrize("steps", [1, 7, 75])
@pytest.mark.parametrize("name", PLAIN_MODULES)
def test_outputs_and_gradients_are_those_of_the_plain_loop(name, steps):
    torch.manual_seed(0)
    model = core_factory(name)(WIDTH, heads=2).double()
    for parameter in model.parameters():  # Several start at 0 or 1, which would hide a mistake.
        parameter.data += 0.2 * torch.randn_like(parameter)
    x, weights = torch.randn(2, 2, steps, WIDTH, dtype=torch.double)
    x.requires_grad_()
    ours, looped = model(x), torch.stack([globals()[name](model, each) for each in x])
    torch.testing.assert_close(ours, looped, atol=1e-4, rtol=1e-4)
    gradients = (torch.autograd.grad(each, x, weights) for each in (ours, looped))
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("name", PLAIN_MODULES)
def test_each_keeps_the_contract_and_stays_finite_over_the_longest_delay(name):
    card_agents.check_core(core_factory(name))
    torch.manual_seed(0)
    model = core_factory(name)(WIDTH, heads=2)
    for parameter in model.parameters():
        parameter.data += torch.randn_like(parameter)
    model(torch.randn(1, 4_200, WIDTH)).sum().backward()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


@pytest.mark.parametrize("name", PLAIN_MODULES)
def test_heads_that_do_not_divide_the_width_are_refused(name):
    with pytest.raises(InputError, match="heads got 3; it must divide"):
        core_factory(name)(WIDTH, heads=3)

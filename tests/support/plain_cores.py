"""Each core's mathematics, one step at a time, for one episode at one table. They borrow only its weights."""

import torch
from torch.nn.functional import normalize


def none(core, episode):
    return [torch.zeros_like(x) for x in episode]


def _drives(cell, x, hidden, gates):
    return (
        (cell.weight_ih_l0 @ x + cell.bias_ih_l0).chunk(gates),
        (cell.weight_hh_l0 @ hidden + cell.bias_hh_l0).chunk(gates),
    )


def gru(core, episode):
    hidden = episode.new_zeros(core.gru.hidden_size)
    for x in episode:
        (r, z, n), (r_echo, z_echo, n_echo) = _drives(core.gru, x, hidden, 3)
        keep = (z + z_echo).sigmoid()
        hidden = keep * hidden + (1 - keep) * (n + (r + r_echo).sigmoid() * n_echo).tanh()
        yield core.output(hidden)


def lstm(core, episode):
    hidden = cell = episode.new_zeros(core.lstm.hidden_size)
    for x in episode:
        write, keep, new, show = map(torch.add, *_drives(core.lstm, x, hidden, 4))
        cell = keep.sigmoid() * cell + write.sigmoid() * new.tanh()
        hidden = show.sigmoid() * cell.tanh()
        yield core.output(hidden)


def mingru(core, episode):
    def step(layer, hidden, x):
        gate, content = layer.gate_and_content(x).chunk(2)
        return (1 - gate.sigmoid()) * hidden + gate.sigmoid() * content

    lower = upper = 0
    for x in episode:
        lower = step(core.first, lower, x)
        upper = step(core.second, upper, torch.cat([x, core.first.norm(lower)]))
        yield core.output(torch.cat([core.first.norm(lower), core.second.norm(upper)]) * core.output_gate(x))


def lru(core, episode):
    eigenvalues, hidden = torch.exp(-core.log_decay.exp() + 1j * core.log_phase.exp()), 0
    for x in episode:
        one, other = core.input_gate(x).chunk(2)
        drive = core.input(one * other)
        hidden = eigenvalues * hidden + (1 - eigenvalues.abs() ** 2).sqrt() * (drive[::2] + 1j * drive[1::2])
        yield core.output(core.norm(torch.view_as_real(hidden).flatten()) * core.output_gate(x))


def _projected(core, episode):
    """For each step: the input, and its query, key and value, each `[heads, size]`."""
    project = core.project
    for step, x in enumerate(episode):
        query, key = (project.query_key(x) + project.position.weight[step % 64]).view(2, project.heads, -1)
        padded = (
            normalize(torch.cat([v, v.new_full((project.heads, 1), 1e-3)], 1))[:, :-1] for v in (query, key)
        )
        yield x, *padded, project.value(x).view(project.heads, -1)


def linear(core, episode):
    memory = 0
    for _, query, key, value in _projected(core, episode):
        memory = memory + torch.einsum("hk,hv->hkv", key, value)
        yield core.project.output(torch.einsum("hk,hkv->hv", query, memory).flatten())


def delta(core, episode):
    memory = episode.new_zeros(core.project.heads, core.project.size, core.project.size)
    for x, query, key, value in _projected(core, episode):
        decay, rate = core.gates(x).sigmoid().view(2, -1, 1, 1)
        erase = torch.eye(core.project.size) - rate * torch.einsum("hk,hl->hkl", key, key)
        memory = decay * erase @ memory + rate * torch.einsum("hk,hv->hkv", key, value)
        yield core.project.output(torch.einsum("hk,hkv->hv", query, memory).flatten())


def transformer(core, episode):
    keys, values = [], []
    for _, query, key, value in _projected(core, episode):
        keys, values = [*keys, key], [*values, value]
        weights = (
            torch.einsum("hk,shk->sh", query, torch.stack(keys)) * core.log_sharpness.exp().view(-1)
        ).softmax(0)
        yield core.project.output(torch.einsum("sh,shv->hv", weights, torch.stack(values)).flatten())

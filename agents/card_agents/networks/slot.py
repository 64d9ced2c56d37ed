"""`slot`: one small learned memory for each place of an axis, with weights shared between the places.

It is a structured agent. It is told which inputs belong to which place and which fields are labels, its
comparison of labels is fixed, and a `lasting` label is held from the start. Training tunes the gates, and
learns what to do about two places that agree.
"""

from collections.abc import Sequence

import torch
from gymnasium import spaces
from torch import Tensor, nn

from card_agents.cores.scan import gated_memory
from card_agents.cores.state import State
from card_agents.networks.inputs import Features, check_names
from card_agents.networks.layers import LOGIT_GAIN, linear, stack
from card_envs.engine.definition.fields import Field, Fields
from card_envs.errors import InputError

_SHUT = -12.0  # A gate's logit at which a memory outlasts thousands of steps.


class Slot(nn.Module):
    """Settings:

    axis: whose places get a memory; by default the actions' axis, or else that of the first field with one.
    labels: categories on that axis whose values are only compared, with 0 for "not shown". No weight belongs
        to any one value, so what is learned on three kinds of card holds for thirteen.
    lasting: labels whose gates start out shut while nothing is shown, for memories that must outlast the
        reach of a gradient.
    action_label: a label whose value 1 + i stands for action i, so that a place can vote for what it holds.
        Actions are not interchangeable, so a place also sees which value it holds.
    ordered: give each place a learned identity, where places are not interchangeable.
    width, memory, reads: units in a layer, numbers in a place's free memory, comparisons for each label.
    """

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Discrete,
        fields: Fields | None,
        axis: str = "",
        labels: Sequence[str] = (),
        lasting: Sequence[str] = (),
        action_label: str = "",
        ordered: bool = False,
        width: int = 32,
        memory: int = 8,
        reads: int = 4,
    ) -> None:
        super().__init__()
        if fields is None:
            raise InputError("the slot network needs an environment with `fields`; try gru")
        self.features = Features(observation_space, fields)
        fields = fields.recoded("features")
        axis = _choose_axis(fields, axis)
        self.labels = _choose_labels(fields, axis, labels)
        self.own = [field for field in fields.values() if field.axis == axis and field.name not in labels]
        self.shared = [field for field in fields.values() if field.axis != axis]
        self.places = (self.own + self.labels)[0].count
        self.sizes = [memory] + [label.width - 1 for label in self.labels]
        self.points = fields.action_axis == axis
        self.actions = int(action_space.n)
        self.voting = _choose_voting(self.labels, action_label, self.actions)
        check_names("lasting", lasting, list(labels))
        self.lasting = [name in lasting for name in labels]

        own_size = sum(field.width for field in self.own) + len(self.labels)
        shared_size = 1 + sum(field.width * field.count for field in self.shared)
        held_size = width + memory + len(self.labels)
        if self.voting is not None:
            held_size += self.sizes[1 + self.voting]
        self.see_own = linear(own_size, width)
        self.see_shared = linear(shared_size, width, 0.1)
        self.identity = nn.Parameter(0.3 * torch.randn(self.places, width)) if ordered else None
        self.gates = linear(width, memory + len(self.labels), 1.0)
        self.content = linear(width, memory, 1.0)
        self.offers = linear(held_size, reads * len(self.labels), 1.0) if self.labels else None
        self.think = stack(held_size + reads * len(self.labels), width, 1)
        self.summarise = stack(2 * width + shared_size, 2 * width, 2)
        self.brief = linear(2 * width, width, 1.0)
        self.decide = linear(width, width)
        self.place_logit = linear(width, 1, LOGIT_GAIN)
        self.vote = linear(width, 1, LOGIT_GAIN) if self.voting is not None else None
        others = self.actions - self.points * self.places
        self.other_logits = linear(2 * width, others, LOGIT_GAIN) if others else None
        self.critic = nn.Sequential(stack(2 * width, 2 * width, 1), linear(2 * width, 1, 1.0))

    def initial_state(self, n: int) -> State:
        return tuple(self.gates.weight.new_zeros(1, n, self.places, size) for size in self.sizes)

    def forward(self, obs: Tensor, state: State, episode_start: Tensor) -> tuple[Tensor, Tensor, State]:
        own, shown, shared = self._split(self.features(obs))
        seen = self._see(own, shared)
        memories = self._remember((own, shared), seen, shown, state, episode_start)
        free, *traces = memories
        strengths = [trace.sum(-1, keepdim=True) for trace in traces]
        held = torch.cat(
            [seen, free, *strengths, *([] if self.voting is None else [traces[self.voting]])], -1
        )
        thought = self.think(torch.cat([held, *self._compare(traces, held)], -1))

        summary = self.summarise(torch.cat([thought.mean(2), thought.max(2).values, shared], -1))
        decision = torch.relu(self.decide(thought) + self.brief(summary).unsqueeze(2))
        logits = self._logits(decision, summary, traces)
        return logits, self.critic(summary).squeeze(-1), tuple(memory[-1:] for memory in memories)

    def _see(self, own: Tensor, shared: Tensor) -> Tensor:
        situation = self.see_shared(shared).unsqueeze(2)
        if self.identity is not None:
            situation = situation + self.identity
        return torch.relu(self.see_own(own) + situation)

    def _remember(
        self,
        inputs: tuple[Tensor, Tensor],
        seen: Tensor,
        shown: list[Tensor],
        state: State,
        episode_start: Tensor,
    ) -> list[Tensor]:
        free_gate, *label_gates = self.gates(seen).split([self.sizes[0]] + [1] * len(shown), -1)
        gates = [free_gate] + [
            gate + _SHUT * (1 - label.sum(-1, keepdim=True)) if lasts else gate
            for gate, label, lasts in zip(label_gates, shown, self.lasting, strict=True)
        ]
        contents = [torch.tanh(self.content(seen)), *shown]
        return [
            gated_memory(torch.sigmoid(gate), content, before[0], episode_start)
            for gate, content, before in zip(gates, contents, state, strict=True)
        ]

    def _split(self, features: Tensor) -> tuple[Tensor, list[Tensor], Tensor]:
        """Each place's own inputs, the labels that it shows, and the inputs that belong to no place."""

        def by_place(field: Field) -> Tensor:
            return features[..., field.slice].unflatten(-1, (self.places, field.width))

        labels = [by_place(label) for label in self.labels]
        own = [by_place(field) for field in self.own] + [1 - label[..., :1] for label in labels]
        shared = [torch.ones_like(features[..., :1])] + [features[..., field.slice] for field in self.shared]
        return torch.cat(own, -1), [label[..., 1:] for label in labels], torch.cat(shared, -1)

    def _compare(self, traces: list[Tensor], held: Tensor) -> list[Tensor]:
        """For each place, the sum of what the other places offer, weighted by how alike their labels are."""
        if self.offers is None:
            return []
        return [
            # In this order the cost is linear in the number of places.
            trace @ (trace.transpose(-1, -2) @ offer) - trace.square().sum(-1, keepdim=True) * offer
            for trace, offer in zip(traces, self.offers(held).chunk(len(traces), -1), strict=True)
        ]

    def _logits(self, decision: Tensor, summary: Tensor, traces: list[Tensor]) -> Tensor:
        parts = [self.place_logit(decision).squeeze(-1)] if self.points else []
        logits = torch.cat(parts if self.other_logits is None else [*parts, self.other_logits(summary)], -1)
        if self.vote is not None and self.voting is not None:
            votes = (self.vote(decision) * traces[self.voting]).sum(2)
            logits = logits + nn.functional.pad(votes, (0, self.actions - votes.shape[-1]))
        return logits


def _choose_axis(fields: Fields, wanted: str) -> str:
    axes = list(dict.fromkeys(field.axis for field in fields.values() if field.axis))
    if not axes:
        raise InputError("the slot network needs fields that lie along an axis; try gru")
    axis = wanted or fields.action_axis or axes[0]
    if axis not in axes:
        raise InputError(f"network setting axis got {axis!r}; it takes one of {', '.join(axes)}")
    return axis


def _choose_labels(fields: Fields, axis: str, names: Sequence[str]) -> list[Field]:
    possible = [field.name for field in fields.values() if field.axis == axis and field.kind == "category"]
    check_names("labels", names, possible)
    return [fields[name] for name in names]


def _choose_voting(labels: list[Field], name: str, actions: int) -> int | None:
    if not name:
        return None
    for index, label in enumerate(labels):
        if label.name == name and label.high <= actions:
            return index
    raise InputError(
        f"network setting action_label got {name!r}; it takes one of the labels whose values are actions. "
        "Where the options leave none, choose another agent, such as --core gru"
    )

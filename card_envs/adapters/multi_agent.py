"""PettingZoo's two APIs, with every seat driven from outside."""

import copy
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete, Space
from pettingzoo import AECEnv, ParallelEnv

from card_envs.adapters.shared import BatchAdapter
from card_envs.adapters.single import THE_TABLE, write_action
from card_envs.engine.definition.fields import TOKEN
from card_envs.engine.definition.options import FLAG, one_of
from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.encoding import Encoder
from card_envs.engine.runtime.masked import with_mask
from card_envs.engine.runtime.seating import Seating
from card_envs.engine.runtime.snapshots import Snapshot
from card_envs.errors import InputError
from card_envs.rendering import RENDER_FPS, RENDER_MODES

Observations = dict[str, Any]
Infos = dict[str, dict[str, Any]]
Outcome = tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]
_OF_THE_TABLE = (
    *("variant", "fields", "batch", "decode", "true_state", "redeal", "action_values"),
    *("np_random_seed", "state_space", "observation_spaces", "action_spaces"),
)
_NOBODY = "no agent is at the table: call reset"
# What the AEC environment keeps between one agent's step and the next.
_ROUND = (
    *("agents", "agent_selection", "rewards", "terminations", "truncations", "infos"),
    *("_observations", "_actions", "_cumulative_rewards", "_skip_agent_selection", "_due"),
)


class CardParallelEnv(BatchAdapter, ParallelEnv):
    """A step is one advance of the rules. `info["attends"]` is false if a seat has nothing to see or do."""

    def __init__(
        self,
        game: str,
        encoding: str = "features",
        on_illegal: str = "replace",
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        uniform_seats: bool = False,
        **options: Any,
    ) -> None:
        FLAG.check("uniform_seats", uniform_seats)
        options.setdefault("mask_in_observation", True)
        limits: dict[str, Any] = {"on_illegal": on_illegal, "max_episode_steps": max_episode_steps}
        self._attach(game, options, encoding, render_mode, seating=Seating.every_seat(), **limits)
        self.metadata = {
            "name": self.variant.game.name,
            "render_modes": list(RENDER_MODES),
            "render_fps": RENDER_FPS,
            "is_parallelizable": True,
        }
        self.render_mode = render_mode
        self.possible_agents = list(self.variant.options.seat_names())
        self.agents: list[str] = []
        self._indices = {
            agent: self.batch.seats.index(seat) for seat, agent in enumerate(self.possible_agents)
        }
        self._uniform, self._refuses_illegal = uniform_seats, on_illegal == "raise"
        # The number of wait to the rules, and to the agent, whose space may be padded before it.
        self._waits = {
            agent: int(self.variant.action_space(seat).n) - 1 for seat, agent in enumerate(self._indices)
        }
        self._last_actions = (
            dict.fromkeys(self._waits, max(self._waits.values())) if uniform_seats else self._waits
        )
        self.action_spaces = {agent: Discrete(last + 1) for agent, last in self._last_actions.items()}
        self.observation_spaces = {
            agent: self._observation_space(last + 1) for agent, last in self._last_actions.items()
        }

        with suppress(InputError):  # A game need not tell its true state.
            true_fields = self.variant.true_fields(encoding)
            self.state_space, self._encode_state = true_fields.space(), Encoder(true_fields)

    def state(self) -> Array:
        """`true_state`, flat and in the observations' encoding, for a centralised critic."""
        tokens = np.concatenate([part.ravel() for part in self.true_state().values()])
        return self._encode_state(tokens.astype(TOKEN)[np.newaxis])[0]

    def observation_space(self, agent: str) -> Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Discrete:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        # PettingZoo's API requires unknown reset options to be accepted.
        choice = {key: value for key, value in (options or {}).items() if key in ("decks", "first_seat")}
        self.batch.reset(None if seed is None else [seed], choice)
        self.agents = list(self.possible_agents)
        observations, _, _, _, infos = self._outcome(were_out=())
        return observations, infos

    def step(self, actions: Mapping[str, Any]) -> Outcome:
        """An agent whose only legal action is wait may be left out."""
        if not self.agents:
            raise ResetNeeded(_NOBODY)
        for agent in actions:
            if agent not in self._indices:
                raise InputError(f"unknown agent {agent!r}; the agents are {', '.join(self._indices)}")
        for agent in self._indices:
            self._write_action(agent, actions.get(agent) if agent in self.agents else None)
        is_out = self.batch.reports["terminated"][:, 0].tolist()
        self.batch.step()
        return self._outcome(were_out=[agent for agent, index in self._indices.items() if is_out[index]])

    def _decides(self, agent: str) -> bool:
        """Whether the agent has a legal action other than wait."""
        return bool(self.batch.masks[self._indices[agent], 0, : self._waits[agent]].any())

    def _write_action(self, agent: str, action: Any) -> None:
        """Hand the rules an agent's action for the next step. None is wait, if it has no other."""
        batch, index = self.batch, self._indices[agent]
        wait, last = self._waits[agent], self._last_actions[agent]
        if action is None and self._decides(agent):
            raise InputError(f"{agent} has a decision to make, but was given no action")
        write_action(batch.actions, index, last if action is None else action)
        if wait == last:
            return
        given = int(batch.actions[index, 0])
        if not 0 <= given <= last:
            raise InputError(f"action {given} for {agent} is outside the action space, 0..{last}")
        if self._refuses_illegal and not self._mask(agent)[given]:
            legal = np.flatnonzero(self._mask(agent)).tolist()
            raise InputError(f"action {given} for {agent} is illegal; the legal actions are {legal}")
        if given == last:
            batch.actions[index, 0] = wait
        elif given >= wait:
            # Any illegal action of the seat's own is replaced in the same way. If it has none, it waits.
            own = batch.masks[index, 0, : wait + 1]
            batch.actions[index, 0] = wait if own.all() else own.argmin()

    def _mask(self, agent: str) -> Array:
        own, wait = self.batch.masks[self._indices[agent], 0], self._waits[agent]
        mask = np.zeros(self._last_actions[agent] + 1, np.int8)
        mask[:wait], mask[-1] = own[:wait], own[wait]
        return mask

    def _outcome(self, were_out: Collection[str]) -> Outcome:
        observations: Observations = {}
        rewards, terminations, truncations, infos = {}, {}, {}, {}
        reports = self.batch.reports
        all_are_out = bool(reports["terminated"].all())
        for agent in self.agents:
            index = self._indices[agent]
            reward, executed, elapsed_ms, illegal, attends, is_out, truncated = reports.item(index)
            terminated = all_are_out or (is_out and (truncated or not self._uniform))
            info = {
                "attends": attends or terminated or (is_out and agent not in were_out),
                "illegal_action": illegal,
                "executed_action": self._last_actions[agent] if executed == self._waits[agent] else executed,
            }
            observations[agent] = self._encode(self.batch.tokens[index])[0]
            if self._masked:
                observations[agent] = with_mask(observations[agent], self._mask(agent))
            else:
                info["action_mask"] = self._mask(agent)
            rewards[agent], terminations[agent], truncations[agent] = reward, terminated, truncated
            if self._timed:
                info["elapsed_ms"] = elapsed_ms
            if self._trial_info:
                info["same_trial"] = bool(self._same_trial(self.batch.tokens[index, 0]))
            if terminated or truncated or self._metrics_every_step:
                info.update(
                    (name, value.item()) for name, value in self.batch.metrics(THE_TABLE, index).items()
                )
            infos[agent] = info
        self.agents = [agent for agent in self.agents if not (terminations[agent] or truncations[agent])]
        if self.render_mode == "human":
            self.render()
        return observations, rewards, terminations, truncations, infos

    def set_state(self, state: Any) -> None:
        """Go on from a snapshot, with the agents that were then in the game."""
        super().set_state(state)
        gone = (self.batch.reports["terminated"][:, 0] & (not self._uniform)) | self.batch.states["ended"][0]
        self.agents = [agent for agent, index in self._indices.items() if not gone[index]]

    def render(self) -> Any:
        return self._frames()[0]

    def close(self) -> None:
        self._renderer.close()


def _carry_over(earlier: dict[str, Any], info: dict[str, Any]) -> None:
    """An agent that was passed over is still to learn what became of its last action, and how long ago."""
    info["illegal_action"], info["executed_action"] = earlier["illegal_action"], earlier["executed_action"]
    if "elapsed_ms" in info:
        info["elapsed_ms"] += earlier["elapsed_ms"]


class CardAECEnv(AECEnv):
    """The agents choose in turn, and the rules advance when the last has chosen.

    It is not PettingZoo's own conversion, since their wrappers write to `unwrapped` and need it to be this.
    """

    def __init__(self, visits: str = "all", **keywords: Any) -> None:
        one_of("all", "attending", "deciding").check("visits", visits)
        self.env = parallel = CardParallelEnv(**keywords)
        self.metadata = {**parallel.metadata, "is_parallelizable": visits == "all"}
        self.render_mode, self._visits = parallel.render_mode, visits
        self.possible_agents = parallel.possible_agents

    def __getattr__(self, name: str) -> Any:
        if name in (*_ROUND, "num_agents"):
            raise AttributeError(f"{name} cannot be accessed before reset")
        if name not in _OF_THE_TABLE:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self.env, name)

    def observation_space(self, agent: str) -> Space:
        return self.env.observation_space(agent)

    def action_space(self, agent: str) -> Discrete:
        return self.env.action_space(agent)

    def observe(self, agent: str) -> Any:
        self.batch.require_dealt()
        return copy.deepcopy(self._observations[agent])

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        observations, infos = self.env.reset(seed, options)
        no = dict.fromkeys(observations, False)
        self._cumulative_rewards: dict[str, Any] = {}
        self._actions: dict[str, Any] = {}
        self._observations: Observations = {}  # An agent that has left keeps its last.
        self.infos: Infos = {}
        self._begin_round((observations, dict.fromkeys(observations, 0), no, dict(no), infos))

    def _is_due(self, agent: str, info: dict[str, Any]) -> bool:
        if self._visits == "deciding":
            return self.env._decides(agent)
        return self._visits == "all" or info["attends"]

    def _begin_round(self, outcome: Outcome) -> None:
        """Take in a step of the table, and step on until some agent is due or the game has ended."""
        parallel = self.env
        passed_over = {agent: info for agent, info in self.infos.items() if agent not in self._actions}
        self.rewards: dict[str, Any] = {}
        self.terminations, self.truncations, self.infos = {}, {}, {}
        while True:
            observations, rewards, terminations, truncations, infos = outcome
            for agent, info in infos.items():
                self.rewards[agent] = self.rewards.get(agent, 0) + rewards[agent]
                if agent in self.infos or agent in passed_over:
                    _carry_over(self.infos.get(agent) or passed_over[agent], info)
            self._observations.update(observations)
            self.terminations.update(terminations)
            self.truncations.update(truncations)
            self.infos.update(infos)
            self._due = [agent for agent in parallel.agents if self._is_due(agent, infos[agent])]
            if self._due or not parallel.agents:
                break
            outcome = parallel.step({})
        self._cumulative_rewards = {
            agent: self._cumulative_rewards.get(agent, 0) + reward for agent, reward in self.rewards.items()
        }
        self.agents = parallel.agents + sorted(self.infos.keys() - set(parallel.agents))
        self._actions = {}
        self._skip_agent_selection: Any = None
        self.agent_selection = (self._due or self.agents)[0]
        if parallel.agents:
            self._deads_step_first()

    def step(self, action: Any) -> None:
        if not (self.batch.is_dealt and self.agents):
            raise ResetNeeded(_NOBODY)
        agent, parallel = self.agent_selection, self.env
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        if action is None:
            raise InputError(f"an action is one integer; got None for {agent}, who is still playing")
        # Refuse a bad action now, not when a later agent completes the round.
        parallel._write_action(agent, action)
        parallel.batch.check_action(parallel.batch.seats.index(self.possible_agents.index(agent)))
        self._actions[agent], self._cumulative_rewards[agent] = action, 0
        if len(self._actions) == len(self._due):
            self._begin_round(parallel.step(self._actions))
        else:
            self._clear_rewards()
            self.agent_selection = self._due[len(self._actions)]

    def get_state(self) -> Snapshot:
        """The table, whose turn it is, and the actions that were chosen in this round."""
        snapshot = self.env.get_state()
        return replace(snapshot, adapter=copy.deepcopy({name: getattr(self, name) for name in _ROUND}))

    def set_state(self, state: Snapshot) -> None:
        """Go on from what `get_state` returned."""
        if isinstance(state, Snapshot) and not isinstance(state.adapter, dict):
            raise InputError("this snapshot is not of an AEC environment, and so lacks whose turn it is")
        self.env.set_state(state)
        for name, value in copy.deepcopy(state.adapter).items():
            setattr(self, name, value)

    def state(self) -> Array:
        return self.env.state()

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()

"""PettingZoo's two APIs, with every seat driven from outside."""

import copy
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Dict, Discrete
from pettingzoo import AECEnv, ParallelEnv

from card_envs.adapters.shared import BatchAdapter
from card_envs.adapters.single import THE_TABLE, write_action
from card_envs.engine.batch import Snapshot
from card_envs.engine.encoding import Encoder
from card_envs.engine.fields import TOKEN
from card_envs.engine.records import Array
from card_envs.errors import InputError
from card_envs.rendering import RENDER_FPS, RENDER_MODES

Observations = dict[str, dict[str, Array]]
Infos = dict[str, dict[str, Any]]
_OF_THE_TABLE = ("variant", "fields", "batch", "decode", "true_state", "redeal", "action_values")
# What the AEC environment keeps between one agent's step and the next.
_ROUND = (
    *("agents", "agent_selection", "rewards", "terminations", "truncations", "infos"),
    *("_observations", "_actions", "_cumulative_rewards", "_skip_agent_selection"),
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
        **options: Any,
    ) -> None:
        limits: dict[str, Any] = {"on_illegal": on_illegal, "max_episode_steps": max_episode_steps}
        self._attach(game, options, encoding, render_mode, scripts={}, **limits)
        self.metadata = {
            "name": self.variant.game.name,
            "render_modes": list(RENDER_MODES),
            "render_fps": RENDER_FPS,
            "is_parallelizable": True,
        }
        self.render_mode = render_mode
        self.possible_agents = list(self.variant.options.seat_names())
        self.agents: list[str] = []
        self._lanes = {agent: self.batch.seats.index(seat) for seat, agent in enumerate(self.possible_agents)}
        self._action_spaces = {
            agent: self.variant.action_space(seat) for seat, agent in enumerate(self._lanes)
        }
        self._observation_spaces = {
            agent: Dict(observation=self.fields.space(), action_mask=Box(0, 1, (int(actions.n),), np.int8))
            for agent, actions in self._action_spaces.items()
        }

        with suppress(InputError):  # A game need not tell its true state.
            true_fields = self.variant.true_fields(encoding)
            self.state_space, self._encode_state = true_fields.space(), Encoder(true_fields)

    def state(self) -> Array:
        """`true_state`, flat and in the observations' encoding, for a centralised critic."""
        tokens = np.concatenate([part.ravel() for part in self.true_state().values()])
        return self._encode_state(tokens.astype(TOKEN)[np.newaxis])[0]

    def observation_space(self, agent: str) -> Dict:
        return self._observation_spaces[agent]

    def action_space(self, agent: str) -> Discrete:
        return self._action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        # PettingZoo's API requires unknown reset options to be accepted.
        choice = {key: value for key, value in (options or {}).items() if key in ("decks", "first_seat")}
        self.batch.reset(None if seed is None else [seed], choice)
        self.agents = list(self.possible_agents)
        observations, _, _, _, infos = self._outcome()
        return observations, infos

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """An agent whose only legal action is wait may be left out."""
        if not self.agents:
            raise ResetNeeded("no agent is at the table: call reset")
        for agent in actions:
            if agent not in self._lanes:
                raise InputError(f"unknown agent {agent!r}; the agents are {', '.join(self._lanes)}")
        for agent, lane in self._lanes.items():
            action = actions.get(agent) if agent in self.agents else None
            if action is None:
                action = self._action_spaces[agent].n - 1
                if self.batch.masks[lane, 0, :action].any():
                    raise InputError(f"{agent} has a decision to make, but was given no action")
            write_action(self.batch.actions, lane, action)
        self.batch.step()
        return self._outcome()

    def _outcome(self) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        observations, rewards, terminations, truncations, infos = {}, {}, {}, {}, {}
        for agent in self.agents:
            lane = self._lanes[agent]
            reward, executed, elapsed_ms, illegal, attends, terminated, truncated = self.batch.reports.item(
                lane
            )
            mask = self.batch.masks[lane, 0, : self._action_spaces[agent].n].copy()
            observations[agent] = {
                "observation": self._encode(self.batch.tokens[lane])[0],
                "action_mask": mask,
            }
            rewards[agent], terminations[agent], truncations[agent] = reward, terminated, truncated
            info = {"attends": attends or terminated, "illegal_action": illegal, "executed_action": executed}
            if self._timed:
                info["elapsed_ms"] = elapsed_ms
            if terminated or truncated or self._metrics_every_step:
                info.update(
                    (name, value.item()) for name, value in self.batch.metrics(THE_TABLE, lane).items()
                )
            infos[agent] = info
        self.agents = [agent for agent in self.agents if not (terminations[agent] or truncations[agent])]
        if self.render_mode == "human":
            self.render()
        return observations, rewards, terminations, truncations, infos

    def set_state(self, state: Any) -> None:
        super().set_state(state)
        gone = self.batch.reports["terminated"][:, 0] | self.batch.tables["ended"][0]
        self.agents = [agent for agent, lane in self._lanes.items() if not gone[lane]]

    def render(self) -> Any:
        return self._frames()[0]

    def close(self) -> None:
        self._renderer.close()


class CardAECEnv(AECEnv):
    """The agents choose in turn, and the rules advance when the last has chosen.

    It is not PettingZoo's own conversion, since their wrappers write to `unwrapped` and need it to be this.
    """

    def __init__(self, **keywords: Any) -> None:
        self.env = table = CardParallelEnv(**keywords)
        self.metadata, self.render_mode = dict(table.metadata), table.render_mode
        self.possible_agents = table.possible_agents
        if hasattr(table, "state_space"):
            self.state_space = table.state_space

    def __getattr__(self, name: str) -> Any:
        if name not in _OF_THE_TABLE:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self.env, name)

    def observation_space(self, agent: str) -> Dict:
        return self.env.observation_space(agent)

    def action_space(self, agent: str) -> Discrete:
        return self.env.action_space(agent)

    def observe(self, agent: str) -> dict[str, Array]:
        return self._observations[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        observations, infos = self.env.reset(seed, options)
        no = dict.fromkeys(observations, False)
        self._begin_round(observations, dict.fromkeys(observations, 0), no, dict(no), infos)

    def _begin_round(
        self, observations: Observations, rewards: dict[str, Any], *flags_and_infos: Any
    ) -> None:
        self._observations, self.rewards, self._cumulative_rewards = observations, rewards, dict(rewards)
        self.terminations, self.truncations, self.infos = flags_and_infos
        self.agents = self.env.agents + sorted(observations.keys() - set(self.env.agents))
        self._actions: dict[str, Any] = {}
        self._skip_agent_selection: Any = None
        self.agent_selection = self.agents[0]
        if self.env.agents:
            self._deads_step_first()

    def step(self, action: Any) -> None:
        agent, table = self.agent_selection, self.env
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        # Refuse a bad action now, not when a later agent completes the round.
        lane = table.batch.seats.index(self.possible_agents.index(agent))
        write_action(table.batch.actions, lane, action)
        table.batch.check_action(lane)
        self._actions[agent] = action
        if len(self._actions) == len(table.agents):
            self._begin_round(*table.step(self._actions))
        else:
            self._clear_rewards()
            self.agent_selection = table.agents[len(self._actions)]

    def get_state(self) -> Snapshot:
        """The table, whose turn it is, and the actions that were chosen in this round."""
        snapshot = self.env.get_state()
        return replace(snapshot, adapter=copy.deepcopy({name: getattr(self, name) for name in _ROUND}))

    def set_state(self, state: Snapshot) -> None:
        if isinstance(state, Snapshot) and state.adapter is None:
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

"""What an agent is given on POPGym: the raw observation, its last two actions, the last reward's sign."""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecEnvWrapper, VecMonitor

import card_envs
from card_envs.engine.definition.fields import TOKEN, Fields, category
from card_envs.engine.definition.records import Array
from card_envs.games.concentration.constants import FACE_DOWN

NO_SLOT = -1


def make_popgym(level: str) -> Any:
    """`level` is Easy, Medium or Hard."""
    from popgym.envs import concentration

    return getattr(concentration, f"Concentration{level}")()


class _WithFields(VecEnvWrapper):
    fields: Fields

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [self.fields] if attr_name == "fields" else self.venv.get_attr(attr_name, indices)


class WithOwnPast(_WithFields):
    """Lays those inputs out as fields, from nothing but what `reset` and `step` take and return."""

    def __init__(self, venv: VecEnv, slots: int, faces: int) -> None:
        per_slot = ("slot", slots)
        self.fields = Fields(
            [
                category("face", 1 + faces, "0 face down, else 1 + the card's face.", per_slot),
                category("chosen", 3, "1 for the last action's slot, 2 for the one before.", per_slot),
                category("reward", 3, "The sign of the last reward: 0 none, 1 positive, 2 negative."),
            ],
            "tokens",
            action_axis="slot",
        )
        super().__init__(venv, self.fields.space(), Discrete(slots))
        self._chosen = np.full((2, self.num_envs), NO_SLOT)

    def faces(self, observations: Array) -> Array:
        raise NotImplementedError

    def _tokens(self, observations: Any, rewards: Array) -> Array:
        faces = self.faces(observations)
        last, before = self._chosen[..., np.newaxis] == np.arange(faces.shape[1])
        signs = np.sign(rewards)[:, np.newaxis] % 3
        return np.concatenate([faces, np.where(last, 1, 2 * before), signs], 1).astype(TOKEN)

    def reset(self) -> Array:
        self._chosen[:] = NO_SLOT
        return self._tokens(self.venv.reset(), np.zeros(self.num_envs))

    def step_async(self, actions: Array) -> None:
        self._actions = actions
        self.venv.step_async(actions)

    def step_wait(self) -> Any:
        observations, rewards, dones, infos = self.venv.step_wait()
        executed = [info.get("executed_action", self._actions[table]) for table, info in enumerate(infos)]
        self._chosen = np.stack([np.array(executed), self._chosen[0]])
        if dones.any():
            ends = [
                info.get("terminal_observation", now) for info, now in zip(infos, observations, strict=True)
            ]
            last_seen = self._tokens(np.array(ends), rewards)
            for table in np.flatnonzero(dones):
                infos[table]["terminal_observation"] = last_seen[table]
            self._chosen[:, dones] = NO_SLOT
        return self._tokens(observations, rewards * ~dones), rewards, dones, infos

    def has_attr(self, attr_name: str) -> bool:
        return attr_name == "fields"  # And so no action masks.


class POPGymTables(WithOwnPast):
    def __init__(self, level: str, tables: int) -> None:
        values = make_popgym(level).observation_space.nvec
        self._values = int(values[0])
        venv = VecMonitor(DummyVecEnv([lambda: make_popgym(level)] * tables))
        super().__init__(venv, len(values), self._values - 1)

    def faces(self, observations: Array) -> Array:
        return (observations + 1) % self._values  # POPGym's last value is face down.


class SmallTables(WithOwnPast):
    """For pretraining: our own small boards as POPGym would show them, where taken cards stay up.

    There is no mask here either, and choosing a card that is up costs as much as a miss.
    """

    def __init__(self, ranks: int, tables: int, match: str = "rank") -> None:
        self._game = card_envs.make_sb3(
            "ConcentrationRecall", tables, ranks=ranks, match=match, encoding="tokens"
        )
        self._miss = 1 / self._game.fields["turns_left"].high
        super().__init__(self._game, self._game.fields["face"].count, self._game.fields["face"].high)

    def faces(self, observations: Array) -> Array:
        view = self._game.decode(observations)
        return np.where(view["status"] == FACE_DOWN, 0, view["face"])

    def step_wait(self) -> Any:
        observations, rewards, dones, infos = super().step_wait()
        illegal = np.array([info["illegal_action"] for info in infos], np.float32)
        return observations, rewards - self._miss * illegal, dones, infos


class LastFlip(_WithFields):
    """Of those inputs, only the last action, the face at that place and the reward's sign.

    The spaces are those of POPGym's `level`. On a smaller board, only the places that it lacks are masked.
    """

    def __init__(self, venv: WithOwnPast, level: str) -> None:
        values, self._board = make_popgym(level).observation_space.nvec, venv.fields
        self.places = self._board["face"].count
        slot = category("slot", 1 + len(values), "0, or 1 + the last action.")
        face = category("face", int(values[0]), "0, or 1 + the face at that place.")
        self.fields = Fields([slot, face, self._board["reward"]], "tokens")
        super().__init__(venv, self.fields.space(), Discrete(len(values)))

    def _tokens(self, observations: Any) -> Array:
        view = self._board.decode(observations)
        last = view["chosen"] == 1
        slots, faces = last @ np.arange(1, 1 + self.places), (last * view["face"]).sum(-1)
        return np.stack([slots, faces, view["reward"]], -1).astype(TOKEN)

    def reset(self) -> Array:
        return self._tokens(self.venv.reset())

    def step_wait(self) -> Any:
        observations, rewards, dones, infos = self.venv.step_wait()
        for table in np.flatnonzero(dones):
            infos[table]["terminal_observation"] = self._tokens(infos[table]["terminal_observation"])
        return self._tokens(observations), rewards, dones, infos

    def env_method(self, method_name: str, *args: Any, **keywords: Any) -> Any:
        return np.tile(np.arange(self.fields["slot"].high) < self.places, (self.num_envs, 1))

    def has_attr(self, attr_name: str) -> bool:
        return attr_name in ("fields", "action_masks")

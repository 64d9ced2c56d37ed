"""Concentration on a stacked board, with every seat in hand."""

import gymnasium as gym
import numpy as np

import card_envs

ID = "CardEnvs/Concentration-v0"
# Slots 0, 1, 4, 5 are twos; 2, 3, 6, 7 are threes. Slots 0 to 3 are black.
BOARD = ["2C", "2S", "3C", "3S", "2D", "2H", "3D", "3H"]


def scripted_returns(env_id, tables, player="expert", **options):
    """Of one episode at each table."""
    envs = gym.make_vec(env_id, tables, encoding="tokens", **options)
    policy, state = card_envs.scripted(player, env_id, **options), None
    policy.set_random_seed(0)
    (observations, info), returns, live = envs.reset(seed=0), np.zeros(tables), np.ones(tables, bool)
    while live.any():
        actions, state = policy.predict(observations, state, action_masks=info["action_mask"])
        observations, rewards, terminated, _, info = envs.step(actions)
        returns, live = returns + live * rewards, live & ~terminated
    return returns


class Table:
    def __init__(self, first_seat=0, deck=BOARD, **options):
        self.env = card_envs.make_parallel(ID, on_illegal="raise", **{"ranks": 2, **options})
        self.observations, self.infos = self.env.reset(
            seed=0, options={"decks": [deck], "first_seat": first_seat}
        )

    def turn(self, *slots):
        for slot in slots:
            mover = f"player_{self.view()['mover']}"
            self.observations, rewards, self.over, _, self.infos = self.env.step({mover: slot})
        return list(rewards.values())

    def watch(self):
        """Wait until play begins, and return what each step until then showed."""
        views = []
        while self.legal(self.view()["mover"]) == [self.env.variant.options.slots]:
            views.append(self.view())
            self.observations, rewards, *_ = self.env.step({})
            assert not any(rewards.values())
        return views

    def view(self, seat=0):
        return {
            k: v.tolist()
            for k, v in self.env.decode(self.observations[f"player_{seat}"]["observation"]).items()
        }

    def legal(self, seat=0):
        return np.flatnonzero(self.observations[f"player_{seat}"]["action_mask"]).tolist()

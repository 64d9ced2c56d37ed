"""Concentration on a stacked board, with every seat in hand."""

import numpy as np

import card_envs

ID = "CardEnvs/Concentration-v0"
# Slots 0, 1, 4, 5 are twos; 2, 3, 6, 7 are threes. Slots 0 to 3 are black.
BOARD = ["2C", "2S", "3C", "3S", "2D", "2H", "3D", "3H"]


class Table:
    def __init__(self, first_seat=0, cards=BOARD, **options):
        self.env = card_envs.make_parallel(ID, on_illegal="raise", **{"ranks": 2, **options})
        self.observations, self.infos = self.env.reset(
            seed=0, options={"decks": [cards], "first_seat": first_seat}
        )

    def turn(self, *slots):
        for slot in slots:
            mover = f"player_{self.view()['mover']}"
            self.observations, rewards, self.over, _, self.infos = self.env.step({mover: slot})
        return list(rewards.values())

    def view(self, seat=0):
        return {
            k: v.tolist()
            for k, v in self.env.decode(self.observations[f"player_{seat}"]["observation"]).items()
        }

    def legal(self, seat=0):
        return np.flatnonzero(self.observations[f"player_{seat}"]["action_mask"]).tolist()

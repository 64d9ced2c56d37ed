"""A search that beats `forgetful` in the Concentration duel, without peeking and with no memory of its own.

Before each move it copies the table into many worlds, and redeals what it has not seen in each.
"""

import gymnasium as gym
import numpy as np

import card_envs  # noqa: F401

DUEL = "CardEnvs/ConcentrationDuel-v0"
FIRST_CARD = 2  # In `status`.


def best_slot(worlds, legal):
    """The card that is likeliest to end this turn with a pair."""
    truth = worlds.true_state()
    faces = np.eye(13, dtype=np.float32)[truth["cards"]].transpose(2, 1, 0)  # [face, slot, world]
    both = faces @ faces.mT  # [face, first, second]: the worlds in which two slots both have that face.
    both *= legal * (1 - np.eye(len(legal), dtype=np.float32))
    if (up := np.flatnonzero(truth["status"][0] == FIRST_CARD)).size:
        pairs = both[:, up[0]].sum(axis=0)
    else:
        # The second card is chosen for each face of the first. Choosing it for each world would be peeking.
        pairs = both.max(axis=2).sum(axis=0)
    return np.where(legal, pairs, -1).argmax()


def play(games=200, size=100):
    """The return of each game: the search's lead, as a share of all pairs."""
    env, worlds = gym.make(DUEL, opponents="forgetful"), gym.make_vec(DUEL, size, opponents="forgetful")
    random, returns = np.random.default_rng(0), np.zeros(games)
    for game in range(games):
        info, done = env.reset(seed=game)[1], False
        while not done:
            *legal, must_wait = info["action_mask"]
            if must_wait:
                action = len(legal)
            else:
                worlds.set_state(env.unwrapped.get_state())
                worlds.redeal(seed=random.integers(2**32))
                action = best_slot(worlds, np.array(legal))
            _, reward, done, _, info = env.step(action)
            returns[game] += reward
    return returns


if __name__ == "__main__":
    returns = play()
    print(f"return against forgetful: {returns.mean():.2f} +-{2 * returns.std() / len(returns) ** 0.5:.2f}")

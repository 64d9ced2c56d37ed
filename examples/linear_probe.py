"""A linear probe that reads the face-down cards from the state of a shipped agent's core."""

import gymnasium as gym
import numpy as np

import card_agents

EVENTS = "CardEnvs/ConcentrationEvents-v0"
FACE_DOWN = 0  # In `status`.


def states_and_truth(tables, steps):
    """The core's state at each table after some play, as one row, and what then lies on the tables."""
    envs, agent = gym.make_vec(EVENTS, tables), card_agents.load("pretrained", EVENTS)
    agent.set_random_seed(0)
    (observations, info), state = envs.reset(seed=0), None
    for _ in range(steps):
        truth = envs.true_state()
        actions, state = agent.predict(observations, state, action_masks=info["action_mask"])
        observations, *_, info = envs.step(actions)
    return np.hstack([part.swapaxes(0, 1).reshape(tables, -1) for part in state], dtype=np.float32), truth


def probe(tables=1000, steps=12):
    """The share of face-down cards read rightly at new tables: of those shown before, and of the rest."""
    states, truth = states_and_truth(tables, steps)
    states = (states - states.mean(axis=0)) / (states.std() * np.sqrt(states.shape[1]))
    targets = (np.eye(13)[truth["cards"]] - 1 / 13) * truth["shown"][..., np.newaxis]
    train, test = slice(0, tables * 9 // 10), slice(tables * 9 // 10, tables)
    # Ridge regression, in its dual form, since a state can have more numbers than there are tables.
    products = states @ states[train].T
    ridge = 0.01 * products[train].diagonal().mean() * np.eye(train.stop)
    weights = np.linalg.solve(products[train] + ridge, targets[train].reshape(train.stop, -1))
    is_right = (products[test] @ weights).reshape(targets[test].shape).argmax(axis=-1) == truth["cards"][test]
    face_down, shown = truth["status"][test] == FACE_DOWN, truth["shown"][test] == 1
    return is_right[face_down & shown].mean(), is_right[face_down & ~shown].mean()


if __name__ == "__main__":
    shown, never_shown = probe()
    print(
        f"read from the state: {shown:.0%} of cards shown before, {never_shown:.0%} of the rest (chance 8%)"
    )

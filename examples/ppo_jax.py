"""Recurrent PPO in JAX, in one file. It learns 16-card Concentration from the stream of turned cards.

    pip install ".[jax]" optax
    python examples/ppo_jax.py

The memory is linear attention: a sum of key-value products. One jitted function plays a game at every table
and learns from them.
"""

import argparse

import jax
import jax.numpy as jnp
import numpy as np
import optax

import card_envs
from card_experiments import evaluate

ENV, OPTIONS = "CardEnvs/ConcentrationEvents-v0", {"ranks": 4}
LONGEST_GAME = 64  # 32 turns of two cards.
TABLES, MINIBATCHES, WIDTH, HEADS = 128, 8, 64, 2
RATE, GAMMA, LAMBDA, CLIP, ENTROPY, REWARD_SCALE = 3e-3, 0.3, 0.8, 0.2, 0.02, 8.0

env = card_envs.make_jax(ENV, **OPTIONS)
optimizer = optax.chain(optax.clip_by_global_norm(0.5), optax.adam(RATE, eps=1e-5))


def initial_weights(key):
    inputs = env.observation_space().shape[0]
    shapes = {
        "embed": (inputs, WIDTH),
        "attend": (WIDTH, 3 * WIDTH),
        "merge": (WIDTH, WIDTH),
        "up": (WIDTH, 2 * WIDTH),
        "down": (2 * WIDTH, WIDTH),
        "actor": (WIDTH, env.num_actions),
        "critic": (WIDTH, 1),
    }
    gains = {"embed": (inputs / len(env.fields)) ** 0.5, "actor": 1.0, "critic": 0.01}
    return {
        name: jax.random.normal(each, shape) * gains.get(name, 0.5) / shape[0] ** 0.5
        for (name, shape), each in zip(shapes.items(), jax.random.split(key, len(shapes)), strict=True)
    }


def empty_memory(tables):
    return jnp.zeros((tables, HEADS, WIDTH // HEADS, WIDTH // HEADS))


def forward(weights, memory, observations, masks):
    """Any number of steps of one game at each table, as [tables, steps, ...], from `memory` on."""

    def unit(x):
        return x * jax.lax.rsqrt((x * x).sum(-1, keepdims=True) + 1e-6)

    x = observations @ weights["embed"]
    projected = (jax.nn.standardize(x) @ weights["attend"]).reshape(*x.shape[:2], 3, HEADS, -1)
    queries, keys, values = projected.transpose(2, 0, 3, 1, 4)
    queries, keys = unit(queries), unit(keys)
    recalled = queries @ memory + jnp.tril(queries @ keys.mT) @ values
    x += recalled.transpose(0, 2, 1, 3).reshape(x.shape) @ weights["merge"]
    x = jax.nn.standardize(x + jax.nn.relu(jax.nn.standardize(x) @ weights["up"]) @ weights["down"])
    log_probs = jax.nn.log_softmax(jnp.where(masks, x @ weights["actor"], -1e9))
    return log_probs, (x @ weights["critic"])[..., 0], memory + keys.mT @ values


@jax.jit
def act(weights, memory, observations, masks, key):
    log_probs, values, memory = forward(weights, memory, observations[:, None], masks[:, None])
    actions = jax.random.categorical(key, log_probs[:, 0])
    return actions, log_probs[jnp.arange(len(actions)), 0, actions], values[:, 0], memory


def play(weights, key):
    """One whole game at each table. `playing` is false for the steps after its end."""

    def step(carried, key):
        observations, states, memory, playing = carried
        actions, log_probs, values, memory = act(weights, memory, observations, states.action_mask, key)
        record = {"observation": observations, "mask": states.action_mask, "playing": playing}
        observations, states, rewards, done, _ = jax.vmap(env.step, (None, 0, 0))(key, states, actions)
        record |= {"action": actions, "log_prob": log_probs, "value": values, "reward": rewards * playing}
        return (observations, states, memory, playing & ~done), record

    deal_key, action_key = jax.random.split(key)
    observations, states = jax.vmap(env.reset)(jax.random.split(deal_key, TABLES))
    start = (observations, states, empty_memory(TABLES), jnp.ones(TABLES, bool))
    return jax.lax.scan(step, start, jax.random.split(action_key, LONGEST_GAME))[1]


def advantages(games):
    def step_back(later, now):
        (advantage, next_value), (reward, value, playing) = later, now
        advantage = playing * (REWARD_SCALE * reward + GAMMA * (next_value + LAMBDA * advantage) - value)
        return (advantage, playing * value), advantage

    steps, zeros = (games["reward"], games["value"], games["playing"]), jnp.zeros(TABLES)
    return jax.lax.scan(step_back, (zeros, zeros), steps, reverse=True)[1]


def loss(weights, games):
    def mean(x):
        return x.mean(where=games["playing"])

    log_probs, values, _ = forward(
        weights, empty_memory(len(games["mask"])), games["observation"], games["mask"]
    )
    ratio = jnp.exp(
        jnp.take_along_axis(log_probs, games["action"][..., None], -1)[..., 0] - games["log_prob"]
    )
    advantage = games["advantage"] - mean(games["advantage"])
    advantage /= mean(advantage**2) ** 0.5 + 1e-8
    gain = jnp.minimum(ratio * advantage, ratio.clip(1 - CLIP, 1 + CLIP) * advantage)
    error = values - (games["value"] + games["advantage"])
    entropy = -(jnp.exp(log_probs) * log_probs).sum(-1)
    return mean(0.5 * error**2 - gain - ENTROPY * entropy)


@jax.jit
def iterate(weights, optimizer_state, key):
    def update(carried, minibatch):
        weights, optimizer_state = carried
        updates, optimizer_state = optimizer.update(jax.grad(loss)(weights, minibatch), optimizer_state)
        return (optax.apply_updates(weights, updates), optimizer_state), None

    games = play(weights, key)
    games["advantage"] = advantages(games)
    minibatches = jax.tree.map(
        lambda x: x.swapaxes(0, 1).reshape(MINIBATCHES, -1, len(x), *x.shape[2:]), games
    )
    learned, _ = jax.lax.scan(update, (weights, optimizer_state), minibatches)
    return *learned, games["playing"].sum(), games["reward"].sum(0).mean()


class Policy:
    """The weights as `evaluate` takes them. It starts a batch of games together, with no state."""

    def __init__(self, weights):
        self.weights = weights

    def predict(self, observations, state, episode_start, deterministic, action_masks):
        # Games drop out as they end. Padding keeps the shapes, and so saves compiling for each size.
        count, key = len(observations), jax.random.key(np.random.randint(2**31))
        memory = empty_memory(count) if state is None else state[0][0]
        padded = (np.resize(each, (1024, *each.shape[1:])) for each in (memory, observations, action_masks))
        actions, _, _, memory = jax.device_get(act(self.weights, *padded, key))
        return actions[:count], (memory[None, :count],)


def main(steps, seed):
    key, weights_key = jax.random.split(jax.random.key(seed))
    weights = initial_weights(weights_key)
    optimizer_state, played, iteration = optimizer.init(weights), 0, 0
    while played < steps:
        key, own_key = jax.random.split(key)
        weights, optimizer_state, count, mean_return = iterate(weights, optimizer_state, own_key)
        played, iteration = played + int(count), iteration + 1
        if iteration % 20 == 0:
            print(f"{played:>9,} steps: return {mean_return:.2f}")
    result = evaluate(Policy(weights), ENV, **OPTIONS)
    print(f"score {result['score']['mean']:.3f}, illegal actions {result['illegal_action_rate']:g}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))

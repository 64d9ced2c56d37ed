"""The networks that our PPO trains. A new one is a file here and a line in `runs/catalogue.py`.

A network is a `torch.nn.Module` built as `Class(observation_space, action_space, fields, **settings)`, with

- `initial_state(n)`: a tuple of tensors with the n tables on axis 1;
- `forward(obs[T, B, ...], state, episode_start[T, B])` -> `logits[T, B, actions], value[T, B], state`.

Its settings are its keyword arguments, each with a default. One that sets `reads_masks = True` also gets the
action masks `[T, B, actions]`, or None, as a fourth argument.
"""

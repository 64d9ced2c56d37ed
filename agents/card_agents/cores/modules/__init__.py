"""Published models, each a plain module from `[batch, time, width]` at its paper's own initialisation."""

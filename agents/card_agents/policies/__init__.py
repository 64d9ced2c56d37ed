"""Ready-to-play policies: finding one by name, and fitting each kind of agent to `predict`."""

"""A game as text, for agents that read and write."""

"""A run: what decides its weights, and the folder that keeps them."""

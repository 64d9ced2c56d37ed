"""The algorithms that train a policy: two PPOs of ours, and the stock ones."""

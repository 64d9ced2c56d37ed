"""Running many cells, here or on a cluster, and keeping their results."""

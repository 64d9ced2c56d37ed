"""From what a user writes, in a file or as flags, to a checked run."""

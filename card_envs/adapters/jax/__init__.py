"""Pure functions for JAX, which call the compiled step through XLA's foreign function interface."""

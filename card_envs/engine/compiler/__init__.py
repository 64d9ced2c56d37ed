"""Compiling rules with Numba, and caching the result."""

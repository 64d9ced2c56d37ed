"""Twins of `CoreNetwork` and of our cores, compiled by Numba, which learn from whole episodes on a CPU.

At these sizes torch spends most of its time between its calls. The torch modules stay the definition: they
hold the weights, they serve every other device, size and use, and the twins are tested against them. A core
that has no twin runs in torch, between the compiled layers.
"""

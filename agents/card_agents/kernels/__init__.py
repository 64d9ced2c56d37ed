"""Versions of `CoreNetwork` and of our cores, compiled by Numba, which learn from whole episodes on a CPU.

At these sizes torch spends most of its time between its calls. The torch modules stay the definition: they
hold the weights, they serve every other device, size and use, and these are tested against them. Any other
core runs in torch, between the compiled layers.
"""

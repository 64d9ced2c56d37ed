"""Cores: the memory of an agent, and nothing else. docs/cores.md has the contract.

A new one is a file here and a line in `card_agents.catalogue.CORES`.
"""

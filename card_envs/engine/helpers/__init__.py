"""Helpers for rules: cards, seats, dealing, random draws and plain English."""

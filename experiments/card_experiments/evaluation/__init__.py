"""Scoring agents on the evaluation deals."""

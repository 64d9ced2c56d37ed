"""Describing a game: its options, fields, records and the functions that it supplies."""

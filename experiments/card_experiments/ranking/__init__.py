"""Ranking memory cores: each climbs the same ladders, under the same budget and the same sweep."""

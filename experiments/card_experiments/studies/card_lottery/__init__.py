"""Teach a `hands` agent the endgames of Card Lottery, from exact solutions."""

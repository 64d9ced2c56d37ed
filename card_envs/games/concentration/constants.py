"""Concentration's limits, and the numbers that its options and observations use."""

MAX_PLAYERS = 8
MAX_SLOTS = 104
MAX_CLASSES = 52
MIN_CARDS = 4
MAX_DELAY = MAX_SWAPS = 4096
MATCHES = ("rank", "rank_color", "color", "card")
BY_RANK, BY_RANK_AND_COLOR, BY_COLOR, BY_CARD = range(4)
# A slot's `status` on the board, and equally an event's `outcome`. An empty slot counts as taken.
FACE_DOWN, TAKEN, FIRST_CARD, MISSED, STUDIED, DECOY, SWAPPED = range(7)
NOTHING = FACE_DOWN
NOT_SEEN, SEEN, SEEN_PARTNER = range(3)

"""Concentration's limits, and the numbers that its options and observations use."""

MAX_PLAYERS = 8
MAX_SLOTS = 104
MAX_CLASSES = 52
MAX_DELAY = 4096
MATCHES = ("rank", "rank_color", "color", "card")
BY_RANK, BY_RANK_AND_COLOR, BY_COLOR, BY_CARD = range(4)
# A slot's `status` on the board, and equally an event's `outcome`.
FACE_DOWN, TAKEN, FIRST_CARD, MISSED, STUDIED, DECOY = range(6)
NOTHING = FACE_DOWN
NOT_SEEN, SEEN, SEEN_PARTNER = range(3)

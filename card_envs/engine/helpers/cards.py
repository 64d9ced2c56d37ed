"""Cards as numbers: card `suit * RANKS + rank`, where rank 0 is the two."""

from card_envs.engine.compiler.decorators import inlined

RANKS = 13
SUITS = 4
DECK_SIZE = RANKS * SUITS
CLUBS, DIAMONDS, HEARTS, SPADES = range(SUITS)
RANK_NAMES = ("2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A")
SUIT_NAMES = "CDHS"
BLACK, RED = range(2)


def card_name(card: int) -> str:
    """Such as "10H" for the ten of hearts."""
    return RANK_NAMES[card % RANKS] + SUIT_NAMES[card // RANKS]


@inlined
def color_of(card: int) -> int:
    """`BLACK` or `RED`."""
    return RED if DIAMONDS <= card // RANKS <= HEARTS else BLACK

"""A set of cards as one integer, in which bit i stands for card i."""

from card_envs.authoring import RANKS, SUITS, inlined

_ALL_RANKS = (1 << RANKS) - 1
# Multiplying a set of clubs by this repeats it in every suit.
_EVERY_SUIT = sum(1 << (suit * RANKS) for suit in range(SUITS))


@inlined
def only(card: int) -> int:
    return 1 << int(card)


@inlined
def count(cards: int) -> int:
    """Add up the bits in twos, fours and eights. The compiler knows this for one instruction."""
    cards = int(cards)
    cards -= (cards >> 1) & 0x5555555555555555
    cards = (cards & 0x3333333333333333) + ((cards >> 2) & 0x3333333333333333)
    cards = (cards + (cards >> 4)) & 0x0F0F0F0F0F0F0F0F
    return ((cards * 0x0101010101010101) >> 56) & 0xFF


@inlined
def first_of(cards: int) -> int:
    """The card with the lowest number, of a set that is not empty."""
    return count((cards & -cards) - 1)


@inlined
def of_rank(rank: int) -> int:
    return _EVERY_SUIT << int(rank)


@inlined
def lowest_of(cards: int) -> int:
    """The card of the lowest rank, and among those of the lowest suit, of a set that is not empty."""
    ranks = (cards | cards >> RANKS | cards >> 2 * RANKS | cards >> 3 * RANKS) & _ALL_RANKS
    return first_of(cards & (ranks & -ranks) * _EVERY_SUIT)


@inlined
def ranked_above(card: int) -> int:
    return (_ALL_RANKS & -only(card % RANKS + 1)) * _EVERY_SUIT


@inlined
def below_in_suit(card: int) -> int:
    return only(card) - only(card - card % RANKS)

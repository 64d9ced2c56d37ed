"""Between an array with a place for each card, and one integer in which bit i stands for card i.

Compiled, each is a few vector instructions, where a loop would mispredict its end.
"""

from collections.abc import Iterator
from typing import Any

import numba
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic, overload

from card_envs.engine.compiler.decorators import INLINE_FLAGS
from card_envs.engine.definition.records import Array
from card_envs.engine.helpers.cards import DECK_SIZE

# The deck in pieces, as first card and length. Without AVX-512, LLVM aborts on a vector of 52 bits.
_PIECES = ((0, 32), (32, 16), (48, 4))
_SET = ir.IntType(64)


def mark_cards(places: Array, cards: int, value: int) -> None:
    """Write `value` at each of the `cards`, a set in which bit i stands for card i, in 52 `places`."""
    for card in range(DECK_SIZE):
        if cards >> card & 1:
            places[card] = value


def cards_marked(places: Array, value: int) -> int:
    """The set of cards at which `places` holds `value`, in which bit i stands for card i."""
    cards = 0
    for card in range(DECK_SIZE):
        cards |= int(places[card] == value) << card
    return cards


def _pieces(context: Any, builder: Any, kind: Any, places: Any, value: Any) -> Iterator[tuple[Any, Any, Any]]:
    """For each piece: its first card, the address of its places as a vector, and a vector of `value`."""
    data = context.make_array(kind)(context, builder, places).data
    for first, length in _PIECES:
        vector = ir.VectorType(context.get_data_type(kind.dtype), length)
        one = builder.insert_element(vector(None), builder.trunc(value, vector.element), ir.IntType(32)(0))
        repeated = builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), length)(None))
        yield _SET(first), builder.bitcast(builder.gep(data, [_SET(first)]), vector.as_pointer()), repeated


@intrinsic
def _blend(typing_context: Any, places: Any, cards: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for first, address, repeated in _pieces(context, builder, places, values[0], values[2]):
            bits = builder.trunc(builder.lshr(values[1], first), ir.IntType(repeated.type.count))
            is_marked = builder.bitcast(bits, ir.VectorType(ir.IntType(1), repeated.type.count))
            blended = builder.select(is_marked, repeated, builder.load(address, align=1))
            builder.store(blended, address, align=1)

    return types.void(places, types.int64, types.int64), generate


@intrinsic
def _compare(typing_context: Any, places: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        cards = _SET(0)
        for first, address, repeated in _pieces(context, builder, places, *values):
            is_marked = builder.icmp_signed("==", builder.load(address, align=1), repeated)
            bits = builder.zext(builder.bitcast(is_marked, ir.IntType(repeated.type.count)), _SET)
            cards = builder.or_(cards, builder.shl(bits, first))
        return cards

    return types.int64(places, types.int64), generate


def _suits_vectors(places: Any) -> bool:
    is_small = places.dtype in (types.int8, types.int16)
    return is_small and places.layout == "C" and not numba.config.BOUNDSCHECK  # type: ignore[attr-defined]


@overload(mark_cards, jit_options=INLINE_FLAGS, strict=False)
def _compile_mark_cards(places: Any, cards: Any, value: Any) -> Any:
    if not _suits_vectors(places):
        return mark_cards
    return lambda places, cards, value: _blend(places, cards, value)  # type: ignore[call-arg]


@overload(cards_marked, jit_options=INLINE_FLAGS, strict=False)
def _compile_cards_marked(places: Any, value: Any) -> Any:
    if not _suits_vectors(places):
        return cards_marked
    return lambda places, value: _compare(places, value)  # type: ignore[call-arg]

"""Between an array with a place for each card, and one integer in which bit i stands for card i.

Compiled, each is a few vector instructions, where a loop would mispredict its end.
"""

from typing import Any

import numba
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic, overload

from card_envs.engine.compiler.decorators import INLINE_FLAGS
from card_envs.engine.definition.records import Array
from card_envs.engine.helpers.cards import DECK_SIZE

_BITS = ir.VectorType(ir.IntType(1), DECK_SIZE)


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


def _deck_of(context: Any, builder: Any, kind: Any, places: Any, value: Any) -> tuple[Any, Any]:
    """The address of the first 52 places as a vector, and a vector of `value`."""
    vector = ir.VectorType(context.get_data_type(kind.dtype), DECK_SIZE)
    first = builder.insert_element(vector(None), builder.trunc(value, vector.element), ir.IntType(32)(0))
    repeated = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), DECK_SIZE)(None))
    data = context.make_array(kind)(context, builder, places).data
    return builder.bitcast(data, vector.as_pointer()), repeated


@intrinsic
def _blend(typing_context: Any, places: Any, cards: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address, repeated = _deck_of(context, builder, places, values[0], values[2])
        is_marked = builder.bitcast(builder.trunc(values[1], ir.IntType(DECK_SIZE)), _BITS)
        builder.store(builder.select(is_marked, repeated, builder.load(address, align=1)), address, align=1)

    return types.void(places, types.int64, types.int64), generate


@intrinsic
def _compare(typing_context: Any, places: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, repeated = _deck_of(context, builder, places, *values)
        is_marked = builder.icmp_signed("==", builder.load(address, align=1), repeated)
        return builder.zext(builder.bitcast(is_marked, ir.IntType(DECK_SIZE)), ir.IntType(64))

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

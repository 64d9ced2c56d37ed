"""All that a game needs. These names are stable from release to release, where the engine's are not.

What draws pictures needs the `render` extra, and so is in `card_envs.authoring.drawing`.

| constants and types | meaning |
| --- | --- |
| `RANKS`, `SUITS`, `DECK_SIZE` | 13, 4 and 52. A card is `suit * RANKS + rank`, and rank 0 is the two. |
| `CLUBS`, `DIAMONDS`, `HEARTS`, `SPADES` | The suits, 0 to 3. |
| `BLACK`, `RED` | What `color_of` returns. |
| `RANK_NAMES`, `SUIT_NAMES` | The letters of a card's short name, such as "KH". |
| `RANK_WORDS`, `SUIT_WORDS`, `COLOR_WORDS` | The same in words, for narration. |
| `CARDS`, `LOTS`, `PERCEPTION` | The random streams in `state.streams`: for deals, ties and noisy sights. |
| `OWN` | A scripted player's one stream, in `memory.stream`. |
| `FLAG`, `PLAYER`, `PLAYERS` | The `Domain` of a truth value, of one opponent, and of all opponents. |
| `AGENT`, `RANDOM` | The kinds of seat that every game has. Its own kinds count from 1. |
| `TOKEN`, `MAX_TOKENS` | The type of an observation's entries, and the most that it may have. |
| `Array`, `Record` | For annotations: a numpy array, and a record whose fields are attributes. |
| `View`, `Columns` | Arrays by name: the fields of one observation, and the columns of a log. |
"""

from card_envs.adapters.single import CardEnv
from card_envs.authoring.checks import check_game
from card_envs.engine.compiler.cache import cached_kernel
from card_envs.engine.compiler.decorators import compiled, inlined
from card_envs.engine.definition.analysis import Chart, Columns, Curve, Log, Mean
from card_envs.engine.definition.fields import TOKEN, Field, category, quantity
from card_envs.engine.definition.game import Game, Handicap, ScriptedPlayer
from card_envs.engine.definition.layout import AGENT, RANDOM
from card_envs.engine.definition.options import (
    FLAG,
    PLAYER,
    PLAYERS,
    Domain,
    Options,
    integer,
    number,
    one_of,
    option,
)
from card_envs.engine.definition.protocols import (
    Analysis,
    Compact,
    Drawing,
    Narration,
    Players,
    Rules,
    Text,
    Truth,
    View,
)
from card_envs.engine.definition.records import MAX_TOKENS, Array, Record, memory_record, record, state_record
from card_envs.engine.helpers.arrays import clear, copy_into
from card_envs.engine.helpers.card_sets import cards_marked, mark_cards
from card_envs.engine.helpers.cards import (
    BLACK,
    CLUBS,
    DECK_SIZE,
    DIAMONDS,
    HEARTS,
    RANK_NAMES,
    RANKS,
    RED,
    SPADES,
    SUIT_NAMES,
    SUITS,
    card_name,
    color_of,
)
from card_envs.engine.helpers.dealing import draw_first_seat, shuffle_deck
from card_envs.engine.helpers.english import (
    COLOR_WORDS,
    RANK_WORDS,
    SUIT_WORDS,
    a_card,
    by_seat,
    card_spellings,
    company,
    counted,
    listed,
    sentence,
    who,
    winners,
)
from card_envs.engine.helpers.seats import left_of, seat_seen_from, share_of_win
from card_envs.engine.helpers.streams import (
    CARDS,
    LOTS,
    OWN,
    PERCEPTION,
    below,
    keyed,
    next_word,
    random_legal,
    shuffle,
    uniform,
    word_below,
)
from card_envs.engine.runtime.batch import Batch
from card_envs.engine.runtime.snapshots import Snapshot
from card_envs.engine.runtime.truth import action_values, best_actions, regrets, true_state
from card_envs.errors import InputError
from card_envs.registry import register

__all__ = [
    "AGENT",
    "BLACK",
    "CARDS",
    "CLUBS",
    "COLOR_WORDS",
    "DECK_SIZE",
    "DIAMONDS",
    "FLAG",
    "HEARTS",
    "LOTS",
    "MAX_TOKENS",
    "OWN",
    "PERCEPTION",
    "PLAYER",
    "PLAYERS",
    "RANDOM",
    "RANKS",
    "RANK_NAMES",
    "RANK_WORDS",
    "RED",
    "SPADES",
    "SUITS",
    "SUIT_NAMES",
    "SUIT_WORDS",
    "TOKEN",
    "Analysis",
    "Array",
    "Batch",
    "CardEnv",
    "Chart",
    "Columns",
    "Compact",
    "Curve",
    "Domain",
    "Drawing",
    "Field",
    "Game",
    "Handicap",
    "InputError",
    "Log",
    "Mean",
    "Narration",
    "Options",
    "Players",
    "Record",
    "Rules",
    "ScriptedPlayer",
    "Snapshot",
    "Text",
    "Truth",
    "View",
    "a_card",
    "action_values",
    "below",
    "best_actions",
    "by_seat",
    "cached_kernel",
    "card_name",
    "card_spellings",
    "cards_marked",
    "category",
    "check_game",
    "clear",
    "color_of",
    "company",
    "compiled",
    "copy_into",
    "counted",
    "draw_first_seat",
    "inlined",
    "integer",
    "keyed",
    "left_of",
    "listed",
    "mark_cards",
    "memory_record",
    "next_word",
    "number",
    "one_of",
    "option",
    "quantity",
    "random_legal",
    "record",
    "register",
    "regrets",
    "seat_seen_from",
    "sentence",
    "share_of_win",
    "shuffle",
    "shuffle_deck",
    "state_record",
    "true_state",
    "uniform",
    "who",
    "winners",
    "word_below",
]

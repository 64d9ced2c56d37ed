"""Every table, at every size, can be read and played."""

import itertools

import pytest

import card_envs
from card_envs.engine.helpers.cards import RANK_NAMES
from card_envs.engine.runtime.chosen_deals import parse_card
from card_envs.registry import resolve_id
from card_envs.rendering.artist import Artist
from card_envs.rendering.canvas import SIZE, Canvas, numbered
from card_envs.rendering.pieces import card_face
from card_envs.rendering.sdl import Rect, pygame
from card_envs.rendering.window import Event
from card_experiments.playing.focus import Focus
from card_experiments.recording.lineup import Lineup

TABLES = [
    *(("Concentration", {"players": n, "ranks": 3, "opponents": "random"}) for n in range(1, 9)),
    ("ConcentrationRecall", {"decks": 2, "match": "rank_color", "max_turns": 6}),
    ("Concentration", {"ranks": 7, "match": "color", "max_turns": 6}),
    *(("MenagerieRecall", {"players": n, "max_flips": 12}) for n in range(3, 13)),
    *(("Lottery", {"players": n, "rounds": 3}) for n in range(3, 9)),
    *(("Lottery", {"players": 8, "max_stake": n, "rounds": 5}) for n in (1, 12, 39, 100)),
    *(
        (name, {"players": n, "max_tricks": 20})
        for name in ("CardLottery", "CardLotteryBanker")
        for n in range(2, 7)
    ),
    ("CardLotteryRecall", {"players": 6, "max_tricks": 20}),
    ("CardLotteryBanker", {"max_prize": 100, "mean_prize": 50, "max_tricks": 1}),
]
each_table = pytest.mark.parametrize(("name", "options"), TABLES, ids=str)


def moments(name, options):
    """Each step of a random game: its scene, and the actions that a person would be offered."""
    env_id = resolve_id(name)
    lineup = Lineup(env_id, options, 0, "You", card_envs.scripted("random", env_id, **options))
    recorded = lineup.recorded
    while True:
        mask = recorded.mask(recorded.seat)
        yield (
            Artist(recorded.variant),
            recorded.scene(),
            mask.nonzero()[0].tolist() if mask[:-1].any() else [],
        )
        if recorded.over:
            return
        lineup.step()


@each_table
def test_no_words_collide_or_leave_the_picture(name, options, monkeypatch):
    written, write = [], Canvas.text

    def spy(canvas, text, *args, **keywords):
        area = write(canvas, text, *args, **keywords)
        written.append((text, area.inflate(0, -4)))  # Less the blank above and below the letters.
        return area

    monkeypatch.setattr(Canvas, "text", spy)
    for artist, scene, legal in moments(name, options):
        for shot in artist.shots(scene):
            written.clear()
            artist.draw(shot.scene, legal)
            assert all(Rect((0, 0), SIZE).contains(area) for _, area in written)
            assert not [
                (a, b)
                for (a, one), (b, other) in itertools.combinations(written, 2)
                if one.colliderect(other)
            ]
            assert all(any(player in text for text, _ in written) for player in scene.names)


def reached_by_keys(controls):
    """The actions that some run of arrows, and then Enter, chooses."""
    reached, waiting = set(), [["left"]]
    for keys in waiting:
        focus = Focus()
        *_, action = (focus.handle(Event("key", key=key), controls) for key in [*keys, "return"])
        if action not in reached:
            reached.add(action)
            waiting += [[*keys, arrow] for arrow in ("left", "right", "up", "down")]
    return reached


@each_table
def test_every_legal_action_and_no_other_can_be_clicked_or_keyed(name, options):
    decisions = [moment for moment in moments(name, options) if moment[2]]
    for artist, scene, legal in decisions[:: 1 + len(decisions) // 2]:
        controls = artist.draw(scene, legal).controls
        if artist.shots(scene)[-1].timed:
            legal = legal[:-1]  # Doing nothing is waiting.
        assert (
            sorted(Focus().handle(Event("click", each.area.center), controls) for each in controls) == legal
        )
        assert reached_by_keys(controls) == set(legal)
        keys = [control.key for control in controls if control.key]
        assert len(keys) == len(set(keys))
    assert decisions


@pytest.mark.parametrize("suit", "CDHS")
@pytest.mark.parametrize("rank", [*RANK_NAMES[:9], "A"])
def test_a_card_has_as_many_pips_as_its_rank(rank, suit):
    between_indices = card_face(parse_card(rank + suit), 250).subsurface(56, 10, 138, 330)
    ink = pygame.mask.from_threshold(
        between_indices, (200, 32, 44) if suit in "DH" else (26, 26, 34), (60, 60, 60)
    )
    assert len(ink.connected_components(200)) == (1 if rank == "A" else int(rank))


def test_cards_in_a_tight_fan_can_be_told_apart():
    corners = {
        pygame.image.tobytes(card_face(card, 42).subsurface(0, 0, 20, 40), "RGB") for card in range(52)
    }
    assert len(corners) == 52


def test_digits_are_keys_only_where_no_amount_needs_two():
    assert [key for _, _, key in numbered(10)] == list("1234567890")
    assert {key for _, _, key in numbered(12)} == {None}

"""The scores and spans of players whose memory is known."""

from dataclasses import replace

import numpy as np
import pytest

from card_agents.learners.building import untrained_policy
from card_agents.learners.episodes.expert_games import ExpertTables, Tally
from card_agents.learners.episodes.staircase import Staircase
from card_agents.runs.settings import ExpertGames
from card_envs.games.concentration.spans import cards_held, score_when_holding
from card_experiments.ranking.climbs import Climb
from card_experiments.ranking.models import entrants
from card_experiments.ranking.protocol import BUDGETS, DEFAULT_LADDERS, LABELS, LADDERS, REWARDS


def cell_on(name, teacher=LABELS):
    (entrant,) = entrants({"none": "none"})
    return Climb(entrant, LADDERS[name], teacher, BUDGETS["quick"], "cpu").cells(1e-3)[0]


class Reader:
    """Stands in for a runner. `answer` gives logits from the decoded fields."""

    def __init__(self, cell, answer):
        self.policy, self._answer = untrained_policy(cell.run.model, *cell.run.spaces()), answer

    def forward(self, observations, memory, wanted, masks, is_learning):
        return self._answer(self.policy.fields.decode(observations), *np.divmod(wanted, memory.tables), masks)


def keeping(count):
    """It keeps so many of the studied cards at random, and otherwise guesses among the rest."""
    random = np.random.default_rng(count)

    def answer(seen, steps, tables, masks):
        slots, faces = (seen[name].reshape(len(seen[name]), -1) for name in ("slot", "face"))
        studied = np.flatnonzero(seen["outcome"].reshape(slots.shape)[:, 0] == 4)
        kept = studied[random.random((len(studied), slots.shape[1])).argsort(0)[:count]]
        held = np.zeros((slots.shape[1], masks.shape[1]))
        everyone = np.arange(slots.shape[1])
        held[everyone, slots[kept, everyone] - 1] = faces[kept, everyone]
        matches = np.where(held[tables] == faces[steps, tables, None], 9, -9 * (held[tables] > 0))
        return matches + random.random(masks.shape)

    return answer


@pytest.mark.parametrize("count", [4, 7, 16, 37, 64])
def test_a_player_that_keeps_k_cards_is_measured_to_hold_k(count):
    cell = cell_on("capacity")
    reader = Reader(cell, keeping(count))
    assert cell._span([cell._measured(reader, rung)[0] for rung in cell.rungs]) == pytest.approx(
        count, rel=0.1
    )


def test_the_formula_agrees_with_a_count_by_hand():
    # With one of four cards: right if it is the partner (1/4), or by a guess among 2 (1/2) or 3 (1/4).
    assert score_when_holding(1, 4) == pytest.approx((1 / 4 + 1 / 4 + 1 / 12 - 1 / 3) / (2 / 3))
    assert (cards_held(0, 8), cards_held(1, 8), cards_held(-0.1, 8)) == pytest.approx((0, 8, 0))


@pytest.mark.parametrize("name", DEFAULT_LADDERS)
def test_no_habit_without_memory_beats_guessing(name):
    cell = replace(cell_on(name), episodes=3000)
    for habit in (1, -1):
        reader = Reader(cell, lambda seen, steps, tables, masks, h=habit: h * masks.cumsum(1).astype(float))
        assert all(abs(cell._measured(reader, rung)[0]) < 0.04 for rung in cell.rungs[:4])


def test_the_order_of_the_study_does_not_give_the_partner_away():
    def last_studied(seen, steps, tables, masks):
        logits = np.zeros((seen["slot"].shape[1], masks.shape[1]))
        for step in range(4):
            logits[np.arange(len(logits)), seen["slot"][step].ravel() - 1] = step
        return logits[tables]

    cell = replace(cell_on("delay"), episodes=3000)
    assert abs(cell._measured(Reader(cell, last_studied), cell.rungs[0])[0]) < 0.04


def test_from_rewards_a_span_is_the_k_of_the_forgetful_player_that_scores_the_same():
    from card_experiments import evaluate

    cell = cell_on("capacity", REWARDS)
    (rung,) = (rung for rung in cell.rungs if rung.size == 24)
    score = evaluate("forgetful-10", cell.run.env, 500, **rung.options)["score"]["mean"]
    assert cell._held(rung, score) == pytest.approx(10, rel=0.1)


def test_other_spans_end_at_the_first_rung_that_fails_and_leave_out_the_longer_one():
    cell = cell_on("tracking")
    spans = [cell._span(scores) for scores in ([1] * 14, [1, 0.8, 0.79] + [1] * 11, [0.5] + [1] * 13)]
    assert spans == [32, 2, 0]


def test_a_forgotten_rung_takes_nothing_from_a_span_where_none_is_reviewed():
    cell = cell_on("reaction", REWARDS)
    spans = [cell._span(scores) for scores in ([0.5, 0.6, 0.9, 0.7, 0.9, 0.8, 0.79, 0], [0.5] * 8)]
    assert spans == [6, 0]


def test_a_staircase_waits_for_right_answers_and_reviews_its_lower_rungs_evenly():
    cell = cell_on("tracking")
    policy, rungs = Reader(cell, None).policy, [{"swaps": count} for count in (1, 4, 32)]
    stairs = Staircase(cell.run.env, rungs, ExpertGames(batch_size=256, review_share=0.5), 0, 0)

    def steps_on_each(draws, sign):
        steps = np.zeros(3)
        for _ in range(draws):
            rung, games = stairs.draw(policy)
            stairs.note(rung, games, sign * games.labels.astype(float))
            steps[rung] += games.observations[..., 0].size
        return steps / steps.sum()

    assert steps_on_each(20, -1).tolist() == [1, 0, 0]
    steps_on_each(100, 1)
    assert stairs.rung == 2 and steps_on_each(900, 1) == pytest.approx([0.25, 0.25, 0.5], abs=0.05)


def test_the_label_of_each_question_is_the_partner_after_the_swaps():
    cell = cell_on("tracking")
    policy = Reader(cell, None).policy
    games = ExpertTables(cell.run.env, 50, {"swaps": 5}, policy).deal(0)
    seen, tally = (
        {name: each.reshape(-1, 50) for name, each in policy.fields.decode(games.observations).items()},
        Tally(),
    )
    for table in range(50):
        faces = dict(zip(seen["slot"][:4, table], seen["face"][:4, table], strict=True))
        for one, other in zip(seen["slot"][4:9, table], seen["other"][4:9, table], strict=True):
            faces[one], faces[other] = faces[other], faces[one]
        up = seen["slot"][-1, table]
        partners = [slot - 1 for slot, face in faces.items() if face == faces[up] and slot != up]
        assert games.labels[table].nonzero()[0].tolist() == partners
    tally.add(games, np.zeros(games.masks.shape))
    assert tally.sampled_score == pytest.approx(0)

"""An answer with one clear meaning plays that move. Any other is illegal, and is counted."""

import numpy as np
import pytest

import card_envs
from card_envs.adapters.text.answers import AnswerReader
from card_envs.registry import describe
from card_experiments import evaluate
from support.suite import every_batched_id

SMALL, REFLEX = "ConcentrationSmall", "MenagerieReflex"

# In these forms {0} is the move that is meant, and {1} is another.
CLEAR = [
    "{0}",
    " **{0}**.\n",
    "`{0}`!",
    '"{0}"',
    "```\n{0}\n```",
    "{0}<|im_end|>",
    "I think I'll turn {0}.",
    "Let\u2019s go with {0}",
    "{0} is my move.",
    "{0}\n\nIt looks safe.",
    "It looks safe, so I choose {0}.",
    "I choose {0} because it beats {1}.",
    "{1} lost before, so I choose {0}.",
    "I'd like to play {0} to see what happens.",
    "Play {0}, not {1}.",
    "Answer: {0}",
    "ANSWER = {0}",
    "Answer: {0}, since {1} would lose",
    "**Answer:** ({0})",
    "Answer:\n- {0}",
    "Answer: {0} (the safest)",
    "Answer: {0} - it looks safe",
    "Answer: {0}\r\nThis move is better than {1}.",
    "Answer: {0}\nExplanation: {1} would lose or draw",
    "{1} would lose. No, wait, it would not.\n\n**Answer:** {0}",
    "My first move is {1}.\n**Final answer**:\n{0}\nIt looks safe.",
    "Answer: {1}\nAnswer: {0}",
    "{1} failed before. Therefore, the best move is {0}.",
    "<answer>{0}</answer> since {1} would lose",
    "Not {1}. <move>\n{0}\n</move>",
    r"{1}? No: $\boxed{{{0}}}$",
    r"The final answer is \boxed{{\text{{{0}}}}}.",
    '"action": "{0}"',
    '{{"action": "{0}", "why": "{1} would lose", "confidence": 9}}',
    '```json\n{{\n  "thoughts": "Maybe {1}.",\n  "move": "{0}"\n}}\n```',
    "{{'action': '{0}'}}",
    "<think>Answer: {1}</think>{0}",
    "Perhaps {1}.\n</think>\n\nAnswer: {0}",
    "[THINK]{1}[/THINK]{0}",
    "Legal moves: {1}, {0}\nAnswer: {0}",
]
UNCLEAR = [
    "Not {0}",
    "No need to {0}",
    "I won't play {0}.",
    "I don't think I'll turn {0}.",
    "Anything but {0}",
    "Nie {0}",
    "{0} would be a mistake.",
    "{0} (already tried)",
    "{0}, since it lost before, is bad",
    "{0}?",
    "~~{0}~~",
    "❌ {0}",
    "Avoid:\n{0}",
    "If it matches, I choose {0}.",
    "If it matches, my move is {0}.",
    "You played {0}.",
    "Your move: {0}",
    "The worst move is {0}.",
    "{0} or {1}",
    "{0}, {1}",
    "{0} {1}",
    "{0}/{1}",
    "{0}\n{1}",
    "Options:\n- {0}\n- {1}",
    "1. {0}\n2. {1}",
    "Legal moves: {0}, {1}",
    "I choose {0}. That one lost, though, and {1} is better.",
    "I choose {0}. No, that is wrong.",
    "Do not play this one. {0}.",
    "Answer: not {0}",
    r"$\boxed{{{0}}}$ or $\boxed{{{1}}}$",
    "Not <answer>{0}</answer>",
    "Answer: {0}. Not really.",
    "Answer: {0}. But {1} is better.",
    "Answer: {0}\nI changed my mind: {1}",
    "Answer: {0} or {1}",
    "Answer: {0} (or {1})",
    "Answer: {0}, {1}",
    "Answer:\n{0}\n{1}",
    "Answer: {0}\nWait, {1} is better.",
    "Answer: {0}. Actually {1}.",
    "Answer: {0}\nI choose {1}.",
    "Answer: {0}\nRevised answer: {1}",
    "Answer: {0}\nAnswer: 999",
    "I choose {0}.\nAnswer:",
    "<think>Answer: {0}",
    "<thinking>\nI choose {0}.\n",
    "<think>Hard.</think>{0}<think>But",
    "<think>Answer: {0}</think>",
    '{{"{0}": false}}',
    '{{"moves": ["{0}", "{1}"]}}',
    '{{"action": ["{0}", "{1}"]}}',
    '{{"action": null, "why": "{0}"}}',
    '[\n{{\n"move": "{0}"\n}},\n{{\n"move": "{1}"\n}}\n]',
    '{{"error": {{"code": 5,\n"action": "{0}"}}}}',
    '{{"error": "overloaded", "action": "{0}"}}',
    "Error: {0}",
]
NO_MOVES = [
    *(
        "",
        " \n",
        "no idea",
        "\0🂡",
        "999",
        "-3",
        "3.5",
        ".5",
        "1,000",
        "1 2",
        "3-5",
        "5%",
        "1e1",
        "A4",
        "coward",
    ),
    *("slot -3", "slot 120", "slot 1.5", "stake 0", "place 99", "11H", "1H", "Answer: the 7"),
    "1. First I look at the table.",
    "Answer:\n1. First I look at the table.",
    "Ah. Let me think.",
    "As an AI, I cannot play.",
    "Wait, let me think.",
    "Wait, since it matches I should call.",
    "Error 429: retry in 5 seconds",
    "Rate limit reached. Please wait.",
    "Too many requests. Wait.",
    "API call failed",
    "HTTP/1.1 503 Service Unavailable\r\nRetry-After: 5\r\n\r\n",
    '{"error": {"message": "Overloaded. Wait 3 seconds.", "code": 8}}',
    "<html><body><h1>502 Bad Gateway</h1><p>1</p></body></html>",
    'Traceback (most recent call last):\n  File "bot.py", line 4\n    call()\nKeyError: 3',
    "[" * 20_000,
]


def reader_and_names(env_id):
    variant = describe(env_id)
    options, seat = variant.options, variant.options.learner_seat
    names, spellings = options.action_names(seat), variant.game.module("narration").spellings(options, seat)
    return AnswerReader(names, spellings), names, spellings


@pytest.mark.parametrize("game", [SMALL, REFLEX, "Menagerie", "Lottery", "CardLottery", "CardLotteryBanker"])
def test_every_spelling_of_every_move_is_read_where_it_is_meant_and_nowhere_else(game):
    read, names, spellings = reader_and_names(game)
    spelled = [*((name, action) for action, name in enumerate(names)), *spellings.items()]
    assert all(read(text.upper()) == read(text.lower()) == action for text, action in spelled)
    wrong = {answer: read(answer) for answer in NO_MOVES if read(answer) is not None}
    for text, action in spelled[:: 1 + len(spelled) // 40] + spelled[len(names) - 1 : len(names)]:
        for forms, meant in ((CLEAR, action), (UNCLEAR, None)):
            answers = [form.format(text, names[action - 1]) for form in forms]
            wrong |= {answer: read(answer) for answer in answers if read(answer) != meant}
    assert list(wrong.items())[:10] == []


@pytest.mark.parametrize(
    ("game", "answer", "move"),
    [
        *[(SMALL, each, "slot 12") for each in (" Slot_12.", "slot #12", "SLOT12", "[12]", "slot-12")],
        (SMALL, "Answer: the 7 in slot 4", "slot 4"),
        (SMALL, '{"slot": 4, "confidence": 9}', "slot 4"),
        (SMALL, '{"action": 12, "why": "slot 3"}', "slot 12"),
        (SMALL, "Slot 3 was a miss.\nAnswer: slot 16", None),
        (SMALL, '{"why": "my move is forced", "action": "flip", "slot": 4}', "slot 4"),
        (SMALL, '{"action": "avoid", "slot": 4}', None),
        (SMALL, 'Slot 3 was a king.\n```json\n{"slot": 4}\n```', "slot 4"),
        (SMALL, "Answer: slot -3", None),
        (SMALL, "Slot 3 was a king.\n4", None),
        pytest.param(SMALL, "slot 1 " * 100_000 + "\nAnswer: 12", "slot 12", id="long"),
        pytest.param(SMALL, "<think>" + "Hard. " * 5000 + "\nAnswer: 12", None, id="long-thought"),
        pytest.param(SMALL, "Not" + " " * 10_000 + "slot 12", None, id="cut"),
        (REFLEX, "No need to call", None),
        (REFLEX, "Nothing matches, so I pass.", "pass"),
        ("Menagerie", "I call hippo!", "hippopotamus"),
        ("Lottery", "I stake 10 chips", "stake 10"),
        ("Lottery", "I abstain.", "wait"),
        *[("CardLottery", each, "AS") for each in ("as", "The Ace of Spades", "A♠️", "I lead AS.")],
        ("CardLottery", "4h, as it is low", "4H"),
        ("CardLotteryBanker", "4 chips", "place 4"),
    ],
)
def test_each_games_own_ways_of_speaking(game, answer, move):
    read, names, _ = reader_and_names(game)
    assert read(answer) == (move and names.index(move))


@every_batched_id
def test_an_illegal_answer_is_flagged_and_told_and_a_random_legal_move_is_played(env_id):
    env, played = card_envs.make_text(env_id), set()
    names = env.variant.options.action_names(env.variant.options.learner_seat)
    for seed in range(8):
        prompt, before = env.reset(seed=seed)
        masked = [names[action] for action in np.flatnonzero(before["action_mask"] == 0)]
        # Its own prompt, an error, and a move that is not legal now.
        text, *_, info = env.step([prompt, "Error 429: retry in 5 seconds", *masked, ""][seed % 3])
        move = names[info["executed_action"]]
        assert info["illegal_action"] and move in before["legal_moves"]
        assert f"so {move} was played for you." in text.splitlines()[0]
        played.add(move)
    assert len(played) > 1


def test_evaluate_counts_the_illegal_share_of_the_answers():
    answers = []

    def flaky(text):
        answers.append("stake 2" if len(answers) % 4 else "Error 503: wait 5 seconds")
        return answers[-1]

    result = evaluate(flaky, "Lottery", 10, text=True, rounds=4)
    assert len(answers) == 40 and result["illegal_action_rate"] == 0.25

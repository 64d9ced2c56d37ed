"""The Inspect task, against a chat server on loopback that plays by script."""

import os
import subprocess
import sys
import threading
import zlib
from collections import Counter
from http import HTTPStatus

import inspect_ai
import pytest
from inspect_ai.model import get_model

from card_envs import Answer, InputError
from card_experiments import analyse, evaluate
from card_experiments.evaluation.inspect_task import play
from card_experiments.speed.chat_server import MODEL, serving

GAME = {"ranks": 2}


def answer(prompts):
    """A function of all that it has read. One answer in eight is illegal."""
    chance, moves = (
        zlib.crc32("".join(prompts).encode()),
        prompts[-1].rpartition("Legal moves: ")[2].split(", "),
    )
    return moves[chance // 8 % len(moves)] if chance % 8 else "hm"


def player(messages):
    return answer([each["content"] for each in messages if each["role"] == "user"])


class Chatting:
    def reset(self):
        self.prompts = []

    def __call__(self, text):
        self.prompts.append(text)
        return answer(self.prompts)


@pytest.fixture(autouse=True)
def home_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("INSPECT_EVAL_CTL_SERVER", "false")


def run(function, game="ConcentrationSmall", flags=(), **arguments):
    arguments = {"game": game, "episodes": 12, "style": "full"} | arguments
    with serving(function) as environment:
        address, key = environment.values()
        model = get_model(MODEL, base_url=address, api_key=key, memoize=False)
        (log,) = inspect_ai.eval(
            "card_envs/play", model, task_args=arguments, display="none", max_retries=2, **dict(flags)
        )
    return log


def figures(log):
    assert log.status == "success", log.error
    return {name: each.value for name, each in log.results.scores[0].metrics.items()}


def assert_equals_evaluates(log, result):
    own, score = figures(log), result["score"]
    assert [own["score"], own["score_low"], own["score_high"]] == pytest.approx(list(score.values()))
    assert (own["return"], own["illegal_rate"]) == pytest.approx(
        (result["return"]["mean"], result["illegal_action_rate"])
    )


def test_its_score_is_evaluates_for_the_same_player():
    log, result = run(player, seed=1, ranks=3), evaluate(Chatting(), "ConcentrationSmall", 12, 1, ranks=3)
    assert_equals_evaluates(log, result)
    assert 0 < result["illegal_action_rate"] < 0.3 and log.samples[0].messages[0].text.startswith("This is")


def test_with_a_notepad_the_model_gets_one_message_and_its_regret_is_exact():
    def first(text):
        return text.rpartition("Legal moves: ")[2].split(", ")[0]

    counts = set()
    log = run(lambda sent: counts.add(len(sent)) or first(sent[0]["content"]), episodes=2, notepad=9, **GAME)
    regret = analyse(first, "ConcentrationSmall", 2, **GAME).figures["regret_per_episode"]["mean"]
    assert counts == {1} and figures(log)["regret"] == pytest.approx(regret)


def test_an_opponent_that_reads_is_given_the_same_settings_as_under_evaluate(tmp_path, monkeypatch):
    source = "heard = []\ndef first(text):\n    heard.append(text)\n    return ''\n"
    (tmp_path / "reading_rival.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    game = {"episodes": 1, "notepad": 9, "players": 3, "opponents": "reading_rival:first"}
    figures(run(player, "Lottery", **game))
    heard = sys.modules["reading_rival"].heard
    assert heard and all("notepad" in text.lower() for text in heard)


def test_the_token_clock_goes_by_the_tokens_that_the_server_reports():
    def late(tokens):
        arguments = {"episodes": 1, "max_flips": 3, "ms_per_token": 20, "style": "compact"}
        log = run(lambda _: Answer("pass", tokens), "MenagerieReflex", **arguments)
        return "came too late" in log.samples[0].messages[2].text

    assert late(35) and not late(34)


def test_a_game_that_a_limit_cuts_short_is_played_out_with_illegal_answers():
    totals = (
        run(lambda _: "stake 1", "Lottery", {"message_limit": 6}, episodes=1).samples[0].scores["game_totals"]
    )
    assert totals.value["answers"] == 12 and 9 <= totals.value["illegal"] <= 10


def test_sixteen_connections_are_open_at_once():
    together = threading.Barrier(16, timeout=60)
    log = run(
        lambda _: [together.wait(), "stake 1"][1], "Lottery", {"max_connections": 16}, episodes=16, rounds=1
    )
    assert figures(log)["illegal_rate"] == 0


def test_after_errors_and_a_kill_the_result_is_the_same_and_no_finished_game_is_played_again(tmp_path):
    begun, process = Counter(), None

    def failing(messages):
        begun[phase] += len(messages) == 1
        if len(messages) == 3 and (phase, begun[phase]) == ("killed", 5):
            process.kill()
        if len(messages) == 3 and (phase, begun[phase]) == ("refused", 3):
            return HTTPStatus.BAD_REQUEST
        return player(messages)

    words = f"card_envs/play -T episodes=12 -T ranks=2 -T style=full --model {MODEL} --max-connections 1"
    command = [sys.executable, "-m", "inspect_ai", "eval-set", *words.split(), "--log-dir", "logs"]
    command += ["--display", "none", "--retry-attempts", "0", "--log-buffer", "1", "--max-retries", "0"]
    with serving(failing) as environment:
        for phase in ("killed", "refused", "last"):  # noqa: B007
            process = subprocess.Popen(command, env=os.environ | environment)
            process.wait(120)
    assert begun == {"killed": 5, "refused": 3, "last": 6}
    log = inspect_ai.log.read_eval_log(max((tmp_path / "logs").glob("*.eval")))
    assert_equals_evaluates(log, evaluate(Chatting(), "ConcentrationSmall", 12, **GAME))


def test_a_server_that_is_briefly_unavailable_loses_nothing():
    statuses = [HTTPStatus.SERVICE_UNAVAILABLE]
    log = run(lambda _: statuses.pop() if statuses else "stake 1", "Lottery", episodes=1, rounds=2)
    assert figures(log)["illegal_rate"] == 0 and not statuses


def test_a_mistake_is_met_before_any_request():
    for arguments, message in [
        ({"game": "Poker"}, "Poker"),
        ({"rank": 2}, "rank"),
        ({"episodes": 0}, "episodes"),
    ]:
        with pytest.raises(InputError, match=message):
            play(**arguments)

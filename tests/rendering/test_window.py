"""Whole games in a real window, by clicks and keys that xdotool sends to an X server of the test's own."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import gymnasium as gym
import pytest

from card_envs.registry import resolve_id
from card_envs.rendering.artist import Artist
from card_experiments.recording.lineup import Lineup
from support.menagerie_table import ACTIONS

PATIENCE = 60  # Seconds, enough for a first compile on a busy machine.
SEED = 3
SOFTWARE_X11 = {"SDL_VIDEODRIVER": "x11", "SDL_FRAMEBUFFER_ACCELERATION": "0"}
ANY_WINDOW = ("search", "--onlyvisible", "--class", ".")


@pytest.fixture(scope="module")
def screen():
    """The environment variables of a fresh X server."""
    for program in ("Xvfb", "xdotool"):
        if shutil.which(program) is None:
            pytest.skip(f"{program} is not installed (Debian packages: xvfb, xdotool)")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield {**os.environ, "DISPLAY": f":{int(server.stdout.readline())}", **SOFTWARE_X11}
        finally:
            server.terminate()


class Hands:
    def __init__(self, screen, process):
        self.screen, self.process = screen, process

    def send(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.run(
            command, env=self.screen, capture_output=True, text=True, timeout=PATIENCE
        ).stdout

    def wait_for(self, title):
        deadline = time.monotonic() + PATIENCE
        # xdotool can read SDL's window titles, but its search by name does not find them.
        while not re.search(title, self.send(*ANY_WINDOW, "getwindowname")):
            assert self.process.poll() is None and time.monotonic() < deadline, (
                f"no window is called {title!r}"
            )
            time.sleep(0.05)
        (self.window,) = self.send(*ANY_WINDOW).split()

    def click(self, x, y):
        self.send("mousemove", "--window", self.window, x, y, "click", 1)

    def press(self, key):
        self.send("windowfocus", "--sync", self.window, "key", key)

    def leave(self):
        self.press("Escape")
        output = self.process.communicate(timeout=PATIENCE)[0]
        assert self.process.returncode == 0
        return output


@contextmanager
def running(screen, *arguments):
    command = [sys.executable, *map(str, arguments)]
    # A window that opened under the pointer would start with the focus there.
    subprocess.run(["xdotool", "mousemove", "1279", "799"], env=screen, check=True, timeout=PATIENCE)
    with subprocess.Popen(command, env=screen, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Hands(screen, process)
        finally:
            process.kill()


def playing(screen, name, options, *arguments):
    settings = [f"--set={option}={value}" for option, value in options.items()]
    return running(
        screen, "-m", "card_experiments", "play", name, "--seed", SEED, "--json", *settings, *arguments
    )


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ConcentrationDuel", {"ranks": 3, "opponents": "random"}),
        # One long tick to a window, so that a busy machine cannot make an answer late.
        ("MenagerieRealTime", {"max_flips": 8, "tick_ms": 1000, "turning_ms": 0, "time_scale": 10_000}),
        ("Lottery", {"rounds": 6}),
        ("CardLottery", {"players": 3, "max_tricks": 12}),
        ("CardLotteryBanker", {"players": 6, "max_tricks": 3}),
    ],
)
def test_a_person_plays_to_the_end_and_gets_an_agents_metrics(screen, name, options, tmp_path):
    # The same deal, played here too, tells the test where the controls are.
    lineup = Lineup(resolve_id(name), options, SEED, "You")
    recorded, artist, choose = lineup.recorded, Artist(lineup.recorded.variant), random.Random(0).choice
    moves = 0
    with playing(screen, name, options, "--speed", 50, "--out", tmp_path / "game.json") as hands:
        while not recorded.over:
            mask, shot = recorded.mask(recorded.seat), artist.shots(recorded.scene())[-1]
            action, must_choose = len(mask) - 1, mask[:-1].any()
            if must_choose or shot.study:
                moves += 1
                hands.wait_for(f"your move {moves}$")
                if must_choose:
                    controls = artist.draw(shot.scene, mask.nonzero()[0].tolist()).controls
                    action = make_move(hands, choose(controls), moves)
                else:
                    hands.press("space")
            lineup.step(action)
        hands.wait_for("game over")
        printed = json.loads(hands.leave())

    actions = [step.action for step in recorded.steps if step.action is not None]
    (saved,) = (
        seat
        for seat in json.loads((tmp_path / "game.json").read_text())["seats"].values()
        if "actions" in seat
    )
    assert saved["actions"] == actions
    env = gym.make(resolve_id(name), on_illegal="raise", **options)
    env.reset(seed=SEED)
    _, rewards, terminated, _, infos = zip(*map(env.step, actions), strict=True)
    assert terminated[-1] and printed["finished"] and moves >= 5
    assert printed["return"] == pytest.approx(sum(rewards))
    assert printed["metrics"] == {metric: infos[-1][metric] for metric in recorded.variant.game.metrics}


def make_move(hands, control, number):
    """Clicks and keys in turn. A control with no key of its own is pointed at, and chosen with Enter."""
    if number % 2:
        hands.click(*control.area.center)
    elif control.key:
        hands.press(control.key)
    else:
        hands.send(
            "mousemove",
            "--window",
            hands.window,
            1,
            1,
            "mousemove",
            "--window",
            hands.window,
            *control.area.center,
        )
        hands.press("Return")
    return control.action


def test_menagerie_runs_on_the_real_clock_while_a_person_does_nothing(screen, tmp_path):
    with playing(
        screen, "Menagerie", {"max_flips": 3, "opponents": "expert"}, "--out", tmp_path / "g.json"
    ) as hands:
        hands.wait_for("your move 1$")
        hands.press("ctrl+l")
        hands.press("c")
        hands.wait_for("your move 2$")
        began = time.monotonic()
        hands.press("space")
        hands.wait_for("game over")
        assert time.monotonic() - began >= 3
        assert json.loads(hands.leave())["metrics"]["decision_ms"] == 1000
    actions = json.loads((tmp_path / "g.json").read_text())["seats"]["player_0"]["actions"]
    assert actions[-60:] == [13] * 60
    assert [ACTIONS[action][0] for action in actions if action < ACTIONS.index("pass")] == ["c"]


def test_a_game_left_in_a_resized_window_is_kept_and_can_be_stepped_through(screen, tmp_path):
    path, lineup = tmp_path / "game.json", Lineup(resolve_id("Concentration"), {}, SEED, "You")
    controls = Artist(lineup.recorded.variant).draw(lineup.recorded.scene(), range(52)).controls
    with playing(screen, "Concentration", {}, "--out", path) as hands:
        hands.wait_for("your move 1$")
        for key in ("Right", "Right", "Down", "Return"):
            hands.press(key)
        hands.wait_for("your move 2$")
        hands.send("windowsize", "--sync", hands.window, 680, 320)
        x, y = controls[51].area.center
        hands.click(100 + x // 2, y // 2)
        hands.wait_for("your move 3$")
        assert not json.loads(hands.leave())["finished"]
    assert json.loads(path.read_text())["seats"]["player_0"]["actions"] == [14, 51]

    with running(screen, "-m", "card_experiments", "replay", path) as hands:
        hands.wait_for("step 2 of 2")
        for key, step in (("Left", 1), ("Page_Down", 2), ("Home", 0), ("Right", 1), ("space", 2)):
            hands.press(key)
            hands.wait_for(f"step {step} of 2")
        assert "unfinished" in hands.leave()


def test_a_click_counts_even_if_it_comes_together_with_the_focus(screen, tmp_path):
    script = """
import os, sys, time
from card_envs.rendering.window import SIZE, Surface, Window
window = Window("Busy")
window.show(Surface(SIZE))
while not os.path.exists(sys.argv[1]):
    time.sleep(0.02)
print([event.kind for event in map(window.next_event, [100] * 10) if event])
"""
    with running(screen, "-c", script, tmp_path / "clicked") as hands:
        hands.wait_for("^Busy$")
        hands.click(50, 50)
        (tmp_path / "clicked").touch()
        assert "click" in hands.process.communicate(timeout=PATIENCE)[0]


def test_a_human_window_outlives_pygames_quit_but_not_sigterm(screen):
    script = """
import time, gymnasium, card_envs
env = gymnasium.make("CardEnvs/Lottery-v0", render_mode="human")
env.reset()
import pygame; pygame.quit()
env.step(0)
print("drawn", flush=True)
time.sleep(600)
"""
    with running(screen, "-c", script) as hands:
        assert hands.process.stdout.readline() == "drawn\n"
        hands.wait_for("^Lottery$")
        hands.process.terminate()
        assert hands.process.wait(PATIENCE) < 0

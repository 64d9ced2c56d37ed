import copy
import pickle
import subprocess
import sys
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from moviepy import VideoFileClip

from card_envs.catalogue import CATALOGUE
from card_envs.engine.definition.variant import Variant
from card_envs.registry import describe
from card_envs.rendering import Renderer
from card_envs.rendering.artist import Artist
from card_envs.rendering.scene import Scene
from card_envs.rendering.sdl import pygame

SMALL = "CardEnvs/ConcentrationSmall-v0"


@pytest.mark.parametrize("env_id", [entry.id for entry in CATALOGUE])
def test_frames_follow_the_game(env_id):
    env = gym.make(env_id, render_mode="rgb_array")
    env.reset(seed=0)
    first = env.render()
    kept = first.copy()
    for _ in range(3):
        env.step(env.unwrapped.action_masks().argmax())
    assert (first.shape, first.dtype) == ((640, 960, 3), np.uint8)
    assert (env.render() != first).any()
    assert (first == kept).all()


def test_a_picture_shows_a_card_only_once_it_is_turned():
    def frames(top):
        env = gym.make(SMALL, render_mode="rgb_array")
        env.reset(seed=0, options={"decks": [top]})
        shown = [env.render()]
        for slot in range(2):
            env.step(slot)
            shown.append(env.render())
        return shown

    same = [(a == b).all() for a, b in zip(frames(["2C", "3C"]), frames(["2C", "4C"]), strict=True)]
    assert same == [True, True, False]


def test_record_video_writes_a_frame_for_each_step(tmp_path):
    env = gym.wrappers.RecordVideo(
        gym.make("CardEnvs/Lottery-v0", rounds=5, render_mode="rgb_array"), tmp_path / "v"
    )
    env.reset(seed=0)
    for _ in range(5):
        env.step(0)
    last = env.unwrapped.render()
    env.close()
    with VideoFileClip(tmp_path / "v" / "rl-video-episode-0.mp4") as clip:
        frames = list(clip.iter_frames())
    assert len(frames) == 6
    errors = [np.abs(frame.astype(int) - last).mean() for frame in frames]
    assert np.argmin(errors) == 5 and errors[5] < 4


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("mode", ["rgb_array", "human"])
def test_a_copy_renders_on(clone, mode, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    env = gym.make(SMALL, render_mode=mode)
    env.reset(seed=0)
    env.render()
    other = clone(env)
    assert np.array_equal(other.step(3)[0], env.step(3)[0])
    assert np.array_equal(other.render(), env.render())


def test_drawing_survives_another_librarys_quit():
    env = gym.make(SMALL, render_mode="rgb_array", max_turns=777)
    env.reset(seed=0)
    first = env.render()
    pygame.quit()
    env.step(0)
    env.step(1)
    assert (env.render()[:44] != first[:44]).any()  # The counter needed new lettering.


def test_human_mode_says_when_there_is_no_display(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(sys, "platform", "linux")
    with pytest.warns(UserWarning, match="no display"):
        gym.make(SMALL, render_mode="human").reset(seed=0)


def test_pygame_is_imported_for_the_first_picture_and_stays_quiet():
    script = f"""
import sys, gymnasium, card_envs
env = gymnasium.make({SMALL!r}, render_mode="rgb_array", disable_env_checker=True)
env.reset(); env.step(0)
print("pygame" in sys.modules)
env.render()
print("pygame" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\nTrue\n"


def test_a_game_without_a_drawing_shows_its_text_and_a_button_for_each_action(tmp_path, monkeypatch):
    package = tmp_path / "text_only_game"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "text.py").write_text(
        "def describe(options, view, seat):\n    return f'\\0\\t{view}\\n\\nend'\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    model = describe(SMALL)
    variant = Variant(replace(model.game, package=package.name), model.options)
    renderer = Renderer(variant, "rgb_array")
    assert (renderer.render({"n": 1}, 0) != renderer.render({"n": 2}, 0)).any()
    canvas = Artist(variant).draw(Scene(model.options, {}, 0, ["You"]), [2, 5, 16])
    assert [control.action for control in canvas.controls] == [2, 5, 16]

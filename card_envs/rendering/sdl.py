"""The one place that imports pygame, so that it is checked for and set up first."""

import os

from card_envs.errors import require

require("render", "drawing a table", "pygame")
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # Its greeting would go to standard output.
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # Otherwise an open window swallows SIGTERM.
os.environ.setdefault("SDL_MOUSE_FOCUS_CLICKTHROUGH", "1")  # Or a click that comes with the focus is lost.

import pygame  # noqa: E402
from pygame import Rect, Surface  # noqa: E402

__all__ = ["Rect", "Surface", "pygame"]

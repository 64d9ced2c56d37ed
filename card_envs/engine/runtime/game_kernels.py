"""The kernels of one game, each compiled when it is first wanted."""

from functools import cache, cached_property
from typing import Any

from card_envs.engine.compiler.cache import cached_kernel, run_template
from card_envs.engine.definition.game import Game


class Kernels:
    """`kernels.py`, made for one game. Numba caches neither closures nor functions passed as arguments."""

    def __init__(self, game: Game, one_agent: bool, one_seat: bool) -> None:
        self._game, self._one_agent, self._one_seat = game, one_agent, one_seat

    @cached_property
    def _template(self) -> Any:
        return run_template(
            "card_envs.engine.runtime.kernels",
            f"{self._game.package}_{self._one_agent:d}{self._one_seat:d}",
            rules=self._game.module("rules"),
            players=self._game.module("players"),
            ONE_AGENT=self._one_agent,
            ONE_SEAT=self._one_seat,
        )

    def __getattr__(self, name: str) -> Any:
        if name not in ("step", "begin", "measure", "act", "redeal"):
            raise AttributeError(name)
        if name == "redeal":
            self._template.redeal_state = self._game.truth("redeal")
        subject = self._game.name if name == "begin" else None
        kernel = cached_kernel(getattr(self._template, name), subject)
        setattr(self, name, kernel)
        return kernel

    def __reduce__(self) -> tuple[Any, ...]:
        return kernels_for, (self._game, self._one_agent, self._one_seat)


@cache
def kernels_for(game: Game, one_agent: bool, one_seat: bool = False) -> Kernels:
    return Kernels(game, one_agent, one_seat)

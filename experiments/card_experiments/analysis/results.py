"""An analysis as arrays."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from card_agents.policies.by_name import find_policy, with_opponents_found
from card_agents.policies.text_agents import TextAgent
from card_agents.user_input.trust import trusting
from card_envs.adapters.text.settings import TextSettings
from card_envs.engine.definition.analysis import Chart, Mean
from card_envs.engine.definition.options import is_integer
from card_envs.engine.definition.records import Array
from card_envs.engine.definition.variant import Variant
from card_envs.errors import InputError
from card_envs.registry import describe, has_batch, resolve_id
from card_experiments.analysis.decisions import log_episodes
from card_experiments.analysis.folder import display_names, save_analyses
from card_experiments.analysis.means import figure_of, points_of
from card_experiments.analysis.run_options import with_options_of_runs
from card_experiments.evaluation.episodes import check_deals
from card_experiments.evaluation.intervals import figure, resampled_means
from card_experiments.evaluation.scoring import package_versions

FORMAT = 2  # In 1, Concentration's first and second cards shared their curves of regret.
DEFAULT_EPISODES, MAX_EPISODES = 1000, 20_000


@dataclass(frozen=True, eq=False)
class Analysis:
    """What `analyse` found. docs/analysis.md and each game's module `analysis` describe the columns.

    `decisions` holds an array for each column of `decisions.csv`, and `episodes` the return and metrics of
    each episode. `context` says what was played. `swept` holds the columns of `sweep.csv`, if the game
    also plays some deals under other options.
    """

    decisions: dict[str, Array] = field(repr=False)
    episodes: dict[str, Array] = field(repr=False)
    context: dict[str, Any]
    _variant: Variant = field(repr=False)
    swept: dict[str, Array] = field(default_factory=dict, repr=False)

    def _from_game(self, part: str, otherwise: Any, *arguments: Any) -> Any:
        game = self._variant.game
        if not game.offers("analysis", part):
            return otherwise
        return getattr(game.module("analysis"), part)(*arguments, self._variant.options)

    @cached_property
    def _drawn_from(self) -> list[tuple[dict[str, list[Chart]], Array]]:
        """Pictures, with the episode of each decision in them."""
        tables = {"pictures": self.decisions, "sweep_pictures": self.swept}
        return [(self._from_game(part, {}, own), own["episode"]) for part, own in tables.items() if own]

    @property
    def pictures(self) -> dict[str, list[Chart]]:
        """The game's charts, by the name of their picture."""
        return {name: charts for pictures, _ in self._drawn_from for name, charts in pictures.items()}

    @cached_property
    def figures(self) -> dict[str, dict[str, float] | None]:
        """Each `{"mean", "low", "high"}` with a 95% interval, or None if no decision was of its kind."""
        means = {"agreement": Mean(self.decisions["best"])} if "best" in self.decisions else {}
        means |= self._from_game("figures", {}, self.decisions)
        episode, count = self.decisions["episode"], self.context["episodes"]
        return {
            "return": figure(resampled_means(self.episodes["return"])),
            **{name: figure_of(mean, episode, count) for name, mean in means.items()},
        }

    @cached_property
    def curves(self) -> dict[str, dict[str, Array]]:
        """The curves of the pictures, each as the arrays `x`, `mean`, `low`, `high` and `cases`."""
        return {
            name: points_of(curve, episode, self.context["episodes"])
            for pictures, episode in self._drawn_from
            for charts in pictures.values()
            for chart in charts
            for name, curve in chart.curves.items()
        }

    @property
    def notes(self) -> list[str]:
        """What this analysis could not do, and how to read the rest."""
        game, notes = self._variant.game, self._from_game("notes", [])
        if not game.offers("analysis", "GameLog"):
            notes.append(f"{game.name} has no module `analysis`, so it brings no columns and no pictures.")
        if not game.offers("truth", "action_values"):
            notes.append(f"There is no regret, since {game.name} has no exact solver.")
        return notes

    def summary(self) -> dict[str, Any]:
        """All but the two tables, as `summary.json` holds it."""
        curves = {name: {part: each.tolist() for part, each in c.items()} for name, c in self.curves.items()}
        found = {"decisions": len(self.decisions["episode"]), "figures": self.figures, "notes": self.notes}
        return {"format": FORMAT, **self.context, **found, "curves": curves}

    def save(self, folder: str | Path) -> list[Path]:
        """Write `decisions.csv`, `summary.json` and the pictures, as `save_analyses` does."""
        (name,) = display_names([str(self.context["agent"])])
        return save_analyses({name: self}, folder)


def analyse(
    policy: Any,
    env_id: str,
    episodes: int = DEFAULT_EPISODES,
    seed: int = 0,
    deterministic: bool = False,
    *,
    trust: bool = False,
    **options: Any,
) -> Analysis:
    """Play a policy through the deals that `evaluate` would, and log each decision beside the truth.

    `policy` is anything that `evaluate` takes, and sees its own observations alone. `options` are the game's,
    and a run's folder brings those that it was trained with on this id, where they are not given here.
    For a function `f(text)` they may also shape its text, as in `evaluate`.
    `trust=True` lets a file run code, by importing a module or by being unpickled.
    """
    env_id = resolve_id(env_id)
    if not has_batch(env_id):
        handicap = describe(env_id).game.handicap
        raise InputError(
            f"{env_id} is on the wall clock, where logging would slow the agent and change its game: "
            f"analyse it on the simulated clock{f', with {handicap.option}' if handicap else ''}"
        )
    if not (is_integer(episodes) and 1 <= episodes <= MAX_EPISODES):
        raise InputError(
            f"episodes got {episodes!r}; an analysis takes a whole number in 1..{MAX_EPISODES:,}"
        )
    check_deals(episodes, seed)
    text = TextSettings.taken_from(options)
    with trusting(trust):
        options = with_options_of_runs([policy], env_id, options)
        seated = with_opponents_found(env_id, options, text)
        variant, player = describe(env_id, **seated), find_policy(policy, env_id, seated, text)
    context = {
        "env": env_id,
        "agent": _plain(policy),
        "episodes": int(episodes),
        "seed": int(seed),
        "deterministic": bool(deterministic),
        "options": {name: _plain(value) for name, value in options.items()},
        "versions": package_versions(),
    } | ({"text": asdict(player.settings)} if isinstance(player, TextAgent) else {})
    decisions, played = log_episodes(player, env_id, episodes, seed, deterministic, seated)
    has_sweep, parts = variant.game.offers("analysis", "sweep"), []
    for changes in variant.game.module("analysis").sweep(variant.options) if has_sweep else ():
        with trusting(trust):  # A scripted player is made for its options.
            player = find_policy(policy, env_id, seated | changes, text)
        columns, _ = log_episodes(player, env_id, -(-episodes // 4), seed, deterministic, seated | changes)
        parts.append(columns)
    swept = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]} if parts else {}
    return Analysis(decisions, played, context, variant, swept)


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, np.generic | Path):
        return str(value) if isinstance(value, Path) else value.item()
    is_plain = isinstance(value, str | int | float | None)
    return value if is_plain else getattr(value, "__name__", type(value).__name__)

"""Menagerie's part of `analyse`. `game_analysis` and `race_analysis` describe their own columns."""

from types import ModuleType

from card_envs.authoring import Batch, Chart, Columns, Log, Mean
from card_envs.games.menagerie import game_analysis, race_analysis
from card_envs.games.menagerie.options import MenagerieOptions
from card_envs.games.menagerie.race_analysis import sweep, sweep_pictures

__all__ = ["GameLog", "figures", "notes", "pictures", "sweep", "sweep_pictures"]


def _part(options: MenagerieOptions) -> ModuleType:
    return race_analysis if options.races else game_analysis


def GameLog(batch: Batch) -> Log:
    assert isinstance(batch.variant.options, MenagerieOptions)
    return _part(batch.variant.options).TrialLog(batch)


def notes(options: MenagerieOptions) -> list[str]:
    return _part(options).notes(options)


def figures(decisions: Columns, options: MenagerieOptions) -> dict[str, Mean]:
    return _part(options).figures(decisions, options)


def pictures(decisions: Columns, options: MenagerieOptions) -> dict[str, list[Chart]]:
    return _part(options).pictures(decisions, options)

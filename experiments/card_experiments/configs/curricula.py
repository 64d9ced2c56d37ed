"""An id's default curriculum and ladder, made to suit the options that were asked for."""

import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from card_agents.runs.run import EarlyStage, Options, Run
from card_agents.runs.settings import Steps
from card_agents.runs.spaces import spaces_of
from card_envs.errors import InputError
from card_envs.registry import describe, keywords_of, without_opponents


def fitted_stages(run: Run) -> list[EarlyStage]:
    """The default curriculum, with no board larger than the one that was asked for."""

    def size(options: Options) -> float:
        try:
            return spaces_of(run.env, "tokens", run.options | options)[0].size
        except InputError:  # It does not go with the run's own options.
            return math.inf

    final, stages = keywords_of(run.env, **run.options), []
    for stage in run.curriculum:
        options = without_opponents(run.env, stage.options) if run.self_play else stage.options
        options = {name: value for name, value in options.items() if size({name: value}) <= size({})}
        if stage.settings or any(final.get(name) != value for name, value in options.items()):
            stages.append(stage.but(options=options))
    return stages


def fitted_ladder(run: Run, uncapped: Collection[str]) -> list[Options]:
    """The default ladder, with no number above that of the game that was asked for, and no rung twice."""
    has_own_boards = any(stage.options for stage in run.curriculum)
    if run.self_play or has_own_boards or isinstance(run.settings.rollout, Steps):
        return []
    final = describe(run.env, **without_opponents(run.env, run.options)).options
    rungs, games = [], [final]
    for rung in run.ladder:
        game = final
        for name, value in rung.items():
            fitted = value if name in uncapped else min(value, getattr(final, name))
            with suppress(InputError):  # It does not go with the run's own options.
                game = replace(game, **{name: fitted})
        if game not in games:
            games.append(game)
            rungs.append(
                {name: getattr(game, name) for name in rung if getattr(game, name) != getattr(final, name)}
            )
    return rungs

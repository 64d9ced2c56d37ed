"""Our task for Inspect: `inspect eval card_envs/play -T game=ConcentrationSmall --model ...`."""

from contextlib import closing
from dataclasses import asdict
from typing import Any

import numpy as np
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessage, ChatMessageUser, get_model
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver

import card_envs
from card_agents.policies.by_name import with_opponents_found
from card_envs.adapters.text.env import why_no_regret
from card_envs.adapters.text.settings import Answer, TextSettings
from card_envs.registry import describe, resolve_id
from card_experiments.configs.option_parsing import options_as_meant
from card_experiments.evaluation.episodes import REFERENCES, check_deals, deal_seed, play_reference, seeded
from card_experiments.evaluation.scoring import package_versions, scaled_score, why_no_score

TASK_VERSION = 1
_TOTALS = "card_envs"  # Their key in a sample's store.


def play(
    game: str = "ConcentrationSmall",
    episodes: int = 50,
    seed: int = 0,
    style: str = "compact",
    history: int | None = None,
    notepad: int | None = None,
    ms_per_token: float | None = None,
    **options: Any,
) -> Task:
    """A sample for each of the deals that `evaluate` plays. The other arguments are those of `make_text`."""
    env_id, settings = resolve_id(game), TextSettings(style, history, notepad, ms_per_token)
    options = options_as_meant(env_id, options)
    check_deals(episodes, seed)
    with closing(_text_env(env_id, settings, options)) as env:
        rules, variant = env.rules, env.variant
    roster = variant.game.roster(variant.options, variant.options.learner_seat)
    seated = _seated(env_id, settings, options)
    ends = {
        name: play_reference(name, env_id, seated, episodes, seed).returns
        for name in REFERENCES
        if name in roster
    }
    samples = [
        Sample(rules, id=1 + deal, metadata={name: float(returns[deal]) for name, returns in ends.items()})
        for deal in range(episodes)
    ]
    return Task(
        samples,
        solver=player(env_id, seed, asdict(settings), options),
        scorer=game_totals(),
        version=TASK_VERSION,
        metadata={"env": env_id, "versions": package_versions()},
    )


play.__module__ = card_envs.__name__  # Inspect names a task after its package, and users know that one.
play = task(play)


def _seated(env_id: str, settings: TextSettings, options: dict[str, Any]) -> dict[str, Any]:
    return with_opponents_found(env_id, options, settings) | {"mask_in_observation": False}


def _text_env(env_id: str, settings: TextSettings, options: dict[str, Any]) -> Any:
    seated = _seated(env_id, settings, options)
    has_regret = not why_no_regret(describe(env_id, **seated))
    return card_envs.make_text(env_id, **asdict(settings), regret=has_regret, **seated)


@solver
def player(env_id: str, seed: int, text: dict[str, Any], options: dict[str, Any]) -> Solver:
    """The model plays one game. If a limit cuts it short, its remaining answers count as illegal."""
    settings = TextSettings(**text)

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        env, deal = _text_env(env_id, settings, options), int(state.sample_id) - 1
        with seeded(list(env.variant.others().values()), seed + deal):
            prompt, info = env.reset(seed=deal_seed(seed, deal))
        totals: dict[str, float] = {"return": 0.0, "answers": 0, "illegal": 0}

        def step(answer: str) -> tuple[str, dict[str, Any]]:
            prompt, reward, _, _, info = env.step(answer)
            own = {
                "return": reward,
                "answers": 1,
                "illegal": info["illegal_action"],
                "regret": info.get("regret"),
            }
            totals.update(
                {name: totals.get(name, 0) + each for name, each in own.items() if each is not None}
            )
            return prompt, info

        opening: list[ChatMessage] = [each for each in state.messages if each.role == "system"]
        state.messages = list(opening)
        try:
            while info["legal_moves"]:
                state.messages.append(message := ChatMessageUser(content=prompt))
                shown = [*opening, message] if settings.gives_whole_prompts else state.messages
                state.output = output = await get_model().generate(shown)
                prompt, info = step(
                    Answer(output.completion, output.usage.output_tokens if output.usage else None)
                )
                state.messages.append(output.message)
        finally:
            while info["legal_moves"]:
                prompt, info = step("")
            state.store.set(_TOTALS, totals | {"ending": prompt.rpartition("\n\n")[2]})
            env.close()
        return state

    return solve


@metric
def figures() -> Metric:
    """The score on our scale and its 95% interval, as `evaluate` gives them, and the other means."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        games: list[Any] = [
            each.score.value for each in sorted(scores, key=lambda each: int(each.sample_id or 0))
        ]
        columns = {name: np.array([game[name] for game in games], float) for name in games[0]}
        score = dict.fromkeys(("mean", "low", "high"), np.nan)
        if not why_no_score({name: columns[name] for name in REFERENCES if name in columns}):
            score = scaled_score(*(columns[name] for name in ("return", *REFERENCES)))
        return {
            "score": score["mean"],
            "score_low": score["low"],
            "score_high": score["high"],
            "illegal_rate": columns["illegal"].sum() / columns["answers"].sum(),
            **{name: columns[name].mean() for name in ("return", "regret") if name in columns},
        }

    return compute


@scorer(metrics=[figures()])
def game_totals() -> Scorer:
    """A game's totals, beside the returns of `random` and `expert` on its deal."""

    async def score(state: TaskState, target: Target) -> Score:
        totals = dict(state.store.get(_TOTALS))
        ending = totals.pop("ending")
        references = {name: state.metadata[name] for name in REFERENCES if name in state.metadata}
        return Score(value=totals | references, explanation=ending)

    return score

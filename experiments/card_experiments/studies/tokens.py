"""Count the tokens of a game of each id, in both styles of text."""

from collections.abc import Callable
from statistics import fmean
from typing import Any

import gymnasium as gym

import card_envs
from card_envs.errors import require
from card_envs.registry import card_ids, has_batch
from card_experiments.evaluation.episodes import deal_seed
from card_experiments.evaluation.published import stamped
from card_experiments.studies.command_line import run_study

TOKENIZER, GAMES, STYLES = "HuggingFaceTB/SmolLM2-135M-Instruct", 10, ("full", "compact")


class _Advised(gym.Wrapper):
    """`expert` sees every observation, and `advice` is what it would play now."""

    def __init__(self, env: gym.Env, expert: Any) -> None:
        super().__init__(env)
        self._expert, self._state = expert, None

    def _advised(self, result: Any, starts: bool) -> Any:
        mask = result[-1]["action_mask"]
        self.advice, self._state = self._expert.predict(result[0], self._state, starts, action_masks=mask)
        return result

    def reset(self, **keywords: Any) -> Any:
        self._expert.set_random_seed(0)
        return self._advised(self.env.reset(**keywords), True)

    def step(self, action: Any) -> Any:
        return self._advised(self.env.step(action), False)


def experts_chat(env_id: str, style: str, deal: int, **options: Any) -> list[str]:
    """The messages and the answers of a game, in turn. The last message needs no answer, and is left out."""
    env: Any = card_envs.make_text(env_id, style=style, **options)
    env.env = _Advised(env.env, card_envs.scripted("expert", env_id, **options))
    names, chat = env.variant.options.action_names(env.variant.options.learner_seat), []
    text, info = env.reset(seed=deal_seed(0, deal))
    while info["legal_moves"]:
        chat += [text, names[env.env.advice]]
        text, *_, info = env.step(chat[-1])
    return chat


def counted(env_id: str, style: str, count: Callable[[str], int], **options: Any) -> dict[str, float]:
    """Means over the games. `prompts` adds up what is sent, if each request holds the whole chat so far."""
    games = [list(map(count, experts_chat(env_id, style, deal, **options))) for deal in range(GAMES)]
    return {
        "answers": fmean(len(game) / 2 for game in games),
        "chat": fmean(map(sum, games)),
        "prompts": fmean(sum(n * ((len(game) - at) // 2) for at, n in enumerate(game)) for game in games),
    }


def measure() -> dict[str, Any]:
    require("peers", "this study", "tokenizers")
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_pretrained(TOKENIZER)
    games: list[tuple[str, dict[str, int]]] = [(env_id, {}) for env_id in card_ids() if has_batch(env_id)]
    games.append(("CardEnvs/Menagerie-v0", {"max_flips": 48}))
    rows = [
        {"env": env_id, "options": options}
        | {
            style: counted(env_id, style, lambda text: len(tokenizer.encode(text)), **options)
            for style in STYLES
        }
        for env_id, options in games
    ]
    return stamped(tokenizer=TOKENIZER, rows=rows)


def tables(results: dict[str, Any]) -> list[list[list[str]]]:
    lines = [["id", "answers", "tokens", "share of the full style's", "prompt tokens, summed"]]
    for row in results["rows"]:
        name = ", ".join([row["env"].partition("/")[2], *(f"{k}={v}" for k, v in row["options"].items())])
        own, full = row["compact"], row["full"]
        share, prompts = own["chat"] / full["chat"], float(f"{own['prompts']:.2g}")
        lines.append(
            [name, f"{own['answers']:.0f}", f"{own['chat']:,.0f}", f"{share:.0%}", f"{prompts:,.0f}"]
        )
    return [lines]


if __name__ == "__main__":
    run_study("tokens", __doc__, measure, tables, [])

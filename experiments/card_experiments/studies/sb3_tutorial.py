"""Train the recipes of the Stable-Baselines3 tutorial from five seeds, and print their scores."""

from typing import Any

import card_envs
from card_experiments.commands.shared.arguments import tell
from card_experiments.evaluation.published import HELD_OUT_SEED
from card_experiments.evaluation.scoring import evaluate, package_versions
from card_experiments.studies.command_line import run_study

FORMAT = 1
SEEDS = (0, 1_000, 2_000, 3_000, 4_000)  # Table i is dealt from seed + i.
_SHARED: dict[str, Any] = {"n_steps": 32, "batch_size": 1024, "n_epochs": 2}


def race(seed: int) -> Any:
    """`RecurrentPPO` on MenagerieRace."""
    from sb3_contrib import RecurrentPPO
    from stable_baselines3.common.vec_env import VecNormalize

    model = RecurrentPPO(
        "MlpLstmPolicy",
        VecNormalize(card_envs.make_sb3("MenagerieRace", 128), gamma=0.9),
        learning_rate=lambda left: 3e-3 * left,
        n_steps=64,
        batch_size=2048,
        n_epochs=2,
        gamma=1.0,
        gae_lambda=0.9,
        ent_coef=0.06,
        policy_kwargs={"lstm_hidden_size": 32, "net_arch": []},
        seed=seed,
    )
    return model.learn(1_950_000)


def recall(seed: int, **options: Any) -> Any:
    """`MaskablePPO` on ConcentrationEventsRecall."""
    from sb3_contrib import MaskablePPO

    env = card_envs.make_sb3("ConcentrationEventsRecall", 256, **options)
    return MaskablePPO("MlpPolicy", env, 3e-3, **_SHARED, gamma=0.5, seed=seed).learn(400_000)


def memory(seed: int, **options: Any) -> Any:
    """`RecurrentMaskablePPO` on ConcentrationEvents."""
    from card_agents import RecurrentMaskablePPO

    env = card_envs.make_sb3("ConcentrationEvents", 256, **options)
    return RecurrentMaskablePPO("gru", env, 3e-3, **_SHARED, gamma=0.5, seed=seed).learn(400_000)


def measure() -> dict[str, Any]:
    rows = []
    recipes: list[Any] = [
        (race, "MenagerieRace", {}),
        (recall, "ConcentrationEventsRecall", {"ranks": 4}),
        (recall, "ConcentrationEventsRecall", {}),
        (memory, "ConcentrationEvents", {"ranks": 2}),
    ]
    for recipe, env_id, options in recipes:
        models = [recipe(seed, **options) for seed in SEEDS]
        scores = [evaluate(model, env_id, seed=HELD_OUT_SEED, **options)["score"]["mean"] for model in models]
        tell(f"{env_id}: {scores}")
        learner, steps = type(models[0]).__name__, models[0].num_timesteps
        rows.append({"learner": learner, "env": env_id, "options": options, "steps": steps, "scores": scores})
    return {"format": FORMAT, "versions": package_versions(), "rows": rows}


def tables(results: dict[str, Any]) -> list[list[list[str]]]:
    lines = [
        [
            row["learner"],
            ", ".join([row["env"], *(f"{name}={value}" for name, value in row["options"].items())]),
            f"{row['steps']:,}",
            ", ".join(f"{score:.3f}" for score in row["scores"]),
        ]
        for row in results["rows"]
    ]
    return [[["learner", "id", "steps", "each seed's score"], *lines]]


if __name__ == "__main__":
    run_study("sb3_tutorial", __doc__, measure, tables, ["train"])

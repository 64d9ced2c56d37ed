"""Trains a chat model to play Concentration with TRL's GRPO, from the exact regret of each move.

    pip install ".[inspect]" trl
    python examples/grpo_trl.py --out runs/chat
    inspect eval card_envs/play --task-config runs/chat/task.json --model hf/runs/chat --max-tokens 8

A group is several answers to one position of one deal, so the luck of the cards cancels within it.
"""

import argparse
import json
import os
import random
from pathlib import Path

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

import torch
from datasets import Dataset
from transformers.trainer_utils import get_last_checkpoint
from trl import GRPOConfig, GRPOTrainer

import card_envs

GAME, OPTIONS = "Concentration", {"ranks": 1, "match": "rank_color", "style": "compact", "history": 8}
ILLEGAL_PENALTY, GROUP = 1.0, 8  # The penalty is in turns, as the regret is.


def positions(env, count):
    """Prompts from games of random moves on training deals, each with its snapshot."""
    chance, found, seed = random.Random(0), [], 0
    while len(found) < count:
        (text, info), seed = env.reset(seed=seed), seed + 1
        for _ in range(OPTIONS["history"]):
            if info["legal_moves"]:
                found.append(([{"role": "user", "content": text}], env.get_state()))
                text, *_, info = env.step(chance.choice(info["legal_moves"]))
    return zip(*found[:count], strict=True)


def trainer_for(model, out, steps, learning_rate):
    env = card_envs.make_text(GAME, regret=True, **OPTIONS)
    prompts, snapshots = positions(env, steps)

    def minus_regret(completions, position, **_):
        rewards = []
        for (completion,), index in zip(completions, position, strict=True):
            env.set_state(snapshots[index])
            info = env.step(completion["content"])[-1]
            rewards.append(-info["regret"] - ILLEGAL_PENALTY * info["illegal_action"])
        return rewards

    settings = GRPOConfig(
        out,
        max_steps=steps,
        learning_rate=learning_rate,
        num_generations=GROUP,
        per_device_train_batch_size=GROUP,
        max_completion_length=8,
        activation_checkpointing=False,
        use_cpu=not torch.accelerator.is_available(),
        save_steps=50,
        save_total_limit=1,
        report_to="none",
    )
    dataset = Dataset.from_dict({"prompt": prompts, "position": range(steps)})
    return GRPOTrainer(model, minus_regret, settings, dataset)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a name or a folder")
    parser.add_argument("--out", default="runs/chat", help="a run that was stopped goes on from there")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--learning-rate", type=float, default=2e-5)
    args = parser.parse_args()
    trainer = trainer_for(**vars(args))
    trainer.train(resume_from_checkpoint=get_last_checkpoint(args.out))
    trainer.save_model()
    Path(args.out, "task.json").write_text(json.dumps({"game": GAME, **OPTIONS}))

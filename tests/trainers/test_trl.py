"""The GRPO example, on a tiny model with random weights. Its tokenizer comes from Hugging Face."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from inspect_ai.log import read_eval_log
from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig

EXAMPLE = Path(__file__).parents[2] / "examples" / "grpo_trl.py"


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(LlamaConfig(vocab_size=len(tokenizer), **sizes)).save_pretrained("tiny")
    tokenizer.save_pretrained("tiny")
    return "tiny"


def test_a_group_answers_one_position_and_the_partner_earns_most(tiny):
    trainer = runpy.run_path(str(EXAMPLE))["trainer_for"](tiny, "out", 40, 1e-3)
    group, (reward,) = next(iter(trainer.get_train_dataloader())), trainer.reward_funcs
    assert len(group) == 8 and len({row["position"] for row in group}) == 1
    asked = 0
    for row in trainer.train_dataset:
        text = row["prompt"][0]["content"].partition("Reply with")[2]
        first = text.splitlines()[-3]
        slot, _, face = first.removeprefix("First: ").partition("=")
        partners = [each for each in range(4) if f"{each}={face}" in text and str(each) != slot]
        if first.startswith("First: ") and partners:
            answers = [[{"content": f"slot {each}"}] for each in range(4)]
            rewards, asked = reward(answers, position=[row["position"]] * 4), asked + 1
            assert rewards.pop(partners[0]) == 0 and max(rewards) < 0 and min(rewards) <= -1
    assert asked > 3


def test_the_example_trains_and_inspect_scores_what_it_saved(tiny):
    subprocess.run([sys.executable, EXAMPLE, "--model", tiny, "--out", "chat", "--steps", "2"], check=True)
    assert json.loads(Path("chat/checkpoint-2/trainer_state.json").read_text())["global_step"] == 2
    words = "eval card_envs/play --task-config chat/task.json -T episodes=1 --model hf/chat --max-tokens 2"
    subprocess.run([sys.executable, "-m", "inspect_ai", *words.split(), "--display", "none"], check=True)
    log = read_eval_log(next(Path("logs").glob("*.eval")))
    assert log.status == "success" and log.results.scores[0].metrics["illegal_rate"].value == 1

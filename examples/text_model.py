"""Scores a Hugging Face language model on Concentration, through text.

pip install . torch transformers
python examples/text_model.py --model google/flan-t5-small
"""

import argparse
import json

from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from card_experiments import evaluate


def main(model, ranks, history, episodes):
    tokenizer, network = AutoTokenizer.from_pretrained(model), AutoModelForSeq2SeqLM.from_pretrained(model)

    def answer(text):
        tokens = network.generate(**tokenizer(text, return_tensors="pt"), max_new_tokens=8)
        return tokenizer.decode(tokens[0], skip_special_tokens=True)

    result = evaluate(answer, "Concentration", episodes, history=history, ranks=ranks)
    print(
        json.dumps({key: result[key] for key in ("score", "score_reason", "return", "illegal_action_rate")})
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--model", default="google/flan-t5-small", help="an encoder-decoder, by name or folder"
    )
    parser.add_argument("--ranks", type=int, default=4)
    parser.add_argument("--history", type=int, default=2)
    parser.add_argument("--episodes", type=int, default=20)
    main(**vars(parser.parse_args()))

"""A Hugging Face model, unchanged: card-envs rank hugging_face:llama --quick"""

from transformers import LlamaConfig, LlamaModel


def llama(width, layers=2, heads=2):
    sizes = {"hidden_size": width, "intermediate_size": 2 * width, "vocab_size": 8}
    return LlamaModel(LlamaConfig(num_hidden_layers=layers, num_attention_heads=heads, **sizes))

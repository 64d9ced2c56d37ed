"""A layer of flash-linear-attention 0.6, unchanged. It needs a GPU.

card-envs rank flash_linear:gated_delta_net --quick --device cuda
"""

from fla.layers import GatedDeltaNet


def gated_delta_net(width, heads=2, negative_eigenvalues=False):
    sizes = {"hidden_size": width, "num_heads": heads, "head_dim": width // heads, "expand_v": 1}
    return GatedDeltaNet(allow_neg_eigval=negative_eigenvalues, **sizes)

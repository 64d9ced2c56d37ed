"""`gla`: gated linear attention (Yang et al., 2024)."""

from torch import Tensor, nn
from torch.nn import functional

from card_agents.cores.modules.parts import CHUNK, by_head, fading_attention, head_size, merged

_GATE_RANK, _TEMPERATURE = 16, 16
_LEAST_LOG_DECAY = -80 / CHUNK  # For `fading_attention`. It takes a gate's logit of -40 to get there.


class GatedLinearAttention(nn.Module):
    """Each entry of a key has a decay of its own, chosen by the input. Keys are half as wide as values."""

    def __init__(self, width: int, heads: int = 4) -> None:
        super().__init__()
        size = head_size(width, heads, multiple=2)
        self.heads, self.state_size = heads, heads * size * size // 2
        self.query, self.key = (nn.Linear(width, width // 2, bias=False) for _ in range(2))
        self.value, self.output = (nn.Linear(width, width, bias=False) for _ in range(2))
        self.forget = nn.Sequential(
            nn.Linear(width, _GATE_RANK, bias=False), nn.Linear(_GATE_RANK, width // 2)
        )
        self.gate = nn.Linear(width, width)
        for layer in (self.value, self.output, self.gate):
            nn.init.normal_(layer.weight, std=0.02)
        for layer in (self.query, self.key, *self.forget):
            nn.init.xavier_uniform_(layer.get_parameter("weight"), gain=2**-2.5)
        for bias in (self.gate.bias, self.forget.get_parameter("1.bias")):
            nn.init.zeros_(bias)

    def forward(self, x: Tensor) -> Tensor:
        query, key, value, forget = (
            by_head(layer(x), self.heads) for layer in (self.query, self.key, self.value, self.forget)
        )
        log_decay = (functional.logsigmoid(forget) / _TEMPERATURE).clamp(min=_LEAST_LOG_DECAY)
        reads = fading_attention(query, key * key.shape[-1] ** -0.5, value, log_decay)
        return self.output(
            merged(functional.layer_norm(reads, reads.shape[-1:])) * functional.silu(self.gate(x))
        )

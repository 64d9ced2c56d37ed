"""What a core or a network carries from one step to the next."""

from torch import Tensor

State = tuple[Tensor, ...]  # Each part has the tables on axis 1.

"""Making a seed repeat for policies that draw from the process's own generators."""

import random
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np


@contextmanager
def own_generators(seed: int, policies: Iterable[Any]) -> Iterator[None]:
    """Seed Python's, NumPy's and torch's generators, and the policies' action spaces, and put all back after.

    So an evaluation in the middle of training neither depends on that training nor disturbs it.
    """
    seed = int(np.random.SeedSequence(seed).generate_state(1)[0])
    with ExitStack() as undo:
        undo.callback(random.setstate, random.getstate())
        undo.callback(np.random.set_state, np.random.get_state())
        random.seed(seed)
        np.random.seed(seed)
        if (torch := sys.modules.get("torch")) is not None:
            gpus = torch.cuda.default_generators if torch.cuda.is_initialized() else ()
            for generator in (torch.default_generator, *gpus):
                undo.callback(generator.set_state, generator.get_state())
                generator.manual_seed(seed)
        for policy in policies:
            space: Any = getattr(policy, "action_space", None)
            if hasattr(space, "_np_random"):  # DQN explores through it.
                undo.callback(setattr, space, "_np_random", space._np_random)
                space.seed(seed)
        yield

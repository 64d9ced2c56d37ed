"""mambapy's Mamba, unchanged: card-envs rank mamba_py:mamba --quick"""

from mambapy.mamba import Mamba, MambaConfig


def mamba(width, layers=1, state=16):
    return Mamba(MambaConfig(width, layers, d_state=state))

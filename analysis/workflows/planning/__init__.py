"""`recover` and `power`: what a design can show, found by simulating it many times."""

from .power_analysis import Power, power
from .recovery import Recovery, recover

__all__ = ["Power", "Recovery", "power", "recover"]

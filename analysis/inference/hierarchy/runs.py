"""How long and where a sampler's chains run."""

from typing import NamedTuple

CHAINS = 4


class Run(NamedTuple):
    draws: int  # kept from each chain
    thinning: int
    seed: int
    cores: int

"""Seeded draws that stay the same in every Python version, so that any session can be replayed.

Only `Random.random` carries that promise; `shuffle` and `choice` do not.
"""

from collections.abc import Iterable
from random import Random


def stream(seed: int, *purpose: object) -> Random:
    """Draws for one purpose, which no other purpose's draws can disturb."""
    return Random("/".join(map(str, (seed, *purpose))))


def shuffled[Item](items: Iterable[Item], draws: Random) -> list[Item]:
    return sorted(items, key=lambda _: draws.random())


def exact_wins(probability: float, size: int) -> list[bool]:
    wins = round(probability * size)
    return [True] * wins + [False] * (size - wins)

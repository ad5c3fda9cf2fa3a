"""Counts and lists in plain words."""

from collections.abc import Iterable
from typing import Any


def listing(names: Iterable[Any], most: int = 8, width: int = 120) -> str:
    shown = [text if len(text := str(name)) <= width else text[: width - 3] + "..." for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else 'people' if noun == 'person' else noun + 's'}"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]

"""Reading a saved table back."""

from .common.tables import read_result

__all__ = ["read_result"]

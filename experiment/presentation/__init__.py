"""What screens look like, as plain data that any display can draw."""

from .base import Presenter

__all__ = ["Presenter"]

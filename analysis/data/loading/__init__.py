"""The steps that turn datasets and tables, as people save them, into a checked `Cohort`."""

from .inputs import Inputs
from .reading import read_table
from .summary import describe

__all__ = ["Inputs", "describe", "read_table"]

"""Turn datasets and tables, as people save them, into a checked `Cohort`."""

from .assembly import as_cohort, input_files, load
from .inputs import Inputs
from .reading import read_table
from .summary import describe

__all__ = ["Inputs", "as_cohort", "describe", "input_files", "load", "read_table"]

"""Each session's measures, and the papers' tests on them. SciPy's statistics load only when a test runs."""

from ...statistics.group_tests import group_tests
from ...statistics.regression import Regression, regression
from .measures import session_measures
from .workflow import Behaviour, behaviour

__all__ = ["Behaviour", "Regression", "behaviour", "group_tests", "regression", "session_measures"]

"""`behaviour`: each session's measures, and the papers' tests on them."""

from .measures import session_measures
from .workflow import Behaviour, behaviour

__all__ = ["Behaviour", "behaviour", "session_measures"]

"""Names that mean the same to the running side and to the analysis."""

import re


def is_set_aside(session: str) -> bool:
    """A session that was begun by mistake is moved to `false1`, `false2` and so on."""
    return bool(re.fullmatch(r"false\d*", session, re.IGNORECASE))

"""A prior as a user writes it."""

import re
from typing import Any

from ...config.errors import InputError
from ..common.assignments import number
from . import priors
from .priors import Prior

_PRIORS = {maker.__name__: maker for maker in (priors.normal, priors.beta, priors.gamma, priors.half_normal)}


def prior(value: Prior | str, name: str) -> Prior:
    if isinstance(value, Prior):
        return value
    call = re.fullmatch(r"([\w-]+)\s*\((.*)\)", str(value).strip().lower())
    maker: Any = _PRIORS.get(call[1].replace("-", "_")) if call else None
    if not call or not maker or call[2].count(",") + 1 != maker.__code__.co_argcount:
        raise InputError(
            f"The prior for {name} is {value!r}. Write normal(mean, sd), beta(a, b), gamma(shape, rate) "
            "or half_normal(scale)."
        )
    try:
        return maker(
            *(number(text.strip(), f"A number in the prior for {name}") for text in call[2].split(","))
        )
    except ValueError as error:
        raise InputError(f"The prior for {name}: {error}.") from None

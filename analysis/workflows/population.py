"""Simulated people: who they are, and the parameters that each of their sessions is played with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from ...config.errors import InputError
from ..common.assignments import Assignments, assignments, number, require_known
from ..models import Model
from ..models.priors import prior_moments

SD_PEOPLE, SD_SESSIONS = 0.4, 0.2
MOST_SESSIONS = 20_000


class Visit(NamedTuple):
    """One session to play. A group or condition that the design lacks is None."""

    participant: str
    session: str
    group: str | None
    condition: str | None
    seed: int
    parameters: dict[str, float]
    means: dict[str, float]


@dataclass(frozen=True)
class Population:
    """Means are on the natural scale, and SDs on the link scale, as in the `multilevel` hierarchy."""

    model: Model
    groups: Mapping[str | None, int]
    conditions: Sequence[str | None]
    means: Mapping[tuple[str | None, str | None], dict[str, float]]
    sd_people: dict[str, float]
    sd_sessions: dict[str, float]

    def visits(self, rng: np.random.Generator) -> list[Visit]:
        parameters, visits = self.model.parameters, []
        width = max(len(str(sum(self.groups.values()))), 3)
        members = [(group, place) for group, size in self.groups.items() for place in range(size)]
        for person, (group, place) in enumerate(members, 1):
            own = {name: rng.normal(0, self.sd_people[name]) for name in parameters}
            for session in range(len(self.conditions)):
                condition = self.conditions[(session + place) % len(self.conditions)]  # a balanced order
                means = self.means[group, condition]
                today = {name: rng.normal(own[name], self.sd_sessions[name]) for name in parameters}
                values = {
                    name: float(each.link.natural(each.link.linked(means[name]) + today[name]))
                    for name, each in parameters.items()
                }
                seed = int(rng.integers(2**31))
                visits.append(
                    Visit(f"{person:0{width}}", str(session + 1), group, condition, seed, values, means)
                )
        return visits


def checked_mean(model: Model, name: str, value: object, option: str) -> float:
    mean, (low, high) = number(value, f"{option} {name}"), model.parameters[name].link.bounds
    if not low < mean < high:
        raise InputError(f"{option} puts {name} at {mean:g}, but it must lie between {low:g} and {high:g}.")
    return mean


def _sds(model: Model, given: Assignments, default: float, option: str) -> dict[str, float]:
    chosen = assignments(given, option)
    require_known(chosen, ["", *model.parameters], option)
    sds = {name: number(chosen.get(name, chosen.get("", default)), option) for name in model.parameters}
    if any(not 0 <= sd <= 10 for sd in sds.values()):
        raise InputError(f"{option} must lie between 0 and 10: it is an SD on the link scale.")
    return sds


def population(
    model: Model,
    groups: Mapping[str | None, int],
    conditions: Sequence[str | None],
    means: Assignments = None,
    sd_people: Assignments = None,
    sd_sessions: Assignments = None,
) -> Population:
    """`means` holds `parameter`, or `level:parameter` for one group or condition; the narrowest wins."""
    if sum(groups.values()) * len(conditions) > MOST_SESSIONS:
        raise InputError(f"That is more than the {MOST_SESSIONS:,} sessions that one simulation can hold.")
    centres = prior_moments([parameter.prior for parameter in model.parameters.values()])[0]
    typical = {
        name: model.typical_values.get(name, float(parameter.link.natural(centre)))
        for (name, parameter), centre in zip(model.parameters.items(), centres, strict=True)
    }
    cells = {cell: dict(typical) for cell in product(groups, conditions)}
    for key, value in sorted(assignments(means, "--mean").items(), key=lambda item: item[0].count(":")):
        *levels, name = key.split(":")
        require_known([name], model.parameters, "--mean")
        require_known(levels, [level for level in (*groups, *conditions) if level], "--mean")
        for cell, own in cells.items():
            if set(levels) <= set(cell):
                own[name] = checked_mean(model, name, value, "--mean")
    day_to_day = SD_SESSIONS if len(conditions) > 1 else 0.0
    return Population(
        model,
        groups,
        conditions,
        cells,
        _sds(model, sd_people, SD_PEOPLE, "--sd-people"),
        _sds(model, sd_sessions, day_to_day, "--sd-sessions"),
    )

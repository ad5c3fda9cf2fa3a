"""Judges a scanner's pulses. The same judge warns the operator live and writes the timing report."""

import math
from itertools import pairwise
from statistics import median
from typing import TYPE_CHECKING

from ..tasks import Row
from .entries import Entry

if TYPE_CHECKING:
    from .run import RunRecord

PULSE_COLUMNS = ("onset", "kind", "volume", "interval")
TR_TOLERANCE = 0.02
DRIFT_LIMIT = 0.05
# USB boxes can hold a byte this long, which must not look like a wrong TR.
_STAMP_SLACK = 0.016
_INTERVALS_FOR_TR = 3


def expected_pulses(scan: Entry) -> int:
    return 1 if scan["single_pulse"] else math.ceil(scan["volumes"] / scan["volumes_per_pulse"])


class PulseTrain:
    """The pulses of stored volumes, from time zero on."""

    def __init__(self, scan: Entry, quiet: float | None = None) -> None:
        self.scan = scan
        self.period = scan["tr"] * scan["volumes_per_pulse"]
        self.expected = expected_pulses(scan)
        self.times: list[float] = []
        # Each pulse's place in the train, counting lost ones; None for one that fits no place.
        self.places: list[int | None] = []
        self.missing = 0
        self.stray = 0
        self.drift = 0.0
        self._last = (0.0, 0)
        self._lags: list[float] = []
        self._flags: dict[str, str] = {}
        if quiet is not None and quiet < 1.5 * self.period:
            self._flags["early"] = (
                "The scanner was already pulsing when the run was armed, "
                "so time zero may not be the first stored volume."
            )

    @property
    def flags(self) -> list[str]:
        return list(self._flags.values())

    @property
    def wrong_tr(self) -> bool:
        return "tr" in self._flags

    @property
    def measured_tr(self) -> float | None:
        time, place = self._last
        if self.wrong_tr:
            return self._typical_interval(len(self.times)) / self.scan["volumes_per_pulse"]
        return (time - self.times[0]) / place / self.scan["volumes_per_pulse"] if place else None

    def add(self, time: float) -> list[str]:
        """Take a pulse, and give the warnings that it raises."""
        before = dict(self._flags)
        self.times.append(time)
        if len(self.times) == 1:
            self._last = (time, 0)
            self.places.append(0)
        else:
            self._place(time)
            self._check_tr()
        return [text for key, text in self._flags.items() if before.get(key) != text]

    def _typical_interval(self, n_pulses: int) -> float:
        return median(later - earlier for earlier, later in pairwise(self.times[-n_pulses:]))

    def _check_tr(self) -> None:
        if self.wrong_tr or self.scan["single_pulse"] or len(self.times) <= _INTERVALS_FOR_TR:
            return
        recent = self.times[-_INTERVALS_FOR_TR - 1 :]
        errors = [recent[i + 1] - recent[i] - self.period for i in range(_INTERVALS_FOR_TR)]
        steady = max(errors) - min(errors) < 0.1 * self.period + _STAMP_SLACK
        smallest = min(errors, key=abs)
        if steady and abs(smallest) > max(TR_TOLERANCE * self.period, _STAMP_SLACK):
            for symptom in ("missing", "stray", "drift"):
                self._flags.pop(symptom, None)
            self._flags["tr"] = (
                f"Wrong TR: pulses come every {self._typical_interval(len(recent)):.3f} s, "
                f"but the settings expect {self.period:.3f} s."
            )

    def _place(self, time: float) -> None:
        if self.wrong_tr or self.scan["single_pulse"]:
            self.places.append(None)
            return
        last_time, last_place = self._last
        periods = (time - last_time) / self.period
        steps = round(periods)
        if steps < 1 or abs(periods - steps) > 0.25:
            self.stray += 1
            self.places.append(None)
            self._flags["stray"] = f"Pulses out of step with the TR: {self.stray}."
            return
        self._last = (time, last_place + steps)
        self.places.append(last_place + steps)
        if steps > 1:
            self.missing += steps - 1
            self._flags["missing"] = f"Missing pulses: {self.missing}. Onsets do not depend on them."
        # One late stamp is not drift, so take the middle of the last three.
        self._lags = [*self._lags[-2:], time - self.times[0] - (last_place + steps) * self.period]
        self.drift = median(self._lags)
        if len(self._lags) == 3 and abs(self.drift) > DRIFT_LIMIT and "drift" not in self._flags:
            self._flags["drift"] = (
                f"Clock drift: the pulses are over {DRIFT_LIMIT * 1000:.0f} ms off this computer's clock. "
                "Check that the TR is exact."
            )

    def has_stopped(self, now: float) -> bool:
        """Whether pulses are still due and two in a row have failed to come."""
        if not self.times or self.wrong_tr or self._last[1] + 2 >= self.expected:
            return False
        return now - self.times[-1] > 2.5 * self.period

    def count_flags(self) -> list[str]:
        """What the count shows once a run has reached its end."""
        short = self.expected - 1 - self._last[1]
        if self.wrong_tr or short == 0:
            return []
        if short < 0:
            return [
                f"The scanner went on past the {self.expected} pulses expected. That is harmless if it "
                "was set to more volumes. If its first pulses were dummies, correct time zero with a "
                "negative `export --shift-volumes`."
            ]
        counted = f"{len(self.times)} of {self.expected} expected pulses came"
        if short > 1:
            return [f"The scanner stopped early, or the first {short} pulses were lost: {counted}."]
        return [
            f"The first pulse may have been lost: {counted}. If the scanner stored all "
            f"{self.scan['volumes']} volumes, correct time zero with "
            f"`export --shift-volumes {self.scan['volumes_per_pulse']}`."
        ]


def pulse_train(run: RunRecord) -> PulseTrain:
    train = PulseTrain(run.scan or {}, run.of_type("zero")[-1].get("quiet"))
    for pulse in run.of_type("pulse"):
        if pulse["kind"] == "volume":
            train.add(pulse["time"])
    return train


def pulse_rows(run: RunRecord) -> list[Row]:
    if run.scan is None:
        return []
    places = iter(pulse_train(run).places)
    first_volume = 1 + round(run.shift / run.scan["tr"])
    rows: list[Row] = []
    for pulse in run.of_type("pulse"):
        if pulse["kind"] in ("dummy", "volume"):
            place = next(places) if pulse["kind"] == "volume" else None
            volume = None if place is None else first_volume + place * run.scan["volumes_per_pulse"]
            onset = run.onset(pulse["time"])
            interval = round(onset - rows[-1]["onset"], 6) if rows else None
            rows.append(dict(zip(PULSE_COLUMNS, (onset, pulse["kind"], volume, interval), strict=True)))
    return rows

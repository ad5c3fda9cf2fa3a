"""A built-in player, for rehearsals and tests. Its sessions are marked as such."""

import heapq
import math
from collections.abc import Callable, Mapping

from ..clocks import VirtualClock
from ..ports import Clock, Event, EventKind
from ..tasks import Task
from ..tasks.chance import stream

_MEMORY = 20
_LEARNING_RATE = 0.35
_SENSITIVITY = 3.0
_READING_SECONDS = 0.5


def learner(task: Task) -> str | None:
    """A plain reinforcement learner. It sees only what a person sees, and keeps no state of its own."""
    values = dict.fromkeys(task.stimuli, 0.0)
    for row in task.history[-_MEMORY:]:
        if row["choice"] is not None:
            seen = task.credited(row)
            values[seen] += _LEARNING_RATE * ((1 if row["outcome"] > 0 else -1) - values[seen])
    values = task.option_values(values)
    draws = stream(task.seed, "autopilot", task.trial.number)
    # The largest value after Gumbel noise is a softmax choice.
    return max(
        values, key=lambda key: _SENSITIVITY * values[key] - math.log(-math.log(draws.random() or 0.5))
    )


class Autopilot:
    """On a virtual clock it is the scanner too."""

    def __init__(self, clock: Clock, policy: Callable[[Task], str | None] = learner) -> None:
        self._clock, self._policy = clock, policy
        self._due: list[Event] = []

    def schedule(self, delay: float, kind: EventKind, name: str = "") -> None:
        event = Event(self._clock.now() + delay, kind, name)
        heapq.heappush(self._due, event)
        if isinstance(self._clock, VirtualClock):
            self._clock.wake_at(event.time)

    def choose(self, task: Task, buttons: Mapping[str, str], seconds: float) -> None:
        if (choice := self._policy(task)) is not None:
            pace = stream(task.seed, "pace", task.trial.number).random()
            outcome = task.timeline(task.trial.number, scanner=False).outcome_seconds
            self.schedule(min(seconds, outcome, 1.5) * (0.2 + 0.4 * pace), "press", buttons[choice])

    def act(self, kind: EventKind, name: str) -> None:
        self.schedule(_READING_SECONDS, kind, name)

    def scan(self, pulses: int, period: float) -> None:
        if isinstance(self._clock, VirtualClock):
            for number in range(pulses):
                self.schedule(_READING_SECONDS + (number + 2) * period, "pulse")

    def poll(self) -> list[Event]:
        events = []
        while self._due and self._due[0].time <= self._clock.now():
            events.append(heapq.heappop(self._due))
        return events

"""The three-choice task's screens."""

from collections.abc import Iterator

from ....stimuli import PRACTICE
from ...presentation.base import Presenter
from ...presentation.scene import GOLD, LOCATIONS, STIMULUS_SIZE, Image, Scene, Target, Text
from ..base import Row, Task

_FRAME_SIZE = 1.2 * STIMULUS_SIZE


class ThreeChoicePresenter(Presenter):
    @property
    def _locations(self) -> list[tuple[str, tuple[float, float]]]:
        return list(LOCATIONS[self.site.buttons.layout].items())

    @property
    def sides(self) -> tuple[str, str]:
        buttons = self.site.buttons.quartet
        return buttons[0], buttons[-1]

    @property
    def reach(self) -> tuple[float, float]:
        across, up = (max(abs(place[axis]) for _, place in self._locations) for axis in (0, 1))
        return (across + _FRAME_SIZE / 2) * self.scale, (up + _FRAME_SIZE / 2) * self.scale

    @property
    def confirms_at_once(self) -> bool:
        return True

    @property
    def takes_clicks(self) -> bool:
        return self.site.buttons.mouse

    def answer_sides(self) -> dict[str, int]:
        buttons = self.site.buttons
        if buttons.layout == "row":
            return {button: index // 2 for index, button in enumerate(buttons.quartet)}
        return super().answer_sides()

    def controls(self) -> str:
        buttons = self.site.buttons
        return f"Buttons, in a {buttons.layout}: {', '.join(buttons.quartet)}"

    def choices(self, task: Task) -> dict[str, str]:
        placed = list(zip(task.options, task.trial.locations, strict=True))
        clicks = {f"click_{self._locations[location][0]}": option for option, location in placed}
        return clicks | {self.site.buttons.quartet[location]: option for option, location in placed}

    def step(self, name: str, task: Task) -> Scene:
        if name == "fixation":
            return self.fixation()
        placed = sorted(zip(task.trial.locations, (self.pictures[o] for o in task.options), strict=True))
        items = [self.picture(picture, *self._locations[location][1]) for location, picture in placed]
        shown = " ".join(f"{self._locations[location][0]}:{picture}" for location, picture in placed)
        side = STIMULUS_SIZE * self.scale
        targets = tuple(
            Target(f"click_{label}", x * self.scale, y * self.scale, side, side)
            for label, (x, y) in self._locations
            if self.takes_clicks
        )
        return Scene(name, (*items, *self.fixation().items), targets, shown, "stimulus", lit=True)

    def confirmation(self, task: Task, choice: str) -> Scene:
        stimuli = self.step("stimulus", task)
        _, (x, y) = self._locations[task.trial.locations[task.options.index(choice)]]
        frame = self.picture("frame", x, y, _FRAME_SIZE)
        return Scene("mark", (*stimuli.items, frame), stimuli.targets, self.pictures[choice], "choice")

    def outcome(self, row: Row) -> Scene:
        result = "win" if row["outcome"] else "loss"
        face = self.picture(self.pictures[result], size=0.3)
        return Scene("outcome", (face,), shown=face.name, marker=result, lit=True)

    def instructions(self) -> list[Scene]:
        texts = self.texts.of_task(self.study.task)
        example: list[Image | Text] = []
        pictures = (*PRACTICE[:2], None, PRACTICE[2])
        for (_, (x, y)), picture, button in zip(
            self._locations, pictures, self.site.buttons.quartet, strict=True
        ):
            spread = 0.5 if self.site.buttons.layout == "cross" else 0.7
            across, up = x * spread, y * spread - 0.11
            example.append(Image("frame", across, up, 0.14))
            example += [Image(picture, across, up, 0.11)] if picture else []
            beside = (across + (0.11 if x >= 0 else -0.11), up) if spread == 0.5 else (across, up - 0.12)
            example.append(Text(self.key_caption(button), *beside, size=0.04, colour=GOLD))
        faces = [Image(self.pictures[result], x, -0.1) for result, x in (("win", -0.2), ("loss", 0.2))]
        shapes = [Image(name, (index - 1) * 0.28, -0.1, 0.18) for index, name in enumerate(PRACTICE)]
        return [
            self.page("instructions", texts.choices, *example),
            self.page("instructions", texts.outcomes, *faces),
            self.page("instructions", texts.goal, *shapes),
        ]

    def task_scenes(self) -> Iterator[Scene]:
        yield Scene("", tuple(Image(name) for name in (*self.pictures.values(), "frame")))

"""The wager task's screens."""

from collections.abc import Iterator
from typing import cast

from ....config.tasks.wager import WagerDesign, WagerTexts
from ....config.texts import Question, fill
from ....stimuli import PRACTICE
from ...presentation.base import Presenter
from ...presentation.scene import GOLD, GREY, STIMULUS_SIZE, Image, Scene, Text
from ..base import Row, Task


class WagerPresenter(Presenter):
    @property
    def _texts(self) -> WagerTexts:
        return cast(WagerTexts, self.texts.of_task(self.study.task))

    @property
    def _stakes(self) -> dict[str, float]:
        return cast(WagerDesign, self.study.design).stakes

    @property
    def _left_and_right(self) -> tuple[str, str]:
        return ("risky", "less_risky") if self.risky_button == "left" else ("less_risky", "risky")

    @property
    def sides(self) -> tuple[str, str]:
        left, right = self.site.buttons.pair
        return left, right

    @property
    def reach(self) -> tuple[float, float]:
        return (STIMULUS_SIZE / 2 * self.scale,) * 2

    def _money(self, amount: float) -> str:
        return self.texts.money(amount, self.study.payment)

    def _signed(self, amount: float) -> str:
        return ("+" if amount > 0 else "−") + self._money(amount)

    def words(self, text: str) -> str:
        return fill(text, **{f"{choice}_stake": self._money(stake) for choice, stake in self._stakes.items()})

    def pinned_side(self, question: Question) -> int | None:
        # A stake offered on the other stake's button would teach the wrong buttons.
        stakes = [f"{{{choice}_stake}}" for choice in self._left_and_right]
        return stakes.index(question.right) if question.right in stakes else None

    def controls(self) -> str:
        pairs = zip(self.sides, self._left_and_right, strict=True)
        return "Buttons: " + ", ".join(f"{button} is {choice}" for button, choice in pairs)

    def choices(self, task: Task) -> dict[str, str]:
        return dict(zip(self.sides, self._left_and_right, strict=True))

    def button_legend(self, y: float) -> tuple[Text, ...]:
        legend = []
        for x, arrow, choice, button in zip((-0.3, 0.3), "←→", self._left_and_right, self.sides, strict=True):
            legend += [
                Text(self.key_caption(button) or arrow, x, y + 0.08, size=0.06, colour=GOLD),
                Text(getattr(self._texts, choice), x, y, width=0.5, room=0.08),
                Text(self._money(self._stakes[choice]), x, y - 0.07, width=0.5, colour=GREY),
            ]
        return tuple(legend)

    def _prompt(self) -> Scene:
        legend = self.button_legend(-0.28) if self.is_practice else ()
        return Scene("prompt", (Text(self._texts.prompt, size=0.18), *legend), marker="prompt")

    def _reminder(self, choice: str) -> Scene:
        return Scene(
            "reminder", (Text(getattr(self._texts, choice), size=0.09),), shown=choice, marker="choice"
        )

    def step(self, name: str, task: Task) -> Scene:
        if name == "stimulus":
            cue = self.picture(self.pictures[task.trial.cue])
            return Scene(name, (cue,), shown=cue.name, marker=name, lit=True)
        return self.fixation() if name == "fixation" else self._prompt()

    def confirmation(self, task: Task, choice: str) -> Scene:
        return self._reminder(choice)

    def outcome(self, row: Row) -> Scene:
        amount = row["outcome"]
        money = Text(self._signed(amount), size=0.12)
        return Scene("outcome", (money,), shown=str(amount), marker="win" if amount > 0 else "loss", lit=True)

    def instructions(self) -> list[Scene]:
        texts, stake = self._texts, self._stakes["risky"]
        cues = [Image(name, x, -0.1) for name, x in zip(PRACTICE, (-0.2, 0.2), strict=False)]
        amounts = [Text(self._signed(sign * stake), -0.3 * sign, -0.1, 0.09, 0.55) for sign in (1, -1)]
        return [
            self.page("instructions", texts.cues, *cues),
            self.page(
                "instructions",
                texts.choices,
                Text(texts.prompt, y=0.04, size=0.14),
                *self.button_legend(-0.18),
            ),
            self.page("instructions", texts.outcomes, *amounts),
            self.page("instructions", texts.goal, *self.button_legend(-0.1)),
        ]

    def task_scenes(self) -> Iterator[Scene]:
        yield Scene("", tuple(Image(name) for name in self.pictures.values()))
        yield self._prompt()
        for choice, stake in self._stakes.items():
            yield self._reminder(choice)
            yield from (self.outcome({"outcome": sign * stake}) for sign in (1, -1))

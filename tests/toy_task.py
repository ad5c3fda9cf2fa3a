"""A task from outside the package: choose among a few pictures, of which the best changes half-way."""

from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, NamedTuple

from pydantic import Field

from volteface.config.designs import Design, Seconds, Timing, Trials
from volteface.config.tasks import TaskSettings
from volteface.config.texts import Plain, TaskTexts
from volteface.experiment.presentation import Presenter
from volteface.experiment.presentation.scene import LOCATIONS, Image, Scene
from volteface.experiment.tasks import Task, TaskDescription, register, unregister
from volteface.experiment.tasks.base import Column, Step, Timeline
from volteface.experiment.tasks.chance import stream
from volteface.experiment.tasks.description import Wording

FILES = {
    "studies/toy.toml": 'task = "toy"\n\n[design]\noptions = 2\ntrials = 40\n',
    "texts/en.toml": """[toy]
choices = "Choose a picture."
outcomes = "A smiling face is a win."
goal = "Win as often as you can."
questions = [{ question = "What is a smiling face?", right = "A win", wrong = "A loss" }]
""",
}


class ToyDesign(Design):
    possible_options = ("O1", "O2", "O3", "O4")

    options: Annotated[int, Field(ge=2, le=4)] = 2
    trials: Trials = 40
    reverses: bool = True

    @property
    def n_trials(self):
        return self.trials

    @property
    def n_options(self):
        return self.options

    def length_settings(self, n_trials):
        return {"trials": n_trials}

    def practice_settings(self, n_trials):
        return {"trials": n_trials, "reverses": False}


class ToyTiming(Timing):
    screen: Seconds = 1.0


class ToyTrial(NamedTuple):
    number: int
    best: str


class ToyTask(Task):
    own_columns = {"best": Column("The option that was then most likely to win")}

    @property
    def trial(self):
        done = len(self.history)
        late = self.study.design.reverses and done >= self.n_trials / 2
        return ToyTrial(done + 1, self.options[-1 if late else 0])

    def _resolve(self, choice):
        number, best = self.trial
        wins = stream(self.seed, "outcome", number).random() < (0.8 if choice == best else 0.2)
        return {"trial": number, "choice": choice, "outcome": int(wins) if choice else None, "best": best}

    def timeline(self, number, scanner):
        seconds = self.study.timing.screen
        fixation, offer, pick = (Step(name, seconds) for name in ("fixation", "offer", "pick"))
        return Timeline((fixation,), offer, False, pick, seconds)

    @staticmethod
    def is_correct(row):
        return row["choice"] == row["best"]


class ToyPresenter(Presenter):
    reach = (0.6, 0.15)

    @property
    def sides(self):
        return self.site.buttons.quartet[0], self.site.buttons.quartet[-1]

    def controls(self):
        return f"Buttons: {', '.join(self.site.buttons.quartet)}"

    def choices(self, task):
        return dict(zip(self.site.buttons.quartet, task.options, strict=False))

    def step(self, name, task):
        if name == "fixation":
            return self.fixation()
        placed = zip(task.options, LOCATIONS["row"].values(), strict=False)
        return Scene(name, tuple(self.picture(self.pictures[option], *place) for option, place in placed))

    def confirmation(self, task, choice):
        return Scene("pick", (self.picture(self.pictures[choice]),))

    def outcome(self, row):
        return Scene("outcome", (self.picture(self.pictures["win" if row["outcome"] else "loss"]),))

    def instructions(self):
        texts = self.texts.of_task("toy")
        return [self.page("instructions", text) for text in (texts.choices, texts.outcomes, texts.goal)]

    def task_scenes(self):
        yield Scene("", tuple(map(Image, self.pictures.values())))


@contextmanager
def registered():
    """The task `toy`, and a preset of that name, for as long as the block lasts."""
    with TemporaryDirectory() as folder:
        for name, text in FILES.items():
            Path(folder, name).parent.mkdir()
            Path(folder, name).write_text(text, encoding="utf-8")
        settings = TaskSettings("toy", ToyDesign, ToyTiming, TaskTexts[Plain], Path(folder))
        wording = Wording({"offer": "The pictures on offer", "pick": "The chosen picture"})
        toy = TaskDescription(settings, ToyTask, ToyPresenter, wording, "toy task", "four", "glyph*.png")
        register(toy)
        try:
            yield toy
        finally:
            unregister("toy")

import json
from dataclasses import replace

import pytest

from volteface.experiment.launcher.choices import Adviser, Choices
from volteface.experiment.records import read_dataset

from .helpers import Bench, command, short_study, stop_at, table
from .live import FAST, until

pytestmark = pytest.mark.slow


def shows_a_mistake(desktop):
    colours = desktop.screenshot().crop((0, 0, 640, 300)).getcolors(10**6)
    return any(red > 180 and green < 70 and blue < 70 for _, (red, green, blue) in colours)


def test_from_the_dialog_to_saved_data(desktop, tmp_path):
    command("init", tmp_path, "--groups", "patients,controls")
    intro, groups = {"practice_trials": 1}, {"groups": ["patients", "controls"]}
    short_study(
        tmp_path, "three-choice", 4, timing=FAST["three-choice"], intro=intro, allocation=groups
    ).replace(tmp_path / "study.toml")
    launcher = desktop.launch()
    window = desktop.xdotool("search", "--sync", "--onlyvisible", "--name", "Volteface launcher")
    desktop.xdotool("windowfocus", "--sync", window)
    desktop.xdotool("type", "P07")
    until(lambda: shows_a_mistake(desktop), "the missing group to be pointed out")
    desktop.xdotool("key", "alt+g", "type", "controls")
    until(lambda: not shows_a_mistake(desktop), "the mistake to clear")
    desktop.xdotool("key", "alt+s")
    for screen in launcher.screens():
        if screen["name"] in ("instructions", "practice", "check", "ready"):
            desktop.key("Return")
        elif screen["name"] in ("question", "stimulus"):
            desktop.key(screen["shown"].split(":")[0])
    rows = until(lambda: table(tmp_path / "data", "beh"), "the tables")
    assert [(row["participant"], row["group"], row["session"]) for row in rows] == [
        ("P07", "controls", "1")
    ] * 4
    remembered = json.loads((tmp_path / "home" / "volteface" / "launcher.json").read_text())
    assert remembered["study"] == str(tmp_path / "study.toml") and "Traceback" not in launcher.output


def test_the_launcher_proposes_the_next_session_or_a_resumption(tmp_path, data):
    study, adviser = short_study(tmp_path), Adviser()
    choices = Choices(study=str(study), data=str(data), participant="007")
    assert adviser.proposal(choices).session == "1"
    Bench().start(study, data, "007", group="patients")
    choices = adviser.proposal(choices)
    assert (choices.session, choices.group) == ("2", "patients") and adviser.verdict(choices).start
    for slip in (
        {"participant": "7"},
        {"session": "1"},
        {"group": "x"},
        {"site": "forp"},
        {"site": "cedrus"},
    ):
        verdict = adviser.verdict(replace(choices, **slip))
        assert verdict.is_mistake and not verdict.start and not verdict.resume

    Bench(on_screen=stop_at("fixation", 3)).start(study, data, "007", session="2")
    verdict = adviser.verdict(adviser.proposal(choices))
    assert "after 2 of 8" in verdict.message and not verdict.start
    assert "Unfinished: 007" in adviser.verdict(replace(choices, participant="")).message
    assert "--session=2" in verdict.resume and not read_dataset(data)[1].complete

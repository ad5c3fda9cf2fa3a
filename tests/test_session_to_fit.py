"""One session from its window to its fit, through a kill. `.ci/windows` runs this on a Windows Python too."""

import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from volteface.analysis.common.tables import read_result
from volteface.config import load_study
from volteface.experiment.devices.autopilot import learner
from volteface.experiment.records import read_dataset
from volteface.experiment.tasks import create_task

from .experiment.helpers import SCRIPT, short_study, table
from .experiment.live import FAST, Program
from .experiment.xserver import xvfb

pytestmark = pytest.mark.slow
# No single code page of Windows holds all of these.
GROUP, FOLDER = "Łódź 患者", "données Δ"


@pytest.fixture
def environment():
    with ExitStack() as stack:
        found = stack.enter_context(xvfb()) if sys.platform == "linux" else dict(os.environ)
        # Linux then behaves as Windows does when output goes to a file.
        yield found | {"PYTHONIOENCODING": "cp1252"}


def test_a_killed_session_is_resumed_exported_and_fitted(tmp_path, environment):
    study, data = short_study(tmp_path, "three-choice", 30, timing=FAST["three-choice"]), tmp_path / FOLDER
    who = ("--participant", "007", "--data", data, "--autopilot", "--windowed", "--skip-intro")

    def launch(*arguments):
        return Program([sys.executable, *arguments], environment, tmp_path, tmp_path / "output.txt")

    program = launch(SCRIPT, "start", study, "--group", GROUP, "--seed", 9, *who)
    program.next("screen", name="outcome", trial=5)
    program.kill()
    assert 5 <= len(read_dataset(data)[0].trials) < 30

    with launch(SCRIPT, "resume", *who) as program:
        assert GROUP in program.finish() and "£" in program.output
    for path in data.rglob("*_beh.tsv"):
        path.unlink()
    subprocess.run([sys.executable, SCRIPT, "export", "--data", data], check=True, capture_output=True)
    rows, unbroken = table(data, "beh"), create_task(load_study(study), 9)
    assert len(rows) == 30
    for row in rows:
        assert all(row[column] == str(value) for column, value in unbroken.play(learner(unbroken)).items())

    analyse = "from volteface.analysis.cli import main; main()"
    with launch("-c", analyse, "fit", data, "--models", "2,chance", "--out", data / "derivatives") as program:
        assert FOLDER in program.finish()
    evidence = read_result(data / "derivatives" / "evidence.tsv").set_index("model")
    assert set(evidence["group"]) == {GROUP}
    assert evidence.loc["chance", "log_likelihood"] == pytest.approx(30 * -1.0986123)
    assert evidence.loc["2", "log_likelihood"] > evidence.loc["chance", "log_likelihood"]

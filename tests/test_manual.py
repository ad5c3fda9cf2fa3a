"""The manual's Python runs as written, and its commands and links exist."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from volteface.analysis.cli import app as analysis_app
from volteface.experiment.cli import app as running_app

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
APPS = {"volteface-analysis": analysis_app, "volteface-run": running_app, "run_experiment.py": running_app}


def python_blocks(name):
    return re.findall(r"```python\n(.*?)```", PAGES[name].read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("name", [name for name in PAGES if python_blocks(name)])
@pytest.mark.slow
def test_python_examples_run(name, tmp_path):
    """A block that opens with a file's name is saved as that file. The rest make one script."""
    script = []
    for block in python_blocks(name):
        if saved := re.match(r"# (\w+\.py)\n", block):
            (tmp_path / saved[1]).write_text(block, encoding="utf-8")
        else:
            script.append(block)
    (tmp_path / "example.py").write_text("\n".join(script), encoding="utf-8")
    done = subprocess.run([sys.executable, "example.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.strip()


def test_commands_and_their_options_exist():
    checked = 0
    for page in PAGES.values():
        text = page.read_text(encoding="utf-8").replace("\\\n", " ")
        for program, rest in re.findall(rf"({'|'.join(APPS)}) ([a-z][^`\n#|]*)", text):
            name, *words = shlex.split(rest)
            command = typer.main.get_command(APPS[program]).commands[name]
            known = {
                "--help",
                *(flag for option in command.params for flag in (*option.opts, *option.secondary_opts)),
            }
            assert {word for word in words if word.startswith("--")} <= known, (page.name, rest)
            checked += 1
    assert checked > 20


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[name].read_text(encoding="utf-8")
    ):
        path = PAGES[name].parent / (target or name)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]

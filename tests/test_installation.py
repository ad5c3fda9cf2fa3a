"""Volteface installed away from the checkout, and run beside a lab's own analysis.py and config.py."""

import ast
import math
import os
import shutil
import site
import subprocess
import sys
import tomllib
from importlib import metadata
from itertools import chain
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from volteface.analysis.common.tables import read_result

pytestmark = pytest.mark.posix
ROOT = Path(__file__).parents[1]
PACKAGES = ("config", "stimuli", "experiment", "analysis")


def run(*command, code=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


def uv(*arguments):
    return run(sys.executable, "-m", "uv", "--no-cache", *arguments)


def files_in(folder):
    return {
        path.relative_to(folder)
        for name in PACKAGES
        for path in (folder / name).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    for name in PACKAGES:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    for command in ("init -q", "add .", "-c user.name=test -c user.email=test@example.org commit -qm test"):
        run("git", *command.split(), cwd=folder)
    return folder


def lend_libraries(folder):
    """Links to what `pip install SOURCE` would bring and no more, so that no network is needed."""
    wanted, names = ["volteface"], set()
    while wanted:
        asked = Requirement(wanted.pop())
        if (key := (canonicalize_name(asked.name), *sorted(asked.extras))) not in names:
            names.add(key)
            for needed in map(Requirement, metadata.requires(asked.name) or ()):
                if not needed.marker or any(
                    needed.marker.evaluate({"extra": e}) for e in ("", *asked.extras)
                ):
                    wanted.append(str(needed))
    libraries = {name for name, *_ in names} - {"volteface"}
    tops = {file.parts[0] for name in libraries for file in metadata.files(name)} - {"..", "__pycache__"}
    folder.mkdir()
    for top in tops:
        (folder / top).symlink_to(Path(site.getsitepackages()[0], top))
    return libraries


class Installed:
    """The analysis route, in a new environment, used from a lab's folder."""

    def __init__(self, target, folder):
        environment, self.lab, self.cache = folder / "environment", folder / "lab", folder / "cache"
        uv("venv", "--python", sys.executable, environment)
        (self.packages,) = environment.glob("lib/*/site-packages")
        # Everything is lent for the build, which needs setuptools.
        (self.packages / "lent.pth").write_text(site.getsitepackages()[0])
        uv("pip", "install", "--python", environment, "--no-deps", "--no-build-isolation", target)
        self.scripts, self.libraries = environment / "bin", lend_libraries(folder / "lent")
        (self.packages / "lent.pth").write_text(str(folder / "lent"))
        # A file in the place of each __pycache__ makes the install read-only for caches, even to root.
        for package in list((self.packages / "volteface").rglob("__init__.py")):
            (package.parent / "__pycache__").touch()
        self.lab.mkdir()
        for name in ("analysis.py", "config.py"):
            (self.lab / name).write_text("raise SystemExit('the lab file was imported')")

    def __call__(self, line, code=0):
        program, *arguments = line.split()
        environment = os.environ | {"XDG_CACHE_HOME": str(self.cache), "PYTHONPATH": str(self.lab)}
        return run(self.scripts / program, *arguments, code=code, cwd=self.lab, env=environment)

    def fit(self, model):
        """The evidence, and whether anything had to be compiled for it."""
        said = self(f"volteface-analysis fit data --models {model} --out results")
        return read_result(self.lab / "results" / "evidence.tsv"), "Compiling" in said


START = "volteface-run start wager --participant 007 --data data"


@pytest.mark.slow
def test_the_analysis_route_from_git_needs_no_psychopy_and_says_how_to_get_it(source, tmp_path):
    installed = Installed(f"git+{source.as_uri()}", tmp_path)
    assert files_in(installed.packages / "volteface") == files_in(source)
    assert not installed.libraries & {"psychopy-lib", "pyqt6", "pyglet", "psychtoolbox"}
    for line in (START, "volteface-run", "volteface-run check"):
        said = installed(line, code=1)
        assert f'{installed.scripts / "python"} -m pip install "volteface[run]"' in said
        assert "--no-deps --ignore-requires-python" in said and "Traceback" not in said
    installed(f"{START} --autopilot --no-window")
    evidence, _ = installed.fit("chance")
    assert evidence.loc[0, ["participant", "origin"]].tolist() == ["007", "autopilot"]
    assert evidence.loc[0, "log_evidence"] == pytest.approx(240 * math.log(0.5))


@pytest.mark.slow
def test_compiled_code_is_reused_but_never_once_it_is_stale_or_damaged(source, tmp_path):
    uv(
        "build",
        "--wheel",
        "--no-build-isolation",
        "--python",
        sys.executable,
        "-o",
        tmp_path / "dist",
        source,
    )
    installed = Installed(*(tmp_path / "dist").glob("*.whl"), tmp_path)
    assert files_in(installed.packages / "volteface") == files_in(source)
    installed(f"{START} --autopilot --no-window")
    (first, compiled), (again, recompiled) = installed.fit(19), installed.fit(19)
    assert compiled and not recompiled and again.equals(first)

    # An upgrade that touches only a function that the kernels call: each of two priors gains one log unit.
    (called,) = installed.packages.rglob("numerics.py")
    called.write_text(called.read_text().replace("return constant - z * z", "return constant + 1 - z * z"))
    upgraded, _ = installed.fit(19)
    assert upgraded["log_posterior"][0] == pytest.approx(first["log_posterior"][0] + 2, abs=1e-4)

    for number, path in enumerate(installed.cache.rglob("*.kernel")):
        content = path.read_bytes()
        path.write_bytes([b"", content[: len(content) // 2], content[:-9] + bytes(9)][number % 3])
    mended, compiled = installed.fit(19)
    assert compiled and mended.equals(upgraded)


def test_nothing_is_cached_by_numba_alone():
    assert not [path for path in (ROOT / "analysis").rglob("*.py") if b"cache=True" in path.read_bytes()]


@pytest.mark.parametrize("arguments", [["--install"], ["start", "wager"]])
def test_another_python_is_told_which_to_get(tmp_path, arguments):
    script = shutil.copy(ROOT / "run_experiment.py", tmp_path)
    ast.parse(Path(script).read_bytes(), feature_version=(3, 7))
    (tmp_path / ".python-version").write_text("3.99\n")
    (line,) = run(sys.executable, script, *arguments, code=1).splitlines()
    assert line.startswith("Volteface needs Python 3.99, not 3.14.") and not (tmp_path / ".venv").exists()


def test_an_older_environment_is_left_as_it_is(tmp_path):
    for name in ("run_experiment.py", ".python-version"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / ".venv").mkdir()
    (tmp_path / ".venv" / "pyvenv.cfg").write_text("home = /usr/bin\nversion = 3.11.7\n")
    assert "another Python" in run(sys.executable, tmp_path / "run_experiment.py", "--install", code=1)
    assert len(list((tmp_path / ".venv").iterdir())) == 1


@pytest.mark.parametrize("system", ["linux", "win32", "darwin"])
def test_the_lock_meets_every_requirement(system):
    def applying(lines):
        return [
            r for r in map(Requirement, lines) if not r.marker or r.marker.evaluate({"sys_platform": system})
        ]

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = (ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines()
    locked = {r.name: next(iter(r.specifier)) for r in applying(line for line in lines if line[0].isalpha())}
    assert {pin.operator for pin in locked.values()} == {"=="} and "psychopy-lib" in locked
    for needed in applying(chain(project["dependencies"], *project["optional-dependencies"].values())):
        assert locked[needed.name].version in needed.specifier and "==" not in str(needed.specifier)

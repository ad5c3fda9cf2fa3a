"""Both install routes, from a wheel and from a git URL, with real pip: their times and sizes.

python -m benchmarks.installing

Each gets a new environment and no pip cache, outside the checkout, and must then run sessions and a fit.
It installs the last commit, and needs the network and Xvfb.
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.experiment.helpers import short_study
from tests.experiment.live import FAST
from tests.experiment.xserver import xvfb

ROOT = Path(__file__).parents[1]


def try_route(source: str, window: bool, folder: Path, environment: dict[str, str]) -> str:
    def run(program: str, *arguments: object) -> None:
        command = [folder / "environment" / "bin" / program, *map(str, arguments)]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stdout + done.stderr)

    subprocess.run([sys.executable, "-m", "venv", folder / "environment"], check=True)
    began = time.perf_counter()
    run("pip", "install", "--no-cache-dir", f"volteface{'[run]' * window} @ {source}")
    if window:
        run("pip", "install", "--no-cache-dir", "--no-deps", "--ignore-requires-python", "psychopy-lib")
    seconds = time.perf_counter() - began
    size = sum(path.lstat().st_size for path in folder.rglob("*"))
    study = short_study(folder, timing=FAST["wager"])
    how = "--skip-intro" if window else "--no-window"
    for participant in "12":
        run(
            "volteface-run",
            "start",
            study,
            "--participant",
            participant,
            "--data",
            "data",
            "--autopilot",
            how,
        )
    run("volteface-analysis", "hierarchy", "data", "--models", "19", "--no-evidence")
    return f"{seconds:.0f} s, {size / 1e9:.2f} GB"


def main() -> None:
    git = f"git+{ROOT.as_uri()}"
    with TemporaryDirectory() as wheels, xvfb() as environment:
        subprocess.run(
            [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", wheels, git], check=True
        )
        for name, source in (("wheel", next(Path(wheels).glob("*.whl")).as_uri()), ("git URL", git)):
            for route, window in (("analysis", False), ("testing machine", True)):
                with TemporaryDirectory() as folder:
                    print(f"{route}, from a {name}: {try_route(source, window, Path(folder), environment)}")


if __name__ == "__main__":
    main()

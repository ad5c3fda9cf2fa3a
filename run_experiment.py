"""Runs Volteface's tasks. With no arguments it opens the launcher; `--help` lists the commands.

`--install` makes the environment `.venv` from requirements.txt. Any Python 3 must be able to read this file,
so that the wrong one can say so.
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
WANTED = (ROOT / ".python-version").read_text(encoding="utf-8").strip()
RUNNING = ".".join(map(str, sys.version_info[:2]))
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install() -> int:
    settings = ENVIRONMENT / "pyvenv.cfg"
    if settings.exists() and f" = {WANTED}" not in settings.read_text(encoding="utf-8"):
        # It may be the only record of what a study ran on.
        sys.exit(f"{ENVIRONMENT} was made by another Python. Rename or delete it, and try again.")
    # psychopy-lib and psychtoolbox declare caps that they do not need: see docs/installing.md.
    options = ["--quiet", "--no-deps", "--ignore-requires-python", "-r", "requirements.txt"]
    return subprocess.call([sys.executable, "-m", "venv", ENVIRONMENT]) or subprocess.call(
        [PYTHON, "-m", "pip", "install", *options], cwd=ROOT
    )


if __name__ == "__main__":
    if RUNNING != WANTED:
        sys.exit(
            f"Volteface needs Python {WANTED}, not {RUNNING}. Get it from https://www.python.org/downloads/"
        )
    if sys.argv[1:] == ["--install"]:
        sys.exit(install())
    try:
        from volteface.experiment.cli import main
    except ModuleNotFoundError as missing:
        sys.exit(f"{missing}. Run this file with --install, and from then on with {PYTHON}")
    main()

"""Finds the participant's screen before any window opens."""

import math
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ...config import InputError
from ...config.site import Screen
from ...config.tasks import DEFAULT_TASK
from ..presentation.scene import STIMULUS_SIZE
from ..records.journal import software_versions

_NO_DISPLAY = (
    "There is no display to open a window on. To try a session without one, give `start` the options "
    "`--autopilot --no-window`, as in:\n"
    f"  start {DEFAULT_TASK} --participant 001 --data rehearsal --autopilot --no-window"
)
_LINUX_PACKAGES = "libgl1 libglu1-mesa libegl1 libfontconfig1 libdbus-1-3 libglib2.0-0 libxkbcommon-x11-0"
_OLDEST_PSYCHOPY = "2026.2"


def _not_installed(cause: object) -> InputError:
    pip = f"{subprocess.list2cmdline([sys.executable])} -m pip install"
    return InputError(
        f"A window needs PsychoPy and Qt ({cause}). Install them with:\n"
        f'  {pip} "volteface[run]"\n'
        f'  {pip} --no-deps --ignore-requires-python "psychopy-lib>={_OLDEST_PSYCHOPY}"'
    )


@contextmanager
def system_libraries() -> Iterator[None]:
    """Around the imports that load the system's graphics and keyboard libraries."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise _not_installed(error) from None
    except ImportError as error:
        advice = f" On Debian or Ubuntu: apt install {_LINUX_PACKAGES}" if sys.platform == "linux" else ""
        raise InputError(f"A library that the window needs is missing ({error}).{advice}") from None


def screen_sizes() -> list[tuple[int, int]]:
    # Plain pip, held back by PsychoPy's cap on Python, quietly takes a release from before the cap.
    if (psychopy := software_versions().get("psychopy-lib", "")) < _OLDEST_PSYCHOPY:
        raise _not_installed(f"psychopy-lib {psychopy} is too old" if psychopy else "psychopy-lib is missing")
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise InputError(_NO_DISPLAY)
    with system_libraries():
        import pyglet.canvas

    # PsychoPy turns this check after every drawing call off too, but only if it is the first to load OpenGL.
    pyglet.options["debug_gl"] = False
    try:
        return [(screen.width, screen.height) for screen in pyglet.canvas.get_display().get_screens()]
    # Each platform has its own exception for this.
    except Exception:
        raise InputError(_NO_DISPLAY) from None


def require_display() -> None:
    """Qt aborts where it finds none, which can happen only on Linux."""
    if sys.platform == "linux":
        screen_sizes()


class Geometry(NamedTuple):
    pixels: tuple[int, int]
    # The window's height over the viewing distance, where the site gives both.
    height_per_distance: float | None

    def degrees(self, scale: float) -> float | None:
        """The visual angle of a stimulus."""
        if self.height_per_distance is None:
            return None
        return round(math.degrees(2 * math.atan(STIMULUS_SIZE * scale * self.height_per_distance / 2)), 2)

    def scale_for(self, degrees: float | None) -> float:
        if degrees is None:
            return 1.0
        if self.height_per_distance is None:
            raise InputError(
                "stimuli.size_degrees needs screen.width_cm and screen.distance_cm in the site file."
            )
        return 2 * math.tan(math.radians(degrees) / 2) / self.height_per_distance / STIMULUS_SIZE


def find_screen(settings: Screen) -> Geometry:
    screens = screen_sizes()
    if settings.number > len(screens):
        present = ", ".join(f"{n} ({width} × {height})" for n, (width, height) in enumerate(screens, 1))
        raise InputError(f"screen.number: there is no screen {settings.number}. Screens present: {present}.")
    screen = screens[settings.number - 1]
    pixels = screen if settings.fullscreen else settings.window_pixels
    if settings.width_cm is None or settings.distance_cm is None:
        return Geometry(pixels, None)
    return Geometry(pixels, settings.width_cm * pixels[1] / screen[0] / settings.distance_cm)

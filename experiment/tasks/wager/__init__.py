"""The wager task."""

from ....config.tasks.wager import SETTINGS
from ..description import TaskDescription
from ..joint_wording import JOINT_WORDING
from .rules import WagerTask
from .screens import WagerPresenter

DESCRIPTION = TaskDescription(
    SETTINGS, WagerTask, WagerPresenter, JOINT_WORDING, title="wager", buttons="two", pictures="glyph*.png"
)

"""The three-choice task."""

from ....config.tasks.three_choice import SETTINGS
from ..description import TaskDescription
from ..joint_wording import JOINT_WORDING
from .rules import ThreeChoiceTask
from .screens import ThreeChoicePresenter

DESCRIPTION = TaskDescription(
    SETTINGS,
    ThreeChoiceTask,
    ThreeChoicePresenter,
    JOINT_WORDING,
    title="three-choice task",
    buttons="four",
    pictures="pattern*.png",
    pictures_in_sets=True,
)

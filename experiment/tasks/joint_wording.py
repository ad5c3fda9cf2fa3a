"""The three-choice and wager tasks' sidecars describe both at once, and labs' datasets hold these words."""

from .description import Wording

JOINT_WORDING = Wording(
    screens={
        "stimulus": "The three stimuli, or the wager cue",
        "prompt": "The question mark that opens the wager's response window",
        "mark": "The stimuli, with a frame around the chosen one",
        "reminder": "The name of the chosen wager",
    },
    choice="The stimulus or wager chosen; n/a for a miss",
    outcome="1 for a win and 0 for a loss; in the wager task, the signed amount",
)

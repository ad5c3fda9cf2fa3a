"""Models that learn no values. A learning model that cannot beat them explains nothing."""

import math

from .definition import Model, Trial, rate


class Chance(Model):
    name = "chance"
    description = "every option equally likely"

    def prefer(self, cue: int) -> list[float]:
        return [0.0] * self.n_options


class WinStayLoseShift(Model):
    """The rule holds for each cue apart."""

    name = "wsls"
    description = "win-stay, lose-shift"
    parameters = {"win_stay": rate(), "lose_shift": rate()}

    def went_well(self, trial: Trial) -> int:
        return trial.win

    def start(self) -> None:
        self.last_choice = [-1] * self.n_cues
        self.stay_odds = [0.0] * self.n_cues
        self.odds_after = [
            math.log(stay / (1 - stay) * (self.n_options - 1))
            for stay in (1 - self.lose_shift, self.win_stay)
        ]

    def prefer(self, cue: int) -> list[float]:
        return [self.stay_odds[cue] * (option == self.last_choice[cue]) for option in range(self.n_options)]

    def learn(self, trial: Trial) -> None:
        self.last_choice[trial.cue] = trial.choice
        self.stay_odds[trial.cue] = self.odds_after[self.went_well(trial)]

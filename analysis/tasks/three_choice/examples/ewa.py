"""Experience-weighted attraction: the more often an option was chosen, the less one outcome moves it."""

from volteface.analysis.models import Model, Trial, positive, rate


class ExperienceWeightedAttraction(Model):
    name = "ewa"
    task = "three-choice"
    citation = "den Ouden et al. (2013), Neuron 80:1090"
    parameters = {"phi": rate(), "rho": rate(), "beta": positive()}

    def start(self) -> None:
        self.values = [0.0] * self.n_options
        self.experience = [1.0] * self.n_options

    def prefer(self, cue: int) -> list[float]:
        return [self.beta * value for value in self.values]

    def learn(self, trial: Trial) -> dict[str, float]:
        value, before = self.values[trial.choice], self.experience[trial.choice]
        outcome, after = 2 * trial.win - 1, before * self.rho + 1
        self.experience[trial.choice] = after
        self.values[trial.choice] = (value * self.phi * before + outcome) / after
        return {"value": value, "prediction_error": outcome - value, "learning_rate": 1 / after}

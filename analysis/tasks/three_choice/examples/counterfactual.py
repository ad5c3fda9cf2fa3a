"""Counterfactual updating: the options not chosen move towards the opposite outcome."""

from volteface.analysis.models import Model, Trial, positive, rate


class Counterfactual(Model):
    name = "counterfactual"
    task = "three-choice"
    parameters = {"alpha": rate(), "unchosen_weight": rate(), "beta": positive()}

    def start(self) -> None:
        self.values = [0.5] * self.n_options

    def prefer(self, cue: int) -> list[float]:
        return [self.beta * value for value in self.values]

    def learn(self, trial: Trial) -> dict[str, float]:
        value = self.values[trial.choice]
        for option in range(self.n_options):
            self.values[option] += self.unchosen_weight * self.alpha * (1 - trial.win - self.values[option])
        self.values[trial.choice] = value + self.alpha * (trial.win - value)
        return {"value": value, "prediction_error": trial.win - value}

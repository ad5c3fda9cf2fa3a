"""Finding models by the names that users type."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...config.errors import InputError
from ..tasks.three_choice import models as three_choice
from ..tasks.wager import models as wager
from .baselines import Chance, WinStayLoseShift
from .definition import Model
from .own import checked, is_built_in, load_models

ModelChoice = str | int | Path | Model | type[Model]
ModelChoices = ModelChoice | Sequence[ModelChoice] | None

PUBLISHED: dict[str, Sequence[Model]] = {"three-choice": three_choice.MODELS, "wager": wager.MODELS}
PAPERS_WINNER = {"three-choice": "3", "wager": "26"}
_EXAMPLES = ("ewa", "counterfactual")


def _named(task: str, word: str) -> list[Model]:
    published = {model.name: model for model in PUBLISHED[task]}
    baselines = [Chance(), WinStayLoseShift(task)]
    known = {
        **{model.name: [model] for model in [*published.values(), *baselines]},
        "all": list(published.values()),
        "baselines": baselines,
    }
    key = word.lower()
    if key in known:
        return known[key]
    if key in _EXAMPLES:
        return load_models(Path(__file__).parent / "examples" / f"{key}.py")
    if key.endswith(".py"):
        return load_models(Path(word))
    span = re.fullmatch(r"(\d+)\s*-\s*(\d+)", word)
    if span and span[1] in published and span[2] in published and int(span[1]) <= int(span[2]):
        return [published[str(number)] for number in range(int(span[1]), int(span[2]) + 1)]
    raise InputError(
        f"There is no {task} model {word!r}. Give numbers from 1 to {len(published)}, a range such as 1-3, "
        f"all, chance, wsls, baselines, {', '.join(_EXAMPLES)}, or a .py file of your own."
    )


def _expand(task: str, choice: ModelChoice) -> list[Model]:
    if isinstance(choice, Path):
        return load_models(choice)
    if isinstance(choice, str | int):
        return [
            model for word in str(choice).split(",") if word.strip() for model in _named(task, word.strip())
        ]
    model = choice() if isinstance(choice, type) else choice
    return [model if is_built_in(model) else checked(model, "Your model")]


def choose_models(task: str, choices: ModelChoices = None) -> list[Model]:
    """The models meant by numbers, names, ranges, files or objects; by default, the paper's."""
    if choices is None:
        return list(PUBLISHED[task])
    chosen: dict[str, Model] = {}
    for choice in choices if isinstance(choices, Sequence) and not isinstance(choices, str) else [choices]:
        for model in _expand(task, choice):
            if model.task not in ("", task):
                raise InputError(f"Model {model.name} is for the {model.task} task, and this is {task}.")
            if type(chosen.setdefault(model.name, model)).__qualname__ != type(model).__qualname__:
                raise InputError(f"Two different models are named {model.name}; rename one.")
    if not chosen:
        raise InputError("No model was named.")
    return list(chosen.values())


def families(task: str, model_names: Iterable[str]) -> dict[str, dict[str, list[str]]]:
    """The paper's partitions of these models, where they cover them all with two or more families."""
    by_name = {model.name: model for model in wager.MODELS}
    names = list(model_names)
    if task != "wager" or not set(names) <= set(by_name):
        return {}
    partitions: dict[str, dict[str, list[str]]] = {partition: {} for partition in wager.PARTITIONS}
    for partition, members in partitions.items():
        for name in sorted(names, key=int):
            members.setdefault(getattr(by_name[name], partition), []).append(name)
    return {partition: members for partition, members in partitions.items() if len(members) > 1}

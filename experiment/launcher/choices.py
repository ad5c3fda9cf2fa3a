"""What is entered in the launcher: remembered, judged, and turned into a command. It needs no screen."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_config_path

from ...config import InputError, load_study
from ...config.site import Site, load_site
from ...config.tasks import DEFAULT_TASK
from ...config.writing import write_whole
from ..devices.serial_line import ports_present
from ..devices.wiring import serial_links
from ..management.enrolment import Request, SettingsChanged, enrol
from ..management.plans import checked_sheet
from ..management.slips import next_session
from ..records.dataset import Dataset, survey
from ..records.layout import session_files
from ..records.receipts import receipt_paths
from ..records.tables import json_bytes

# Not the group: one left over from the last person would be a slip that nothing could catch.
_REMEMBERED = ("study", "site", "data", "port", "tr")


@dataclass(frozen=True)
class Choices:
    study: str = DEFAULT_TASK
    site: str = "keyboard"
    data: str = "data"
    port: str = ""
    tr: str = ""
    participant: str = ""
    group: str = ""
    session: str = ""
    accept_changes: bool = False

    @property
    def data_dir(self) -> Path:
        return Path(self.data).expanduser().absolute()

    def equipment_options(self) -> list[str]:
        given = {"site": self.site, "data": self.data_dir, "port": self.port, "tr": self.tr}
        return [f"--{name}={value}" for name, value in given.items() if value]

    def settled_site(self) -> Site:
        try:
            tr = float(self.tr) if self.tr else None
        except ValueError:
            raise InputError("The TR must be a number of seconds, with a point for decimals.") from None
        return load_site(self.site).overridden(self.port, tr)


class Verdict(NamedTuple):
    """The commands are empty where they are not on offer."""

    message: str
    start: tuple[str, ...] = ()
    resume: tuple[str, ...] = ()
    is_mistake: bool = False
    settings_changed: bool = False


def _memory() -> Path:
    return user_config_path("volteface", appauthor=False) / "launcher.json"


def first_choices() -> Choices:
    """The last choices made, unless this folder is a study folder other than the last one."""
    choices = Choices(data=str(Path("data").absolute()))
    with suppress(OSError, ValueError, KeyError, TypeError):
        stored = json.loads(_memory().read_bytes())
        choices = Choices(**{name: str(stored[name]) for name in _REMEMBERED}, accept_changes=False)
    here = Path("study.toml").absolute()
    return in_study_folder(choices, here) if here.is_file() and choices.study != str(here) else choices


def in_study_folder(choices: Choices, study: Path) -> Choices:
    site = study.with_name("site.toml")
    chosen_site = str(site) if site.is_file() else choices.site
    return replace(choices, study=str(study), site=chosen_site, data=str(study.with_name("data")), group="")


def remember(choices: Choices) -> None:
    values = {name: asdict(choices)[name] for name in _REMEMBERED}
    files = {
        name: str(Path(values[name]).absolute()) for name in ("study", "site") if Path(values[name]).is_file()
    }
    with suppress(OSError):
        write_whole(_memory(), json_bytes(values | files | {"data": str(choices.data_dir)}))


class Adviser:
    """Reads a data folder again only when its files change, since it is asked at every keystroke."""

    def __init__(self) -> None:
        self._seen: object = None
        self._dataset = Dataset(Path())

    def dataset(self, choices: Choices) -> Dataset:
        folder = choices.data_dir
        state = (
            folder,
            [(path, path.stat().st_size) for path in (*session_files(folder), *receipt_paths(folder))],
        )
        if state != self._seen:
            self._dataset, self._seen = survey(folder), state
        return self._dataset

    def proposal(self, choices: Choices) -> Choices:
        """With the participant's own group, and their unfinished or next session."""
        with suppress(InputError, OSError):
            task, records = load_study(choices.study).task, self.dataset(choices).records
            own = [record for record in records if record.participant == choices.participant]
            unfinished = [record.session for record in own if record.task == task and record.awaits_resuming]
            session = unfinished[-1] if unfinished else next_session(records, choices.participant, task)
            choices = replace(choices, session=session)
            known = own[0] if own else checked_sheet(self.dataset(choices)).find(choices.participant)
            if known:
                choices = replace(choices, group=known.group or "")
        return choices

    def after_session(self, choices: Choices) -> Choices:
        """Once a session is complete, the next person must not inherit its ID."""
        cleared = replace(choices, participant="", group="", session="1")
        return choices if self.verdict(choices).start or self.verdict(choices).resume else cleared

    def verdict(self, choices: Choices) -> Verdict:
        try:
            return self._verdict(choices)
        except (InputError, OSError) as error:
            changed = isinstance(error, SettingsChanged)
            message = (
                str(error).replace("give --accept-changes", "tick the box").replace("give --tr", "enter it")
            )
            return Verdict(message, is_mistake=True, settings_changed=changed)

    def _verdict(self, choices: Choices) -> Verdict:
        if not choices.data:
            raise InputError("Choose a data folder.")
        task, site, records = (
            load_study(choices.study).task,
            choices.settled_site(),
            self.dataset(choices).records,
        )
        if site.scanner:
            _ = site.scanner.period
        for purpose, link in serial_links(site):
            if not link.port:
                raise InputError(f"Enter the {purpose}'s port. {ports_present()}")
        if not choices.participant:
            waiting = ", ".join(
                sorted({r.participant for r in records if r.awaits_resuming and r.task == task})
            )
            return Verdict("Enter the participant's ID." + (f" Unfinished: {waiting}." if waiting else ""))
        who = (
            f"--participant={choices.participant}",
            f"--session={choices.session}",
            *choices.equipment_options(),
        )
        for record in records:
            same = (record.participant, record.session, record.task) == (
                choices.participant,
                choices.session,
                task,
            )
            if same and record.awaits_resuming:
                played = f"{len(record.trials)} of {record.study.n_trials}"
                return Verdict(
                    f"This session stopped after {played} trials.", resume=("resume", *who, f"--task={task}")
                )
        request = Request(
            choices.study,
            choices.data_dir,
            choices.participant,
            choices.session,
            choices.group or None,
            accept_changes=choices.accept_changes,
        )
        header = enrol(request, self.dataset(choices)).header
        seen = any(record.participant == choices.participant for record in records)
        facts = [task, "returning participant" if seen else "new participant", f"session {choices.session}"]
        facts += [f"condition {header['condition']}"] * bool(header["condition"])
        more = [f"--group={choices.group}"] * bool(choices.group) + [
            "--accept-changes"
        ] * choices.accept_changes
        start = ("start", *who, *more, "--", choices.study)
        return Verdict(
            f"Ready: {', '.join(facts)}.", start, settings_changed=bool(header["accepted_changes"])
        )

"""The command line. Each command imports what it needs, so that `--help` answers at once."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from ..config.output import print_any_character
from ..config.tasks import BUILT_IN, DEFAULT_TASK

if TYPE_CHECKING:
    from ..config.site import Site
    from .management.settling import Outcome
    from .sitting import Options

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)

StudyName = Annotated[str, Argument(metavar="STUDY", help=f"{', '.join(BUILT_IN)}, or a study file.")]
Data = Annotated[Path, Option(help="The data folder, a BIDS dataset.")]
Participant = Annotated[str, Option(help="Letters and digits.")]
WhichSession = Annotated[str | None, Option(help="Needed where several sessions fit.")]
WhichTask = Annotated[str | None, Option(help="Needed where several tasks fit.")]
_SITE_HELP = "keyboard, forp, forp-letters, forp-bitmask, syncbox, cedrus, lumina, or a site file."
SiteName = Annotated[str, Option(help=_SITE_HELP)]
Port = Annotated[str | None, Option(help="The response box's serial port, such as COM3 or /dev/ttyUSB0.")]
Tr = Annotated[float | None, Option(help="The scanner's repetition time in seconds.")]
Windowed = Annotated[bool, Option("--windowed", help="A window, not the full screen.")]
SkipIntro = Annotated[bool, Option("--skip-intro", help="No prompts, arming, instructions or practice.")]
Autopilot = Annotated[bool, Option("--autopilot", help="A built-in player, marked as such in the record.")]
NoWindow = Annotated[bool, Option("--no-window", help="With --autopilot: a virtual clock, and no display.")]
CopyTo = Annotated[Path | None, Option(help="An existing folder that gets a verified copy.")]


@app.callback(invoke_without_command=True)
def launcher(context: typer.Context) -> None:
    """Run reversal-learning tasks. With no command, a dialog opens."""
    if context.invoked_subcommand is None:
        from .launcher import launch

        launch()


@app.command()
def start(
    study: StudyName,
    participant: Participant,
    data: Data,
    session: Annotated[str, Option(help="Letters and digits.")] = "1",
    group: Annotated[str | None, Option(help="Needed once per participant.")] = None,
    condition: Annotated[str | None, Option(help="By default, the allocation sheet's.")] = None,
    seed: Annotated[
        int | None, Option(min=0, max=2**63, help="By default a new one, which is recorded.")
    ] = None,
    accept_changes: Annotated[
        bool, Option("--accept-changes", help="Go ahead although the settings changed in mid-study.")
    ] = False,
    site: SiteName = "keyboard",
    port: Port = None,
    tr: Tr = None,
    windowed: Windowed = False,
    skip_intro: SkipIntro = False,
    autopilot: Autopilot = False,
    no_window: NoWindow = False,
    copy_to: CopyTo = None,
) -> None:
    """Run a session."""
    from ..config.site import load_site
    from .console import Console
    from .management.enrolment import Request
    from .session import start_session

    options = _options(
        load_site(site).overridden(port, tr, windowed, copy_to), skip_intro, autopilot, no_window
    )
    request = Request(study, data, participant, session, group, condition, seed, autopilot, accept_changes)
    with Console(show_progress=options.window) as console:
        _exit_after(start_session(request, options, console))


@app.command()
def resume(
    participant: Participant,
    data: Data,
    session: WhichSession = None,
    task: WhichTask = None,
    site: Annotated[str | None, Option(help=f"By default as before. Or {_SITE_HELP}")] = None,
    port: Port = None,
    tr: Tr = None,
    windowed: Windowed = False,
    skip_intro: SkipIntro = False,
    autopilot: Autopilot = False,
    no_window: NoWindow = False,
    copy_to: CopyTo = None,
) -> None:
    """Carry on an interrupted session from its next trial."""
    from ..config.site import load_site
    from .console import Console
    from .management.lookup import Which
    from .session import interrupted_session, last_site, resume_session

    record = interrupted_session(data, Which(participant, session, task))
    room = (load_site(site) if site else last_site(record)).overridden(port, tr, windowed, copy_to)
    options = _options(room, skip_intro, autopilot, no_window)
    with Console(show_progress=options.window) as console:
        _exit_after(resume_session(data, record, options, console))


def _options(site: Site, skip_intro: bool, autopilot: bool, no_window: bool) -> Options:
    from ..config import InputError
    from .sitting import Options

    if no_window and not autopilot:
        raise InputError("--no-window needs --autopilot, since nobody could play without a window.")
    return Options(site, skip_intro, autopilot, window=not no_window)


def _exit_after(reason: str) -> None:
    from .sitting import FINISHED
    from .stage import OPERATOR_STOP

    raise typer.Exit(0 if reason in (FINISHED, OPERATOR_STOP) else 1)


@app.command()
def export(
    data: Data,
    shift_volumes: Annotated[
        int | None,
        Option(
            min=-1000,
            max=1000,
            help="Volumes stored before the first pulse that was logged. 0 undoes a shift.",
        ),
    ] = None,
    participant: Annotated[str | None, Option(help="Whose run to shift.")] = None,
    session: WhichSession = None,
    task: WhichTask = None,
    run: Annotated[int | None, Option(help="Needed where the session has several scanner runs.")] = None,
    copy_to: CopyTo = None,
) -> None:
    """Rebuild every table from the journals, those of killed sessions too."""
    from ..config import InputError
    from .management.export import export_dataset, shift_time_zero
    from .management.lookup import Which

    if (shift_volumes is None) != (participant is None):
        raise InputError("--shift-volumes and --participant go together.")
    with _reported() as outcome:
        if participant and shift_volumes is not None:
            shift_time_zero(data, Which(participant, session, task), run, shift_volumes, outcome)
        dataset = export_dataset(data, outcome, copy_to)
        for record in dataset.records:
            if record.awaits_resuming:
                played = f"{len(record.trials)} of {record.study.n_trials}"
                outcome.notes.append(f"Incomplete: {record.title}, {played} trials.")
            outcome.notes += [f"Another copy of a journal is kept: {path}" for path in record.filing.spares]
        if not outcome.failures:
            outcome.notes.append(
                f"Sessions exported{' and copied' if copy_to else ''}: {len(dataset.records)}."
            )
        outcome.failures += dataset.faults()


@contextmanager
def _reported() -> Iterator[Outcome]:
    """Says what was done, and then fails with whatever was not."""
    from ..config import InputError
    from .management.settling import Outcome

    outcome = Outcome()
    try:
        yield outcome
    finally:
        for note in dict.fromkeys(outcome.notes):
            print(note)
    if outcome.failures:
        raise InputError("\n".join(dict.fromkeys(outcome.failures)))


@app.command()
def correct(
    participant: Participant,
    data: Data,
    reason: Annotated[str, Option(help="Kept in the journal with the correction.")],
    session: WhichSession = None,
    task: WhichTask = None,
    to_participant: Annotated[str | None, Option(help="The right ID.")] = None,
    to_session: Annotated[str | None, Option(help="The right session.")] = None,
    to_group: Annotated[str | None, Option(help="The right group, for all the person's sessions.")] = None,
    to_condition: Annotated[str | None, Option(help="The right condition.")] = None,
) -> None:
    """Put right a session that was entered under the wrong ID, group or condition."""
    from .management import correction
    from .management.lookup import Which

    given = {
        "participant": to_participant,
        "session": to_session,
        "group": to_group,
        "condition": to_condition,
    }
    changes = {key: value for key, value in given.items() if value}
    with _reported() as outcome:
        correction.correct(data, Which(participant, session, task), changes, reason, outcome)


@app.command()
def close(
    participant: Participant,
    data: Data,
    reason: Annotated[str, Option(help="Kept in the journal.")],
    session: WhichSession = None,
    task: WhichTask = None,
) -> None:
    """End an unfinished session for good. It keeps its record, and stays out of results."""
    from .management import correction
    from .management.lookup import Which

    with _reported() as outcome:
        correction.close(data, Which(participant, session, task), reason, outcome)


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="The new study folder.")],
    task: Annotated[str, Option(help=f"{' or '.join(BUILT_IN)}.")] = DEFAULT_TASK,
    site: SiteName = "keyboard",
    language: Annotated[str, Option(help="en, or de (a machine translation).")] = "en",
    groups: Annotated[str, Option(help="Such as patients,controls.")] = "",
    conditions: Annotated[str, Option(help="One a session, such as drug,placebo.")] = "",
    key: Annotated[Path | None, Option(help="Blind the study, and write its key to this file.")] = None,
) -> None:
    """Make a study folder with commented settings."""
    from .management.study_folder import create_study_folder

    for path in create_study_folder(folder, task, site, language, _listed(groups), _listed(conditions), key):
        print(f"Wrote {path}")
    if key:
        print("The study folder holds only codes. Keep the key off the testing machine.")


@app.command()
def allocate(
    study: StudyName,
    data: Data,
    count: Annotated[int, Option(min=0, help="How many numbered IDs to add to each group.")] = 0,
    prefix: Annotated[str, Option(help="Letters before each number.")] = "",
    participants: Annotated[str, Option(help="Or the IDs to add, such as P01,P02.")] = "",
    group: Annotated[str, Option(help="By default, each of the study's groups.")] = "",
) -> None:
    """Write the allocation sheet ahead."""
    from ..config import load_study
    from ..config.files import read_text
    from .management.ahead import allocate_ahead

    settings = load_study(study).allocation
    sheet = allocate_ahead(settings, data, _listed(group), _listed(participants), count, prefix)
    print(*sheet.notes, f"{read_text(sheet.path)}Wrote {sheet.path}", sep="\n")


@app.command()
def status(data: Data) -> None:
    """Show who has done what, and the balance so far."""
    from .management.status import status_lines

    print(*status_lines(data), sep="\n")


@app.command()
def check(
    site: SiteName = "keyboard",
    port: Port = None,
    tr: Tr = None,
    windowed: Windowed = False,
    data: Annotated[Path, Option(help="Where the data will go.")] = Path(),
    learn: Annotated[Path | None, Option(help="Learn the buttons, and save the site with them here.")] = None,
    wait: Annotated[
        float, Option(min=0.1, help="Seconds to wait for each button, and for the scanner.")
    ] = 20.0,
) -> None:
    """Check the screen, buttons, scanner, markers and disk."""
    from ..config.site import load_site
    from .console import Console
    from .equipment.check import check_equipment

    with Console() as console:
        passed = check_equipment(
            load_site(site).overridden(port, tr, windowed), site, data, learn, wait, console
        )
    raise typer.Exit(0 if passed else 1)


@app.command()
def emulate(
    site: SiteName = "syncbox",
    tr: Tr = None,
    volumes: Annotated[int | None, Option(min=1, help="By default, until it is stopped.")] = None,
    delay: Annotated[
        float | None, Option(min=0, help="Seconds until the scan. By default, Enter starts it.")
    ] = None,
    press_every: Annotated[float, Option(min=0, help="Press a random button about this often.")] = 0.0,
    faults: Annotated[
        str, Option(help="Any of lost-first, missing, bounce, noise, drift, wrong-tr, stop, unplug.")
    ] = "",
    tcp: Annotated[
        int | None,
        Option(min=0, max=65535, help="Serve this local TCP port, 0 for any. The default on Windows."),
    ] = None,
) -> None:
    """Emulate a scanner and its response box, to rehearse at a desk."""
    from ..config.site import load_site
    from .equipment.emulator import run_emulator

    run_emulator(load_site(site).overridden(tr=tr), volumes, delay, press_every, _listed(faults), tcp)


def _listed(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def main() -> None:
    print_any_character()
    try:
        app()
    except Exception as error:
        from ..config import InputError

        if not isinstance(error, InputError | OSError):
            raise
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()

"""Telling an audience what a journal says, as if its study ran here."""

import sys
from contextlib import suppress
from pathlib import Path
from time import monotonic, sleep, time

from sim.core.errors import InputError
from sim.core.followed import refuse_followed
from sim.study.journal import JOURNAL, JOURNAL_SECONDS, Standing, read_journal
from sim.study.store import TRIALS_FOLDER
from sim.ui.dashboard.board import Board
from sim.ui.progress import Progress, as_clock
from sim.ui.session import audience_for
from sim.ui.terminal import console, say, show

START_SECONDS = 15  # A study that was started a moment ago has no journal yet.
LAUNCH_SECONDS = 5  # Nor has it a folder at first, and the latest there is then an older one.
SILENT_SECONDS = 60


class Relay:
    def __init__(self, folder: Path, audience: Progress) -> None:
        self.folder, self.audience = folder, audience
        self._command, self._told, self._remark = "", 0, ""

    def tell(self, standing: Standing) -> None:
        audience = self.audience
        if standing.command != self._command:  # The study may have been started again.
            self._command, self._told = standing.command, standing.kept
            audience.begin(standing.outline, dict(standing.records(self.folder, 0, standing.kept)))
        self._set_clocks(standing)
        last = dict([standing.last] if standing.last else [])
        for run, record in standing.records(self.folder, self._told):
            self._set_clocks(standing)
            audience.finish(run, record, last.get(run))
        self._told, ended = len(standing.ended), set(standing.ended)
        for run, glimpse in standing.running:
            if run not in ended:
                audience.glimpse(run, glimpse)
        self._remark_on(standing)

    def _set_clocks(self, standing: Standing) -> None:
        self.audience.elapsed.seconds, self.audience.working.seconds = standing.elapsed, standing.working

    def _remark_on(self, standing: Standing) -> None:
        remark = "The study is paused." if standing.paused and not standing.closed else ""
        with suppress(OSError):
            silence = time() - (self.folder / JOURNAL).stat().st_mtime
            if silence > SILENT_SECONDS and not standing.closed:
                since = as_clock(silence - silence % SILENT_SECONDS)
                remark = f"No news for over {since}. The study may have been killed."
        if remark and (remark != self._remark or isinstance(self.audience, Board)):  # A glimpse wipes it.
            self.audience.note(remark)
        self._remark = remark


def follow_journal(place: Path, live: bool) -> None:
    folder, standing = _found(place, START_SECONDS)
    try:
        with audience_for(live, controls=()) as audience:
            relay = Relay(folder, audience)
            relay.tell(standing)
            while not standing.closed:
                sleep(JOURNAL_SECONDS / 2)
                if not folder.is_dir():
                    raise InputError(f"{folder} is no longer there")
                relay.tell(standing := read_journal(folder) or standing)
                if standing.closed and audience.complete and folder.name == TRIALS_FOLDER:
                    sleep(JOURNAL_SECONDS)  # Tuning is over, and the study itself begins.
                    folder, standing = _found(folder.parent, START_SECONDS)
                    (relay := Relay(folder, audience)).tell(standing)
    except KeyboardInterrupt:
        say(f"The study was left as it is. To come back: oilo watch {folder}")
    else:
        _say_how_it_ended(folder, audience)


def print_standing(place: Path) -> None:
    folder, standing = _found(place, 0)
    board, screen = Board(None, controls=()), console()
    Relay(folder, board).tell(standing)
    if screen.encoding.startswith("utf"):
        screen.print(board.picture(*(screen.size if sys.stdout.isatty() else (100, 32))), crop=False)
    else:
        show(f"{board.status()}  {board.message}")
    if standing.closed:
        _say_how_it_ended(folder, board)


def _say_how_it_ended(folder: Path, audience: Progress) -> None:
    if audience.complete:
        say(f"The study has ended. Results are in {folder}. For figures: oilo report {folder}")
    else:
        say(f"The study stopped before its end. To carry on, run it again with --out {folder}")


def _found(place: Path, patience: float) -> tuple[Path, Standing]:
    refuse_followed(place)
    began = monotonic()
    deadline, has_said = began + patience, False
    while True:
        folder = _latest_study(place)
        standing = read_journal(folder)
        may_be_outdated = standing and standing.closed and folder != place
        if standing and not (may_be_outdated and monotonic() < min(deadline, began + LAUNCH_SECONDS)):
            return folder, standing
        if monotonic() >= deadline or place.is_file():
            break
        if not has_said:
            say(f"Waiting for a study to start in {place}.")
        has_said = True
        sleep(JOURNAL_SECONDS / 2)
    if (folder / "study.json").exists():
        raise InputError(f"no study is running in {folder}. For its figures: oilo report {folder}")
    raise InputError(f"there is no study in {place}. Name the folder that `oilo run` has as --out")


def _latest_study(place: Path) -> Path:
    """Of those in a place or in its folders, the newest that is under way, or else the last to end."""
    depths = ("", "*/", f"*/{TRIALS_FOLDER}/")
    written = {
        path.parent: path.stat().st_mtime for depth in depths for path in place.glob(f"{depth}study.json")
    }
    return max(written, key=lambda folder: (_is_under_way(folder), written[folder]), default=place)


def _is_under_way(folder: Path) -> bool:
    news = next(filter(Path.exists, (folder / JOURNAL, folder / "study.json")))
    if time() - news.stat().st_mtime > SILENT_SECONDS:
        return False
    standing = read_journal(folder)
    return not (standing and standing.closed)

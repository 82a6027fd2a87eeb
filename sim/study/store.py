"""A results folder that a study is writing to."""

import os
from collections.abc import Callable
from datetime import datetime
from itertools import count
from pathlib import Path
from re import sub
from typing import Self

from filelock import BaseFileLock, FileLock, Timeout

from sim.analysis.folder import (
    Manifest,
    read_manifest,
    read_record,
    run_path,
    tables_in,
    write_csv,
    write_manifest,
    write_record,
)
from sim.analysis.report_files import withdraw_report
from sim.analysis.tables import TABLES, Tables
from sim.core.errors import InputError, RunError
from sim.core.files import UNFINISHED, replacing
from sim.engine.record import Record
from sim.study.inputs import digest_of
from sim.study.manifest import differences, manifest_of, with_tuning_notes
from sim.study.study import Run, Study

TRIALS_FOLDER = "tuning"
_OURS = ("runs", "summary.csv", *(f"{name}.parquet" for name in TABLES))


class OtherResultsError(InputError):
    """A folder's results were made in another way. Each difference has a line of the message."""


class Store:
    """Entering takes the folder's lock, and refuses a folder whose results were made in another way.

    The files under runs/ are the truth. The tables are made from them, and study.json says whether they
    are up to date.
    """

    def __init__(self, folder: Path, study: Study, note: Callable[[str], None] = lambda _: None) -> None:
        self.folder = folder
        self.study = study
        self.note = note
        self._has_saved = False
        self.asked = manifest_of(study)
        self.manifest = dict(self.asked)  # This also covers what earlier commands asked for.

    def __enter__(self) -> Self:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._lock = locked(self.folder)
            try:
                self._adopt()
            except BaseException:
                self._lock.release()
                raise
        except FileExistsError as error:
            raise InputError(f"{error.filename} is a file; results need a folder") from None
        except OSError as error:
            raise RunError(f"cannot write to {self.folder}: {error.strerror}") from None
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def _adopt(self) -> None:
        folder = self.folder
        if not (folder / "study.json").exists():
            for name in filter(lambda name: (folder / name).exists(), _OURS):
                raise InputError(f"{folder} already has {name}, but no study.json; choose another folder")
        elif (stored := read_manifest(folder)) and self._has_results():
            if found := differences(stored, self.manifest, self.study):
                listed = "".join(f"\n  {line}" for line in found[:12])
                raise OtherResultsError(
                    f"{folder} holds results that were made in another way:{listed}\n"
                    "Nothing there was changed. Choose another folder, or undo the difference"
                )
            self._keep_the_rest_of(stored)
            self.manifest["summary_csv"] = stored.get("summary_csv")
        write_manifest(folder, self.manifest | {"tables": "stale"})
        (folder / "runs").mkdir(exist_ok=True)
        for draft in (*folder.glob(f".*{UNFINISHED}"), *folder.glob(f"runs/.*{UNFINISHED}")):
            draft.unlink()

    def _has_results(self) -> bool:
        return any(self.folder.glob("runs/*.npz")) or (self.folder / "summary.csv").exists()

    def _keep_the_rest_of(self, stored: Manifest) -> None:
        """Runs that this command does not ask for stay in the folder, and in its tables."""
        earlier = {point["id"]: point for point in stored["points"]}
        points = [
            point
            | {"replications": max(point["replications"], earlier.pop(point["id"], point)["replications"])}
            for point in self.asked["points"]
        ]
        self.manifest["points"] = points + list(earlier.values())
        if earlier:
            self.manifest["learners"] = list(dict.fromkeys(self.manifest["learners"] + stored["learners"]))
            self.manifest["inputs"] = stored["inputs"] | self.manifest["inputs"]

    def _path(self, run: Run) -> Path:
        return run_path(self.folder, self.asked["points"][run.point], run.replication)

    def records(self) -> dict[Run, Record]:
        return {run: record for run in self.study.runs if (record := read_record(self._path(run)))}

    def save(self, run: Run, record: Record) -> None:
        if not self._has_saved:
            self._withdraw_report()
            self._has_saved = True
        write_record(self._path(run), record)

    def _withdraw_report(self) -> None:
        if withdraw_report(self.folder):
            self.note(
                f"New runs outdate the report, so it was removed. To remake it: oilo report {self.folder}"
            )

    def publish(self, tables: Tables) -> None:
        if self._has_saved:  # A report may have been made while the study ran.
            self._withdraw_report()
        if self.manifest["points"] != self.asked["points"]:
            tables = tables_in(self.folder, self.manifest)
        self._write_summary(tables)
        for name in TABLES:
            with replacing(self.folder / f"{name}.parquet") as file:
                getattr(tables, name).to_parquet(file, index=False)
        write_manifest(self.folder, self.manifest | {"tables": "current"})

    def _write_summary(self, tables: Tables) -> None:
        """The one table that people open and save. If it is not as it was written, it is moved aside."""
        path = self.folder / "summary.csv"
        if path.is_file() and digest_of(path) != self.manifest.get("summary_csv"):
            names = (path.with_stem(f"summary-edited{f'-{n}' * (n > 1)}") for n in count(1))
            aside = next(name for name in names if not os.path.lexists(name))
            try:
                path.rename(aside)
            except OSError as error:
                raise RunError(f"cannot move the edited {path} aside: {error.strerror}") from None
            self.note(f"summary.csv had been edited, so that version is now {aside}")
        write_csv(path, tables.summary)
        self.manifest["summary_csv"] = digest_of(path)

    def note_tuning(self, tuned: Study) -> None:
        self.asked, self.manifest = (with_tuning_notes(each, tuned) for each in (self.asked, self.manifest))


def locked(folder: Path) -> BaseFileLock:
    """The system's own lock, which ends with its process however that ends."""
    lock = FileLock(folder / ".oilo-lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"another command is writing to {folder}; wait for it, or choose another folder"
        ) from None
    except NotImplementedError:
        raise RunError(f"cannot lock {folder}: its file system has no locks; choose another folder") from None
    return lock


def new_folder(name: str) -> Path:
    """Make a folder under results/ that no other command has."""
    stem = sub(r"[^\w-]+", "-", name)[:50].strip("-") or "study"
    for attempt in count(1):
        folder = Path(
            "results", f"{stem}-{datetime.now():%Y%m%d-%H%M%S}{f'-{attempt}' if attempt > 1 else ''}"
        )
        try:
            folder.mkdir(parents=True)
            break
        except FileExistsError:
            continue
        except OSError as error:
            raise RunError(
                f"cannot make {folder}: {error.strerror}. Name another folder with --out"
            ) from None
    return folder

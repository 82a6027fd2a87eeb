"""The files of a results folder, each written whole or not at all."""

import json
from pathlib import Path
from typing import Any
from zipfile import BadZipFile
from zlib import error as ZlibError  # noqa: N812

import numpy as np
lazy from pandas import DataFrame

from sim.analysis.tables import TABLES, WORLD_TABLES, Tables
from sim.core.errors import InputError
from sim.core.files import replacing
from sim.core.followed import refuse_followed
from sim.core.wording import inert
from sim.engine.record import Columns, Record

FORMAT = 1

Manifest = dict[str, Any]


def write_manifest(folder: Path, manifest: Manifest) -> None:
    with replacing(folder / "study.json") as file:
        file.write(json.dumps(manifest, indent=1).encode())


def read_manifest(folder: Path) -> Manifest:
    path = folder / "study.json"
    try:
        manifest = json.loads(path.read_bytes())
    except OSError as error:
        refuse_followed(folder)
        raise InputError(f"{folder} is not a results folder: study.json: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}") from None
    if not isinstance(manifest, dict) or not isinstance(manifest.get("format"), int):
        raise InputError(f"{path} was not written by oilo")
    if manifest["format"] > FORMAT:
        raise InputError(f"{path} has format {manifest['format']}, from a later release; upgrade oilo-sim")
    for key in ("name", "scenario", "notes", "learners", "python", "versions", "inputs", "points"):
        if key not in manifest:
            raise InputError(f"{path} is damaged: it has no '{key}'")
    return manifest


def run_path(folder: Path, point: dict[str, Any], replication: int) -> Path:
    return folder / "runs" / f"{point['id']}-{replication}.npz"


def write_record(path: Path, record: Record) -> None:
    summary = np.frombuffer(json.dumps(record.summary).encode(), np.uint8)
    tables: dict[str, Any] = {name: _packed(getattr(record, name)) for name in TABLES[1:]}
    with replacing(path) as file:
        np.savez_compressed(file, summary=summary, **tables)


def read_record(path: Path) -> Record | None:
    """None if it is missing or damaged, since either way the run must be made again."""
    try:
        with np.load(path) as arrays:
            summary = json.loads(arrays["summary"].tobytes())
            stored = (name for name in TABLES[1:] if name in arrays or name not in WORLD_TABLES)
            return Record(summary, **{name: _unpacked(arrays[name]) for name in stored})
    except FileNotFoundError, BadZipFile, ZlibError, EOFError, KeyError, ValueError:
        return None


def _packed(columns: Columns) -> np.ndarray:
    plain = [column.astype(str) if column.dtype == object else column for column in columns.values()]
    layout = [(key, column.dtype) for key, column in zip(columns, plain, strict=True)]
    return np.rec.fromarrays(plain, layout) if columns else np.empty(0)


def _unpacked(table: np.ndarray) -> Columns:
    return {
        key: _shared(table[key]) if table[key].dtype.kind == "U" else table[key].copy()
        for key in table.dtype.names or ()
    }


def _shared(texts: np.ndarray) -> np.ndarray:
    """One Python string for each stretch of equal ones."""
    starts = np.append(True, texts[1:] != texts[:-1])[: len(texts)]
    return texts[starts].astype(object)[starts.cumsum() - 1]


def tables_in(folder: Path, manifest: Manifest) -> Tables:
    """The tables of every run that a folder has."""
    found = (
        (index, read_record(run_path(folder, point, replication)))
        for index, point in enumerate(manifest["points"])
        for replication in range(point["replications"])
    )
    return Tables(
        [point["labels"] for point in manifest["points"]], [(at, each) for at, each in found if each]
    )


def write_csv(path: Path, table: DataFrame) -> None:
    texts = {key: table[key].map(inert, na_action="ignore") for key in table if table[key].dtype.kind == "O"}
    with replacing(path) as file:
        table.assign(**texts).rename(columns=inert).to_csv(file, index=False)

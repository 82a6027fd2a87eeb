"""Saving a fit. docs/fitting.md gives the format: a zip archive of JSON, Parquet and .npy, with no pickle."""

import io
import json
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sim.core import limits
from sim.core.errors import InputError, RunError
from sim.core.files import replacing
from sim.core.followed import refuse_followed
from sim.data.logs.sample import Sample
from sim.fitting.estimate import Estimate, Noise
from sim.fitting.fitted import FittedModel
from sim.fitting.keys import Estimation, checked
from sim.fitting.models.catalogue import model_class
from sim.fitting.online import Online

FORMAT, VERSION = "oilo-fit", 1
FILE = "fit.zip"
TABLES = ("situations", "rows", "values")
SOURCES = {"file", "table", "shelf", "network", "nodes", "program"}  # A saved fit refers to no other file.


def save_fit(fit: FittedModel, path: Path) -> Path:
    """Write the file whole or not at all."""
    model, estimate, sample = fit.model, fit.estimate, fit.model.sample
    description = {
        "format": FORMAT,
        "version": VERSION,
        "model": model.form,
        "keys": model.keys.model_dump(exclude=SOURCES, exclude_defaults=True),
        "shelf": model.keys.shelf is not None,
        "setting": model.setting(),
        "options": fit.options.model_dump(),
        "sample": {"notes": sample.notes, "settled": sample.settled, "source": sample.source},
        "columns": model.columns,
        "identifiable": model.identifiable.tolist(),
        "errors": estimate.errors,
        "noise": {"option": estimate.noise.option, "lapse": estimate.noise.lapse},
        "holdout": None
        if fit.holdout is None
        else json.loads(fit.holdout.to_json(orient="index", double_precision=15)),
        "online": fit.online and asdict(fit.online),
    }
    arrays = {name: getattr(estimate, name) for name in ("weights", "draws", "tastes", "offsets")}
    target = path / FILE if path.is_dir() or not (path.suffix or path.exists()) else path
    try:
        if target.is_file() and target.stat().st_size and not _is_fit(target):
            raise InputError(f"{target} is not a saved fit, so it was not replaced. Choose another name")
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr(
                "fit.json", json.dumps(description, default=np.generic.item), zipfile.ZIP_DEFLATED
            )
            for name in TABLES:
                table = getattr(sample, name)
                table = table.drop(columns="item", errors="ignore") if model.form == "pairs" else table
                archive.writestr(f"{name}.parquet", table.to_parquet(index=False))
            for name, array in (arrays | {"deviations": estimate.noise.weights}).items():
                if array is not None:
                    with archive.open(f"{name}.npy", "w") as member:
                        np.save(member, array, allow_pickle=False)
    except (OSError, RunError) as error:
        raise InputError(
            f"{target}: cannot save the fit: {getattr(error.__cause__ or error, 'strerror', error)}"
        ) from None
    return target


def _is_fit(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return "fit.json" in archive.namelist()
    except zipfile.BadZipFile:
        return False


def read_fit[Kind: FittedModel](path: Path, kind: type[Kind]) -> Kind:
    if (path / "study.json").is_file() and not (path / FILE).exists():
        raise InputError(f"{path} holds a run or an earlier release's fit, and no model. Fit the log again")
    file = path / FILE if path.is_dir() else path
    if not file.exists():
        refuse_followed(path)
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(each.file_size for each in archive.infolist()) > limits.DATA_FILE_BYTES:
                raise ValueError(f"it unpacks to more than {limits.DATA_FILE_BYTES:,} bytes")
            description = json.loads(archive.read("fit.json"))
            if description["format"] != FORMAT:
                raise ValueError("it has another format")
            if description["version"] > VERSION:
                raise InputError(
                    f"its format is version {description['version']}; upgrade oilo-sim to read it"
                )
            return _restored(description, archive, kind)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    except OSError as error:
        raise InputError(f"{file}: cannot be read: {error.strerror or error}") from None
    except (zipfile.BadZipFile, zlib.error, LookupError, TypeError, ValueError, EOFError) as error:
        raise InputError(f"{file} is not a saved fit, or is damaged: {error}") from None


def _restored[Kind: FittedModel](
    description: dict[str, Any], archive: zipfile.ZipFile, kind: type[Kind]
) -> Kind:
    def array(name: str) -> Any:
        is_there = f"{name}.npy" in archive.namelist() or name in ("weights", "draws")
        return np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False) if is_there else None

    situations, rows, values = (
        pd.read_parquet(io.BytesIO(archive.read(f"{name}.parquet"))) for name in TABLES
    )
    sample = Sample(situations, rows, values.reindex(rows.index), **description["sample"])
    keys = {key: value for key, value in description["keys"].items() if key not in SOURCES}
    # Empty tables stand for those that were read.
    keys |= {"table": pd.DataFrame(), "shelf": pd.DataFrame() if description["shelf"] else None}
    model = model_class(description["model"]).restored(keys, sample, description["setting"])
    model.identifiable = np.array(description["identifiable"], np.bool_)
    noise = Noise(**description["noise"], weights=array("deviations"))
    estimate = Estimate(
        description["errors"], array("weights"), array("draws"), noise, array("tastes"), array("offsets")
    )
    if model.columns != description["columns"] or estimate.weights.shape != (len(model.columns),):
        raise ValueError("its weights do not match its sample")
    fit = kind(model, checked(Estimation, description["options"]), estimate)
    fit.online = description["online"] and Online(**description["online"])
    if description["holdout"]:
        fit.holdout = pd.DataFrame.from_dict(description["holdout"], orient="index").apply(pd.to_numeric)
    return fit

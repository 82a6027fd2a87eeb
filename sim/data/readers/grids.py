"""Velocity models: a grid of positive numbers, as text, as a NumPy file or raw."""

import io
import re
from pathlib import Path
from typing import Any, Literal

import numpy as np

from sim.core.arrays import Matrix
from sim.core.errors import InputError
from sim.data.readers.files import LARGEST, kind_of, read_bytes, read_once, read_text


@read_once
def read_velocity(
    path: Path,
    shape: tuple[int, int] | None = None,
    order: Literal["columns", "rows"] | None = None,
    dtype: str | None = None,
) -> Matrix:
    """The model, with depth down its rows. A file that is a plain run of values needs its `shape`."""
    data = read_bytes(path)
    if kind_of(path) == ".npy" or data.startswith(np.lib.format.MAGIC_PREFIX):
        values = _from_npy(path, data)
    elif dtype:
        values = _from_raw(path, data, np.dtype(dtype))
    elif re.search(rb"[\0-\x08]|[\x80-\xff]", re.sub(rb"#.*", b"", data[3:4096])):
        raise InputError(
            f"{path}: this is not text. For raw numbers, give their type and layout, "
            "as in `dtype: float32` and `shape: [rows, columns]`"
        )
    else:
        values = _from_text(path, shape)
    if values.ndim == 2 and min(values.shape) > 1 and shape in (None, values.shape):
        return values
    if shape is None:
        raise InputError(f"{path}: its {values.size:,} values are not a grid. Give `shape: [rows, columns]`")
    if kind_of(path) == ".npy" and values.ndim == 2 and min(values.shape) > 1 and values.shape != shape[::-1]:
        raise InputError(f"{path}: it is {values.shape[0]} by {values.shape[1]}, unlike `shape`")
    if values.size != shape[0] * shape[1]:
        raise InputError(
            f"{path}: it holds {values.size:,} values, but `shape` {shape[0]} by {shape[1]} "
            f"needs {shape[0] * shape[1]:,}"
        )
    by_columns, by_rows = values.ravel().reshape(shape, order="F"), values.reshape(shape)
    if order is None and values.size >= 100 and _roughness(by_columns) > 2 * _roughness(by_rows):
        raise InputError(
            f"{path}: read down its columns, the model is far rougher than along its rows. "
            "Check `shape`, and set `order` to rows or columns"
        )
    return by_rows if order == "rows" else by_columns


def _roughness(model: Matrix) -> float:
    return float(sum(np.abs(np.diff(model, axis=axis)).sum() for axis in (0, 1)))


def _is_velocity(value: Any) -> Any:
    return (value >= 1 / LARGEST) & (value <= LARGEST)


def _from_raw(path: Path, data: bytes, dtype: np.dtype) -> Matrix:
    if not data or len(data) % dtype.itemsize:
        raise InputError(f"{path}: its {len(data):,} bytes are not a run of {dtype} numbers")
    with np.errstate(invalid="ignore"):
        values = np.frombuffer(data, dtype).astype(float)
    # Bytes read in the wrong order are still numbers, but of wild sizes.
    if len(wrong := np.flatnonzero(~((values > 1e-6) & (values < 1e9)))):
        raise InputError(
            f"{path}, value {wrong[0] + 1:,}: {values[wrong[0]]:g} is no velocity. "
            f"Check `dtype`; the other byte order is '{dtype.newbyteorder().str}'"
        )
    return values


def _from_npy(path: Path, data: bytes) -> Matrix:
    try:
        values = np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
    except Exception as error:  # A damaged header can fail in many ways.
        raise InputError(f"{path}: not a .npy file of numbers: {error}") from None
    if values.dtype.kind not in "iuf" or values.ndim not in (1, 2):
        raise InputError(f"{path}: expected a grid of numbers, not {values.dtype} of shape {values.shape}")
    if len(wrong := np.argwhere(~_is_velocity(values := values.astype(float)))):
        place = wrong[0].tolist()
        raise InputError(
            f"{path}, at {place}: a velocity must be above zero and finite, not {values[*place]}"
        )
    return values


def _from_text(path: Path, shape: tuple[int, int] | None) -> Matrix:
    content, rows = re.sub('#.*|"', "", read_text(path)), []
    # Commas are decimal marks where something else parts the values.
    decimal = re.search(r";|\d,\d+[ \t]+\d", content) or (
        shape and len(content.split()) == shape[0] * shape[1] and not re.search(r",\s", content)
    )
    marked = re.findall(r"\b\d++[.,]\d+" if ";" in content else r"\b\d++,\d+", content.replace(";", " "))
    if decimal and marked and all(re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", value) for value in marked):
        raise InputError(f"{path}: '{marked[0]}' may have a mark between thousands. Write it without one")
    for line, text in enumerate(content.split("\n"), 1):
        if re.search(r"(^|[,;])\s*[,;]\s*\d", text) and not shape:
            raise InputError(f"{path}, line {line}: a cell is empty")
        try:
            row = list(map(float, text.replace(";", " ").replace(",", "." if decimal else " ").split()))
        except ValueError:
            raise InputError(f"{path}, line {line}: expected numbers, not {text.strip()!r:.40}") from None
        if wrong := [value for value in row if not _is_velocity(value)]:
            raise InputError(f"{path}, line {line}: a velocity must be above zero and finite, not {wrong[0]}")
        if row:
            rows.append(row)
    if not rows:
        raise InputError(f"{path}: the file holds no values")
    return np.array(rows) if len(set(map(len, rows))) == 1 else np.concatenate(rows)

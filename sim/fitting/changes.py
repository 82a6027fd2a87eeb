"""What-if changes, such as `fare[train] * 1.2`."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from sim.core.errors import InputError, did_you_mean
from sim.data.logs.expressions import Expression
from sim.data.logs.keys import split
from sim.data.logs.sample import positions

Change = str | Sequence[str]
AVAILABLE = "available"
_FORM = re.compile(r"(`.+?`|.+?)\s*(?:\[(.+)\])?\s*(?:(=)|([-+*/])=?)(?![^\[]*\])(.+)", re.DOTALL)
_PERCENTAGE = re.compile(r"(`.+?`(?:\s*\[.+\])?|[^-+*/=\[]+?(?:\[.+\])?)\s*([-+])=?\s*(\d*\.?\d+)\s*%")


def changed(values: pd.DataFrame, items: pd.Series | None, change: Change) -> pd.DataFrame:
    """Each change is a column, perhaps some alternatives in brackets, and what to do to it.

    The result has the column `available` too, so that `available[bus] = 0` withdraws the bus.
    """
    values = values.assign(**{AVAILABLE: values.get(AVAILABLE, 1.0)})
    for text in (
        part for each in ([change] if isinstance(change, str) else change) for part in split(each, ";")
    ):
        if not (form := _FORM.fullmatch(text)):
            raise InputError(
                f"cannot read the change '{text}'. Write it as fare[train] * 1.2, or as fare = 0"
            )
        column = _column(values, form[1].strip("`"), text)
        if share := _PERCENTAGE.fullmatch(text):
            factor = 1 + float(share[2] + share[3]) / 100
            raise InputError(f"the change '{text}' has a percentage. Write it as {share[1]} * {factor:g}")
        formula = Expression(form[5] if form[3] else f"`{column}` {form[4]} {form[5]}")
        inputs = pd.DataFrame(
            {name: values[_column(values, name, text)] for name in formula.columns}, values.index
        )
        rows = _rows(items, form[2], text) if form[2] else np.ones(len(values), np.bool_)
        values[column] = np.where(rows, formula.evaluate(inputs)[:, 0], values[column])
        if not np.isfinite(values[column]).all():
            raise InputError(f"the change '{text}' gives numbers that are not finite")
    return values


def _column(values: pd.DataFrame, name: str, text: str) -> str:
    numeric = list(values.select_dtypes("number"))
    if (place := numeric.index(name) if name in numeric else positions([name], numeric)[0]) < 0:
        raise InputError(
            f"in the change '{text}', the fit has no numbers called '{name}'. {did_you_mean(name, numeric)}"
        )
    return str(numeric[place])


def _rows(items: pd.Series | None, names: str, text: str) -> np.ndarray:
    if items is None:
        raise InputError(
            f"the change '{text}' names an alternative, so the fit needs the `alternative` column"
        )
    known = list(items.unique())
    wanted = (
        [names] if positions([names], known)[0] >= 0 else [name.strip("'\"") for name in split(names, ",")]
    )
    for name in np.array(wanted)[positions(wanted, known) < 0]:
        raise InputError(f"in the change '{text}', there is no '{name}'. {did_you_mean(name, known)}")
    return positions(items, wanted) >= 0

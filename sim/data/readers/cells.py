"""Numbers and dates as people and spreadsheets spell them, a column at a time."""

import warnings
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import pandas as pd
lazy from pandas.tseries.api import guess_datetime_format

from sim.core.arrays import Flags, Vector

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", ".", "–", "—")
WORDS = {
    **dict.fromkeys(MISSING, "nan"),
    **dict.fromkeys(("yes", "y", "true", "t", "x", "✓"), "1"),
    **dict.fromkeys(("no", "n", "false", "f"), "0"),
}
PLAIN = r"^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)$"
EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"  # 1,234 may be a little over one, or over a thousand.
# Numbers in which the decimal mark is a point, or a comma. Both take in those that match EITHER.
WITH_MARK = {
    ".": r"^[-+]?(\d*\.\d+([eE][-+]?\d+)?|[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?)$",
    ",": r"^[-+]?(\d*,\d+([eE][-+]?\d+)?|[1-9]\d{0,2}(\.\d{3})+(,\d*)?)$",
}


class CellError(ValueError):
    def __init__(self, wrong: Flags, cause: str) -> None:
        super().__init__(cause)
        self.rows = wrong.nonzero()[0]


def matches(texts: pa.Array, pattern: str) -> Flags:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)


def decimal_marks(texts: pa.Array) -> set[str]:
    """The marks that some of these numbers can only be read with."""
    plain = pc.filter(texts, ~matches(texts, EITHER))
    return {mark for mark, pattern in WITH_MARK.items() if matches(plain, pattern).any()}


def numbers(texts: pa.Array, usual_marks: Callable[[str], set[str]]) -> Vector:
    """NaN where a cell is empty. `usual_marks` is asked about a value that its own column leaves open."""
    marked = pc.filter(texts, pc.or_(*(pc.match_substring(texts, mark) for mark in ".,")))
    if not len(marked) or not matches(marked[:100], EITHER).all():
        # In most columns the one mark is plainly a decimal mark, and there is nothing else to undo.
        pointed = (
            texts
            if pc.any(pc.match_substring(marked, ".")).as_py()
            else pc.replace_substring(texts, ",", ".")
        )
        with suppress(pa.ArrowInvalid):
            return pc.if_else(pc.equal(texts, ""), "nan", pointed).cast(pa.float64()).to_numpy()
    texts = pc.utf8_lower(texts)
    letters = [found for pair in ("[yn]", "[tf]", "x") if (found := matches(texts, f"^{pair}$")).any()]
    if len(letters) > 1:  # Beside T or X, a Y names a class, and is no yes.
        raise CellError(letters[-1], "is not a number")
    texts = pc.coalesce(pa.array(WORDS.values()).take(pc.index_in(texts, pa.array(WORDS))), texts)
    percent = matches(texts, r"\d[\s\pZ]*%$")
    if matches(texts, r"[^-+.,0-9aefin]").any():
        for pattern, plain in (
            (r"^([-+−(]?)\p{Sc}[\s\pZ]*|[\s\pZ]*[\p{Sc}%]$", r"\1"),
            (r"[\s\pZ'’](\d{3})", r"\1"),
            (r"^−(.*)$|^\((.*)\)$", r"-\1\2"),
        ):
            texts = pc.replace_substring_regex(texts, pattern, plain)
    with_comma = matches(texts, WITH_MARK[","])
    if (either := matches(texts, EITHER)).any():
        example = texts[int(either.argmax())].as_py()
        marks = decimal_marks(texts) or usual_marks(example)
        if len(marks) != 1:
            whole = example.replace(",", "").replace(".", "")
            raise CellError(
                either,
                f"may mean {whole} or {int(whole) / 1000}. Save the numbers with no mark between thousands, "
                "and with four decimals",
            )
        with_comma[either] = marks == {","}
    texts = pc.if_else(
        with_comma,
        pc.replace_substring(pc.replace_substring(texts, ".", ""), ",", "."),
        pc.if_else(matches(texts, WITH_MARK["."]), pc.replace_substring(texts, ",", ""), texts),
    )
    if (wrong := ~matches(texts, PLAIN)).any():
        raise CellError(wrong, "is not a number")
    return pc.cast(texts, pa.float64()).to_numpy() / np.where(percent, 100, 1)


def days(texts: pa.Array) -> Vector:
    """Dates or times, in days since the earliest. NaN where a cell is empty."""
    codes, distinct = pd.factorize(texts.to_pandas())
    given = ~distinct.str.lower().isin(MISSING)
    example = distinct[given][0]

    def read(spelling: str, day_first: bool = False) -> pd.DatetimeIndex:
        return pd.to_datetime(
            distinct.where(given), format=spelling, dayfirst=day_first, utc=True, errors="coerce"
        )

    with warnings.catch_warnings(action="ignore"):  # pandas remarks on each guess.
        readings = [read("ISO8601")]
        if readings[0][given].hasnans:
            # A date that starts with two small numbers can be read both ways. With points, the day is first.
            starts = distinct.str.extract(r"^(?:[^\W\d]+,? )?(\d\d?)([-/.])(\d\d?)[-/.]").dropna()
            orders = [
                day_first
                for day_first, month in ((True, starts[2]), (False, starts[0]))
                if not (month.astype(int) > 12).any() and (day_first or not (starts[1] == ".").any())
            ]
            if not orders:
                raise CellError(given[codes], "is in a column with both day-first and month-first dates")
            readings = []
            for day_first in orders if len(starts) else [False]:
                reading = read(guess_datetime_format(example, dayfirst=day_first) or "mixed", day_first)
                readings.append(read("mixed", day_first) if reading[given].hasnans else reading)
    if (wrong := readings[0].isna() & given).any():
        raise CellError(wrong[codes], "is not a number or a date. Write dates as 2024-01-31 08:15")
    if (unsure := (readings[0] != readings[-1]) & given).any():
        raise CellError(unsure[codes], "may have the day or the month first. Write dates as 2024-01-31")
    return ((readings[0] - readings[0].min()) / pd.Timedelta(days=1)).to_numpy()[codes]

"""A long or wide table of choices that is read a block of lines at a time, passing over its bad rows.

The readers judge a column as a whole. So where a block ends depends on the text alone, and never on how
that arrived. The first block with any choices, the opening, settles the features and their units.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sim.core.arrays import Flags, Indices
from sim.core.errors import InputError, RowError
from sim.data.logs.choices import Choices
from sim.data.logs.expressions import TRANSFORMS
from sim.data.logs.keys import LogKeys
from sim.data.logs.reading import READERS
from sim.data.logs.situations import Situations
from sim.data.readers.sheets import Sheet, find_header, folded, is_one_row, split_rows
from sim.data.readers.tables import Table

LINES = 5000  # In a block. Changing it changes the estimates, and so the format of a follower's state.
ATTEMPTS = 100  # At reading a block, each without the rows that stopped the one before.


@dataclass
class Block:
    length: int  # The lines that it used up.
    choices: Choices | None = None
    faults: dict[int, str] = field(default_factory=dict)  # By line, one for each situation left out.


class _Forgiving(Situations):
    """Notes why each situation is left out. A column holds text only if it did in the opening."""

    def __init__(self, table: Table, keys: LogKeys, faults: dict[int, str], texts: set[str] | None) -> None:
        self._faults, self._allowed, self.texts = faults, texts, set[str]()
        super().__init__(table, keys)

    def reject(self, rows: Flags | Indices, column: str | None, cause: str | Callable[[int], str]) -> None:
        for row in rows.nonzero()[0] if rows.dtype == np.bool_ else rows:
            if self.valid[self.of_row[row]]:
                error = self.table.error(row, column, cause if isinstance(cause, str) else cause(row))
                self._faults[int(self.table.lines[row])] = str(error)
                self.valid[self.of_row[row]] = False

    def cells(self, column: str, may_be_text: bool, needed: Flags | bool = True) -> Any:
        is_allowed = self._allowed is None or column in self._allowed
        values = super().cells(column, may_be_text and is_allowed, needed)
        if not isinstance(values, np.ndarray):
            self.texts.add(column)
        return values


@dataclass(frozen=True)
class Opening:
    choices: Choices
    keys: LogKeys  # With those that it settled.
    texts: set[str]  # The columns that hold words.


class Blocks:
    def __init__(self, source: str, keys: LogKeys) -> None:
        _require_row_by_row(keys)
        self.source, self.keys = source, keys
        self._wanted = set(map(folded, keys.columns()))
        self.head: Sheet | None = None
        self.opening: Opening | None = None

    def read(self, lines: list[bytes], first: int, more: bool, ended: bool = False) -> Block:
        """`first` is the number of the first line. If there is `more`, the last situation is left for then.

        Unless the log has `ended`, that situation may lack rows, so it is not yet at fault.
        """
        block = Block(len(lines))
        if (table := self._table(lines, first, block.faults)) is None:
            return block
        (runs, is_bad), numbers = self._runs(table, block.faults), table.lines
        # A situation may go on after a bad row.
        final = max(runs[~is_bad].max(initial=0), min(runs[0] + 1, runs[-1])) if more else runs[-1]
        last = int(numbers[runs.searchsorted(final)]) if self.keys.situation else first + len(lines)
        if more and last > first:
            block.length = last - first
        elif more:
            raise InputError(f"{self.source}, line {first}: a situation may have up to {LINES - 1:,} rows")
        self._choose(table, runs, numbers < first + block.length, block)
        reported = sorted(line for line in block.faults if ended or line < last)
        places = runs[numbers.searchsorted(reported).clip(max=len(runs) - 1)]
        firsts = (reported[at] for at in np.unique(places, return_index=True)[1])
        block.faults = {line: block.faults[line].replace(f"{self.source}, line", "line") for line in firsts}
        return block

    def _table(self, lines: list[bytes], first: int, faults: dict[int, str]) -> Table | None:
        texts = b"\n".join(lines).decode("utf-8-sig", "replace").replace("\r", "").split("\n")
        if not any(map(str.strip, texts)):
            return None
        head = self.head = self.head or find_header(self.source, "\n".join(texts), self._wanted)
        start = max(first, int(head.lines[0]) + 1)
        texts, causes = texts[start - first :], {}
        for at, text in enumerate(texts):
            if '"' in text and not is_one_row(text, str(head.separator)):
                texts[at] = text.replace('"', "")[:1000]
                causes[start + at] = "a quotation mark is not closed on this line"
            elif "\ufffd" in text:
                causes[start + at] = "this is not UTF-8 text"
        above = replace(head, lines=np.array([start - 1]))
        sheet = split_rows(self.source, above, "\n".join(texts), self._wanted)
        for line, cause in (sheet.misshapen | causes).items():
            faults[int(line)] = f"{self.source}, line {line}: {cause}"
        with suppress(InputError):  # It has no rows.
            return Table(self.source, sheet)
        return None

    def _runs(self, table: Table, faults: dict[int, str]) -> tuple[Indices, Flags]:
        """A number for each stretch of rows with one id, and the rows whose ids cannot be trusted.

        Such a row in the midst of a stretch is part of it.
        """
        if not self.keys.situation:
            return np.arange(len(table)), np.zeros(len(table), np.bool_)
        ids, names = table.labels(self.keys.situation)
        is_bad = np.isin(table.lines, list(faults)) | (ids == (names.index("") if "" in names else -1))
        if self.keys.person:
            people, names = table.labels(self.keys.person)
            is_bad |= people == (names.index("") if "" in names else -1)
        for row in is_bad[1:-1].nonzero()[0] + 1:
            if ids[row - 1] == ids[row + 1]:
                ids[row] = ids[row - 1]
        starts = np.diff(ids, prepend=-1) != 0
        if self.keys.person:  # Each may number their situations from 1.
            starts[1:] |= (np.diff(people) != 0) & ~is_bad[1:] & ~is_bad[:-1]
        return starts.cumsum(), is_bad

    def _choose(self, table: Table, runs: Indices, wanted: Flags, block: Block) -> None:
        """Read the situations that have no fault, finding the faults as it goes."""
        faults, opening = block.faults, self.opening

        def sound() -> Flags:
            return wanted & ~np.isin(runs, runs[np.isin(table.lines, list(faults))])

        for _ in range(ATTEMPTS):
            (rest := copy(table)).keep(sound())
            try:
                if len(rest):
                    opening, block.choices = self._read(rest, faults)
                break
            except RowError as error:
                first, *others = map(int, error.lines)
                faults |= {
                    line: f"{self.source}, line {line}: a fault like line {first}'s" for line in others
                }
                faults[first] = str(error)
            except InputError:
                if len(rest) and np.isin(rest.lines, table.lines[sound()]).any():
                    raise
                break  # `where` kept no row, or every situation is at fault.
        else:
            cause = f"too many of the rows around it are bad; for one, {faults[first]}"
            faults |= {int(line): f"{self.source}, line {line}: {cause}" for line in table.lines[sound()]}
        if not self.opening and (wanted & ~sound()).sum() > wanted.sum() / 2:  # Then the options are wrong.
            raise InputError(f"most of the first rows are bad; for one, {faults[min(faults)]}")
        self.opening = opening

    def _read(self, table: Table, faults: dict[int, str]) -> tuple[Opening, Choices]:
        known = self.opening
        keys = known.keys if known else self.keys
        situations = _Forgiving(table, keys, faults, known.texts if known else None)
        sample = READERS[keys.form](situations, keys)
        choices = Choices(sample, keys, known.choices if known else None)
        settled = keys.model_copy(update=situations.guessed | sample.settled)
        return known or Opening(choices, settled, situations.texts), choices


def _require_row_by_row(keys: LogKeys) -> None:
    whole = "|".join(name for name in TRANSFORMS if name != "I")
    if found := re.search(rf"\b({whole})\s*\(", " ".join([*keys.features, keys.where or ""])):
        raise InputError(f"{found[1]}() needs the whole log. To follow one, use formulas that go row by row")

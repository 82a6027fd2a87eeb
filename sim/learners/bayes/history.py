"""Rounds as cuts, packed into a few arrays with room to spare."""

from typing import NamedTuple

import numpy as np

from sim.core.arrays import IndexMatrix, Indices, Matrix, Vector
from sim.core.kernels import kernel, subroutine
from sim.core.state import stored
from sim.learners.bayes.noise import KINDS

# The columns of `entries`. A row stands for WEIGHT rounds. The choice stood COPIES times on the list of
# options, or 0 times if its set is no list. A WITNESS counts as evidence of a change.
ROUND, WEIGHT, COPIES, WITNESS, CUTS, WIDTH, FIRST_COLUMN, FIRST_NUMBER, ENTRIES = range(9)
CUT_SHORT = -1  # In place of COPIES, where the search for rivals ran out of room.
# The columns of `notes`, after the log likelihood of each kind: that of their mixture; the squared step of
# the mean, and what the belief expected it to be; and the belief's variance along the first cut, relative to
# that of noise at level 1.
LOG_CHANCE, MOVED, EXPECTED, DOUBT, NOTES = range(KINDS, KINDS + 5)
ROWS, COLUMNS, NUMBERS = range(3)  # The places in `used`.


class Round(NamedTuple):
    """One row of a history, as views of its arrays."""

    columns: Indices  # Those on which some cut is not zero.
    cuts: Matrix  # The action minus each rival, on those columns.
    offsets: Vector  # Where the rivals are a sample, the correction to the utility of each.
    gradient: Vector  # Of the round's log likelihood in the margins z, when it was first learned.
    shift: Vector  # Its site is the factor exp(⟨shift, z⟩ − ⟨z, precision·z⟩/2).
    precision: Matrix


@stored("bayes.history")
class History(NamedTuple):
    entries: IndexMatrix
    notes: Matrix
    columns: Indices
    numbers: Vector
    used: Indices

    @classmethod
    def empty(cls) -> History:
        entries, columns = np.zeros((0, ENTRIES), np.int64), np.zeros(0, np.int64)
        return cls(entries, np.zeros((0, NOTES)), columns, np.zeros(0), np.zeros(3, np.int64))

    @property
    def rows(self) -> int:
        return int(self.used[ROWS])

    def with_room(self, rows: int, columns: int, numbers: int) -> History:
        """A history with the same rounds, which can take so much more."""
        return History(
            _grown(self.entries, self.used[ROWS], rows),
            _grown(self.notes, self.used[ROWS], rows),
            _grown(self.columns, self.used[COLUMNS], columns),
            _grown(self.numbers, self.used[NUMBERS], numbers),
            self.used,
        )

    def extended(self, other: History, first: int = 0) -> History:
        """With the rounds of another from row `first` on."""
        history = self
        while (first := _append(history, other, first)) < other.used[ROWS]:
            history = history.with_room(*other.used.tolist())
        return history


def _grown(array: np.ndarray, used: int, more: int) -> np.ndarray:
    if used + more <= len(array):
        return array
    larger = np.zeros((max(used + more, 2 * len(array)), *array.shape[1:]), array.dtype)
    larger[:used] = array[:used]
    return larger


@subroutine
def numbers_for(cuts: int, width: int) -> int:
    return cuts * (width + 3 + cuts)


@subroutine
def round_at(history: History, row: int) -> Round:
    entry, numbers = history.entries[row], history.numbers
    count, width, start = entry[CUTS], entry[WIDTH], entry[FIRST_NUMBER]
    vectors = start + count * width
    return Round(
        history.columns[entry[FIRST_COLUMN] : entry[FIRST_COLUMN] + width],
        numbers[start:vectors].reshape((count, width)),
        numbers[vectors : vectors + count],
        numbers[vectors + count : vectors + 2 * count],
        numbers[vectors + 2 * count : vectors + 3 * count],
        numbers[vectors + 3 * count : start + numbers_for(count, width)].reshape((count, count)),
    )


@subroutine
def add_row(history: History, count: int, width: int) -> int:
    """Make a blank row for so many cuts and columns. Returns its number, or −1 if there is no room."""
    used, size = history.used, numbers_for(count, width)
    is_full = used[COLUMNS] + width > len(history.columns) or used[NUMBERS] + size > len(history.numbers)
    if is_full or used[ROWS] == len(history.entries):
        return -1
    entry = history.entries[used[ROWS]]
    entry[CUTS], entry[WIDTH], entry[FIRST_COLUMN], entry[FIRST_NUMBER] = (
        count,
        width,
        used[COLUMNS],
        used[NUMBERS],
    )
    for at in range(used[NUMBERS], used[NUMBERS] + size):
        history.numbers[at] = 0.0
    used[ROWS], used[COLUMNS], used[NUMBERS] = used[ROWS] + 1, used[COLUMNS] + width, used[NUMBERS] + size
    return used[ROWS] - 1


@kernel
def _append(history: History, other: History, first: int) -> int:
    """Copy rows while there is room. Returns the first that was not copied."""
    for source in range(first, other.used[ROWS]):
        theirs = other.entries[source]
        row = add_row(history, theirs[CUTS], theirs[WIDTH])
        if row < 0:
            return source
        ours = history.entries[row]
        for field in range(CUTS):
            ours[field] = theirs[field]
        for field in range(NOTES):
            history.notes[row, field] = other.notes[source, field]
        for at in range(ours[WIDTH]):
            history.columns[ours[FIRST_COLUMN] + at] = other.columns[theirs[FIRST_COLUMN] + at]
        for at in range(numbers_for(ours[CUTS], ours[WIDTH])):
            history.numbers[ours[FIRST_NUMBER] + at] = other.numbers[theirs[FIRST_NUMBER] + at]
    return other.used[ROWS]

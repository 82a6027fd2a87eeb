import numpy as np
lazy from scipy import sparse

from sim.core.arrays import Flags, Indices, Matrix, Vector
from sim.core.params import InputFile, Name
from sim.sets.routes import Routes
from sim.worlds.base import WORLDS, RecordedWorld, Visit
from sim.worlds.tomography.cells import CellKeys, CellWorld
lazy from sim.data.readers.tables import Table, read_table

ENDS = ("source", "receiver")


@WORLDS.register("rays")
class RecordedRays(CellWorld, RecordedWorld):
    """Recorded seismic rays, as `tomography` exports them. The slowness behind them is unknown."""

    class Params(CellKeys):
        file: InputFile
        """A table: a ray's `source` and `receiver`, and its `length` in the cell at `row`, `column`."""
        ray: Name = "ray"
        """The column that tells which ray a row belongs to."""
        time: Name | None = None
        """The column of times. By default rays come in the table's order."""
        person: Name | None = None
        """The column that says whose ray it is, for a learner that tells people apart."""

    def start(self) -> None:
        keys = self.params
        self.lay_out(keys.cell_size or (1.0, 1.0))
        table = read_table(keys.file, [keys.ray, *ENDS, "row", "column", "length"])
        rays = table.labels(keys.ray)[0]
        _require(table, keys.ray, np.array(table.words(keys.ray)) != "", "the cell is empty")
        firsts = np.unique(rays, return_index=True)[1]
        ends = np.column_stack([_indices(table, name, len(self.roads.nodes)) for name in ENDS])
        _require(table, keys.ray, (ends == ends[firsts][rays]).all(axis=1), "this ray has other ends above")
        cells = _indices(table, "row", self.rows) * self.columns + _indices(table, "column", self.columns)
        lengths = table.numbers("length")
        _require(table, "length", lengths >= 0, "expected a length of zero or more")
        if keys.time:
            times = table.times(keys.time)
            _require(table, keys.time, times >= 0, "expected a time of zero or more")
            firsts = firsts[np.argsort(times[firsts], kind="stable")]
            self.times = times[firsts]
        self.length, self.trips = len(firsts), ends[firsts]
        self.lengths = sparse.csr_array((lengths, (rays, cells)), (len(firsts), self.dim))[rays[firsts]]
        self.people = np.array(table.words(keys.person), object)[firsts] if keys.person else None

    def action_sets(self, visit: Visit) -> Routes:
        rounds = slice(visit.first, visit.first + visit.count)
        sets = Routes(self.roads, self.trips[rounds])
        sets.people = None if self.people is None else self.people[rounds].tolist()
        return sets

    def replay(self, visit: Visit) -> Matrix:
        return 0.0 - self.lengths[visit.first : visit.first + visit.count].toarray()


def _require(table: Table, column: str, valid: Flags, cause: str) -> None:
    if not valid.all():
        raise table.error(int(valid.argmin()), column, cause)


def _indices(table: Table, column: str, count: int) -> Indices:
    numbers: Vector = table.numbers(column)
    valid = (numbers >= 1) & (numbers <= count) & (numbers % 1 == 0)
    _require(table, column, valid, f"expected a whole number from 1 to {count:,}")
    return numbers.astype(np.int64) - 1

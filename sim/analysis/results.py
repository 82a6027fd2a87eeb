"""A study's results, from a run or from a folder."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sim.analysis.folder import Manifest, read_manifest, tables_in
from sim.analysis.tables import TABLES, Selection, Tables
from sim.core.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


class Results:
    """The tables `summary`, `curves` and `estimates`, with statistics and plots of them."""

    def __init__(self, tables: Tables, describe: Callable[[], Manifest], folder: Path | None = None) -> None:
        self.tables = tables
        self.folder = folder
        self._describe = describe

    @property
    def summary(self) -> "DataFrame":
        """One row for each sweep point, replication, agent and learner."""
        return self.tables.summary

    @property
    def curves(self) -> "DataFrame":
        """The running totals at a bounded number of rounds."""
        return self.tables.curves

    @property
    def estimates(self) -> "DataFrame":
        """Each learner's last estimate beside the truth, a row for each coordinate."""
        return self.tables.estimates

    @cached_property
    def study(self) -> Manifest:
        """What study.json holds: the resolved scenario, the versions and the hashes of the input"""
        return self._describe()

    @property
    def swept(self) -> list[str]:
        """The columns of the swept keys."""
        return list(self.tables.columns.values())

    def at(self, *points: int) -> "Results":
        """The results of some sweep points, by their places in the sweep, counted from 0."""
        entries = self.study["points"]
        for point in points:
            if not isinstance(point, int) or not -len(entries) <= point < len(entries):
                raise InputError(f"there is no sweep point {point!r}; they run from 0 to {len(entries) - 1}")
        manifest = self.study | {"points": [entries[point] for point in points]}
        return Results(Selection(self.tables, list(points)), lambda: manifest, self.folder)

    def table(self, *columns: str) -> "DataFrame":
        """For each sweep point and learner: each column's mean, and half the width of its 95% interval."""
        from sim.analysis.statistics import means

        return means(self.summary, self.swept, columns)

    def differences(self, column: str = "shortfall", baseline: str | None = None) -> "DataFrame":
        """Each learner minus the baseline, paired by replication. By default that is each point's best."""
        from sim.analysis.statistics import paired_differences

        return paired_differences(self.summary, self.swept, column, baseline)

    def plot(self, what: str = "curves", **options: Any) -> "Figure":
        """A Matplotlib figure: `curves`, `cone`, `estimates`, `map`, `sweep` or `stress`.

        `point` picks one sweep point by its index. `curves` and `sweep` take `column` and `log`;
        `estimates` and `map` take `agent` and `replication`.
        """
        from sim.analysis.figures.catalogue import figure_of

        return figure_of(self, what, **options)

    def _repr_html_(self) -> str:
        return self.table().to_html(index=False, na_rep="", float_format="{:.4g}".format)

    def __repr__(self) -> str:
        return self.table().to_string(index=False, na_rep="", float_format="{:.4g}".format)


class _StoredTables(Tables):
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        import pandas as pd

        super().__init__([point["labels"] for point in manifest["points"]], [])
        for name in TABLES:
            setattr(self, name, pd.read_parquet(folder / f"{name}.parquet"))


def load(folder: str | Path) -> Results:
    """The results in a folder, also of a study that was stopped or is still going."""
    folder = Path(folder).expanduser()
    manifest = read_manifest(folder)
    if manifest.get("tables") == "current":
        try:
            return Results(_StoredTables(folder, manifest), lambda: manifest, folder)
        except (OSError, ValueError) as error:
            if not (folder / "runs").is_dir():
                raise InputError(f"{folder}: cannot read its tables: {error}") from None
    return Results(tables_in(folder, manifest), lambda: manifest, folder)

"""A study's results, from a run or from a folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

lazy import pandas as pd
lazy from matplotlib.figure import Figure

from sim.analysis.folder import Manifest, read_manifest, tables_in
from sim.analysis.tables import TABLES, WORLD_TABLES, Tables
from sim.analysis.view import ResultsView
from sim.core.errors import InputError
lazy from sim.analysis.crosstab import Crosstab
lazy from sim.analysis.figures.catalogue import figure_of
lazy from sim.analysis.latex import PaperTable


class Results(ResultsView):
    """A study's tables, with statistics and plots of them."""

    def plot(self, what: str = "curves", **options: Any) -> Figure:
        """A Matplotlib figure: `curves`, `cone`, `estimates`, `map`, `sweep`, `stress`, `outcomes`,
        `operators` or `world`.

        `point` picks one sweep point by its index, and `learners` some learners by name, in the order of
        the legend. `labels` is as for `latex`. `curves` and `sweep` take `column` and `log`; `curves` and
        `cone` take `x="time"`; `estimates` and `map` take `agent` and `replication`, and `world` the latter.
        `curves`, `sweep`, `cone` and `estimates` draw on your own axes if given `ax`.
        """
        return figure_of(self, what, **options)

    def latex(
        self,
        rows: str | Sequence[str] | None = None,
        columns: str | Sequence[str] | None = None,
        labels: Mapping[Any, str] | None = None,
    ) -> str:
        """A table for a paper: means with 95% intervals, and the best of each setting in bold.

        `rows` and `columns` each name `learner`, swept keys, or columns of the summary to show. `labels`
        gives other text for any of those, for a learner or for a swept value; there, `$...$` is mathematics.
        """
        return str(PaperTable(Crosstab(self, rows, columns), labels))


class _StoredTables(Tables):
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        super().__init__([point["labels"] for point in manifest["points"]], [])
        for name in TABLES:
            path = folder / f"{name}.parquet"
            if name not in WORLD_TABLES or path.exists():  # Release 0.1 took `replications` as it was.
                setattr(
                    self, name, pd.read_parquet(path).rename(columns={"replications": "sweep.replications"})
                )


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

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
lazy from pandas import DataFrame

lazy from sim.core.errors import InputError
lazy from sim.core.wording import inert, printable
lazy from sim.fitting.fit import load_fit
lazy from sim.fitting.summary import MOST_ROWS, percent
lazy from sim.ui.terminal import show, show_table

CHANGE = "Give the shares before and after this, as in 'fare[train] * 1.2'. May be repeated."
TABLE = "A table laid out as the fit's log was. By default that log itself."


def predict(
    folder: Annotated[Path, Argument(metavar="DIR", help="What `oilo fit` or `save` wrote.")],
    file: Annotated[Path | None, Argument(metavar="[FILE]", help=TABLE)] = None,
    change: Annotated[list[str] | None, Option(metavar="TEXT", help=CHANGE)] = None,
    best: Annotated[bool, Option("--best", help="Give the best action of each situation.")] = False,
    shelf: Annotated[Path | None, Option(metavar="FILE", help="Baskets: the prices on offer.")] = None,
    origin: Annotated[str | None, Option(metavar="COL", help="Routes: where each trip starts.")] = None,
    destination: Annotated[str | None, Option(metavar="COL", help="Routes: where each trip ends.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON, and not CSV or a table.")] = False,
) -> None:
    """Print a fit's predictions for a table, as CSV; or the shares before and after a change."""
    found, given = load_fit(folder), {"shelf": shelf, "origin": origin, "destination": destination}
    keys = {key: value for key, value in given.items() if value}
    for key in keys if file is None else ():
        raise InputError(f"--{key} describes FILE, so name a file")
    if not (file or change or (found.model.keys.situation and found.model.keys.alternative)):
        raise InputError("name a FILE to predict: the fitted log has no ids by which to tell its rows")
    if change:
        table = found.shares(file, change, **keys)
    elif best or found.model.predicts_actions:
        table = found.recommend(file, **keys).to_frame()
    else:
        table = found.predictions(file, **keys)
    table = table.reset_index(names=[name or "row" for name in table.index.names], allow_duplicates=True)
    if as_json:
        print(table.to_json(orient="records", indent=1))
    elif change:
        _show_shares(table)
    else:
        safe = table.map(
            lambda cell: cell if isinstance(cell, int | float) else inert(printable(_spelt(cell)))
        )
        safe.rename(columns=lambda name: inert(printable(name))).to_csv(sys.stdout, index=False)


def _spelt(action: Any) -> str:
    if isinstance(action, dict):
        return "; ".join(f"{amount:g} {product}" for product, amount in action.items())
    return action if isinstance(action, str) else " > ".join(map(str, action))


def _show_shares(table: DataFrame) -> None:
    shown = table.loc[table["difference"].abs().nlargest(MOST_ROWS).index.sort_values()]
    rows = [
        [
            name,
            percent(before),
            percent(after),
            f"{100 * moved:+z.1f}",
            f"{100 * lower:+z.1f} to {100 * upper:+z.1f}",
        ]
        for name, before, after, moved, lower, upper in shown.itertuples(index=False)
    ]
    show_table([str(table.columns[0]), "before", "after", "change, in points", "its 95% interval"], rows)
    if len(table) > MOST_ROWS:
        show(f"These are the {MOST_ROWS} that move most. --json gives all {len(table):,}.")

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from sim.ui import options

if TYPE_CHECKING:
    from sim.analysis.results import Results


def _text(metavar: str, purpose: str) -> Any:
    return Option(metavar=metavar, help=purpose)


def _flag(name: str, purpose: str) -> Any:
    return Option(f"--{name}", help=purpose)


def fit(
    file: Annotated[Path, Argument(metavar="FILE", help="CSV, TSV, either gzipped, Parquet or .xlsx.")],
    situation: Annotated[str | None, _text("COL", "Groups the rows of one choice. None if wide.")] = None,
    alternative: Annotated[str | None, _text("COL", "Names each row's alternative or product.")] = None,
    chosen: Annotated[str | None, _text("COL", "Marks or names the choice, or counts units bought.")] = None,
    features: Annotated[str | None, _text("A,B", "What to find weights for.")] = None,
    person: Annotated[str | None, _text("COL", "Says who chose.")] = None,
    constants: Annotated[bool, _flag("constants", "Give each alternative a weight of its own.")] = False,
    reference: Annotated[str | None, _text("NAME", "The alternative whose constant is zero.")] = None,
    relative_to: Annotated[str | None, _text("NAME", "Also give ratios to this weight.")] = None,
    available: Annotated[str | None, _text("COL", "Says what was on offer.")] = None,
    time: Annotated[str | None, _text("COL", "Replay in the order of these times or dates.")] = None,
    shuffle: Annotated[bool, _flag("shuffle", "Replay in an order drawn from the seed.")] = False,
    skip_invalid: Annotated[bool, _flag("skip-invalid", "Count and skip faulty situations.")] = False,
    alternatives: Annotated[str | None, _text("1=A,2=B", "Wide: what the codes in --chosen mean.")] = None,
    absent_is_zero: Annotated[bool, _flag("absent-is-zero", "Wide: an absent column is zero.")] = False,
    price: Annotated[str | None, _text("COL", "Baskets: each product's price.")] = None,
    budget: Annotated[str | None, _text("COL", "Baskets: the budget. By default what was spent.")] = None,
    network: Annotated[Path | None, _text("FILE", "Routes: TNTP, GraphML or a list of links.")] = None,
    route: Annotated[str | None, _text("COL", "Routes: the nodes of each.")] = None,
    learners: Annotated[str | None, _text("A,B", "By default bayes and corectron.")] = None,
    seed: Annotated[int, Option(min=0, metavar="N", help="Decides ties and any shuffle.")] = 0,
    settings: options.Settings = None,
    out: options.Out = None,
    live: options.Live = True,
    as_json: options.Json = False,
) -> None:
    """Learn weights from a log of choices, baskets or routes."""
    keys = dict(locals())  # Most options are keys of the log world, by the same names.

    from sim.data.logs.keys import LogKeys, listed
    from sim.scenario.overrides import with_override
    from sim.study.fit import document_for, in_both_orders
    from sim.study.study import Study
    from sim.ui.session import Session

    keys = {key: keys.get(key) or None for key in LogKeys.model_fields if key != "file"}
    document = document_for(file, keys, learners=listed(learners), seed=seed)
    for text in settings or []:
        document = with_override(document, text)
    session = Session(out, live=live)
    session.conduct(lambda: Study(in_both_orders(document)), _print_json if as_json else show_fit)


def show_fit(results: "Results") -> None:
    from sim.study.fit import Fit
    from sim.ui.terminal import show, show_table

    for title, sentences, table in Fit(results).sections():
        show(title, "bold")
        if table is not None:
            show_table(list(table), table.to_numpy().tolist())
        for sentence in (*sentences, ""):
            show(sentence)


def _print_json(results: "Results") -> None:
    """The summary rows of the order that was asked for, each with its learner's `weights`."""
    from sim.study.fit import ORDER, Fit

    def records(table: Any) -> list[dict[str, Any]]:
        return table.astype(object).where(table.notna(), None).to_dict("records")

    found, rows = Fit(results), records(results.summary)
    for position, learner in zip(found.positions, found.summary.index, strict=True):
        rows[position]["weights"] = records(found.weights_of(learner).reset_index())
    print(json.dumps([row for row in rows if not row.pop(ORDER, False)], indent=1))

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sim.ui import options
lazy from sim.analysis.results import Results
lazy from sim.core.errors import InputError
lazy from sim.data.logs.keys import LogKeys, listed
lazy from sim.fitting.fit import Fit, load_fit, require_room
lazy from sim.fitting.keys import Estimation, checked
lazy from sim.fitting.models.catalogue import model_for
lazy from sim.fitting.storage import FILE
lazy from sim.fitting.summary import topics
lazy from sim.scenario.overrides import with_override
lazy from sim.study.replay import briefly, online_of, replay_document
lazy from sim.study.store import OtherResultsError, new_folder
lazy from sim.study.study import Study
lazy from sim.ui.following import follow_log
lazy from sim.ui.session import Session
lazy from sim.ui.summary import show_topics
lazy from sim.ui.terminal import say

ERRORS = "auto, logit, random, weights, people, elements or none."


def _text(metavar: str, purpose: str) -> Any:
    return Option(metavar=metavar, help=purpose)


def _flag(name: str, purpose: str) -> Any:
    return Option(f"--{name}", help=purpose)


def fit(
    file: Annotated[Path, Argument(metavar="FILE", help="CSV, TSV, either gzipped, Parquet or .xlsx.")],
    situation: Annotated[str | None, _text("COL", "Groups the rows of one choice. None if wide.")] = None,
    alternative: Annotated[str | None, _text("COL", "Names each row's alternative or product.")] = None,
    chosen: Annotated[str | None, _text("COL", "Marks or names the choice, or counts units bought.")] = None,
    features: Annotated[str | None, _text("A,B", "Columns or formulas to find weights for.")] = None,
    person: Annotated[str | None, _text("COL", "Says who chose.")] = None,
    constants: Annotated[bool, _flag("constants", "Give each alternative a weight of its own.")] = False,
    reference: Annotated[str | None, _text("NAME", "The alternative whose constant is zero.")] = None,
    relative_to: Annotated[str | None, _text("NAME", "Also give ratios to this weight.")] = None,
    errors: Annotated[str | None, _text("MODEL", ERRORS)] = None,
    holdout: Annotated[float | None, _text("SHARE", "Also score this share with a fit of the rest.")] = None,
    earlier: Annotated[
        Path | None, Option("--from", metavar="DIR", help="Add FILE to this fit's log.")
    ] = None,
    where: Annotated[str | None, _text("TEST", "Use only these rows, as in 'age > 17'.")] = None,
    weight: Annotated[str | None, _text("COL", "Each situation's sampling weight.")] = None,
    available: Annotated[str | None, _text("COL", "Says what was on offer.")] = None,
    time: Annotated[str | None, _text("COL", "Replay in the order of these times or dates.")] = None,
    shuffle: Annotated[bool, _flag("shuffle", "Replay in an order drawn from the seed.")] = False,
    skip_invalid: Annotated[bool, _flag("skip-invalid", "Count and skip faulty situations.")] = False,
    alternatives: Annotated[str | None, _text("1=A,2=B", "Wide: what the codes in --chosen mean.")] = None,
    absent_is_zero: Annotated[bool, _flag("absent-is-zero", "Wide: an absent column is zero.")] = False,
    price: Annotated[str | None, _text("COL", "Baskets: each product's price.")] = None,
    budget: Annotated[str | None, _text("COL", "Baskets: the budget. By default what was spent.")] = None,
    shelf: Annotated[Path | None, _text("FILE", "Baskets: the prices of all that was on offer.")] = None,
    network: Annotated[Path | None, _text("FILE", "Routes: TNTP, GraphML or a list of links.")] = None,
    route: Annotated[str | None, _text("COL", "Routes: the nodes or the links of each.")] = None,
    links: Annotated[str | None, _text("COL", "Routes: the network's column of link ids.")] = None,
    nodes: Annotated[Path | None, _text("FILE", "Routes: the coordinates of the nodes.")] = None,
    origin: Annotated[str | None, _text("COL", "Routes: where each trip starts.")] = None,
    destination: Annotated[str | None, _text("COL", "Routes: where each trip ends.")] = None,
    program: Annotated[Path | None, _text("FILE", "Plans: the MPS or LP file that they solve.")] = None,
    learners: Annotated[str | None, _text("A,B", "Online learners. By default bayes and corectron.")] = None,
    seed: Annotated[
        int | None, Option(min=0, metavar="N", help="Decides what is held out or shuffled. By default 0.")
    ] = None,
    follow: Annotated[bool, _flag("follow", "Learn as rows arrive in FILE, or - for a pipe.")] = False,
    settings: options.Settings = None,
    out: Annotated[Path | None, _text("DIR", "Save here. By default a new folder under results/.")] = None,
    live: options.Live = True,
    as_json: Annotated[bool, _flag("json", "Print the weights and hit rates as JSON.")] = False,
) -> None:
    """Fit a model to a log of choices, baskets, routes or plans."""
    given = dict(locals())  # Most options are keys of the log world, by the same names.
    if follow:
        follow_log(given)
        return

    seed = seed or 0
    keys = {key: given.get(key) or None for key in (*LogKeys.model_fields, "program")}
    files = {key: {"file": given[key]} for key in ("network", "program") if given[key]}
    document = replay_document(keys | files, listed(learners), seed)
    for text in settings or []:
        document = with_override(document, text)
    keys = {"relative_to": relative_to} | document.values["world"]
    keys = {key: value for key, value in keys.items() if key not in ("kind", "file") and value is not None}
    asked = {"errors": errors, "holdout": holdout, "seed": seed}
    if earlier:
        found = load_fit(earlier)
        found.options = checked(Estimation, asked | {"errors": errors or found.options.errors})
        found.update(file, **keys)
    else:
        estimation = checked(Estimation, asked)
        found = Fit(model_for(file, keys, estimation.errors), estimation)
    _finish(found, document, out, earlier, live, as_json)


def _finish(
    found: Fit, document: Any, out: Path | None, earlier: Path | None, live: bool, as_json: bool
) -> None:
    """Replay the log if it has not been added to, and save and show all."""

    def target(folder: Path) -> Path:
        return (folder / FILE).expanduser()

    if out and not (earlier and target(out).resolve() == target(earlier).resolve()):
        require_room(found, target(out))

    def present(folder: Path, results: Results | None) -> None:
        found.online = online_of(results) if results else None
        found.save(target(folder))
        if as_json:
            _print_json(found, results)
        else:
            show_topics(topics(found))

    if found.model.is_replayable and not earlier:
        try:
            Session(out, live=live).conduct(
                lambda: Study(briefly(document, found)),
                lambda results: present(results.folder or Path(), results),
            )
        except OtherResultsError as error:  # A fit's options are the keys of its replay's world.
            raise InputError(str(error).replace("\n  world.", "\n  ")) from None
    else:
        present(folder := out or new_folder(document.values["name"]), None)
        say(f"The fit is in {folder}. For figures: oilo report {folder}")


def _print_json(found: Fit, results: Results | None) -> None:
    """The online learners' summary rows, each with the fit's `weights`, `errors` and `holdout`."""

    def records(table: Any) -> list[dict[str, Any]]:
        return table.astype(object).where(table.notna(), None).to_dict("records")

    held = [] if found.holdout is None else records(found.holdout.reset_index(names="held_out"))
    fitted = {"weights": records(found.weights.reset_index()), "errors": found.errors, "holdout": held}
    rows = records(results.summary) if results else [{}]
    print(json.dumps([row | fitted for row in rows], indent=1))

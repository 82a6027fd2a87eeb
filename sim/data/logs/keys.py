"""The keys of the `log` world."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, model_validator
lazy import pandas as pd

from sim.core import limits
from sim.core.params import InputFile, Name, Params, complaint, one_of
from sim.data.roads.keys import StreetKeys

Form = Literal["long", "wide", "baskets", "routes"]

# The keys that each form needs, and those that it may have. All others are common to every form.
_TABLES = ("available", "constants", "reference", "standardize", "ties", "features")
FORMS: dict[Form, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "long": (("situation", "chosen"), ("alternative", *_TABLES)),
    "wide": (("chosen",), ("alternatives", "absent_is_zero", *_TABLES)),
    "baskets": (
        ("situation", "alternative", "price"),
        ("chosen", "budget", "shelf", "available", "ties", "features"),
    ),
    "routes": (("network",), ("route", "links", "situation", "origin", "destination")),
}
NO_LAYOUT = (
    "name the column of choices in `chosen`, and what to find weights for in `features`. If each "
    "alternative has a row of its own, also name the `situation` column, which groups the rows of one "
    "choice. For example: --situation trip --chosen taken --features minutes,fare"
)


def _is_frame(table: Any) -> Any:
    if not isinstance(table, pd.DataFrame):
        raise complaint((), "expected a pandas DataFrame, passed from Python; in a scenario file, use `file`")
    return table


Frame = Annotated[Any, AfterValidator(_is_frame), WithJsonSchema({"not": {}})]
FileOrFrame = Annotated[Any, one_of(lambda given: InputFile if isinstance(given, str | Path) else Frame, str)]


def split(text: str, mark: str) -> list[str]:
    """The parts between marks, other than those within brackets or quotes."""
    parts, depth = [""], 0
    for piece in re.findall(r"""`[^`]*`|(?<!\w)'[^']*'|"[^"]*"|.""", text, re.DOTALL):
        depth = max(0, depth + (piece in tuple("([{")) - (piece in tuple(")]}")))
        parts[-1:] = [parts[-1], ""] if piece == mark and not depth else [parts[-1] + piece]
    return [part.strip() for part in parts if part.strip()]


def listed(given: Any) -> Any:
    """Names given as 'a,b', in a list."""
    return split(given, ",") if isinstance(given, str) else given


def _by_code(given: Any) -> Any:
    """From 'a,b', '1=a,2=b' or a list of such entries."""
    if isinstance(given, Mapping) or not isinstance(entries := listed(given), list | tuple):
        return given
    pairs = [entry.split("=", 1) if isinstance(entry, str) else [entry] for entry in entries]
    return {pair[0]: pair[-1] for pair in pairs}


def _network(given: Any) -> Any:
    if isinstance(given, Mapping | StreetKeys):
        return given
    return {"graph" if hasattr(given, "edges") else "file": given}


def _is_set(value: Any, default: Any) -> bool:
    return value is not None and (default is None or value != default)


class LogKeys(Params):
    file: InputFile | None = None
    """The log: CSV, TSV, either gzipped, Parquet or .xlsx."""
    table: Frame | None = None
    """A pandas DataFrame, passed from Python in place of `file`."""
    situation: Name | None = None
    """The column that says which rows make one choice. A wide table, with a choice to each row, has none."""
    alternative: Name | None = None
    """The column that names each row's alternative or product."""
    chosen: Name | None = None
    """The column that marks the chosen row, names the chosen alternative, or counts the units bought."""
    features: Annotated[list[Name], BeforeValidator(listed, json_schema_input_type=str | list[str])] = Field(
        default=[], max_length=limits.LOG_FEATURES
    )
    """What to find weights for: columns, or formulas such as cost/income, C(comfort) and income:mode.

    In a wide table, `price` stands for price.X or X_price, and so on. For routes, attributes of the links.
    """
    where: Name | None = None
    """Use only the rows for which this holds, as in `purpose in (1, 3) and age > 17`."""
    weight: Name | None = None
    """The column of each situation's sampling weight. A fit heeds it, and a replay does not."""
    alternatives: Annotated[
        dict[Name, Name] | None,
        BeforeValidator(_by_code, json_schema_input_type=str | list[Any] | dict[Any, Any]),
    ] = None
    """A wide table's alternatives, or each code in `chosen` with its alternative. By default all."""
    available: Name | None = None
    """The column that says whether an alternative was on offer or, for baskets, how many units were.

    In a table of choices, by default one called available, availability, avail or av.
    """
    absent_is_zero: bool = False
    """In a wide table, take a feature for zero where an alternative has no column for it."""
    constants: bool = False
    """Give each alternative but the `reference` a weight of its own."""
    reference: Name | None = None
    """The alternative whose constant is zero. By default the one chosen most often."""
    price: Name | None = None
    """The column of prices, which makes this a log of baskets."""
    budget: Name | None = None
    """The column of budgets. By default a basket's budget is what it cost."""
    shelf: FileOrFrame | None = None
    """A table of the products on offer and their prices, for receipts that list only what was bought."""
    network: Annotated[
        StreetKeys | None, BeforeValidator(_network, json_schema_input_type=str | StreetKeys)
    ] = None
    """A network file, or the keys of a network, which makes this a log of routes."""
    route: Name | None = None
    """The column of each route's nodes. Without it, a column for each of the features holds its total."""
    links: Name | None = None
    """The network's column of link ids. With it, routes and their ends are given as links."""
    nodes: InputFile | None = None
    """A table of the coordinates of the network's nodes."""
    origin: Name | None = None
    """The column of each trip's first node, where `route` is absent or may be empty."""
    destination: Name | None = None
    """The column of each trip's last node."""
    person: Name | None = None
    """The column that says who chose."""
    time: Name | None = None
    """The column of times or dates. Rounds are replayed in its order, and dates count in days."""
    shuffle: bool = False
    """Replay the rounds in an order drawn from the seed, whatever their `time`."""
    skip_invalid: bool = False
    """Count and skip the situations with no valid choice or a missing value, rather than stop."""
    relative_to: Name | None = None
    """Also give each weight as a ratio to this one, such as the cost."""
    standardize: bool = True
    """Learn with each feature divided by its spread within situations, so that units do not matter."""
    ties: Literal["seeded", "listed"] = "seeded"
    """`listed` gives ties to the first row, as a simulation does. It flatters a sorted log."""

    @property
    def form(self) -> Form:
        if self.network:
            return "routes"
        return (
            "baskets"
            if self.price or self.budget or self.shelf is not None
            else "long"
            if self.situation or self.alternative
            else "wide"
        )

    @property
    def item_name(self) -> str:
        """What formulas call the alternative."""
        return self.alternative or "alt"

    def columns(self) -> list[str]:
        """The names that should be in the header."""
        names = [self.situation, self.alternative, self.chosen, self.available, self.price, self.budget]
        names += [self.route, self.origin, self.destination, self.person, self.time, self.weight]
        return [*filter(None, names), *self.features]

    @model_validator(mode="before")
    @classmethod
    def _hand_the_network_its_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping) or given.get("network") is None:
            return given
        own = {key: value for key, value in given.items() if key not in ("features", "nodes")}
        handed = {"features": listed(given.get("features")), "nodes": given.get("nodes")}
        network = _network(given["network"])
        if isinstance(network, StreetKeys):
            network = {key: value for key, value in network if key in network.model_fields_set}
        return own | {"network": {**network, **{key: value for key, value in handed.items() if value}}}

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if (self.file is None) == (self.table is None):
            raise complaint(("file",), "give the log as `file` or, from Python, as `table`")
        needed, optional = FORMS[self.form]
        what = {"long": "a long table", "wide": "a wide table"}.get(self.form, f"a log of {self.form}")
        if self.form == "wide" and not self.chosen:  # Nothing has said yet which form the table has.
            raise complaint(("chosen",), NO_LAYOUT)
        for key in needed:
            if getattr(self, key) is None:
                raise complaint((key,), f"{what} needs `{key}`")
        for key, field in type(self).model_fields.items():
            elsewhere = any(key in sum(keys, ()) for keys in FORMS.values())
            if elsewhere and key not in needed + optional and _is_set(getattr(self, key), field.default):
                raise complaint((key,), f"`{key}` does not apply to {what}")
        for broken, key, message in self._rules():
            if broken:
                raise complaint((key,), message)
        return self

    def _rules(self) -> list[tuple[Any, str, str]]:
        features = [name.casefold() for name in self.features]
        has_ends = self.origin and self.destination
        return [
            (self.form in ("long", "wide") and not (features or self.constants), "features",
             "name the `features` to find weights for"),
            (len(set(features)) < len(features), "features", "a feature is listed twice"),
            (self.chosen and self.chosen.casefold() in features, "features", "`chosen` cannot be a feature"),
            (self.form == "long" and self.constants and not self.alternative, "constants",
             "constants need the `alternative` column"),
            (self.reference and not (self.constants or ":" in "".join(features)), "reference",
             "a reference needs `constants`"),
            (self.form == "baskets" and not self.chosen and self.shelf is None, "chosen",
             "a log of baskets needs `chosen`"),
            (self.nodes, "nodes", "`nodes` needs a `network`"),
            (self.links and not self.route, "route", "with `links`, give the `route` column"),
            (bool(self.origin) != bool(self.destination), "origin", "give both `origin` and `destination`"),
            (self.network and not self.route and not (has_ends and self.network.features), "route",
             "give `route`; or `origin` and `destination`, on a network with `features`"),
            (self.network and self.situation and (has_ends or not self.route), "situation",
             "with `situation`, each row holds one node in `route`, and no origin or destination"),
        ]  # fmt: skip

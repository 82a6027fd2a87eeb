"""Road networks, their trips and their nodes' positions: from TNTP, from GraphML, or from tables."""

import io
import warnings
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np

from sim.core.errors import InputError
from sim.data.readers import tntp
from sim.data.readers.files import kind_of, read_bytes, read_text

if TYPE_CHECKING:
    from sim.data.readers.tables import Table

TAILS = ("from", "source", "tail", "u", "init_node", "from_node", "from_node_id", "origin", "start")
HEADS = ("to", "target", "head", "v", "term_node", "to_node", "to_node_id", "destination", "end")
DEMANDS = ("demand", "trips", "flow", "volume", "count")
NODES = ("node", "node_id", "id", "osmid", "name")
EASTINGS = ("x", "x_coord", "lon", "longitude")
NORTHINGS = ("y", "y_coord", "lat", "latitude")


def _is_tntp(path: Path) -> bool:
    """Older copies of the collection end in .txt."""
    kind = kind_of(path)
    return kind == ".tntp" or (
        kind in (".txt", ".dat", "") and "<END OF METADATA>" in read_text(path).upper()
    )


def read_network(path: str | Path) -> nx.MultiDiGraph:
    """The network in a TNTP file, in GraphML, or in a table with a link to each row.

    Nodes are integers where all are written as such. Undirected GraphML gives a MultiGraph.
    """
    path = Path(path).expanduser()
    if kind_of(path) in (".graphml", ".xml"):
        return _from_graphml(path)
    return tntp.read_links(path) if _is_tntp(path) else _from_table(path)


def _nodes(names: list[str]) -> list[Any]:
    """Integers, unless that would change how one is written, as it would 010."""
    try:
        numbers = [int(name) for name in names]
    except ValueError:
        return names
    return numbers if list(map(str, numbers)) == names else names


def _from_graphml(path: Path) -> nx.MultiDiGraph:
    data = read_bytes(path)
    tntp.require_size(path, data.count(b"<edge "))
    try:
        with warnings.catch_warnings(action="ignore"):  # About keys with no type, which are read as text.
            graph = nx.read_graphml(io.BytesIO(data), force_multigraph=True)
    except Exception as error:  # NetworkX lets whatever a damaged file causes come through.
        raise InputError(f"{path}: cannot be read as GraphML: {error}") from None
    for kind, items in (("node", graph.nodes(data=True)), ("edge", graph.edges(data=True))):
        for *_, attributes in items:
            given = graph.graph.get(f"{kind}_default", {}) | attributes
            attributes.update({key: _typed(value) for key, value in given.items()})
    return nx.relabel_nodes(graph, dict(zip(graph, _nodes(list(graph)), strict=True)))


def _typed(value: Any) -> Any:
    """OSMnx writes every attribute as text. Lists, as in `lanes` of a merged street, stay text."""
    if not isinstance(value, str):
        return value
    if value in ("True", "False"):
        return value == "True"
    try:
        return int(value) if value.isdecimal() else float(value)
    except ValueError:
        return value


def _columns(path: Path, *choices: tuple[str, ...], also: tuple[str, ...] = ()) -> tuple["Table", list[str]]:
    """A table that has a full column by one of the names in each of `choices`."""
    from sim.data.readers.tables import read_table

    table, found = read_table(path, sum(choices, also)), []
    for names in choices:
        if not (column := table.first_of(*names)):
            raise InputError(
                f"{path}: expected a header with a column called {', '.join(names[:-1])} or {names[-1]}, "
                f"and found {', '.join(table.header):.200}"
            )
        if "" in (words := table.words(column)):
            raise table.error(words.index(""), column, "the cell is empty")
        found.append(column)
    return table, found


def _from_table(path: Path) -> nx.MultiDiGraph:
    from sim.data.readers.sheets import folded

    table, (tail, head) = _columns(path, TAILS, HEADS)
    if tail == "origin" and table.first_of(*DEMANDS):
        raise InputError(f"{path}: this looks like a trips file. Give it as `trips`, beside its network")
    tntp.require_size(path, len(table))
    graph = nx.MultiDiGraph(unreadable={})
    links: list[dict[str, Any]] = [{"source_line": line} for line in table.lines.tolist()]
    for column in table.header:
        if (name := folded(column)) in ("", tail, head):
            continue
        try:
            values = [None if isnan(value) else value for value in table.numbers(column, True).tolist()]
        except InputError as error:  # Street names are fine, until someone asks for them as costs.
            graph.graph["unreadable"][name] = str(error)
            values = [word or None for word in table.words(column)]
        for link, value in zip(links, values, strict=True):
            if value is not None:
                link[name] = value
    ends = _nodes(table.words(tail) + table.words(head))
    graph.add_edges_from(zip(ends[: len(table)], ends[len(table) :], links, strict=True))
    return graph


def read_trips(path: Path) -> list[tuple[Any, Any, float]]:
    """Each origin, destination and demand. A table with no column of demand has one trip to a row."""
    if _is_tntp(path):
        return tntp.read_trips(path)
    table, ends = _columns(path, ("origin", *TAILS[:-2]), ("destination", *HEADS[:-2]), also=DEMANDS)
    column = table.first_of(*DEMANDS)
    if column is None and len(list(filter(None, table.header))) == 3:
        raise InputError(f"{path}: call the column of demand {', '.join(DEMANDS[:-1])} or {DEMANDS[-1]}")
    demands = table.numbers(column) if column else np.ones(len(table))
    if (wrong := ~(demands >= 0)).any():
        raise table.error(int(wrong.argmax()), column, "a demand must be a number of zero or more")
    return list(zip(table.words(ends[0]), table.words(ends[1]), demands.tolist(), strict=True))


def read_nodes(path: Path) -> dict[Any, tuple[float, float]]:
    """The x and y of each node."""
    if kind_of(path) in (".tntp", ".txt"):
        return tntp.read_nodes(path)
    table, (node, x, y) = _columns(path, NODES, EASTINGS, NORTHINGS)
    points = zip(table.numbers(x).tolist(), table.numbers(y).tolist(), strict=True)
    return dict(zip(_nodes(table.words(node)), points, strict=True))

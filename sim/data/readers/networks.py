"""Road networks, their trips and their nodes' positions: from TNTP, from GraphML, or from tables."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from sim.core.errors import InputError
from sim.data.readers import tntp
from sim.data.readers.directions import Link, directed_links
from sim.data.readers.files import kind_of, read_text
from sim.data.readers.graphml import read_graphml
lazy from sim.data.readers.sheets import folded
lazy from sim.data.readers.tables import Table, read_table

TAILS = ("from", "source", "tail", "u", "init_node", "from_node", "from_node_id", "a_node", "origin", "start")
HEADS = ("to", "target", "head", "v", "term_node", "to_node", "to_node_id", "b_node", "destination", "end")
DEMANDS = ("demand", "trips", "flow", "volume", "count")
_ABOUT_DEMAND = re.compile(rf"(?<![a-z])({'|'.join(DEMANDS)}|weight)s?(?![a-z])", re.IGNORECASE)
NODES = ("node", "node_id", "id", "osmid", "name")
EASTINGS = ("x", "x_coord", "lon", "longitude")
NORTHINGS = ("y", "y_coord", "lat", "latitude")


def _is_tntp(path: Path) -> bool:
    """Older copies of the collection end in .txt."""
    kind = kind_of(path)
    return kind == ".tntp" or (
        kind in (".txt", ".dat", "") and not path.is_dir() and "<END OF METADATA>" in read_text(path).upper()
    )


def read_network(path: str | Path) -> nx.MultiDiGraph:
    """The network in a TNTP file, in GraphML, or in a table with a link to each row.

    Nodes are integers where all are written as such. Undirected GraphML gives a MultiGraph.
    """
    path = Path(path).expanduser()
    if kind_of(path) in (".graphml", ".xml"):
        graph = read_graphml(path)
        return nx.relabel_nodes(graph, dict(zip(graph, _ids(list(graph)), strict=True)))
    return tntp.read_links(path) if _is_tntp(path) else _from_table(path)


def _ids(names: list[str]) -> list[Any]:
    """Integers, unless that would change how one is written, as it would 010."""
    try:
        numbers = [int(name) for name in names]
    except ValueError:
        return names
    return numbers if list(map(str, numbers)) == names else names


def _node_names(table: Table, *columns: str) -> list[str]:
    """The cells of one column after another. 1.0 is the node 1, unless others have names such as 1.1."""
    names = [name for column in columns for name in table.words(column)]
    dotted = {name for name in names if "." in name and re.fullmatch(r"-?\d+\.\d+", name)}
    if any(name.partition(".")[2].strip("0") for name in dotted):
        return names
    return [name.partition(".")[0] if name in dotted else name for name in names]


def _filled(table: Table, *choices: Sequence[str]) -> list[str]:
    """A full column by one of the names in each of `choices`. Names that belong together come first."""
    matching = [names for names in zip(*choices, strict=False) if all(map(table.first_of, names))]
    found = []
    for names in [[name] for name in matching[0]] if matching else choices:
        if not (column := table.first_of(*names)):
            raise InputError(
                f"{table.source}: expected a header with a column called {', '.join(names[:-1])} or "
                f"{names[-1]}, and found {', '.join(table.header):.200}"
            )
        if "" in (words := table.words(column)):
            raise table.error(words.index(""), column, "the cell is empty")
        found.append(column)
    return found


def _table(path: Path, wanted: Sequence[str]) -> Table:
    return read_table(path, wanted)


def _from_table(path: Path) -> nx.MultiDiGraph:
    table = _table(path, TAILS + HEADS)
    tail, head = _filled(table, TAILS, HEADS)
    if tail == "origin" and table.first_of(*DEMANDS):
        raise InputError(f"{path}: this looks like a trips file. Give it as `trips`, beside its network")
    tntp.require_size(path, len(table))
    graph = nx.MultiDiGraph(columns=[], unreadable={})
    links = _attributes(table, (tail, head), **graph.graph)
    nodes = _ids(_node_names(table, tail, head))
    ends = list(zip(nodes[: len(table)], nodes[len(table) :], strict=True))
    keys = _ids(table.words(*_filled(table, ["key"]))) if table.first_of("key") else [None] * len(table)
    for row, back, attributes in directed_links(table, ends, links):
        link, key = ends[row][:: -1 if back else 1], keys[row]
        if key is not None and graph.has_edge(*link, key):
            if not back:
                raise table.error(row, "key", f"two links from {link[0]} to {link[1]} have the key {key}")
            key = None
        graph.edges[*link, graph.add_edge(*link, key)].update(attributes)
    return graph


def _attributes(
    table: Table, ends: tuple[str, str], columns: list[str], unreadable: dict[str, str]
) -> list[Link]:
    """What the other columns hold in each row. Notes their names, and why some are not numbers."""
    links: list[Link] = [{"source_line": line} for line in table.lines.tolist()]
    names = Counter(map(folded, table.header))
    for column in table.header:
        if (name := folded(column)) in ("", *ends):
            continue
        columns.append(name := name if names[name] == 1 else column)
        values: list[Any] = [""] * len(table)
        try:
            values = table.words(column)
            numbers = table.numbers(column, True).tolist()
        except InputError as error:  # Street names are fine, until someone asks for them as costs.
            unreadable[name] = str(error)
        else:  # Whole numbers may be ids, which must keep every digit.
            values = _ids(values) if all(map(str.isdecimal, values)) else numbers
        for link, value in zip(links, values, strict=True):
            if value != "" and value == value:  # NaN is an empty cell.
                link[name] = value
    return links


def read_trips(path: Path) -> list[tuple[Any, Any, float]]:
    """Each origin, destination and demand. A table with no column of demand has one trip to a row."""
    if _is_tntp(path):
        return tntp.read_trips(path)
    table = _table(path, TAILS + HEADS + DEMANDS)
    ends = _filled(table, ("origin", *TAILS[:-2]), ("destination", *HEADS[:-2]))
    column = table.first_of(*DEMANDS)
    if column is None and (
        len(list(filter(None, table.header))) == 3 or _ABOUT_DEMAND.search("\n".join(table.header))
    ):
        raise InputError(f"{path}: call the column of demand {', '.join(DEMANDS[:-1])} or {DEMANDS[-1]}")
    demands = table.numbers(column) if column else np.ones(len(table))
    if (wrong := ~(demands >= 0)).any():
        raise table.error(int(wrong.argmax()), column, "a demand must be a number of zero or more")
    nodes = _node_names(table, *ends)
    return list(zip(nodes[: len(table)], nodes[len(table) :], demands.tolist(), strict=True))


def read_nodes(path: Path) -> dict[Any, tuple[float, float]]:
    """The x and y of each node."""
    places: dict[Any, tuple[float, float]] = {}
    for line, node, place in tntp.read_nodes(path) if _is_tntp_nodes(path) else _nodes_in_table(path):
        if not np.array_equal(places.setdefault(node, place), place, equal_nan=True):
            raise InputError(f"{path}, line {line}: node {node} is listed above, in another place")
    return places


def _is_tntp_nodes(path: Path) -> bool:
    """Older copies end in .txt, as tables may. Their rows end in a semicolon, or they name no x."""
    if kind_of(path) != ".txt":
        return kind_of(path) == ".tntp"
    top = read_text(path)[:4096].lower()
    return bool(re.search(r"^[^;\n]*;[ \t]*$", top, re.M)) or set(EASTINGS).isdisjoint(
        re.findall(r"\w+", top)
    )


def _nodes_in_table(path: Path) -> Iterable[tuple[int, Any, tuple[float, float]]]:
    table = _table(path, NODES + EASTINGS + NORTHINGS)
    node, x, y = _filled(table, NODES) + _filled(table, EASTINGS, NORTHINGS)
    points = zip(table.numbers(x).tolist(), table.numbers(y).tolist(), strict=True)
    return zip(table.lines.tolist(), _ids(_node_names(table, node)), points, strict=True)

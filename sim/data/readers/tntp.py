"""The TNTP formats of the Transportation Networks for Research collection: links, trips and nodes."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import networkx as nx

from sim.core import limits
from sim.core.errors import InputError
from sim.data.readers.files import read_text

USUAL_COLUMNS = [
    "init_node", "term_node", "capacity", "length", "free_flow_time",
    "b", "power", "speed", "toll", "link_type",
]  # fmt: skip
OLDER_NAMES = {"fftt": "free_flow_time", "speed_limit": "speed", "type": "link_type"}


@dataclass
class _Sections:
    path: Path
    metadata: dict[str, tuple[int, str]] = field(default_factory=dict)
    comments: list[str] = field(default_factory=list)  # Those above the first row.
    rows: list[tuple[int, str]] = field(default_factory=list)

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {cause}")

    def whole(self, line: int, text: str) -> int:
        try:
            return int(text)
        except ValueError:
            raise self.error(line, f"expected a whole number, not {text.strip()!r:.40}") from None

    def number(self, line: int, text: str) -> float:
        try:
            return float(text)
        except ValueError:
            raise self.error(line, f"expected a number, not {text.strip()!r:.40}") from None

    def stated(self, key: str) -> int | None:
        return self.whole(*self.metadata[key]) if key in self.metadata else None

    def has_trips(self) -> bool:
        return bool(self.rows) and self.rows[0][1].lower().startswith("origin")


def _sections(path: Path) -> _Sections:
    file = _Sections(path)
    for line, text in enumerate(map(str.strip, read_text(path).split("\n")), 1):
        if text.startswith("<"):
            key, _, value = text[1:].partition(">")
            file.metadata[key.strip().upper()] = (line, value)
        elif text.startswith("~") and not file.rows:
            file.comments.append(text[1:])
        elif row := text.partition("~")[0].strip("; \t"):
            file.rows.append((line, row))
    return file


def _columns(comments: list[str], width: int) -> list[str]:
    """The names in the comment that heads the table, or else the format's usual ones. Some may be empty."""
    for comment in reversed(comments):
        header = re.sub(r"\([^()]*\)", "", comment).lstrip("; \t").removesuffix(";").lower()
        if header.startswith(("init", "tail", "from")):
            words = header.split("\t") if "\t" in header.strip() else header.split()
            slots = [OLDER_NAMES.get(name := "_".join(word.split()), name) for word in words]
            names = list(filter(None, slots))
            if "node" in names:  # "Init node", between spaces, is no name of one word.
                continue
            if width <= len(names):
                return names
            if names[2:] == USUAL_COLUMNS[2 : len(names)] and all(slots[: len(names)]):
                return USUAL_COLUMNS
            return slots[:width] if len(slots) >= width and not any(slots[width:]) else names
    return USUAL_COLUMNS


def require_size(path: Path, links: int) -> None:
    if links > limits.GRAPH_LINKS:
        raise InputError(f"{path}: the network has more than {limits.GRAPH_LINKS:,} links")


def read_links(path: Path) -> nx.MultiDiGraph:
    """A network. Nodes get `zone` and, below FIRST THRU NODE, `through=False`; links get `source_line`."""
    file = _sections(path)
    if file.has_trips() or "TOTAL OD FLOW" in file.metadata:
        raise InputError(f"{path}: this looks like a trips file. Give it as `trips`, beside its network")
    if file.rows and file.rows[0][1].lower().startswith("node"):
        raise InputError(f"{path}: this looks like a file of nodes. Give it as `nodes`, beside its network")
    require_size(path, len(file.rows))
    width = max((len(row.split()) for _, row in file.rows), default=0)
    columns = _columns(file.comments, width)
    if twice := [name for name in columns[2:] if name and columns.count(name) > 1]:
        raise InputError(f"{path}: two columns are called '{twice[0]}'")
    links = []
    for line, row in file.rows:
        fields = row.split()
        # Only tabs can show which field is empty.
        if len(fields) < width or len(fields) < len(columns) == row.count("\t") + 1:
            fields = [text.strip() for text in row.split("\t")]
        if not 2 <= len(fields) <= len(columns):
            raise file.error(line, f"found {len(row.split())} fields for the columns {', '.join(columns)}")
        named = zip(columns[2:], fields[2:], strict=False)
        values = {name: file.number(line, text) for name, text in named if name and text}
        links.append(
            (file.whole(line, fields[0]), file.whole(line, fields[1]), values | {"source_line": line})
        )
    if (stated := file.stated("NUMBER OF LINKS")) not in (None, len(links)):
        raise InputError(f"{path}: <NUMBER OF LINKS> is {stated:,}, but the file holds {len(links):,}")
    if not links:
        raise InputError(f"{path}: the network has no links")
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(sorted({node for link in links for node in link[:2]}))
    graph.add_edges_from(links)
    _mark_nodes(file, graph)
    return graph


def _mark_nodes(file: _Sections, graph: nx.MultiDiGraph) -> None:
    if (stated := file.stated("NUMBER OF NODES")) is not None and stated < len(graph):
        raise InputError(f"{file.path}: <NUMBER OF NODES> is {stated:,}, but the links join {len(graph):,}")
    if (first_through := file.stated("FIRST THRU NODE")) is not None:
        nx.set_node_attributes(graph, {node: False for node in graph if node < first_through}, "through")
    if zones := file.stated("NUMBER OF ZONES"):  # Where every node is one, their ids may be anything.
        nx.set_node_attributes(graph, {node: node <= zones or zones >= len(graph) for node in graph}, "zone")


def read_trips(path: Path) -> list[tuple[int, int, float]]:
    """Each origin, destination and demand, as listed."""
    file = _sections(path)
    if not file.has_trips():
        seems = "; it looks like a network" if "NUMBER OF LINKS" in file.metadata else ""
        raise InputError(f"{path}: a trips file starts its table with 'Origin', and this does not{seems}")
    trips = []
    for line, row in file.rows:
        if row.lower().startswith("origin"):
            origin = file.whole(line, row[len("origin") :])
            continue
        for entry in filter(str.strip, row.split(";")):
            destination, _, amount = entry.partition(":")
            trips.append((origin, file.whole(line, destination), demand := file.number(line, amount)))
            if not 0 <= demand < math.inf:
                raise file.error(line, f"a demand must be zero or more, and finite, not {demand}")
    if "TOTAL OD FLOW" in file.metadata:
        stated, total = file.number(*file.metadata["TOTAL OD FLOW"]), sum(trip[2] for trip in trips)
        if total < 0.99 * stated:  # The stated total is often rounded.
            raise InputError(f"{path}: <TOTAL OD FLOW> is {stated:g}, but the file holds only {total:g}")
    return trips


def read_nodes(path: Path) -> Iterator[tuple[int, int, tuple[float, float]]]:
    """Each row's line, its node, and that node's x and y."""
    file = _sections(path)
    has_header = bool(file.rows) and file.rows[0][1][0].isalpha()
    for line, row in file.rows[has_header:]:
        if len(fields := row.split()) != 3:
            raise file.error(line, "expected a node, its x and its y")
        yield line, file.whole(line, fields[0]), (file.number(line, fields[1]), file.number(line, fields[2]))

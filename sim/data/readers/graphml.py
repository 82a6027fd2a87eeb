"""GraphML, read by NetworkX and checked against the file, since NetworkX merges and drops in silence."""

import io
import re
import warnings
from pathlib import Path
from typing import Any
from xml.parsers import expat

import networkx as nx

from sim.core.errors import InputError
from sim.data.readers.files import read_bytes
from sim.data.readers.tntp import require_size

_NUMBER = re.compile(r"\s*[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|nan)\s*", re.ASCII | re.IGNORECASE)


class _Outline:
    """The nodes and edges that a file lists, and the defaults that it gives to both."""

    def __init__(self, path: Path, data: bytes) -> None:
        self.path, self.edges = path, 0
        self.nodes: set[str] = set()
        self.ends: dict[str, int] = {}  # With the line that first names each.
        self.defaults: dict[str, str] = {}
        self._seen: set[tuple[str, ...]] = set()
        self._keys: dict[str, str] = {}
        self._open: list[tuple[str, dict[str, str], set[str]]] = [("", {}, set())]
        self._directed = True
        self._parser = expat.ParserCreate(namespace_separator=" ")
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = lambda _: self._open.pop()
        self._parser.CharacterDataHandler = self._text
        self._parser.buffer_text = True
        self._parser.Parse(data, True)
        for name, line in self.ends.items():
            if name not in self.nodes:
                raise InputError(f"{path}, line {line}: this edge names '{name}', which is no declared node")

    def _once(self, seen: set[Any], item: Any, cause: str) -> None:
        if item in seen:
            raise InputError(f"{self.path}, line {self._parser.CurrentLineNumber}: {cause}")
        seen.add(item)

    def _start(self, name: str, given: dict[str, str]) -> None:
        tag, label = name.rpartition(" ")[2], given.get("id", "")
        parent, _, filled = self._open[-1]
        self._open.append((tag, given, set()))
        if tag == "graph" and parent == "graphml":
            self._once(filled, tag, "a second graph starts here; keep one to a file")
            if given.get("edgedefault") not in ("directed", "undirected"):
                raise InputError(f'{self.path}: the graph needs edgedefault="directed" or "undirected"')
            self._directed = given["edgedefault"] == "directed"
        elif tag == "key" and parent == "graphml":
            self._once(self._seen, (label, given.get("for", "")), f"two keys have the id '{label}'")
            self._keys[label] = given.get("attr.name", label)
        elif tag == "node" and parent == "graph":
            self._once(self.nodes, label, f"two nodes have the id '{label}'")
        elif tag == "edge" and parent == "graph":
            self._edge(label, [given.get("source", ""), given.get("target", "")])
        elif tag == "data":
            key = self._keys.get(given.get("key", ""), given.get("key", ""))
            self._once(filled, key, f"this {parent} has two values of '{key}'")

    def _edge(self, label: str, ends: list[str]) -> None:
        self.edges += 1
        for end in ends:
            self.ends.setdefault(end, self._parser.CurrentLineNumber)
        if label:  # OSMnx numbers the edges between each two nodes from 0.
            link = (*(ends if self._directed else sorted(ends)), label)
            self._once(self._seen, link, f"two edges from {ends[0]} to {ends[1]} have the id '{label}'")

    def _text(self, text: str) -> None:
        if self._open[-1][0] == "default" and (key := self._open[-2][1]).get("for", "all") == "all":
            self.defaults[key.get("attr.name", "")] = text


def read_graphml(path: Path) -> nx.MultiDiGraph:
    data = read_bytes(path)
    require_size(path, data.count(b"<edge "))
    try:
        listed = _Outline(path, data)
        with warnings.catch_warnings(action="ignore"):  # About keys with no type, which are read as text.
            graph = nx.read_graphml(io.BytesIO(data), force_multigraph=True)
    except InputError:
        raise
    except Exception as error:  # NetworkX lets whatever a damaged file causes come through.
        raise InputError(f"{path}: cannot be read as GraphML: {error}") from None
    if set(graph) != listed.nodes or graph.number_of_edges() != listed.edges:
        raise InputError(
            f"{path}: it lists {len(listed.nodes):,} nodes and {listed.edges:,} edges, "
            f"but {len(graph):,} and {graph.number_of_edges():,} can be read. "
            "Nest no graph in a node, and give each edge its own id"
        )
    for kind, items in (("node", graph.nodes(data=True)), ("edge", graph.edges(data=True))):
        for *_, attributes in items:
            given = listed.defaults | graph.graph.get(f"{kind}_default", {}) | attributes
            attributes.update({key: _typed(value) for key, value in given.items()})
    return graph


def _typed(value: Any) -> Any:
    """OSMnx writes every attribute as text. Lists, as in `lanes` of a merged street, and 010 stay text."""
    if not isinstance(value, str):
        return value
    if value.lower() in ("true", "false"):
        return value.lower() == "true"
    if not _NUMBER.fullmatch(value) or re.match(r"0\d", value):
        return value
    return int(value) if value.isdecimal() and len(value) < 100 else float(value)

"""The keys that give a road network, and those that close its links."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, model_validator
lazy import networkx as nx

from sim.core.params import InputFile, Name, Params, complaint

Node = Annotated[Name, BeforeValidator(lambda node: str(node) if isinstance(node, tuple) else node)]
Link = tuple[Node, Node]


class Generator(Params):
    """A generated network of two-way roads. Each direction has a `length`, `time`, `toll` and `capacity`."""

    kind: Literal["grid", "planar"] = "grid"
    """City blocks, or random points joined by their Delaunay triangulation."""
    size: Annotated[int, Field(ge=2, le=120)] = 5
    """The network has this number squared of nodes, numbered from 1."""


def _is_graph(graph: Any) -> Any:
    if not isinstance(graph, nx.Graph):
        raise complaint((), "expected a NetworkX graph, passed from Python; in a scenario file, use `file`")
    return graph


class StreetKeys(Params):
    """Where a network comes from, and what is hidden on it."""

    file: InputFile | None = None
    """A TNTP network, GraphML, or a CSV list of links."""
    graph: Annotated[Any, AfterValidator(_is_graph), WithJsonSchema({"not": {}})] | None = None
    """A NetworkX graph, passed from Python."""
    generator: Generator | None = None
    """A generated network: the default."""
    nodes: InputFile | None = None
    """A TNTP file or a table of the nodes' coordinates, for maps."""
    cost: Name | None = None
    """The attribute that holds each link's hidden cost.

    By default the first that exists of cost, free_flow_time, travel_time, time, weight and length.
    """
    features: list[Name] = Field(default=[], max_length=1000)
    """Attributes of the links. With these, the hidden objective is one weight for each."""
    missing: Literal["error", "close"] = "error"
    """What to do about a link with no cost, or without a feature. An infinite one is always impassable."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        given = [key for key in ("file", "graph", "generator") if getattr(self, key) is not None]
        if len(given) > 1:
            raise complaint((given[1],), f"give only one of {' and '.join(given)}")
        if self.cost and self.features:
            raise complaint(("cost",), "give `cost` (one for each link) or `features`, not both")
        if len({name.casefold() for name in self.features}) < len(self.features):
            raise complaint(("features",), "a feature is listed twice")
        return self


class NetworkChanges(Params):
    close: list[Link] = Field(default=[])
    """The links [from, to] to close."""
    reopen: list[Link] = Field(default=[])
    """The links [from, to] to open again."""

"""A network as a saved fit holds it: in JSON, with only the attributes that a fit reads."""

from typing import Any

import networkx as nx
import numpy as np

from sim.data.logs.trips import Ways


def written(ways: Ways, wanted: set[str]) -> dict[str, Any]:
    """JSON has no infinity, so such a value is text."""
    streets = ways.streets
    nodes = [
        [node, through, *([] if np.isnan(point).any() else point)]
        for node, through, point in zip(streets.graph, streets.roads.crossable, ways.points, strict=True)
    ]
    kept = [key for key in streets.known if str(key).casefold() in wanted]
    links = [
        [link, {str(key): _finite(given[key]) for key in kept if key in given}]
        for link, given in zip(streets.links, streets.attributes, strict=True)
    ]
    kind = {"directed": streets.graph.is_directed(), "parallel": streets.graph.is_multigraph()}
    return kind | {"nodes": nodes, "links": links}


def _finite(value: Any) -> Any:
    return str(value) if isinstance(value, float) and not np.isfinite(value) else value


def graph_from(saved: dict[str, Any]) -> nx.Graph:
    graph = [[nx.Graph, nx.DiGraph], [nx.MultiGraph, nx.MultiDiGraph]][saved["parallel"]][saved["directed"]]()
    for node, through, *point in saved["nodes"]:
        graph.add_node(_hashable(node), through=through, **dict(zip("xy", point, strict=False)))
    graph.add_edges_from((*_hashable(link), given) for link, given in saved["links"])
    return graph


def _hashable(value: Any) -> Any:
    """JSON gives back a tuple as a list."""
    return tuple(map(_hashable, value)) if isinstance(value, list) else value

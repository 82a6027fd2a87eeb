"""A network's rounds as a log of routes, with the network beside it."""

from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from sim.core.arrays import Indices, Matrix, Vector
from sim.core.errors import InputError
from sim.core.wording import inert
from sim.data.roads.streets import Streets
from sim.worlds.log_form import LogForm


class RouteForm(LogForm):
    """Where the objective weighs features, an action is a route's totals, and does not tell its nodes."""

    def __init__(self, streets: Streets, closed: list[Any]) -> None:
        super().__init__(streets.names)
        self.streets, self.closed = streets, closed
        self.nodes = np.array(list(map(str, self.streets.graph)), object)

    def rows(self, sets: Any, chosen: Matrix) -> tuple[Indices, pd.DataFrame]:
        if sets.roads.usage is not self.streets.roads.usage:
            raise InputError("a log has no place for congestion, or for features of links that change")
        table = pd.DataFrame(self.nodes[sets.trips], columns=["origin", "destination"])
        if self.streets.units is None:
            table["route"] = list(map(self._route, sets.trips[:, 0].tolist(), chosen, strict=True))
            return sets.rounds, table.map(inert)
        totals = np.where(sets.unserved()[:, None], np.nan, 0.0 - chosen * self.streets.units)
        return sets.rounds, table.map(inert).join(pd.DataFrame(totals, columns=self.names))

    def _route(self, node: int, action: Vector) -> str:
        (links,) = action.nonzero()
        touching: dict[int, list[int]] = {}
        for link, ends in zip(links.tolist(), self.streets.roads.ends[links].tolist(), strict=True):
            for end in ends:
                touching.setdefault(end, []).append(link)
        steps, link = [self.nodes[node]], -1
        for _ in links:
            link = next(other for other in touching[node] if other != link)
            node = self.streets.roads.ends[link].sum() - node
            steps.append(self.nodes[node] + self.streets.key_of(link))
        return " > ".join(steps) if len(links) else ""

    def world_keys(self, folder: Path) -> dict[str, Any]:
        streets, features = self.streets, list(self.streets.features)
        graph = nx.MultiDiGraph() if streets.graph.is_directed() else nx.MultiGraph()
        for name, (_, given), crossable in zip(
            self.nodes, streets.graph.nodes(data=True), streets.roads.crossable.tolist(), strict=True
        ):
            graph.add_node(name, through=crossable, **{key: str(given[key]) for key in "xy" if key in given})
        values = np.where(streets.impassable[:, None], np.inf, streets.values).tolist()
        for (tail, head, *key), row in zip(streets.links, values, strict=True):
            attributes = dict(zip(features or ["cost"], row, strict=True))
            graph.add_edges_from([(str(tail), str(head), key[0] if key else 0, attributes)])
        nx.write_graphml(graph, folder / "network.graphml")
        keys = {"network": {"file": "network.graphml", "features": features}}
        columns = ["origin", "destination"] + ([] if features else ["route"])
        return keys | {column: column for column in columns}

    def events(self, scheduled: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [{"at": 0, "set": {"close": self.closed}}] * bool(self.closed) + scheduled

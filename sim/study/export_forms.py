"""The rounds of each world that has a form of log, as rows, with the keys that read them back."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from sim.core.arrays import Indices, Vector
from sim.core.errors import InputError
from sim.core.wording import inert
from sim.engine.mail import Rounds
from sim.scenario.load import resolved
from sim.scenario.schema import Scenario
from sim.sets.baskets import in_millionths
from sim.sets.segments import Segments
from sim.worlds.base import World
from sim.worlds.network.world import Network
from sim.worlds.shop.world import Shop
from sim.worlds.synthetic.spheres import MenuWorld, SegmentWorld


class Form(ABC):
    def __init__(self, world: Any) -> None:
        self.world, self.names = world, list(world.names())

    @abstractmethod
    def rows(self, rounds: Rounds) -> tuple[Indices, pd.DataFrame]:
        """The round in the block that each row belongs to, and the rows."""

    @abstractmethod
    def scenario_keys(self, scenario: Scenario, folder: Path) -> dict[str, Any]:
        """What the replay needs. Any file that it names is written to the folder."""


class _Choices(Form):
    def rows(self, rounds: Rounds) -> tuple[Indices, pd.DataFrame]:
        sets: Any = rounds.sets
        if isinstance(sets, Segments):
            options, owners = np.hstack([sets.ends, -sets.ends]), sets.rounds.repeat(2)
        else:
            options, owners = sets.options, sets.rounds.repeat(np.diff(sets.starts))
        options = options.reshape(-1, sets.dim)
        (alike,) = (options == rounds.chosen[owners]).all(axis=1).nonzero()
        chosen = np.bincount(alike[owners[alike].searchsorted(sets.rounds)], minlength=len(owners))
        return owners, pd.DataFrame(options, columns=self.names).assign(chosen=chosen)

    def scenario_keys(self, scenario: Scenario, folder: Path) -> dict[str, Any]:
        keys = {"situation": "round", "chosen": "chosen", "features": self.names}
        return {"world": keys | {"standardize": False, "ties": "listed"}}


class _Baskets(Form):
    def rows(self, rounds: Rounds) -> tuple[Indices, pd.DataFrame]:
        sets: Any = rounds.sets
        owners, per_unit = sets.rounds.repeat(sets.dim), in_millionths(1)
        columns = {
            "product": list(map(inert, self.names)) * len(sets),
            "price": sets.prices.ravel() / per_unit,
            "budget": sets.budgets[owners] / per_unit,
            "available": sets.available.ravel(),
            "bought": rounds.chosen.ravel().astype(np.int64),
        }
        return owners, pd.DataFrame(columns)

    def scenario_keys(self, scenario: Scenario, folder: Path) -> dict[str, Any]:
        keys = {"situation": "round", "alternative": "product", "chosen": "bought", "ties": "listed"}
        return {"world": keys | {column: column for column in ("price", "budget", "available")}}


class _Routes(Form):
    """Where the objective weighs features, an action is a route's totals, and does not tell its nodes."""

    def __init__(self, world: Network) -> None:
        super().__init__(world)
        self.streets = world.streets
        self.nodes = np.array(list(map(str, self.streets.graph)), object)

    def rows(self, rounds: Rounds) -> tuple[Indices, pd.DataFrame]:
        sets: Any = rounds.sets
        table = pd.DataFrame(self.nodes[sets.trips], columns=["origin", "destination"])
        if self.streets.units is None:
            table["route"] = list(map(self._route, sets.trips[:, 0].tolist(), rounds.chosen))
            return sets.rounds, table.map(inert)
        totals = np.where(sets.unserved()[:, None], np.nan, 0.0 - rounds.chosen * self.streets.units)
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

    def scenario_keys(self, scenario: Scenario, folder: Path) -> dict[str, Any]:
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
        closed = [{"at": 0, "set": {"close": self.world.params.closed}}] if self.world.params.closed else []
        events = [
            resolved(event) | {"set": scenario.changes(index)} for index, event in enumerate(scenario.events)
        ]
        return {"world": keys | {column: column for column in columns}, "events": resolved(closed + events)}


FORMS: dict[type, type[Form]] = {
    Shop: _Baskets,
    Network: _Routes,
    MenuWorld: _Choices,
    SegmentWorld: _Choices,
}


def form_of(world: World) -> Form:
    if type(world) not in FORMS:
        raise InputError(
            "a log holds listed options, baskets or routes on a road network, "
            "so only the worlds menu, segments, shop and network can be exported"
        )
    return FORMS[type(world)](world)

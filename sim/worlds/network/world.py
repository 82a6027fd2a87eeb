from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sim.core.arrays import Matrix, Vector
from sim.geometry.blind_spots import BlindSpots
from sim.geometry.domains import Box
from sim.geometry.prior import Prior
from sim.sets.base import ActionSets
from sim.sets.routes import Routes, any_two
from sim.worlds.base import WORLDS, BlockWorld, Visit
from sim.worlds.log_form import LogForm
from sim.worlds.network.commute import Commute
from sim.worlds.network.keys import LinkChanges, NetworkKeys
from sim.worlds.network.links import TIME, TOLL, LinkAttributes
from sim.worlds.network.trips import TripTable, trips_of
lazy from sim.data.roads.streets import streets_of
lazy from sim.worlds.network.export import RouteForm


@WORLDS.register("network")
class Network(BlockWorld):
    """Routes through a road network, with a hidden cost on each link or hidden weights on link features."""

    class Params(NetworkKeys, BlockWorld.Params): ...

    class Changes(LinkChanges): ...

    domain = Box()

    def start(self) -> None:
        keys = self.params
        reading = keys.model_copy(update={"features": []}) if keys.congestion else keys
        self.streets = streets = streets_of(reading, self.streams["network"])
        if keys.file:
            streets.require_costs()
        self.features = keys.features or ([TIME, TOLL] if keys.congestion else [])
        self.links = LinkAttributes(streets, self.features)
        self.dim = len(self.names())
        self.objective, self.units, self.prior = streets.costs, streets.units, streets.prior
        self.trips = trips_of(keys.trips, streets) if keys.trips else None
        self.zones = streets.zones()
        self.closed = np.zeros(len(streets.links), np.bool_)
        self._always_closed = ~self.closed
        self._own_trips: dict[str, TripTable] = {}
        self._places = {} if self.features else streets.places(keys.nodes)
        self._blind_spots: dict[bytes, BlindSpots] = {}
        self.commute: Commute | None = None
        if keys.congestion:
            self._congest()
        self.change(LinkChanges.model_construct(close=keys.closed))

    def _congest(self) -> None:
        """A feature that is zero everywhere, as tolls mostly are at first, takes the unit of time."""
        self.links.read_for_congestion(self.params.cost)
        if self.params.file is None and self.params.graph is None:
            self.links.values[TOLL][:] = 0  # A generator's arbitrary tolls would make any others look good.
        self.commute = Commute(self.links)
        self.trips = self.trips or self.commute.usual_trips()
        means = self.links.amounts(self.links.delay.free_flow_time).mean(axis=0)
        self.units = np.where(means > 0, means, means[self.commute.time] or 1.0)
        self.objective, self.prior = None, Prior(np.ones(self.dim), 0.7)
        self.numeraire = self.links.features.index(TOLL) if TOLL in self.links.features else None
        self.after(1, self._pass_day)

    def _pass_day(self) -> None:
        assert self.commute
        assert self.units is not None
        self.commute.pass_day(self.roads, self.amounts, self.units[self.commute.time])
        self.commute.report(self.record)
        self._post_amounts()
        self.after(1, self._pass_day)

    def admit(self, agents: Sequence[str], key: str, value: Any) -> None:
        if key != "trips":
            super().admit(agents, key, value)
        self._own_trips |= dict.fromkeys(agents, trips_of(value, self.streets))

    def trips_of(self, agent: str) -> TripTable | None:
        """None stands for any two zones."""
        return self._own_trips.get(agent, self.trips)

    def foresee(self, changes: LinkChanges) -> None:
        self.streets.apply(changes, self.closed.copy())
        for setting in changes.links or ():
            self.links.locate(setting)

    def change(self, changes: LinkChanges) -> str:
        news = [self.streets.apply(changes, self.closed)]
        for setting in changes.links or ():
            links = self.links.locate(setting)
            for name, value in setting.attributes.items():
                self.links.set(name.casefold(), links, value)
                for link in map(self.streets.link_name, links):
                    self.record(name.casefold(), value, link)
                    news.append(f"{name} of {link} is {value:g}")
        self._always_closed &= self.closed
        self.roads = self.streets.open_roads(self.closed | self.links.impassable)
        if self.links.varied.any():
            self._post_amounts()
        return "; ".join(filter(None, news))

    def set_tolls(self, tolls: Vector) -> None:
        """On every link, in the order of `streets.links`."""
        self.links.set(TOLL, np.arange(len(tolls)), tolls)
        self._post_amounts()

    def _post_amounts(self) -> None:
        """Let drivers know the links' features as they now are."""
        assert self.units is not None
        self.amounts = self.links.amounts(self.commute.times() if self.commute else None) / self.units
        self.roads = self.roads.using(self.amounts)

    def action_sets(self, visit: Visit) -> Routes:
        trips, rng = self.trips_of(visit.agent), visit.streams["trips"]
        ends = trips.draw(rng, visit.count) if trips else any_two(self.zones, rng, visit.count)
        return Routes(self.roads, ends)

    def round_objectives(self, visit: Visit, sets: ActionSets, hidden: Matrix) -> Matrix:
        if self.commute and (trips := self.trips_of(visit.agent)):
            self.commute.meet(visit.agent, trips, hidden[-1])
        return hidden

    def outcomes(self) -> Mapping[str, float]:
        return self.commute.outcomes if self.commute else {}

    def names(self) -> list[str]:
        return self.features or self.streets.names

    def places(self) -> dict[str, Vector]:
        return self._places

    def log_form(self) -> LogForm:
        return RouteForm(self.streets, self.params.closed)

    def blind_spots(self) -> BlindSpots:
        """An amount that has changed counts as a random one, which is tied to no other."""
        varied = self.links.varied
        if (key := varied.tobytes() + self._always_closed.tobytes()) not in self._blind_spots:
            tables = dict.fromkeys([self.trips, *self._own_trips.values()])
            ends = [table.ends if table else self.zones[:, None].repeat(2, axis=1) for table in tables]
            amounts = None
            if varied.any():
                amounts = np.where(varied, np.random.default_rng(0).random(varied.shape), self.amounts)
            self._blind_spots = {
                key: self.streets.blind_spots(np.concatenate(ends), self._always_closed, amounts)
            }
        return self._blind_spots[key]

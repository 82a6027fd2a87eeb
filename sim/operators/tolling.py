"""Setting a congested network's tolls for the least total travel time."""

from collections.abc import Hashable
from typing import Annotated

import numpy as np
from pydantic import Field

from sim.core.arrays import Vector
from sim.core.errors import InputError
from sim.operators.base import OPERATORS, Operator
from sim.worlds.network.links import TIME, TOLL
from sim.worlds.network.traffic import Drivers, Traffic
from sim.worlds.network.world import Network

PLAN_GAP = 1e-3  # The relative gap at which the planned flows count as optimal,
PLAN_STEPS = 100  # and the most steps that one act spends on them.


@OPERATORS.register("tolling")
class Tolling(Operator):
    """Charges on each link the delay that a driver causes others, at the value of time that it has learned.

    The delay is flow × d(time)/d(flow) at the system optimum, which it works out from the network and trips.
    """

    class Params(Operator.Params):
        every: Annotated[float, Field(ge=1e-6, le=1e12)] = 1
        """The days from one setting of the tolls to the next."""

    world: Network

    def start(self) -> None:
        network = self.world
        if not (isinstance(network, Network) and network.commute and TOLL in network.links.features):
            raise InputError(
                "`tolling` needs a `network` with `congestion`, with `toll` among any `features`, "
                "and with no `context`"
            )
        self.every = self.params.every
        self.weights = [network.links.features.index(name) for name in (TIME, TOLL)]
        self.plan = Traffic(len(network.closed))
        self.value_of_time = self._in_money(1.0)

    def act(self, time: float) -> str:
        for_time, for_toll = self.belief.estimate[self.weights]
        if min(for_time, for_toll) > 0:  # Otherwise tolls would be endless, or zero and teach nothing.
            self.value_of_time = self._in_money(for_time / for_toll)
        self.world.set_tolls(self.value_of_time * self._delays_to_others())
        return f"tolls set for a value of time of {self.value_of_time:.4g}"

    def _in_money(self, ratio: float) -> float:
        time_unit, toll_unit = np.asarray(self.world.units)[self.weights]
        return float(ratio * toll_unit / time_unit)

    def _delays_to_others(self) -> Vector:
        """The optimum is the equilibrium of drivers who count the time of all. It starts from the last."""
        network, delay = self.world, self.world.links.delay
        tables, nothing = dict.fromkeys(map(network.trips_of, self.beliefs)), np.zeros(len(network.closed))
        crowd: dict[Hashable, Drivers] = {table: Drivers(table, 1.0, nothing) for table in tables if table}
        for _ in range(PLAN_STEPS):
            self.plan.advance(network.roads, delay.social(), crowd)
            if self.plan.gap < PLAN_GAP:
                break
        return delay.delays_to_others(self.plan.flows)

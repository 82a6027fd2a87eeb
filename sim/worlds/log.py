from pathlib import Path

import numpy as np

from sim.core.arrays import Matrix, Vector
from sim.core.errors import InputError, did_you_mean
from sim.data.logs.keys import LogKeys
from sim.data.readers.files import stamp_of
from sim.data.roads.keys import NetworkChanges
from sim.geometry.blind_spots import BlindSpots
from sim.sets.base import ActionSets
from sim.worlds.base import WORLDS, RecordedWorld, Visit
lazy from sim.data.logs.reading import read_recording
lazy from sim.data.logs.recording import Recording
lazy from sim.data.roads.streets import Streets, streets_of


@WORLDS.register("log")
class Log(RecordedWorld):
    """Recorded choices, baskets or routes, replayed. The objective behind them is unknown."""

    class Params(LogKeys): ...

    class Changes(NetworkChanges): ...

    def start(self) -> None:
        keys = self.params
        self.streets = self.closed = None
        if keys.network:
            self.streets = streets_of(keys.network, self.streams["network"])
            self.closed = np.zeros(len(self.streets.links), np.bool_)
        self.log = log = _read(keys, self.streets)
        self.dim, self.length, self.notes = len(log.names), log.count, log.notes
        self.times = None if keys.shuffle else log.times
        self.domain, self.prior, self.units = log.domain, log.prior, log.units
        self.rows_per_round = log.rows_per_round
        self.order = self.streams["order"].permutation(log.count) if keys.shuffle else np.arange(log.count)
        self._places = self.streets.places(keys.network.nodes) if self.streets else {}
        self._blind_spots = log.blind_spots()
        if keys.relative_to:
            names = [name.casefold() for name in log.names]
            if keys.relative_to.casefold() not in names:
                advice = did_you_mean(keys.relative_to, log.names)
                raise InputError(f"`relative_to`: there is no weight '{keys.relative_to}'. {advice}")
            self.numeraire = names.index(keys.relative_to.casefold())

    def foresee(self, changes: NetworkChanges) -> None:
        if self.streets is None or self.closed is None or self.params.shuffle:
            raise InputError("events can change only a log of routes, and only in its own order")
        self.streets.apply(changes, self.closed.copy())

    def change(self, changes: NetworkChanges) -> str:
        assert self.streets is not None
        assert self.closed is not None
        return self.streets.apply(changes, self.closed)

    def action_sets(self, visit: Visit) -> ActionSets:
        rounds = self.order[visit.first : visit.first + visit.count]
        sets = self.log.sets(rounds, visit.streams["ties"], self.closed)
        if self.log.people is not None:
            sets.people = self.log.people[rounds].tolist()
        return sets

    def replay(self, visit: Visit) -> Matrix:
        return self.log.choices(self.order[visit.first : visit.first + visit.count], self.closed)

    def names(self) -> list[str]:
        return self.log.names

    def places(self) -> dict[str, Vector]:
        return self._places

    def blind_spots(self) -> BlindSpots:
        return self._blind_spots


_latest: dict[tuple[object, ...], Recording] = {}


def _read(keys: LogKeys, streets: Streets | None) -> Recording:
    """A study reads its log once, not once a run."""
    sources = [each for each in (keys.file, keys.table, keys.shelf) if each is not None]
    if not all(isinstance(each, Path) for each in sources):
        return read_recording(keys, streets)
    stamp = (repr(dict(keys) | {"shuffle": None}), *map(stamp_of, sources), streets)
    if (log := _latest.get(stamp)) is None:
        _latest.clear()
        log = _latest[stamp] = read_recording(keys, streets)
    return log

"""From a log's keys to its sample, and to its rounds, whatever its form."""

from sim.core.notes import listening
from sim.data.logs.baskets import Purchases
from sim.data.logs.choices import Choices
from sim.data.logs.keys import LogKeys
from sim.data.logs.long import read_long
from sim.data.logs.receipts import read_receipts
from sim.data.logs.recording import Recording
from sim.data.logs.sample import Sample
from sim.data.logs.situations import Situations
from sim.data.logs.wide import read_wide
from sim.data.readers.tables import read_table
lazy from sim.data.logs.routes import Journeys
lazy from sim.data.logs.trips import Ways, read_trips
lazy from sim.data.roads.streets import Streets

READERS = {"long": read_long, "wide": read_wide, "baskets": read_receipts}


def situations_of(keys: LogKeys) -> Situations:
    notes: list[str] = []
    with listening(notes.append):
        situations = Situations(read_table(keys.file or keys.table, keys.columns()), keys)
    situations.notes[:0] = notes
    return situations


def read_sample(keys: LogKeys) -> Sample:
    """Of any log but one of routes, which needs its network."""
    return READERS[keys.form](situations_of(keys), keys)


def read_recording(keys: LogKeys, streets: Streets | None) -> Recording:
    if streets is None:
        return (Purchases if keys.form == "baskets" else Choices)(read_sample(keys), keys)
    ways = Ways(streets, keys.links)
    return Journeys(read_trips(situations_of(keys), keys, ways), ways)

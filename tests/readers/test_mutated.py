"""Whatever is done to a file, its world starts or refuses it with a clear error."""

import gzip
import io
from contextlib import suppress

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sim import InputError
from sim.core.streams import Streams
from sim.worlds.base import WORLDS, Visit

LONG = (
    b"id,who,day,mode,pick,cost,on\n1,p1,2024-01-13,car,1,2.5,1\n1,p1,2024-01-13,bus,0,1,1\n"
    b"2,p2,2024-01-02,car,0,3,1\n2,p2,2024-01-02,bus,1,1.25,1\n"
)
COLUMNS = {"situation": "id", "alternative": "mode", "chosen": "pick", "person": "who", "time": "day"}
CHOICES = COLUMNS | {"features": "cost", "constants": True, "available": "on"}
WIDE = {"chosen": "pick", "features": "cost", "available": "on", "constants": True, "skip_invalid": True}
TRIANGLE = nx.MultiDiGraph([(1, 2, {"cost": 1}), (2, 3, {"cost": 1}), (1, 3, {"cost": 3})])
ROUTES = {"route": "via", "network": {"graph": TRIANGLE}}
NETWORK = (
    b"<NUMBER OF LINKS> 3\n<FIRST THRU NODE> 2\n<END OF METADATA>\n"
    b"~\tinit_node\tterm_node\tlength\ttoll\t;\n\t1\t2\t1.5\t0\t;\n\t2\t3\t1\t0\t;\n\t1\t3\t4\t1\t;\n"
)


def saved(write, *arguments):
    file = io.BytesIO()
    write(file, *arguments)
    return file.getvalue()


FRAME = pd.read_csv(io.BytesIO(LONG))
SAMPLES = {
    "long.csv": (LONG, "log", "file", CHOICES),
    "skipping.csv": (LONG, "log", "file", CHOICES | {"skip_invalid": True}),
    "long.csv.gz": (gzip.compress(LONG, mtime=0), "log", "file", CHOICES),
    "long.parquet": (FRAME.to_parquet(), "log", "file", CHOICES),
    "long.xlsx": (saved(FRAME.to_excel), "log", "file", CHOICES),
    "wide.csv": (b"pick;cost_a;cost_b;on_b\na;1,5;2;1\nb;3;1;1\na;1;;0\n", "log", "file", WIDE),
    "baskets.csv": (LONG, "log", "file", COLUMNS | {"price": "cost", "skip_invalid": True}),
    "routes.csv": (b"trip,via\n1,1 2 3\n2,1>3\n", "log", "file", ROUTES),
    "products.csv": (b"name,price,limit,stock\ntea,2.5,1,4\nrye,1,2,9\n", "shop", "products", {}),
    "net.tntp": (NETWORK, "network", "file", {}),
    "net.csv": (b"from,to,cost\n1,2,1.5\n2,3,1\n1,3,4\n", "network", "file", {}),
    "net.graphml": ("\n".join(nx.generate_graphml(TRIANGLE)).encode(), "network", "file", {}),
    "trips.tntp": (b"~ Trips\nOrigin 1\n2 : 6.0; 3 : 1;\n", "network", "trips", {"graph": TRIANGLE}),
    "trips.csv": (b"origin,destination,demand\n1,2,6\n1,3,1\n", "network", "trips", {"graph": TRIANGLE}),
    "nodes.tntp": (b"Node X Y ;\n1 0 0 ;\n2 1.5 0 ;\n", "network", "nodes", {"graph": TRIANGLE}),
    "model.txt": (b"1.5 2 3\n4 5 6\n", "tomography", "velocity", {"cells": [1, 2]}),
    "model.npy": (saved(np.save, np.ones((2, 3))), "tomography", "velocity", {"cells": [1, 2]}),
}  # fmt: skip
DEBRIS = [b"", *(text.encode() for text in [*',;\t\n\r"\0 -.:#<>~/0', "nan", "inf", "1e999", "9" * 30, "é"])]
EDITS = st.lists(
    st.tuples(st.integers(0, 10**4), st.integers(0, 12), st.sampled_from(DEBRIS) | st.binary(max_size=2)),
    min_size=1,
    max_size=3,
)


def start(name, content, folder):
    _, kind, key, keys = SAMPLES[name]
    (folder / name).write_bytes(content)
    world = WORLDS[kind](WORLDS[kind].Params.model_validate(keys | {key: folder / name}), Streams())
    visit = Visit(0, world.length or 2, Streams())
    assert len(world.action_sets(visit)) == visit.count
    assert len(world.names()) == len(world.blind_spots().identifiable) == world.dim
    if kind == "log":
        assert np.isfinite(world.replay(visit)).all()
    assert world.objective is None or np.isfinite(world.objective).all()


@pytest.mark.parametrize("name", SAMPLES)
def test_a_result_or_a_clear_error(name, tmp_path_factory):
    start(name, SAMPLES[name][0], tmp_path_factory.mktemp("whole"))

    @settings(max_examples=40)
    @given(EDITS)
    def mutate(edits):
        content = bytearray(SAMPLES[name][0])
        for place, length, debris in edits:
            at = place % (len(content) + 1)
            content[at : at + length] = debris
        with suppress(InputError):
            start(name, content, tmp_path_factory.mktemp("mutated"))

    mutate()

"""Write the fixtures of the present format, from the project's root. Those of earlier versions stay."""

import json
from pathlib import Path

import networkx as nx

import sim
from benchmarks import choosers
from sim.fitting.storage import VERSION

HERE = Path(__file__).parent
GRID = nx.convert_node_labels_to_integers(nx.grid_2d_graph(3, 3)).to_directed()
nx.set_edge_attributes(GRID, 1.0, "minutes")
LOGS = {
    "people": (
        choosers.listed("travel", "people", 0, 60),
        {"features": "log(fare)", "relative_to": None, "person": "person", "errors": "people"},
    ),
    "baskets": (choosers.baskets("elements", 0, 40, products=4), {"errors": "elements"}),
    "walks": (choosers.routes(GRID, "elements", 0, 30), {"errors": "logit", "features": "toll"}),
}

expected = {}
for name, ((table, keys, _), more) in LOGS.items():
    fit = sim.fit(table, **keys | more)
    fit.save(HERE / f"{name}-v{VERSION}.zip")
    expected[name] = {"weights": fit.weights["weight"].to_dict(), "log_loss": fit.score()["log_loss"]}
(HERE / f"v{VERSION}.json").write_text(json.dumps(expected, indent=1))

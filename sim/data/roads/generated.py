"""Generated road networks. Every link has a `length`, a `time`, a `toll` and a `capacity`."""

import networkx as nx
import numpy as np
lazy from scipy.spatial import Delaunay

from sim.data.roads.keys import Generator


def generate(generator: Generator, rng: np.random.Generator) -> nx.MultiDiGraph:
    size = generator.size
    if generator.kind == "grid":
        points = np.column_stack(np.divmod(np.arange(size**2), size)[::-1]).astype(float)
        streets = nx.convert_node_labels_to_integers(nx.grid_2d_graph(size, size))
    else:
        points = size * rng.random((size**2, 2))
        streets = nx.Graph()
        for triangle in Delaunay(points).simplices.tolist():
            nx.add_cycle(streets, triangle)
    graph = nx.MultiDiGraph()
    graph.add_nodes_from((node + 1, {"x": x, "y": y}) for node, (x, y) in enumerate(points.tolist()))
    for tail, head in sorted(streets.to_directed().edges):
        length = float(np.linalg.norm(points[tail] - points[head]))
        toll = rng.uniform(0.5, 2) * (rng.random() < 0.25)
        time = length * rng.lognormal(0, 0.4)
        graph.add_edge(tail + 1, head + 1, length=length, time=time, toll=toll, capacity=1000.0)
    return graph

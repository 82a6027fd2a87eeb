"""What other libraries write, from a random graph, model or log, is read back as the same thing."""

import networkx as nx
import numpy as np
import pandas as pd
import pulp
import pyomo.environ as pyomo
import pytest
from scipy import optimize

import sim
from sim.data.readers.models import read_model
from sim.data.readers.tables import read_table
from sim.sets.linear import Solver

SEEDS = range(12)
NAMES = ["010", "10", "-1", "1", "a b", "a-b", "A_b", "no", "Zoë", "x,y", 'a"b', "<b>", "1e3", "東京"]
TABLE_WRITERS = {
    "a.csv": lambda frame, path: frame.to_csv(path, index=False),
    "b.csv.gz": lambda frame, path: frame.to_csv(path, sep=";", decimal=",", encoding="utf-8-sig"),
    "c.tsv": lambda frame, path: frame.to_csv(path, sep="\t", quoting=1, lineterminator="\r\n"),
    "d.parquet": lambda frame, path: frame.to_parquet(path),
    "e.xlsx": lambda frame, path: frame.to_excel(path, startrow=2, startcol=1),
}


def links(graph):
    return sorted(
        (str(tail), str(head), key, round(given["length"], 9))
        for tail, head, key, given in graph.to_directed().edges(keys=True, data=True)
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_graphs(tmp_path, seed):
    rng = np.random.default_rng(seed)
    graph = nx.MultiGraph() if seed % 3 == 0 else nx.MultiDiGraph()
    nodes = NAMES[:6] + NAMES[6 + seed % 6 :: 3] if seed % 2 else [-2, -1, 0, 1, 2, 2**53 + 1]
    for tail, head in rng.integers(len(nodes), size=(40, 2)):
        graph.add_edge(nodes[tail], nodes[head], int(rng.integers(3)), length=rng.lognormal())
    nx.write_graphml(graph, tmp_path / "graph.graphml", named_key_ids=seed % 4 == 0)
    assert links(sim.read_network(tmp_path / "graph.graphml")) == links(graph)
    frame = nx.to_pandas_edgelist(graph, edge_key="key").astype({"source": str, "target": str})
    for name, write in TABLE_WRITERS.items():
        write(frame.assign(directed=graph.is_directed()), tmp_path / name)
        assert links(sim.read_network(tmp_path / name)) == links(graph), name


def random_model(rng, rows=4, columns=6):
    """A feasible model with every kind of bound and row. Its last rows keep it bounded."""
    point = rng.integers(-3, 4, columns)
    kinds = rng.integers(4, size=(2, columns))
    lower, upper = np.where(kinds > 0, point + kinds * [[-1], [1]], [[-np.inf], [np.inf]])
    matrix = rng.normal(size=(rows, columns)).round(3) * (rng.random((rows, columns)) < 0.7)
    matrix[:, 0], matrix[0, 1] = 1, 6e-17
    matrix = np.vstack([matrix, np.eye(columns), np.eye(columns)])
    signs = np.append(rng.integers(-1, 2, rows), np.repeat([-1, 1], columns))
    rhs = (matrix @ point - 4.5 * signs).round(6)
    return matrix, signs, rhs, lower, upper, rng.random(columns) < 0.4, rng.normal(size=columns).round(3)


def finite(bound):
    return float(bound) if np.isfinite(bound) else None


def related(total, sign, rhs):
    return total == rhs if sign == 0 else total >= rhs if sign > 0 else total <= rhs


def with_pulp(path, maximize, matrix, signs, rhs, lower, upper, integer, costs):
    problem = pulp.LpProblem("random", pulp.LpMaximize if maximize else pulp.LpMinimize)
    x = [
        problem.add_variable(
            f"x_{j}", finite(lower[j]), finite(upper[j]), "Integer" if whole else "Continuous"
        )
        for j, whole in enumerate(integer)
    ]
    problem += pulp.lpDot(costs.tolist(), x)
    for i, row in enumerate(matrix.tolist()):
        problem += related(pulp.lpDot(row, x), signs[i], rhs[i]), f"row_{i}"
    (problem.writeLP if path.suffix == ".lp" else problem.writeMPS)(str(path))


def with_pyomo(path, maximize, matrix, signs, rhs, lower, upper, integer, costs):
    model = pyomo.ConcreteModel()
    model.x = pyomo.Var(
        range(len(costs)),
        bounds=lambda _, j: (finite(lower[j]), finite(upper[j])),
        domain=lambda _, j: pyomo.Integers if integer[j] else pyomo.Reals,
    )

    def total(row):
        return sum(value * model.x[j] for j, value in enumerate(row.tolist()))

    model.goal = pyomo.Objective(expr=total(costs), sense=pyomo.maximize if maximize else pyomo.minimize)
    model.row = pyomo.Constraint(
        range(len(rhs)), rule=lambda _, i: related(total(matrix[i]), signs[i], float(rhs[i]))
    )
    model.write(str(path), io_options={"symbolic_solver_labels": True})


def by_number(names):
    return np.argsort([int("".join(filter(str.isdigit, name))) for name in names])


@pytest.mark.parametrize("write", [with_pulp, with_pyomo])
@pytest.mark.parametrize("seed", SEEDS)
def test_models(tmp_path, write, seed):
    matrix, signs, rhs, lower, upper, integer, costs = given = random_model(np.random.default_rng(seed))
    sides, sign = np.where([signs < 0, signs > 0], [[-np.inf], [np.inf]], rhs), 1 if seed % 2 else -1
    best = optimize.milp(
        -sign * costs,
        integrality=integer,
        bounds=(lower, upper),
        constraints=(matrix, *sides),
        options={"mip_rel_gap": 0},
    )
    for path in (tmp_path / "model.lp", tmp_path / "model.mps"):
        write(path, sign > 0, *given)
        model = read_model(path)
        rows, columns = by_number(model.rows), by_number(model.columns)
        np.testing.assert_allclose(model.matrix.toarray()[rows][:, columns], matrix)
        np.testing.assert_allclose(model.bounds[:, rows], sides)
        np.testing.assert_allclose(model.bounds[:, len(rows) + columns], [lower, upper])
        np.testing.assert_allclose(model.costs[columns], costs)
        assert (model.integer[columns].tolist(), model.maximize) == (integer.tolist(), sign > 0)
        found = Solver(model).maximize(sign * model.costs, model.bounds, np.ones(len(costs)))
        assert model.costs @ found == pytest.approx(costs @ best.x, abs=1e-5)


@pytest.mark.parametrize("seed", SEEDS)
def test_logs(tmp_path, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "trip": rng.integers(-9, 9, 30).astype(float),
            "mode": rng.choice(NAMES, 30),
            "taken": rng.random(30) < 0.5,
            "cost": np.where(
                rng.random(30) < 0.1, np.nan, rng.normal(size=30) * 10.0 ** rng.integers(-9, 9, 30)
            ),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.permutation(30) * 6, "h"),
        }
    )
    for name, write in TABLE_WRITERS.items():
        write(frame, tmp_path / name)
        table = read_table(tmp_path / name, frame.columns)
        assert table.words("trip") == [str(int(trip)) for trip in frame["trip"]], name
        assert table.words("mode") == frame["mode"].tolist(), name
        assert table.numbers("taken").tolist() == frame["taken"].tolist(), name
        np.testing.assert_allclose(table.numbers("cost"), frame["cost"], rtol=1e-14, err_msg=name)
        days = (frame["day"] - frame["day"].min()) / pd.Timedelta(days=1)
        assert table.times("day").tolist() == days.tolist(), name

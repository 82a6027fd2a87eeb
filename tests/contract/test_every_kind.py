"""The contract suite, over everything that is registered."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sim.behaviours.base import BEHAVIOURS
from sim.checks import learners as contract_learners
from sim.checks.contract import Contract
from sim.learners.base import LEARNERS
from sim.scenario.load import open_document
from sim.worlds.base import WORLDS

CHOICES = pd.DataFrame(
    {"situation": np.arange(30) // 3, "alternative": [*"abc"] * 10, "chosen": [1, 0, 0, 0, 0, 1] * 5}
    | dict(zip("xy", np.random.default_rng(0).random((2, 30)), strict=True))
)
PRODUCTION = {
    key: value for key, value in open_document("production").values["world"].items() if key != "kind"
}
# The worlds that cannot start without keys.
KEYS = {
    "program": PRODUCTION,
    "rays": {"file": Path(__file__).with_name("rays.csv"), "cells": [1, 3], "nodes_per_cell": 1},
    "log": {"table": CHOICES, "features": ["x", "y"]}
    | {key: key for key in ("situation", "alternative", "chosen")},
}
VARIATIONS = [
    ("shop", {"sold_out": 0.3, "price_noise": 2, "limit": 3, "stock": {"initial": 2}}),
    ("network", {"features": ["time", "toll"], "generator": {"kind": "planar"}}),
    ("program", PRODUCTION | {"known": PRODUCTION["columns"][:2], "vary": {"matrix": 0.3}}),
    ("top_k", {"context": 0}),
    ("program", PRODUCTION | {"sense": "minimize", "relations": [">=", "=", "<=", "<="], "positive": False}),
]


def breaches(contract):
    return [f"{each.promise}: {each.detail}" for each in contract.findings() if each.verdict != "ok"]


@pytest.mark.parametrize("kind", LEARNERS.built_in)
def test_learner(kind):
    assert breaches(Contract(LEARNERS[kind])) == []


def test_averaged_learner():
    contract = Contract("corectron")
    contract.subject = replace(contract.subject, average=True)
    contract.clauses = tuple(
        clause for clause in contract.clauses if clause is not contract_learners.long_run
    )
    assert breaches(contract) == []


@pytest.mark.parametrize("kind", BEHAVIOURS.built_in)
def test_behaviour(kind):
    assert breaches(Contract(BEHAVIOURS[kind])) == []


@pytest.mark.parametrize(("kind", "keys"), [(kind, KEYS.get(kind)) for kind in WORLDS.built_in] + VARIATIONS)
def test_world(kind, keys):
    assert breaches(Contract(WORLDS[kind], keys)) == []

"""`oilo check` passes sound code, and each clause catches the fault that it is there for."""

import pytest
from typer.testing import CliRunner

from sim.checks import learners as contract_learners
from sim.ui.cli import app

LEARNER = """
class Mine:
    def __init__(self, dim, domain, seed, diameter, step: float = 1):
        self.w, self.domain, self.step, self.seen = domain.centre(dim), domain, step, 0
        self.rng, self.matrix = np.random.default_rng(seed), 2 * np.eye(2)
    def predict(self):
        return self.w
    def observe(self, offer, action):
        self.seen += 1
        g = action - offer.argmax(self.w)
        self.w = self.domain.project(self.w + self.step * g / self.seen**0.5 + 1e-6 * self.rng.random())
"""
SUBCLASS = """
class Mine(sim.Learner):
    def learn(self, offer, action, gradient):
        self.estimate = self.domain.project(self.estimate - gradient / self.rounds**0.5)
"""
BEHAVIOUR = """
class Mine(sim.Behaviour):
    def act(self, offer, objective, rng):
        return offer.argmax(objective * rng.random(len(objective)))
"""
WORLD = """
class Mine(sim.World):
    dim, diameter = 3, 2
    def action_set(self, rng):
        return Box(rng.random(3))
class Box:
    def __init__(self, top):
        self.top = top
    def argmax(self, c):
        return self.top * (c > 0)
"""


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.setattr(contract_learners, "LONG_RUN", 3000)

    def run(source, *more):
        (tmp_path / "mine.py").write_text(f"import numpy as np\nimport sim\n{source}")
        return CliRunner().invoke(app, ["check", f"{tmp_path}/mine.py:Mine", *more])

    return run


@pytest.mark.parametrize(
    ("source", "noun"),
    [(LEARNER, "learner"), (SUBCLASS, "learner"), (BEHAVIOUR, "behaviour"), (WORLD, "world")],
)
def test_sound_code_passes(check, source, noun):
    result = check(source)
    assert (result.exit_code, result.output.splitlines()[-1]) == (0, f"The {noun} keeps the contract.")


FAULTS = [
    (LEARNER, "self.domain.project(", "(", "has the negative cost"),
    (LEARNER, "self.w + self.step", "self.w - self.step", "Check the signs"),
    (LEARNER, "default_rng(seed)", "default_rng()", "two runs differ"),
    (LEARNER, "return self.w", "return self.w + 1e-9 * self.rng.random()", "two calls in a row"),
    (LEARNER, "return self.w", "self.seen += 1; return self.w", "calling it more often"),
    (
        LEARNER,
        "offer.argmax(self.w)",
        "offer.options[(offer.options @ self.w).argmax()]",
        "no attribute 'options' (mine.py, line 12)",
    ),
    (LEARNER, "step, 0", "step / diameter, 0", "with diameter=None: TypeError"),
    (LEARNER, "* g /", "* g / np.linalg.norm(g) /", "NaN or infinity"),
    (LEARNER, "* g /", "* np.sinh(g) /", "with actions of length 1e+06"),
    (LEARNER, "self.seen += 1", "self.seen += 1 + 0 // int(action.any())", "with options that are all zero"),
    (LEARNER, "self.seen += 1", "self.seen += 1; self.f = lambda: 0", "cannot save learner.inner.f"),
    (
        LEARNER,
        "self.seen += 1",
        "self.seen += 1; self.matrix[0, 0] -= 1e-3",
        "inner.matrix is no longer positive definite",
    ),
    (SUBCLASS, "**0.5)", "**0.5); action *= 2", "it changed the action"),
    (SUBCLASS, "def learn", "def lern", "must define update"),
    (BEHAVIOUR, "return offer", "return 0.5 * offer", "not in the set"),
    (BEHAVIOUR, "rng.random", "rng.standard_normal", "negative cost"),
    (BEHAVIOUR, "rng.random", "np.random.random", "two runs differ"),
    (WORLD, "c > 0", "c < 0", "It must maximize"),
    (WORLD, "rng.random", "np.random.random", "two runs differ"),
    (WORLD, "self.top = top", "Box.top = top", "its own copy"),
    (
        WORLD,
        "rng):\n        return Box(rng.random(3))",
        "rng):\n        self.x = (self.x + rng.random(3)) / 2; return Box(self.x)\n    stateless, x = 1, 0",
        "Remove `stateless = True`",
    ),
    (WORLD, "c > 0", "c > 0.01", "argmax(c/1024)"),
    (
        WORLD,
        "return self.top * (c > 0)",
        "self.last = np.where(c == 0, getattr(self, 'last', 0), c > 0); return self.top * self.last",
        "another order",
    ),
    (WORLD, "3, 2", "3, 0.5", "its diameter is 0.5"),
    (WORLD, "3, 2", "4, 2", "round 1: the oracle failed"),
    (WORLD, "3, 2", "3, 2\n    def names(self): return 'aab'", "3 different names"),
]


@pytest.mark.parametrize(("source", "right", "wrong", "said"), FAULTS, ids=[fault[3] for fault in FAULTS])
def test_each_fault_is_told(check, source, right, wrong, said):
    result = check(source.replace(right, wrong))
    assert (result.exit_code, said in result.output) == (1, True), result.output


def test_keys_reach_the_class(check):
    assert check(LEARNER, "--set", "step=-1").exit_code == 1
    result = check(LEARNER, "--set", "stpe=1")
    assert (result.exit_code, "Did you mean 'step'" in result.output) == (2, True)


def test_what_is_no_kind_is_bad_input(check):
    result = check("class Mine: ...")
    assert (result.exit_code, "must be a subclass of sim.Learner" in result.output) == (2, True)
    for kind, said in (
        ("mine.py", "name the class too"),
        ("odg", "Did you mean 'ogd'"),
        ("no.py:A", "no file"),
    ):
        result = CliRunner().invoke(app, ["check", kind])
        assert (result.exit_code, said in result.output) == (2, True)

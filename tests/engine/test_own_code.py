"""Users' own learners in a scenario, however they are written and wherever they are kept."""

import sys

import pytest

import sim
from sim.learners.base import LEARNERS
from sim.scenario.load import check, open_document

MENU = {"kind": "menu", "dim": 4}
PREDICT = """
    def predict(self):
        return self.w
"""
OBSERVE = """
    def observe(self, offer, action):
        action -= offer.argmax(self.w)  # In place, which must not reach the other learners.
        self.w += self.step * action
"""
INIT = """
    def __init__(self, dim, step: float = 1.0):
        self.w, self.step = np.zeros(dim), step
"""
START = """
    class Params(sim.Learner.Params):
        step: float = 1.0
    def start(self):
        self.w, self.step = self.estimate, self.params.step
"""
UPDATE = """
    def update(self, gradient):
        self.w = self.w - self.step * gradient
"""
STYLES = {
    "plain": f"class Mine:{INIT}{PREDICT}{OBSERVE}",
    "subclass with its own constructor": f"class Mine(sim.Learner):{INIT}{PREDICT}{OBSERVE}",
    "subclass with start": f"class Mine(sim.Learner):{START}{PREDICT}{OBSERVE}",
    "only observe": f"class Mine(sim.Learner):{START}{OBSERVE}",
    "only predict": f"class Mine(sim.Learner):{START}{PREDICT}{UPDATE}",
    "only update": f"class Mine(sim.Learner):{START}{UPDATE}        self.estimate = self.w",
}
each_style = pytest.mark.parametrize("style", STYLES)


@each_style
@pytest.mark.parametrize("common", [{}, {"delay": 3}, {"average": True}])
def test_every_style_of_perceptron_matches_unprojected_ogd(simulate, own, style, common):
    keys = {"step": 0.5, "domain": {"kind": "ball", "radius": 1e6}} | common
    learners = [{"kind": kind} | keys for kind in (own(STYLES[style]), "ogd")]
    mine, ogd = simulate(world=MENU, rounds=100, learners=learners).summary
    assert (mine["error"], mine["regret"], mine["angle"]) == (
        None,
        pytest.approx(ogd["regret"]),
        pytest.approx(ogd["angle"]),
    )


@each_style
def test_every_style_is_made_by_name_or_class_and_is_saved(own, style, tmp_path):
    kind, offer = own(STYLES[style]), sim.Menu([[1, 0], [0, 1]])
    for given in (kind, sim.core.plugins.from_file(kind)):
        learner = sim.learner(given, dim=2, step=2)
        learner.observe(offer, [0, 1])
        learner.save(tmp_path / "saved")
        loaded = sim.load_learner(tmp_path / "saved", given)
        assert loaded.predict().tolist() == [-2, 2]
        loaded.observe(offer, [1, 0])
        assert loaded.predict().tolist() == [0, 0]


def test_a_constructor_is_told_what_it_names(own):
    kind = own("""
        class Mine:
            def __init__(self, horizon, dim, seed, domain, diameter=7, **others):
                self.told = horizon, dim, seed, domain.kind, diameter, others
            def predict(self):
                return [0, 0]
            def observe(self, offer, action):
                self.options = offer.options
        """)
    learner = sim.learner(kind, dim=2, seed=5, domain="box")
    assert learner.inner.told == (None, 2, 5, "box", 7, {})
    learner.observe(sim.Menu([[1, 2]]), [1, 2])
    assert learner.inner.options.tolist() == [[1, 2]]


def test_a_learner_and_a_behaviour_get_the_very_set_that_the_world_made(simulate, own):
    kind = own("""
        class Pair:
            first = np.array([1.0, 0.0])
            def argmax(self, c):
                return self.first if c[0] >= 0 else -self.first
        class Mine(sim.World):
            dim = 2
            def action_set(self, rng):
                return Pair()
        class Lazy(sim.Behaviour):
            def act(self, offer, objective, rng):
                return offer.first
        class Copier:
            w = [-1, 0]
            def predict(self):
                return self.w
            def observe(self, offer, action):
                self.w = offer.first
        """)
    agents = [{"objective": [-1, 0], "behaviour": kind.replace(":Mine", ":Lazy")}]
    (row,) = simulate(
        world=kind, rounds=5, agents=agents, learners=[kind.replace(":Mine", ":Copier")]
    ).summary
    assert (row["mistakes"], row["suboptimality"]) == (1, 10)


@pytest.mark.parametrize(
    ("source", "keys", "message"),
    [
        (STYLES["plain"], {"stpe": 1}, "unknown key 'stpe'. Did you mean 'step'"),
        (STYLES["plain"], {"step": "big"}, "step: Input should be a valid number"),
        (STYLES["plain"].replace(" = 1.0", ""), {}, "step: this key is required"),
        ("class Mien: ...", {}, "no class 'Mine'. Did you mean 'Mien'"),
        (f"class Mine:{PREDICT}", {}, r"needs the methods predict\(\) and observe"),
        ("def Mine(): ...", {}, "must be a class"),
        ("class Mine(sim.Learner):\n  class Params: ...", {}, r"class Params\(sim.Learner.Params\)"),
        ("class Mine(:", {}, r"SyntaxError.*own0.py, line 3"),
        ("import not_installed", {}, r"ModuleNotFoundError.*own0.py, line 3"),
        ("raise SystemExit(4)", {}, "SystemExit"),
    ],
)
def test_mistakes_are_named(simulate, own, source, keys, message):
    with pytest.raises(sim.InputError, match=message):
        simulate(world=MENU, learners=[{"kind": own(source)} | keys])


def test_checking_a_scenario_runs_no_code(own, tmp_path):
    kind = own(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    check(open_document({"world": kind, "agents": [{"behaviour": kind}], "learners": [kind]}))
    assert not (tmp_path / "ran").exists()


def test_a_file_may_import_its_neighbour_and_runs_again_once_edited(tmp_path):
    (tmp_path / "neighbour_of_mine.py").write_text("ONLY = 2")
    path = list(sys.path)
    for more in (0, 1):
        source = f"import sim, neighbour_of_mine as n\nclass Mine(sim.Learner): only_dim = n.ONLY + {more}"
        (tmp_path / "mine.py").write_text(source)
        assert LEARNERS[f"{tmp_path}/mine.py:Mine"].only_dim == 2 + more
    assert sys.path == path


def test_entry_points(simulate, tmp_path, monkeypatch):
    (tmp_path / "packaged_learner.py").write_text(f"import numpy as np\n{STYLES['plain']}")
    (folder := tmp_path / "packaged-1.0.dist-info").mkdir()
    (folder / "METADATA").write_text("Metadata-Version: 2.1\nName: packaged\nVersion: 1.0\n")
    (folder / "entry_points.txt").write_text(
        "[oilo.learners]\nperceptron = packaged_learner:Mine\nlost = packaged_learner:Gone\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    check(open_document({"world": MENU, "learners": ["perceptron"]}))
    assert "packaged_learner" not in sys.modules
    (row,) = simulate(world=MENU, rounds=200, learners=[{"kind": "perceptron", "step": 2}]).summary
    assert (row["learner"], row["hit_rate"] > 0.6) == ("perceptron", True)
    with pytest.raises(sim.InputError, match=r"installed learner 'lost'.*Gone"):
        simulate(world=MENU, learners=["lost"])
    with pytest.raises(sim.InputError, match="Did you mean 'perceptron'"):
        simulate(world=MENU, learners=["percepton"])

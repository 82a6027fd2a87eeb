import json
import os
import runpy
import sys
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import sim
from sim.core.state import BY_KIND
from sim.learners.base import LEARNERS

SAVED = Path(__file__).parent / "saved"
MAKE = runpy.run_path(str(SAVED / "make.py"))
play = MAKE["play"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "learner.state"


@pytest.mark.parametrize("saved_at", [0, 25])
@pytest.mark.parametrize(
    "keys", [{}, {"average": True, "domain": "simplex", "diameter": 2}], ids=["plain", "averaged"]
)
@pytest.mark.parametrize("kind", LEARNERS.built_in)
def test_every_learner_goes_on_exactly(path, kind, keys, saved_at):
    dim = LEARNERS[kind].only_dim or 4
    learner = sim.learner(kind, dim, prior=sim.Prior(np.ones(dim), 0.5), **keys)
    play(learner, 0, saved_at)
    learner.save(path)
    loaded = sim.load_learner(path)
    assert type(loaded) is type(learner)
    assert play(loaded, saved_at, 60) == play(learner, saved_at, 60)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("kind", LEARNERS.built_in)
def test_every_learner_has_a_file_from_a_release(kind):
    assert list(SAVED.glob(f"{kind}-v*.npz")), "run: python tests/learners/saved/make.py"


@pytest.mark.parametrize("file", [*sorted(SAVED.glob("*.npz"))], ids=lambda file: file.stem)
def test_files_from_earlier_releases_load_and_go_on(file):
    learner, expected = sim.load_learner(file, Diary), json.loads(file.with_suffix(".json").read_text())
    assert learner.predict().tolist() == pytest.approx(expected["saved"], rel=1e-9)
    if "last" in expected:
        # A sampler may take another way on another processor, but it ends near the same place.
        near = 0.3 if hasattr(learner, "rng") else 1e-6
        assert play(learner, MAKE["SAVED_AT"], MAKE["LAST"]) == pytest.approx(expected["last"], abs=near)


class Diary:
    """The class of own-class-v1, which holds a domain, a prior and menus."""

    def predict(self):
        return self.weights

    def observe(self, offer, action):
        self.offers = [*self.offers[-1:], offer]
        self.weights = self.domain.project(self.weights + action - offer.argmax(self.weights))


def test_a_users_class_from_format_1_keeps_what_it_held_of_ours(path):
    learner = sim.load_learner(SAVED / "own-class-v1.npz", Diary)
    learner.save(path)
    for diary in (learner.inner, sim.load_learner(path, Diary).inner):
        options = np.sin((29 * 12 + np.arange(9)) ** 2.0).reshape(3, -1) / 2
        assert diary.offers[-1].argmax(options[1]) == pytest.approx(options[(options @ options[1]).argmax()])
        assert diary.prior.mean.tolist() == [1, 1, 1]


def old_state(name):
    """The attributes of a file of format 1, and a function from an entry to its array."""
    archive = np.load(SAVED / f"{name}-v1.npz")
    return json.loads(archive["state"].tobytes())["learner"]["attributes"], lambda node: archive[
        node["array"]
    ]


def test_bayes_from_format_1_keeps_its_people(path):
    expected = json.loads((SAVED / "bayes-people-v1.json").read_text())["people"]
    sim.load_learner(SAVED / "bayes-people-v1.npz").save(path)
    learner = sim.load_learner(path)
    for person, estimate in expected.items():
        learner.meet(person)
        assert learner.predict().tolist() == pytest.approx(estimate, rel=1e-9)
        sure = learner.confidence()
        assert (sure.upper - sure.lower).max() < 0.6
    before = learner.predict()
    for options in np.random.default_rng(0).normal(size=(20, 3, 3)):
        learner.observe(sim.Menu(options), options[(options @ [2, 2, 1]).argmax()])
    angles = [np.arccos(each @ [2, 2, 1] / 3 / np.linalg.norm(each)) for each in (before, learner.predict())]
    assert angles[1] < angles[0] + 0.01 < 0.2


def test_a_large_bayes_from_format_1_keeps_its_variances_and_its_cuts():
    old, array = old_state("bayes-large")
    parts = old["belief"]["attributes"]
    learner = sim.load_learner(SAVED / "bayes-large-v1.npz")
    belief = learner.everyone.belief
    own = np.append(belief.gaussian.block.diagonal()[1:], belief.gaussian.own)
    assert own == pytest.approx(array(parts["gaussian"]["attributes"]["own"]))
    assert belief.history.rows == parts["rehearsal"]["attributes"]["count"] > 0
    before = learner.predict()
    play(learner, 0, 3)
    assert np.isfinite(learner.predict()).all() and (learner.predict() != before).any()


def test_the_declared_state_changes_only_with_its_version():
    """After a change, raise the version, add a step to the migrations, and run saved/make.py."""
    pinned = json.loads((SAVED / "declared.json").read_text())
    assert {name: pinned.get(name) for name in MAKE["declared"]()} == MAKE["declared"]()


@pytest.mark.parametrize("kind", LEARNERS.built_in)
def test_every_attribute_of_a_learner_is_declared(kind):
    learner = sim.learner(kind, LEARNERS[kind].only_dim or 3)
    play(learner, 0, 30)
    assert set(vars(learner)) == set(BY_KIND[type(learner)].attributes)


def test_a_missing_attribute_is_found_at_once(path):
    sim.learner("ogd", 2).save(path)
    arrays = dict(np.load(path))
    state = json.loads(arrays.pop("state").tobytes())["learner"]
    state["attributes"]["breadth"] = state["attributes"].pop("width")
    with pytest.raises(sim.InputError, match="its ogd lacks width"):
        sim.load_learner(rewritten(path, state, version=2, **arrays))


@dataclass(frozen=True, slots=True)
class Part:
    owner: object


class Pair(NamedTuple):
    left: int
    right: int


class Hoarder(sim.Learner):
    def start(self):
        self.table = np.asfortranarray(np.arange(6.0).reshape(2, 3))
        self.row, self.same = self.table[1, ::-1], self.table
        self.plain = [None, True, 2**100, np.inf, "é", np.float32(0.1), np.int64(3), (1, [2]), {(1, 2): {3}}]
        self.recent, self.pair, self.part = deque([1], maxlen=2), Pair(1, 2), Part(self)
        self.rng = np.random.Generator(np.random.MT19937(1))
        self.rng.random(dtype=np.float32)


def test_state_keeps_its_types_and_what_it_shares(path):
    (learner := sim.learner(Hoarder, 2)).save(path)
    loaded = sim.load_learner(path, Hoarder, Part, Pair)
    assert repr((loaded.plain, loaded.recent, loaded.pair)) == repr(
        (learner.plain, learner.recent, learner.pair)
    )
    assert loaded.rng.random() == learner.rng.random()
    assert loaded.part.owner is loaded
    loaded.same += 10
    assert loaded.row.tolist() == [15, 14, 13]


def test_a_class_of_the_users_must_be_passed_in(path):
    sim.learner(Hoarder, 2).save(path)
    with pytest.raises(sim.InputError, match=r"pass it in: sim.load_learner\(path, Hoarder\)"):
        sim.load_learner(path)


@pytest.mark.parametrize(
    "value", [len, lambda: 0, np.array([None]), Part, np.random.RandomState(0), np.ma.ones(1), sys]
)
def test_what_cannot_be_saved_is_named_and_the_old_file_stays(path, value):
    (learner := sim.learner("ogd", 2)).save(path)
    before, learner.extras = path.read_bytes(), {"odd": value}
    with pytest.raises(sim.InputError, match=r"cannot save learner.extras\['odd'\]"):
        learner.save(path)
    assert path.read_bytes() == before


def test_a_full_disk_leaves_the_old_file(path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    sim.learner("ogd", 2).save(path)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(sim.InputError, match="No space left"):
        sim.learner("ogd", 3).save(path)
    assert (list(path.parent.iterdir()), sim.load_learner(path).dim) == ([path], 2)


def rewritten(path, learner, version=1, **arrays):
    state = json.dumps({"format": "oilo-learner", "version": version, "learner": learner})
    with path.open("wb") as file:
        np.savez(file, state=np.frombuffer(state.encode(), np.uint8), **arrays)
    return path


@pytest.mark.parametrize(
    "name",
    [
        "this:d",
        "this",
        "simpy:Environment",
        "sim.learners.storage:Path",
        "sim.learners.storage:os.system",
        "sim.nothing:Here",
    ],
)
def test_no_class_outside_the_package_is_touched(path, name):
    with pytest.raises(sim.InputError, match=name):
        sim.load_learner(rewritten(path, {"id": 0, "class": name, "attributes": {}}))
    assert "this" not in sys.modules


def test_nothing_is_unpickled(path):
    with pytest.raises(sim.InputError, match="allow_pickle"):
        sim.load_learner(rewritten(path, {"id": 0, "array": "a"}, a=np.array([None])))


def test_other_files_are_named(path):
    with pytest.raises(sim.InputError, match="No such file"):
        sim.load_learner(path)
    with pytest.raises(sim.InputError, match="version 3; upgrade"):
        sim.load_learner(rewritten(path, None, version=3))
    with pytest.raises(sim.InputError, match="not a saved learner"):
        sim.load_learner(rewritten(path, 7))
    with pytest.raises(sim.InputError, match="not a saved learner"):
        sim.load_learner(__file__)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=80)
@given(place=st.floats(0, 0.999), bit=st.integers(0, 7), cut=st.booleans())
def test_a_damaged_file_loads_rightly_or_not_at_all(path, place, bit, cut):
    learner = sim.learner("ons", 3)
    play(learner, 0, 10)
    learner.save(path)
    content = bytearray(path.read_bytes())
    content[int(place * len(content))] ^= 1 << bit
    path.write_bytes(content[: int(place * len(content))] if cut else content)
    try:
        loaded = sim.load_learner(path)
    except sim.InputError:
        return
    assert play(loaded, 10, 20) == play(learner, 10, 20)

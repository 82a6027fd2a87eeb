"""Scenario files as people write them, rightly or wrongly."""

import copy

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from sim.core import limits
from sim.core.errors import InputError
from sim.scenario.document import Document, parse
from sim.scenario.load import bundled, check, open_document, resolved
from sim.scenario.sweep import points_of
from sim.study.validation import validate


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "s.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return points_of(open_document(tmp_path / "s.yaml"))[0].scenario

    return load


def test_numbers_are_numbers_and_names_stay_as_typed(load):
    scenario = load("rounds: 1.0e3\nworld: {kind: shop, sold_out: 1e-3, products: [no, 010, 1.50, on]}")
    assert (scenario.rounds, scenario.world.params.sold_out) == (1000, 0.001)
    assert [product.name for product in scenario.world.params.products] == ["no", "010", "1.50", "on"]
    assert yaml.safe_load("[no, 010, 1e-3]") == [False, 8, "1e-3"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(load, encoding):
    assert load("name: café\r\nworld: Menu\r\n".encode(encoding)).name == "café"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("world: menu\nlerners: [ogd]", r"s\.yaml, line 2: .*Did you mean 'learners'"),
        ("world: menu\nseed: 1\nseed: 2", r"s\.yaml, line 3: .*'seed' is given twice, first on line 2"),
        ("world:\n  kind: menu\n  dimm: 3", r"line 3: world\.dimm: .*'dim'"),
        ("world: menu\nlearners:\n  - ogd\n  - onss", r"line 4: learners\.1.*'ons'"),
        ("world: shop\nevents:\n  - {at: 1, set: {budgt: 3}}", r"line 3: .*'budget'"),
        ("world:\n\tkind: menu", "line 2: .*tabs"),
        ("world: menu\nrounds: 0", "line 2: rounds: "),
        ("world: menu\nrounds: yes", "line 2: rounds: "),
        ("world: menu\nlearners: [ogd, ogd]", "two learners are called 'ogd'"),
        ("world: !!python/object/apply:os.getcwd []", "line 1: YAML tags"),
        ("world: menu\n---\nworld: shop", "second YAML document"),
        ("world: {kind: network, file: absent.tntp}", "line 1: world.file: there is no file"),
        ("", "a scenario is a YAML mapping"),
        (b"world: \xff\xfe", "not UTF-8"),
        ("world: menu\nsweep:\n  world.dim:\n    - 2\n    - -1", r"line 5: world\.dim"),
        ("world: menu\nsweep:\n  world.dimm: [2]", r"line 3: .*'dim'"),
        ("world: menu\nsweep: {world.dim: 2}", "expected a list"),
        ("world: menu\nsweep: {world.dim: []}", "expected a list"),
        ("world: menu\nsweep: {world.dim: [2, 2.0]}", "comes twice"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(30))
GRID = f"world: menu\nsweep: {{seed: {list(range(1001))}, rounds: {list(range(1, 1001))}}}"


@pytest.mark.parametrize(
    "text",
    [BOMB, "world: " + "[" * 100, "#" * (limits.SCENARIO_BYTES + 1), GRID],
    ids=["aliases", "depth", "bytes", "runs"],
)
def test_input_past_a_limit_is_refused(load, text):
    with pytest.raises(InputError, match="at most"):
        load(text)


@pytest.mark.parametrize("name", bundled())
def test_bundled_scenarios_are_valid_and_resolve_to_themselves(name):
    scenario = points_of(open_document(name))[0].scenario
    assert resolved(check(Document(resolved(scenario)))) == resolved(scenario)


def places_in(value, above=()):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [place for key in keys for place in [(*above, key), *places_in(value[key], (*above, key))]]


SWEPT = {
    "world": "menu",
    "learners": ["ogd", {"kind": "ons", "domain": "box", "delay": 1}],
    "agents": [{"behaviour": "random", "drift": {"at": 3, "to": "random"}}],
    "monitor": {"anchor": {"coordinate": "c1", "value": 1}},
    "sweep": {"agents.0.behaviour.probability": [0, 1], "learners.ons.eta": [0.1]},
}
ORIGINALS = [open_document(name).values for name in ("shop", "five_products", "network", "top_k")] + [SWEPT]
ODDITIES = [
    None,
    True,
    -1,
    0,
    2,
    0.5,
    1e300,
    10**30,
    "",
    "x",
    "a.py:B",
    "x" * 999,
    "~no one/a",
    "\0",
    [],
    [[]],
    [0],
    {},
    {"kind": 3},
]


@settings(max_examples=300)
@given(st.sampled_from(ORIGINALS), st.data())
def test_a_mutated_scenario_is_accepted_or_refused_with_a_message(original, data):
    values = holder = copy.deepcopy(original)
    *above, last = data.draw(st.sampled_from(places_in(values)))
    for key in above:
        holder = holder[key]
    holder[last] = data.draw(st.sampled_from(ODDITIES))
    try:
        assert validate(Document(values))[0]
    except InputError as error:
        assert str(error).startswith("scenario: ")


@settings(max_examples=200)
@given(st.text("ab01:,-?*&!|>'\"#<{}[] \n\t.é", max_size=30))
def test_any_text_parses_or_is_refused_with_a_message(text):
    try:
        assert parse(text, "typed").source == "typed"
    except InputError as error:
        assert str(error).startswith("typed")

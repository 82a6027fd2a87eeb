import numpy as np
import pandas as pd
import pytest

import sim

KEYS = {"situation": "trip", "alternative": "mode", "chosen": "taken", "errors": "logit"}


@pytest.fixture
def table(trips):
    noisy = trips["minutes"] + np.random.default_rng(0).normal(0, 15, len(trips))
    comfort = np.array(["low", "High", "high", "mid"])[trips.index % 4]
    return trips.assign(
        minutes=noisy, income=1 + trips["trip"] % 4, comfort=comfort, **{"wait time": trips.index % 7}
    )


@pytest.mark.parametrize(
    ("formula", "made"),
    [
        ("fare/income", lambda t: {"fare/income": t.fare / t.income}),
        (
            "np.log(fare) + I(fare + `wait time`)",
            lambda t: {"a": np.log(t.fare), "b": t.fare + t["wait time"]},
        ),
        ("wait time", lambda t: {"a": t["wait time"]}),
        (
            "fare * (income in [1, 2] & comfort != 'low')",
            lambda t: {"a": t.fare * (t.income < 3) * (t.comfort != "low")},
        ),
        ("C(comfort)", lambda t: {"a": t.comfort == "low", "b": t.comfort == "mid"}),
        ("fare:C(income > 2)", lambda t: {"a": t.fare * (t.income < 3), "b": t.fare * (t.income > 2)}),
        ("income:mode", lambda t: {mode: t.income * (t["mode"] == mode) for mode in "abcd"}),
        ("poly(fare, 2)", lambda t: {"a": t.fare, "b": t.fare**2}),
    ],
)
def test_a_formula_is_as_good_as_its_columns(table, formula, made):
    found, plain = sim.fit(table, **KEYS, features=f"minutes, {formula}"), table.assign(**made(table))
    expected = sim.fit(plain, **KEYS, features=["minutes", *made(table)])
    assert len(found.weights) == len(expected.weights)
    assert not found.unidentified
    assert found.predict(table[:7]).to_numpy() == pytest.approx(
        expected.predict(plain[:7]).to_numpy(), abs=1e-3
    )


def test_names_and_levels(table, replay):
    features = "C(comfort), income:mode"
    found = sim.fit(table, **KEYS, features=features, reference="c")
    assert {"comfort=low (vs High)", "income:a (vs c)"} < set(found.weights.index)
    keys = {key: KEYS[key] for key in ("situation", "alternative", "chosen")}
    assert list(replay(table, **keys, features=features, reference="c")["weights"]) == list(
        found.weights.index
    )
    with pytest.raises(sim.InputError, match="has not met 'plush'"):
        found.predict(table.assign(comfort="plush"))


def test_a_wide_table_shares_its_plain_columns():
    table = pd.DataFrame(
        {"pick": list("abba"), "cost_a": [1, 4, 2, 3], "cost_b": [2, 2, 3, 1], "income": [1, 2, 4, 8]}
    )
    found = sim.fit(table, chosen="pick", features="cost/income, income:alt")
    assert found.weights.index.tolist() == ["cost/income", "income:b (vs a)"]


def test_where(table):
    found = sim.fit(table, **KEYS, features="fare", where="1 < income <= 3 and not trip == 1")
    expected = sim.fit(table.query("1 < income <= 3 and trip != 1"), **KEYS, features="fare")
    pd.testing.assert_frame_equal(found.weights, expected.weights)
    with pytest.raises(sim.InputError, match="no row has income > 9"):
        sim.fit(table, **KEYS, features="fare", where="income > 9")


@pytest.mark.parametrize(
    "text",
    [
        "__import__('pathlib').Path('made').touch()",
        "fare.to_csv('made')",
        "np.save('made', fare)",
        "I([open('made', 'w') for _ in (1,)])",
        "I(fare.__class__.__mro__)",
        "log(fare, out=fare)",
        "poly(fare, 10**9)",
        "fare * 'text'",
        "fare * 9**9**9**9",
        "(" * 400 + "fare" + ")" * 400,
    ],
)
def test_a_formula_is_no_more_than_arithmetic(table, text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(sim.InputError):
        sim.fit(table, **KEYS, features=[text])
    assert not list(tmp_path.iterdir())


def test_a_value_that_is_not_finite_is_named(table):
    with pytest.raises(sim.InputError, match=r"row 0: fare/\(income - 1\) is not a finite number"):
        sim.fit(table, **KEYS, features="fare/(income - 1)")

import io

import pandas as pd
import pytest

import sim

KEYS = {"situation": "visit", "alternative": "item", "chosen": "units", "price": "price"}
RECEIPTS = """visit,item,price,units,purse,shelf
1,tea,0.10,1,0.30,1
1,rye,0.20,1,,1
1,jam,0.30,0,,1
2,jam,0.10,0,0.20,2
2,tea,0.10,2,0.20,2
2,gin,5.00,0,0.20,1
"""


def receipts(old="", new=""):
    return pd.read_csv(io.StringIO(RECEIPTS.replace(old, new)))


@pytest.mark.parametrize("keys", [{"budget": "purse", "available": "shelf"}, {}])
def test_a_log_teaches_what_direct_calls_do(replay, keys):
    learner = sim.learner("corectron", dim=4)  # gin, jam, rye, tea
    learner.observe(sim.Basket([0, 0.3, 0.2, 0.1], 0.3, [0, 1, 1, 1 if keys else 2]), [0, 0, 1, 1])
    learner.observe(sim.Basket([5, 0.1, 0, 0.1], 0.2, [1, 2 if keys else 1, 0, 2]), [0, 0, 0, 2])
    expected = learner.predict() / (learner.predict() ** 2).sum() ** 0.5
    for table in (receipts(), receipts().iloc[[2, 1, 0, 5, 4, 3]]):
        row = replay(table, **KEYS, **keys)
        assert list(row["weights"].values()) == pytest.approx(expected)
        assert row["results"].estimates["identifiable"].tolist() == [False, True, True, True]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1,0.30,1", "1,0.29,1", "row 0, column 'purse': the basket costs more"),
        ("2,0.20,2\n2,gin", "2,0.20,1\n2,gin", "row 4: more was bought"),
        ("0,0.20,1", "0,0.50,1", "row 5, column 'purse': this differs"),
        ("0.30,0,", "0.30,1e7,", "row 2, column 'units': an amount may reach"),
        ("5.00", "-5", "row 5, column 'price': money must lie between"),
    ],
)
def test_faults(replay, old, new, message):
    keys = KEYS | {"budget": "purse", "available": "shelf"}
    with pytest.raises(sim.InputError, match=message):
        replay(receipts(old, new), **keys)
    assert replay(receipts(old, new), skip_invalid=True, **keys)["rounds"] == 1


def test_a_price_that_millionths_cannot_hold_is_refused():
    with pytest.raises(sim.InputError, match="row 5, column 'price': money is counted in millionths"):
        sim.fit(receipts("5.00", "0.0000014"), **KEYS)

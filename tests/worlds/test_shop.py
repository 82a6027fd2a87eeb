import numpy as np
import pytest

import sim
from sim.engine.engine import Engine
from sim.scenario.load import check, open_document

FIVE = [
    {"name": name, "price": 1, "value": value}
    for name, value in zip("abcde", (0.2, 0.4, 0.1, 0, 0.3), strict=True)
]
TEA = [{"name": "tea", "price": 1, "value": 1}]


def visits(world, block_size=None, **scenario):
    """Every visit in the order of time: its basket, and what it faced."""
    keys = {"world": {"kind": "shop", **world}, "learners": ["ogd"], "monitor": {"cone": "none"}, **scenario}
    blocks = []
    record = Engine(check(open_document(keys)), 0, block_size).run(lambda *seen: blocks.append(seen[-1]))
    assert {row["status"] for row in record.summary} == {"done"}
    order = np.argsort(np.concatenate([block.ticks for block in blocks]), kind="stable")
    found = {"bought": np.concatenate([block.chosen for block in blocks])[order], "record": record}
    for key in ("prices", "budgets", "available"):
        found[key] = np.concatenate([getattr(block.sets, key) for block in blocks])[order]
    return found


def test_the_five_products():
    assert visits({"products": FIVE, "budget": 2}, rounds=1)["bought"].tolist() == [[0, 1, 0, 0, 1]]
    without_second = [product | {"sold_out": float(product["name"] == "b")} for product in FIVE]
    seen = visits({"products": without_second, "budget": 2}, rounds=1)
    assert seen["bought"].tolist() == [[1, 0, 0, 0, 1]]
    assert seen["record"].estimates["identifiable"].tolist() == [True, False, True, True, True]


@pytest.mark.parametrize("keys", [{"sold_out": 1}, {"budget": 0.99}, {"stock": {"initial": 0}}])
def test_nothing_to_buy(keys):
    seen = visits({"products": FIVE, **keys}, rounds=5)
    (row,) = seen["record"].summary
    assert not seen["bought"].any()
    assert (row["regret"], row["mistakes"], row["hit_rate"], row["hidden_directions"]) == (0, 0, None, 5)


def test_ten_and_twenty_cents_fit_thirty():
    products = [{"name": "a", "price": 0.1, "value": 1}, {"name": "b", "price": 0.2, "value": 1}]
    assert visits({"products": products, "budget": 0.3}, rounds=1)["bought"].tolist() == [[1, 1]]


def test_an_order_arrives_after_its_lead_time():
    stock = {"initial": 3, "reorder_at": 1, "lead_time": 3, "order": 2}
    # Ordered at time 2 and there at 5; ordered at 5 and there at 8.
    seen = visits({"products": TEA, "stock": stock}, rounds=9)
    assert seen["bought"].ravel().tolist() == [1, 1, 1, 0, 1, 1, 0, 1, 1]


def test_orders_go_on_while_the_shelf_is_low():
    stock = {"initial": 4, "reorder_at": 3, "lead_time": 1, "order": 1}
    agents = [{"arrivals": {"every": 10}}]
    assert visits({"products": TEA, "limit": 9, "stock": stock}, rounds=2, agents=agents)[
        "bought"
    ].tolist() == [[4], [4]]


def test_agents_empty_the_same_shelves_whatever_the_block_size():
    world = {"products": 6, "budget": 40, "limit": 2, "stock": {"initial": 11}}
    crowd = {"until": 30, "agents": [{"count": 4, "arrivals": "poisson"}]}
    seen = visits(world, **crowd)
    left = 11 - seen["bought"].cumsum(axis=0) + seen["bought"]
    assert seen["available"].tolist() == np.minimum(left, 2).tolist()
    assert seen["bought"].sum(axis=0).tolist() == [11] * 6
    assert seen["bought"].tolist() == visits(world, 1, **crowd)["bought"].tolist()


def test_a_restock_a_price_change_and_a_purchase_at_the_end_time():
    events = [{"at": 3, "set": {"restock": {"tea": 5}}}, {"at": 3, "set": {"prices": {"tea": 2}}}]
    seen = visits({"products": TEA, "budget": 4, "limit": 9, "stock": {"initial": 0}}, until=3, events=events)
    assert seen["bought"].ravel().tolist() == [0, 0, 2]


def test_recurring_events():
    events = [{"every": 4, "set": {"budget": 1}}, {"at": 6, "every": 4, "until": 6, "set": {"budget": 3}}]
    seen = visits({"products": FIVE, "budget": 2}, rounds=11, events=events)
    assert seen["bought"].sum(axis=1).tolist() == [2, 2, 2, 1, 1, 3, 3, 1, 1, 1, 1]


def test_what_is_drawn_has_the_stated_range():
    products = [{"name": "cheap", "price": 2}, {"name": "dear", "price": 10}]
    world = {
        "products": products,
        "coin": 1,
        "price_noise": 2,
        "sold_out": 0.2,
        "budget": {"uniform": [3, 5]},
    }
    seen = visits(world, rounds=2000)
    assert [set(column) for column in seen["prices"].T / 1e6] == [{1, 2, 3, 4}, {8, 9, 10, 11, 12}]
    assert set(seen["budgets"] / 1e6) == {3, 4, 5}
    assert seen["available"].mean() == pytest.approx(0.8, abs=0.02)


def test_the_diameter_allows_for_coming_events():
    events = [{"at": 5, "set": {"budget": 9}}]
    world = {"kind": "shop", "products": FIVE, "budget": 1}
    diameters = [
        Engine(check(open_document({"world": world, "events": coming}))).plan.world.diameter
        for coming in ([], events)
    ]
    assert diameters == pytest.approx([2**0.5, 5**0.5])


def test_products_from_a_file(tmp_path):
    (file := tmp_path / "products.csv").write_text("Name;Price;Value;Stock\nno;0,5;1;2\n010;1;2;\n")
    seen = visits({"products": file}, rounds=3)
    assert seen["bought"].tolist() == [[1, 1], [1, 1], [0, 1]]
    assert seen["record"].estimates["coordinate"].tolist() == ["no", "010"]
    file.write_text("name,price\n\ntea,1\nrye,-2\n")
    with pytest.raises(sim.InputError, match=r"products\.csv, line 4, column 'price'"):
        visits({"products": file})


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"prices": {"tee": 1}}, "Did you mean 'tea'"), ({"restock": {"tea": 1}}, "no `stock`")],
)
def test_events_are_checked_before_the_run(changes, message):
    with pytest.raises(sim.InputError, match=message):
        visits({"products": TEA}, events=[{"at": 10**6, "set": changes}])

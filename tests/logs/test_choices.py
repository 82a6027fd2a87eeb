import numpy as np
import pandas as pd
import pytest

import sim
from sim.engine.engine import Engine
from sim.scenario.load import check, open_document

KEYS = {"situation": "trip", "alternative": "mode", "chosen": "taken", "features": ["minutes", "fare"]}
WITH_CONSTANTS = KEYS | {"constants": True}


def outcome(row):
    return row["rounds"], row["mistakes"], row["weights"]


def widened(trips):
    wide = trips.assign(on=1).pivot(index="trip", columns="mode", values=["minutes", "fare", "on"])
    wide["on"] = wide["on"].fillna(0)
    wide.columns = [f"{mode.upper()}_{name}" if name == "on" else f"{name}.{mode}" for name, mode in wide]
    return wide.assign(taken=trips[trips["taken"] == 1].set_index("trip")["mode"])


def test_ragged_sets_of_costs_are_learned(replay, trips):
    row = replay(trips, **KEYS)
    assert row["rounds"] == 120
    assert row["hit_rate"] > 0.9  # A padding row of zeros would win every round.
    assert row["weights"]["fare"] < 0
    assert row["weights"]["fare"] / row["weights"]["minutes"] == pytest.approx(4, rel=0.15)
    assert row["regret"] is row["shortfall"] is row["angle"] is None


REWRITES = {
    "chosen first": lambda table: table.sort_values(["trip", "taken"], ascending=[True, False]),
    "chosen last": lambda table: table.sort_values(["trip", "taken"]),
    "untidy ids": lambda table: table.assign(trip=table["trip"] * 5000 % 7919),
    "interleaved": lambda table: table.iloc[np.argsort(table.groupby("trip").cumcount(), kind="stable")],
    "yes and no": lambda table: table.assign(taken=table["taken"].map({0: "No", 1: "YES"})),
    "crosses": lambda table: table.assign(taken=table["taken"].map({0: None, 1: "x"})),
    "named choice": lambda table: table.assign(
        taken=table["mode"].where(table["taken"] == 1).groupby(table["trip"]).transform("first")
    ),
    "another origin": lambda table: table.assign(minutes=table["minutes"] + 10**9),
}


@pytest.mark.parametrize("rewrite", REWRITES)
def test_the_layout_of_the_rows_changes_nothing(replay, trips, rewrite):
    rewritten = REWRITES[rewrite](trips)
    assert outcome(replay(rewritten, **WITH_CONSTANTS)) == outcome(replay(trips, **WITH_CONSTANTS))


def test_zero_weights_do_not_find_a_choice_that_is_listed_first(replay, trips):
    deaf = {"kind": "ogd", "delay": 1e6}
    first = REWRITES["chosen first"](trips)
    assert 0.15 < replay(first, deaf, **KEYS)["hit_rate"] < 0.4
    assert replay(first, deaf, ties="listed", **KEYS)["hit_rate"] == 1


def test_units_change_the_weights_and_not_the_predictions(replay, trips):
    feet, miles = replay(trips, **KEYS), replay(trips.assign(minutes=trips["minutes"] / 5280), **KEYS)
    assert feet["results"].curves["mistakes"].tolist() == miles["results"].curves["mistakes"].tolist()
    ratios = [row["weights"]["minutes"] / row["weights"]["fare"] for row in (feet, miles)]
    assert ratios[1] == pytest.approx(5280 * ratios[0])


def test_wide_and_long_agree(replay, trips):
    wide = {"chosen": "taken", "features": "minutes,fare", "available": "on", "constants": True}
    expected = replay(trips, **WITH_CONSTANTS)["weights"]
    assert replay(widened(trips), **wide)["weights"] == pytest.approx(expected)
    coded = widened(trips).assign(taken=lambda table: table["taken"].map("abcde".index) + 1.0)
    assert replay(coded, alternatives="1=a,2=b,3=c,4=d,5=e", **wide)["weights"] == pytest.approx(expected)
    with pytest.raises(sim.InputError, match="Say what each code means"):
        replay(coded, **wide)
    with pytest.raises(sim.InputError, match=r"no 'fare' column for 'c'.*absent_is_zero"):
        replay(widened(trips).drop(columns="fare.c"), **wide)
    absent = replay(widened(trips).drop(columns="fare.c"), absent_is_zero=True, **wide)
    assert outcome(absent) == outcome(replay(widened(trips).assign(**{"fare.c": 0}), **wide))


def test_an_unavailable_row_is_as_good_as_absent(replay, trips):
    ghosts = pd.DataFrame({"trip": range(120), "mode": "z", "minutes": 0, "taken": 0, "on": 0})
    haunted = pd.concat([trips.assign(on=1), ghosts])
    assert outcome(replay(haunted, available="on", **WITH_CONSTANTS)) == outcome(
        replay(trips, **WITH_CONSTANTS)
    )


def test_single_options_are_left_out_of_the_hit_rate(replay, trips):
    row = replay(trips[(trips["trip"] < 20) | (trips["taken"] == 1)], **KEYS)
    assert (row["rounds"], row["hit_rate"]) == (120, pytest.approx(1 - row["mistakes"] / 20))


def test_time_orders_the_rounds_and_delays_count_in_days(replay, trips):
    dated = trips.assign(day=pd.Timestamp("2024-06-01") - pd.to_timedelta(2 * trips["trip"], unit="D"))
    late = replay(dated, {"kind": "corectron", "delay": 10}, time="day", **KEYS)
    assert late["results"].curves["time"].max() == 238
    assert late["weights"] == pytest.approx(
        replay(trips[::-1], {"kind": "corectron", "delay": 5}, **KEYS)["weights"]
    )


def blocks_of(table, block_size=None, replication=0, **keys):
    world, blocks = {"kind": "log", "table": table, **KEYS, **keys}, []
    scenario = check(open_document({"world": world, "learners": ["ogd"], "monitor": {"cone": "none"}}))
    Engine(scenario, replication, block_size).run(lambda *seen: blocks.append(seen[-1].sets))
    return blocks


def test_a_shuffle_follows_the_seed_and_not_the_blocks(trips):
    whole, single, other = (
        np.concatenate(
            [block.options for block in blocks_of(trips, size, replication, shuffle=True)]
        ).tolist()
        for size, replication in ((None, 0), (1, 0), (None, 1))
    )
    assert whole == single != other
    assert sorted(whole) == sorted(other)


def test_people_may_number_their_situations_alike(trips):
    surveyed = trips.assign(who=trips["trip"] // 40, trip=trips["trip"] % 40)
    people = [person for block in blocks_of(surveyed, person="who") for person in block.people]
    assert people == ["0"] * 40 + ["1"] * 40 + ["2"] * 40


SOUND = (
    "trip,mode,taken,minutes,fare,on,who\n1,a,1,5,1,1,Al\n1,b,0,6,2,1,Al\n3,a,1,2,1,1,Al\n3,b,0,4,1,1,Al\n"
)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("2,a,0,5,1,1,P2\n2,b,0,6,2,1,P2", "line 6, column 'taken': this situation has no chosen row"),
        ("2,a,1,5,1,1,P2\n2,b,1,6,2,1,P2", "line 7, column 'taken': this situation has more than one"),
        ("2,a,1,5,1,1,P2\n2,b,0,,2,1,P2", "line 7, column 'minutes': the value is missing"),
        ("2,a,1,5,1,0,P2\n2,b,0,6,2,1,P2", "line 6, column 'on': the chosen alternative is not available"),
        ("2,a,1,5,1,1,P2\n2,b,2,6,2,1,P2", "line 7, column 'taken': expected 0 or 1, not 2"),
        ("2,a,1,5,1,1,P2\n2,b,0,6,2,1,P22", "line 7, column 'who': this differs from an earlier row"),
    ],
)
def test_a_faulty_situation_is_named_or_skipped_and_counted(replay, tmp_path, rows, message):
    (file := tmp_path / "log.csv").write_text(SOUND + rows)
    keys = KEYS | {"available": "on", "person": "who"}
    with pytest.raises(sim.InputError, match=message):
        replay(file, **keys)
    row = replay(file, skip_invalid=True, **keys)
    assert row["rounds"] == 2
    assert any(
        note.startswith("Skipped 1 of 3") and message in note for note in row["results"].study["notes"]
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"situation": None}, "a long table needs `situation`"),
        ({"situation": None, "alternative": None}, "name the `situation` column"),
        ({"features": []}, "name the `features`"),
        ({"features": "minuts"}, "Did you mean 'minutes'"),
        ({"route": "mode"}, "`route` does not apply to a long table"),
        ({"relative_to": "fair"}, "Did you mean 'fare'"),
        ({"constants": True, "reference": "z"}, "there is no alternative 'z'"),
    ],
)
def test_wrong_keys(replay, trips, keys, message):
    with pytest.raises(sim.InputError, match=message):
        replay(trips, **KEYS | keys)


def test_a_stray_column_is_not_taken_for_an_alternative(replay):
    table = pd.DataFrame({"pick": ["a", "b"], "price_a": [1, 3], "price_b": [2, 2], "price_paid": [1, 2]})
    with pytest.raises(sim.InputError, match="'paid' has one column and is never chosen"):
        replay(table, chosen="pick", features="price")
    assert replay(table, chosen="pick", features="price", alternatives="a,b")["rounds"] == 2


def test_constants_alone(replay):
    weights = replay(pd.DataFrame({"pick": list("bBab" * 5 + "bbb")}), chosen="pick", constants=True)[
        "weights"
    ]
    assert weights == {"a (vs b)": -1}

"""Values that differ stay different, however headers are tidied."""

import pandas as pd
import pytest

import sim


@pytest.mark.parametrize("codes", [[0, 1, -1], [0.0, 1.0, -1.0], ["0", "1", "1-"], ["0", "1", "1,000"]])
def test_an_unknown_code_is_no_other_code(replay, codes):
    table = pd.DataFrame({"choice": codes, "time_bus": [20, 50, 10], "time_car": [40, 25, 60]})
    keys = {"chosen": "choice", "features": "time", "alternatives": "0=bus,1=car"}
    with pytest.raises(sim.InputError, match=r"row 2.*is none of 0, 1"):
        replay(table, **keys)
    assert replay(table, **keys, skip_invalid=True)["rounds"] == 2


@pytest.mark.parametrize("names", [["1", "-1", "0"], ["A", "A-", "A+"], ["a-b", "a b", "a_b"]])
def test_alternatives_that_differ_by_a_mark_stay_apart(replay, names):
    long = pd.DataFrame({"id": [1, 1, 1, 2, 2, 2], "name": names * 2, "taken": [1, 0, 0, 0, 1, 0], "p": 1})
    keys = {"situation": "id", "alternative": "name", "chosen": "taken"}
    assert set(replay(long, **keys, price="p")["weights"]) == set(names)
    wide = pd.DataFrame({"taken": names, **{f"p.{name}": [1, 2, 3] for name in names}})
    expected = {f"{name} (vs {names[0]})" for name in names[1:]}
    assert set(replay(long, **keys, constants=True, reference=names[0])["weights"]) == expected
    row = replay(wide, chosen="taken", features="p", constants=True, reference=names[0])
    assert set(row["weights"]) == {"p", *expected}


def test_a_header_may_join_the_words_of_a_value(replay):
    table = pd.DataFrame({"taken": ["Swiss Metro", "car"], "time_swiss_metro": [1, 3], "time_car": [2, 2]})
    assert replay(table, chosen="taken", features="time")["weights"]["time"] < 0


def test_names_that_only_letter_case_tells_apart_are_not_merged(replay):
    long = pd.DataFrame({"id": 1, "name": ["a", "A", "b"], "taken": [1, 0, 0]})
    with pytest.raises(sim.InputError, match=r"row 1.*letter case"):
        replay(long, situation="id", alternative="name", chosen="taken", constants=True)
    wide = pd.DataFrame({"taken": ["a", "b"], "p_a": 1, "p_A": 2, "p_b": 3})
    with pytest.raises(sim.InputError, match="both 'p_a' and 'p_A'"):
        replay(wide, chosen="taken", features="p")


@pytest.mark.parametrize("slip", ["car.", "ｃａｒ"])
def test_a_slip_of_spelling_is_no_new_alternative(replay, slip):
    long = pd.DataFrame({"id": [1, 1, 2, 2], "name": ["car", "bus", slip, "bus"], "taken": [1, 0, 0, 1]})
    with pytest.raises(sim.InputError, match=r"row 2.*may be 'car'"):
        replay(long, situation="id", alternative="name", chosen="taken", constants=True)

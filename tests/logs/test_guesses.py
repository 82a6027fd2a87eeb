"""What is guessed is checked against the data, and every hint works as it is printed."""

import re
import shlex

import pandas as pd
import pytest
from typer.testing import CliRunner

import sim
from sim.ui.cli import app

WIDE = pd.DataFrame({"pick": [1, 2, 1, 2], "t1": [3, 5, 2, 1], "t2": [4, 3, 6, 2]})
LONG = pd.DataFrame({"id": [1, 1, 2, 2], "pick": [1, 0, 0, 1], "t": [1, 2, 4, 3]})


@pytest.mark.parametrize(
    "more",
    [
        {"car_availability": [1, 0, 1, 1]},
        {"av_income": [5, 6, 7, 8]},
        {"av_2": [0, 0, 1, 1]},
        {"av_1": list("abcd")},
    ],
)
def test_a_column_that_only_sounds_like_availability(more):
    found, expected = (sim.fit(table, chosen="pick", features="t") for table in (WIDE.assign(**more), WIDE))
    pd.testing.assert_frame_equal(
        found.predict(WIDE.assign(**more).drop(columns="pick")), expected.predict(WIDE)
    )


@pytest.mark.parametrize("cells", [[2.5, 1, 0, 3], [0, 0, 1, 1], ["Jan", "Feb", "Jan", "May"]])
def test_the_same_in_a_long_table(cells):
    found = sim.fit(LONG.assign(av=cells), situation="id", chosen="pick", features="t")
    assert "Did not take 'av'" in repr(found)
    assert len(found.model.sample.rows) == 4


def test_a_rare_contradiction_is_a_fault_and_not_a_reason_to_drop_the_guess():
    table = pd.concat([WIDE] * 30, ignore_index=True).assign(av_2=[0, 1, 1, 1] * 29 + [0, 0, 1, 1])
    with pytest.raises(
        sim.InputError, match="row 117, column 'av_2': the chosen alternative is not available"
    ):
        sim.fit(table, chosen="pick", features="t")


@pytest.mark.parametrize("word", ["choice", "Alt ", "option_"])
def test_a_choice_with_a_word_in_front(word):
    found = sim.fit(WIDE.assign(pick=word + WIDE["pick"].astype(str)), chosen="pick", features="t")
    assert found.shares()["observed"].to_dict() == {1: 0.5, 2: 0.5}


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (WIDE.rename(columns={"t1": "t_rail", "t2": "t_own car"}), ""),
        (WIDE.assign(pick=["L", "R", "L", "R"]), ""),
        (WIDE.assign(pick=[5, 6, 5, 6], t3=9), ""),
        (pd.concat([WIDE, WIDE[:1].assign(pick=0)]).rename(columns={"t1": "t_a", "t2": "t_b"}), ""),
        (WIDE.rename(columns={"t1": "t_1", "t2": "t_2"}).assign(t_paid=3), ""),
        (WIDE.assign(u1=[1, 2, 3, 4]), "--features t,u"),
        (LONG, ""),
        (pd.concat([LONG.assign(**{"who is": name}) for name in "AB"]), "--situation id"),
        (LONG.assign(t=[1, 2, None, 3]), "--situation id"),
    ],
)
def test_a_hint_works_as_printed(table, options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table.to_csv("log.csv", index=False)
    line = f"fit log.csv --chosen pick --features t --learners ogd {options}"
    refusal = CliRunner().invoke(app, shlex.split(line))
    assert refusal.exit_code == 2
    hint = re.search(r"--[a-z-]+( '[^']*'| (?!--)[^ )\n]+)?( --skip-invalid)?", refusal.stderr)[0]
    result = CliRunner().invoke(app, shlex.split(f"{line} {hint}"))
    assert result.exit_code == 0, f"{refusal.stderr}{result.stderr}"


def test_skipping_is_not_offered_where_it_would_leave_nothing():
    with pytest.raises(sim.InputError, match=r"no chosen row$"):
        sim.fit(LONG.assign(pick=0), situation="id", chosen="pick", features="t")

"""Workbooks, pasted tables, frames and folders give what they show, and no gap is filled by chance."""

import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import sim
from sim.core.streams import Streams
from sim.data.readers.tables import read_table
from sim.worlds.base import WORLDS


def started(kind, **keys):
    return WORLDS[kind](WORLDS[kind].Params.model_validate(keys), Streams())


def prices(products, **keys):
    shop = started("shop", products=products, **keys)
    return dict(zip(shop.names(), shop.prices / 1e6, strict=True))


@pytest.fixture
def workbook(tmp_path):
    def save(rows, change=lambda sheet: None, stored=None, calculated=False):
        book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
        for row in rows:
            book.active.append(row)
        change(book.active)
        book.calculation.fullCalcOnLoad = not calculated
        book.save(path)
        with zipfile.ZipFile(path) as archive:
            parts = {name: archive.read(name) for name in archive.namelist()}
        with zipfile.ZipFile(path, "w") as archive:
            for name, part in parts.items():
                archive.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>%s</v>" % (stored or b""), part))
        return path

    return save


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,price\ntea,2\nrye,\n", "line 3, column 'price': 'rye' has no price"),
        ("name,price\ntea,N/A\n", "line 2, column 'price'"),
        ("name,price,value\ntea,2,\n", "line 2, column 'value'"),
        ("name,Unit cost\ntea,2\n", "Did you mean 'price'"),
        ("```\nname\ntea\n```\n```\nname\nrye\n```\n", "several fenced blocks"),
    ],
)
def test_a_column_is_never_filled_by_chance(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(sim.InputError, match=message):
        prices(tmp_path / "a.csv")


def test_a_gap_takes_a_price_that_was_asked_for(tmp_path):
    (tmp_path / "a.csv").write_text("name,price\ntea,2\nrye,\n")
    listed = [{"name": "tea", "price": 2}, "rye"]
    assert prices(tmp_path / "a.csv", prices=5) == prices(listed, prices=5) == {"tea": 2, "rye": 5}
    with pytest.raises(ValueError, match="'rye' has no price"):
        prices(listed)


@pytest.mark.parametrize(
    "text",
    [
        "```csv\nname,price\ntea,2\nrye,3\n```\n",
        "Here is the name, price list:\n\n```\nname,price\ntea,2\nrye,3\n```\nEnjoy!",
        "name,price\ntea,2\nrye,3\n```",
        "| name | price |\n|:---|---:|\n| tea | 2 |\n| rye | 3 |\n",
        'name,note,price\ntea,"a\n```\nb\n```\n",2\nrye,,3',
    ],
)
def test_markdown_is_no_product(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    assert prices(tmp_path / "a.csv") == {"tea": 2, "rye": 3}


@pytest.mark.parametrize("stored", [b"", b"0"])
def test_formulas_that_were_never_calculated(workbook, stored):
    with pytest.raises(sim.InputError, match="row 3, column 'price': this formula was never calculated"):
        prices(workbook([["name", "price"], ["tea", 2], ["rye", "=B2+1"]], stored=stored))
    assert prices(workbook([["name", "price", "tax"], ["tea", 2, "=B2/5"]], stored=stored)) == {"tea": 2}


def test_formulas_that_were(workbook):
    rows = [["name", "price"], ["tea", "=1-1"]]
    assert prices(workbook(rows, stored=b"0", calculated=True)) == {"tea": 0}


def test_merged_cells_and_hidden_rows(workbook):
    def change(sheet):
        sheet.merge_cells("B2:B3")
        sheet.row_dimensions[4].hidden = True

    rows = [["name", "price"], ["tea", 2], ["rye"], ["old", 9], ["jam", 4]]
    with pytest.warns(UserWarning, match="Left out 1 hidden row of .*xlsx, from row 4"):
        assert prices(workbook(rows, change)) == {"tea": 2, "rye": 2, "jam": 4}


def hide_third_row(sheet):
    sheet.row_dimensions[3].hidden = True


def test_each_study_tells_of_hidden_rows(workbook):
    path = workbook([["name", "price"], ["tea", 2], ["old", 9], ["jam", 4]], hide_third_row)
    for _ in range(2):  # The second time, the file is not read again.
        with pytest.warns(UserWarning, match="1 hidden row"):
            results = sim.run({"world": {"kind": "shop", "products": path}, "rounds": 2, "learners": ["ogd"]})
        assert "1 hidden row" in results.study["notes"][0]


def test_a_fit_tells_of_hidden_rows(workbook):
    rows = [["choice", "time1", "time2"], [1, 3, 5], [1, 9, 2], [2, 6, 4], [2, 4, 5]]
    found = sim.fit(workbook(rows, hide_third_row), chosen="choice", features=["time"], errors="logit")
    assert "Left out 1 hidden row" in str(found)


def test_two_sheets_that_fit_alike(workbook):
    with pytest.raises(sim.InputError, match="'Sheet' and 'Sheet Copy' both fit"):
        prices(workbook([["name", "price"], ["tea", 2]], lambda sheet: sheet.parent.copy_worksheet(sheet)))


def test_letters_of_classes_are_not_flags():
    with pytest.raises(sim.InputError, match="'X' is not a number"):
        read_table(pd.DataFrame({"class": ["Y", "X"]}), ()).numbers("class")


def test_a_frame_with_odd_columns():
    frame = pd.DataFrame(
        {
            "sparse": pd.arrays.SparseArray([0, 2.5], fill_value=0),
            "complex": [1j, 2],
            "bands": pd.cut([1, 5], 2),
            "month": pd.period_range("2024-01", periods=2, freq="M"),
            "objects": [object(), {1: 2}],
        }
    )
    assert read_table(frame, ()).numbers("sparse").tolist() == [0, 2.5]


def test_a_parquet_folder(tmp_path):
    frame = pd.DataFrame({"year": np.repeat([9, 10], 2), "pick": list("abab"), "t_a": 1, "t_b": [2, 0, 3, 0]})
    frame.to_parquet(folder := tmp_path / "log", partition_cols=["year"])
    (folder / "_SUCCESS").touch()
    table = read_table(folder, ())
    assert (table.words("year"), table.numbers("t_b").tolist()) == (["9", "9", "10", "10"], [2, 0, 3, 0])
    world = {"kind": "log", "file": folder, "chosen": "pick", "features": "t"}
    for rounds in (4, 8):
        assert sim.run({"world": world, "learners": ["ogd"]}).summary["rounds"].tolist() == [rounds]
        frame.to_parquet(folder, partition_cols=["year"])


@pytest.mark.parametrize("dtype", ["float32", ">f4", "float64", "int16"])
def test_raw_velocities(tmp_path, monkeypatch, dtype):
    model = np.array([[1500, 1600, 1700], [2000, 2500, 3000]])
    monkeypatch.chdir(tmp_path)
    model.T.astype(dtype).tofile("vp")
    keys = {"velocity": "vp", "cells": [2, 3], "shape": [2, 3]}
    assert 1 / started("tomography", **keys, dtype=dtype).objective == pytest.approx(model.ravel())
    with pytest.raises(sim.InputError, match="`dtype: float32` and `shape"):
        started("tomography", **keys)
    with pytest.raises(sim.InputError, match="byte order"):
        started("tomography", **keys, dtype=np.dtype(dtype).newbyteorder().str)


@pytest.mark.parametrize(
    ("text", "message"),
    [("950\t1,200\n1,500\t2,000", "between thousands"), ("1,,2\n3,,4", "line 1: a cell is empty")],
)
def test_grids_that_could_be_misread(tmp_path, text, message):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(sim.InputError, match=message):
        started("tomography", velocity=tmp_path / "a.txt", cells=[2, 2])


def test_a_model_stored_by_rows_is_not_scrambled(tmp_path):
    model = np.add.outer(np.linspace(1500, 2000, 12), np.linspace(0, 2000, 30)).ravel()
    np.savetxt(tmp_path / "a.txt", model)
    keys = {"velocity": tmp_path / "a.txt", "cells": [12, 30], "shape": [12, 30]}
    with pytest.raises(sim.InputError, match="set `order`"):
        started("tomography", **keys)
    assert 1 / started("tomography", **keys, order="rows").objective == pytest.approx(model)


def test_a_price_is_not_rounded_to_nothing():
    with pytest.raises(ValueError, match="4e-07 in a smaller unit"):
        prices([{"name": "byte", "price": 4e-7}])

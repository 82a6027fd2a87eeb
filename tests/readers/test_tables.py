import gzip
import io
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from sim import InputError
from sim.core import limits
from sim.data.readers.products import read_products
from sim.data.readers.tables import read_table

CLEAN = "id,name,cost\n1,tea,1.5\n2,Zoë,-1200.25\n3,010,7\n"
SPELLINGS = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned with spaces": CLEAN.replace(",", "   "),
    "spaces after commas": CLEAN.replace(",", ", "),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title": "Cost and name, by id, in 2024, as sold\n\n" + CLEAN,
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", "\n,,\n\n  \n"),
    "upper-case header": CLEAN.replace("id,name,cost", "ID, Name ,COST"),
    "separators at the ends of rows": CLEAN.replace("5\n", "5,\n"),
    "header again": CLEAN.replace("3,010", "id,name,cost\n3,010"),
    "money": CLEAN.replace("-1200.25", '"($1,200.25)"').replace("1.5", "1.50 €"),
}


@pytest.fixture
def table(tmp_path):
    def read(text, name="table.csv", wanted=("id", "name", "cost")):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return read_table(tmp_path / name, wanted)

    return read


def assert_is_clean(table):
    assert table.words("id") == ["1", "2", "3"]
    assert table.words("name") == ["tea", "Zoë", "010"]
    assert table.numbers("cost").tolist() == [1.5, -1200.25, 7]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_text_as_people_save_it(table, spelling):
    assert_is_clean(table(SPELLINGS[spelling]))


def test_every_container(table, tmp_path):
    frame = pd.read_csv(io.StringIO(CLEAN), dtype={"name": str})
    assert_is_clean(table(gzip.compress(CLEAN.encode()), "TABLE.CSV.GZ"))
    assert_is_clean(table(frame.to_parquet(), "table.parquet"))
    assert_is_clean(read_table(frame.astype({"id": float, "name": "category"}).set_index("id"), ()))
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Read me": ["The data is on the next sheet"]}).to_excel(book, sheet_name="notes")
        frame.to_excel(book, sheet_name="data", startrow=3, startcol=1, index=False)
    sheet = read_table(tmp_path / "book.xlsx", ["id", "cost"])
    assert_is_clean(sheet)
    assert sheet.place(0) == "row 5"


def test_errors_name_the_true_line(table):
    text = 'Title\r\n\r\nid,name,cost\r\n1,"two\r\nlines",1\r\n\r\n2,b,2,\r\n3,c,dear\r\n'
    with pytest.raises(InputError, match=r"table\.csv, line 8, column 'cost': 'dear' is not a number"):
        table(text).numbers("COST")


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("1,234;x\n2,5;x", [1.234, 2.5]),
        ("1,234;x\n2.5;x", [1234, 2.5]),
        ("1.234;0,5\n950;1", [1234, 950]),
        ("1.234;0.5\n950;1", [1.234, 950]),
        ("1.234.567,5;x\n1 234;x\n1'234;x\n1,5E3;x", [1234567.5, 1234, 1234, 1500]),
        ("−2;x\n10%;x\nYes;x\nFALSE;x\nn/a;x\n;x", [-2, 0.1, 1, 0, np.nan, np.nan]),
    ],
)
def test_numbers(table, rows, expected):
    np.testing.assert_array_equal(table(f"cost;name\n{rows}\n").numbers("cost"), expected)


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        (["2024-01-13", "2024-01-02 12:00"], [10.5, 0]),
        (["2024-01-02T12:00+06:00", "2024-01-02T12:00Z"], [0, 0.25]),
        (["02/01/2024", "13/01/2024"], [0, 11]),
        (["1/2/2024", "1/13/2024"], [0, 11]),
        (["02.01.2024", "03.01.2024"], [0, 1]),
        (["2 Jan 2024", "January 13, 2024"], [0, 11]),
        (["06:00", "18:00"], [0, 0.5]),
        (["7", "1e-05"], [7, 1e-5]),
    ],
)
def test_times(table, dates, expected):
    assert table("\n".join(["id;name", *(f"{date};x" for date in dates)])).times("id").tolist() == expected


def test_times_that_are_not_text():
    frame = pd.DataFrame({"at": [datetime(2024, 1, 3), datetime(2024, 1, 2, 12)]})
    assert read_table(frame, ()).times("at").tolist() == [0.5, 0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("id,cost\n", "no rows"),
        ("id,cots\n1,2", "no column 'cost'. Did you mean 'cots'"),
        ("id,cost,cost\n1,2,3", "2 columns are called 'cost'"),
        ("id,cost\n1,2\n2,2,5", "line 3: the header has 2 fields, and this row has 3"),
        ("id,cost,other\n1,2,3\n2,3", "line 3: the header has 3 fields, and this row has 2"),
        ('id,cost,other\n1,2,"open\n2,3,4', "line 2: a quotation mark is never closed"),
        ("id;cost\n1;950\n2;1,234", "line 3, column 'cost': '1,234' may mean 1234 or 1.234"),
        ("id;cost\n1;1.234", "may mean 1234 or 1.234"),
        ("id,cost\n1,inf", "too large"),
        ("id,cost\n01/02/2024,1\n01/03/2024,1", "line 2, column 'id'.* the day or the month first"),
        ("id,cost\n13/02/2024,1\n02/13/2024,1", "both day-first and month-first"),
        ("id,cost\n2024-02-01,1\n2024-02-31,1", "line 3, column 'id'.* not a number or a date"),
        ("id,cost\n1,2\nZoë,3".encode("latin-1"), "line 3: this is not UTF-8"),
    ],
)
def test_faults(table, content, message):
    with pytest.raises(InputError, match=message):
        found = table(content)
        found.numbers("cost"), found.times("id")


def test_the_size_limit_counts_unpacked_bytes(table, monkeypatch):
    monkeypatch.setattr(limits, "DATA_FILE_BYTES", 1000)
    with pytest.raises(InputError, match="more than 1,000 bytes"):
        table(gzip.compress(CLEAN.encode() * 100), "table.csv.gz")


def test_products(tmp_path):
    file = tmp_path / "products.csv"
    file.write_text("Our range\nProduct;Aisle;Price;Sold out\nno;A;2,50;10%\n\n010;B;1\nTotal;;3,50;\n")
    assert read_products(file) == (
        [{"name": "no", "price": 2.5, "sold_out": 0.1}, {"name": "010", "price": 1}],
        [3, 5],
    )
    for column in ("prcie", "Unit price (EUR)"):
        file.write_text(f"name,{column}\ntea,2\n")
        with pytest.raises(InputError, match="Did you mean 'price'"):
            read_products(file)

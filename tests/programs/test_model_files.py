import gzip

import highspy
import numpy as np
import pytest
from scipy import sparse

import sim
from sim.data.readers.models import read_model
from sim.sets.linear import Solver

MPS = """\
NAME          TINY
ROWS
 N  PROFIT
 L  ROOM
COLUMNS
    X         PROFIT             1.0   ROOM               1.0
RHS
    RHS       ROOM               9.0
BOUNDS
 UP BND       X                  4.0
ENDATA
"""
LP = """\
\\ A comment
Maximize
 profit: x + 2 y
Subject To
 room: x + y <= 9
Bounds
 y <= 4.5
Generals
 y
End
"""


def optimum(path):
    model = read_model(path)
    sign = 1 if model.maximize else -1
    return model.costs @ Solver(model).maximize(sign * model.costs, model.bounds, np.ones(len(model.costs)))


@pytest.fixture
def file(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("afiro.mps", -464.753143),
        ("adlittle.mps", 225494.963162),
        ("p0033.mps", 3089),
        ("flugpl.mps", 1201500),
        ("exmip1.lp", 3.236842),
    ],
)
def test_public_models_have_their_known_optima(data, name, value):
    assert optimum(data / "models" / name) == pytest.approx(value, abs=1e-6)


@pytest.mark.parametrize("before", ["NAME", "ROWS"])
@pytest.mark.parametrize(
    ("sense", "value"),
    [
        ("", 0),
        ("OBJSENSE MAXIMIZE\n", 4),
        ("OBJSENSE    MAX\n", 4),
        ("OBJSENSE\n    MAX\n", 4),
        ("OBJSENSE\nMAXIMIZE\n", 4),
        ("objsense\n* why\n\n  Maximise\n", 4),
        ("*SENSE:Maximize\n", 4),
        ("*SENSE:Minimize\n", 0),
        ("OBJSENSE MINIMIZE\n", 0),
        ("*SENSE:Maximize\nOBJSENSE\n MIN\n", 0),
        ("* OBJSENSE MAX\n", 0),
    ],
)
def test_every_way_to_state_the_sense(file, before, sense, value):
    assert optimum(file("model.mps", MPS.replace(before, sense + before))) == value


@pytest.mark.parametrize(
    ("sense", "written", "cost", "maximize"),
    [
        ("*SENSE:Maximize", "2.000000000000e+00", 2, True),
        ("*SENSE:Maximize", "2.000000000000e-01", 0.2, True),
        ("*SENSE:Maximize", "-2.000000000000e0", 2, True),
        ("*SENSE:Maximize", "-2.000000000000e-1", 0.2, True),
        ("*SENSE:Minimize", "2.000000000000e0", 2, False),
        ("OBJSENSE\n MAX", "2.000000000000e0", 2, True),
        ("*SENSE:Maximize\nOBJSENSE\n MIN", "-2.000000000000e0", -2, False),
    ],
)
def test_costs_as_pulp_3_and_4_write_them(file, sense, written, cost, maximize):
    text = MPS.replace("1.0   ROOM               1.0", f"{written}\n    X  ROOM  1.0")
    model = read_model(file("model.mps", f"{sense}\n{text}".replace("\n", "\r\n").encode()))
    assert (model.costs.tolist(), model.maximize) == ([cost], maximize)


@pytest.mark.parametrize(("suffix", "text", "value"), [("mps", "*SENSE:Maximize\n" + MPS, 4), ("lp", LP, 13)])
def test_files_as_people_save_them(file, suffix, text, value):
    comment = "* café\n" if suffix == "mps" else "\\ café\n"
    for name, content in [
        (f"a.{suffix.upper()}", text),
        (f"b.{suffix}", text.replace("\n", "\r\n").encode("utf-8-sig")),
        (f"c.{suffix}.gz", gzip.compress(text.encode())),
        (f"d.{suffix}", (comment + text).encode("latin-1")),
        (f"e.{suffix}", text.replace("\n", "\n\n").rstrip()),
        (f"g.{suffix}", text.replace("  ", "\t")),
        ("h.txt", text),
    ]:
        assert optimum(file(name, content)) == value, name


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.mps", "", "no ROWS section"),
        ("a.mps", LP, "no ROWS section"),
        ("a.lp", MPS, "not an LP file"),
        ("a.csv", "a,b\n1,2\n", "not an LP file"),
        ("a.lp", "max: 2x + y;\nc1: x <= 4;\n", "lp_solve"),
        ("a.mps", MPS[:100], "cut short"),
        ("a.lp", LP[:60], "cut short"),
        ("a.mps", "OBJSENSE\n" + MPS, "line 1: the objective's sense must be MAX or MIN"),
        ("a.mps", MPS.replace("RHS       ROOM", "RHS       ROMM"), "ROMM"),
        ("a.mps", MPS.replace("1.0   ROOM", "1.0   ROMM"), "ROMM"),
        ("a.mps", MPS.replace("9.0", "9,5"), "9,5.*ROOM"),
        ("a.mps", MPS.replace("9.0", "nine"), "nine.*ROOM"),
        ("a.mps", MPS.replace("4.0", "4.O"), "4.O.*X"),
        ("a.mps", MPS.replace(" UP ", " SC "), "'X' is semi-continuous"),
        ("a.lp", LP.replace("2 y", "[ 2 y^2 ] / 2"), "quadratic"),
        ("a.lp", LP.replace("<= 9", "<="), "not a valid LP file"),
        ("a.lp", LP.replace("4.5", "4,5"), "line 7.*,"),
        ("a.lp", LP.replace("2 y", "2,5 y"), "line 3.*,"),
        ("a.lp", "Minimize\nEnd\n", "no columns"),
        ("a.mps", MPS.replace("BND       X", "BND       Y"), "line 10: 'Y' is in neither"),
        ("a.mps", MPS.replace(" L  ROOM", " L  ROOM\n G  ROOM"), "line 5: two rows are called 'ROOM'"),
        ("a.mps", MPS.replace("RHS\n", " X ROOM 2\nRHS\n"), "line 7: 'X' has two coefficients"),
        ("a.mps", MPS.replace("BOUNDS\n", " B ROOM 2\nBOUNDS\n"), "line 9: the row 'ROOM' has two values"),
        ("a.mps", MPS.replace("ENDATA", " UP B X 2\nENDATA"), "line 11: 'X' has two upper bounds"),
        ("a.mps", MPS.replace("ROWS", "OBJNAME GAIN\nROWS"), "OBJNAME names 'GAIN'"),
        ("a.mps", MPS.replace("ENDATA", "SOS\n S1 SOS s 1\nENDATA"), "special ordered sets"),
        ("a.mps", MPS.replace("BOUNDS", "BONDS"), "line 9"),
        ("a.mps", MPS + "QUADOBJ\n X X 1\n", "quadratic"),
        ("a.lp", LP.replace(" y <= 4.5", " Y <= 4.5"), "line 7: 'Y' is in neither.*mean 'y'"),
        ("a.lp", LP.replace("Generals\n y", "Generals\n z"), "line 9: 'z' is in neither"),
        ("a.lp", LP.replace("Bounds", " room: x <= 1\nBounds"), "line 6: two rows are called 'room'"),
        ("a.lp", LP.replace("<= 9", "<= 9 + x\n y <= 3"), "line 5.*right-hand side"),
        ("a.lp", LP.replace("x + y", "x y"), "line 5.*expected <="),
        ("a.lp", LP.replace("x + 2 y", "x 2 y"), "line 3"),
        ("a.lp", LP.replace("room:", "room: y = 1 ->"), "line 5"),
        ("a.lp", LP.replace("x", "bin").replace("Mabin", "Max").replace("\n y\nE", "\nbin\ny\nE"), "Rename"),
        ("a.lp", LP + "Bounds\n x <= 1\nEnd", "nothing after End"),
    ],
)
def test_bad_files_are_named_with_the_cause(file, name, content, message):
    with pytest.raises(sim.InputError, match=f"{name}.*{message}"):
        read_model(file(name, content))


def mps(columns, rest="", top=""):
    return f"NAME t\n{top}ROWS\n N first\n N second\n L c\nCOLUMNS\n{columns}\nRHS\n rhs c 4\n{rest}ENDATA\n"


MARKED = " m 'MARKER' 'INTORG'\n x first -1 c 1\n m 'MARKER' 'INTEND'"
OR_TOOLS = "Generated by MPModelProtoExporter\n"


@pytest.mark.parametrize(
    ("name", "content", "value"),
    [
        *(
            ("a.mps", mps(f" a first -1 c 1\n {word} first -2 c 1\n z first -3 c 1"), -12)
            for word in ("name", "RHS", "bounds", "OBJSENSE", "ENDATA")
        ),
        ("a.mps", mps(" x first -1 c 1\n y second -2 c 1"), -4),
        ("a.mps", mps(" x first -1 c 1\n y second -2 c 1", top="OBJNAME\n second\n"), -8),
        ("a.mps", mps(" x first -1 c 1\n y second -2 c 1", top="OBJNAME second\n"), -8),
        ("a.mps", mps(" x first -1 c 1.5", "BOUNDS\n UI b x 1e30\n"), -2),
        ("a.mps", mps(" x first 1 c 1D0", "RANGES\n c 1.5\n"), 2.5),
        ("a.mps", mps(" x first -1 c 1", "BOUNDS\n UP x -2\n"), 2),
        ("a.mps", mps(MARKED), -1),
        ("a.mps", mps(MARKED, "BOUNDS\n LO b x 0\n"), -4),
        ("a.mps", "* " + OR_TOOLS + mps(" x first -1 c 1", "BOUNDS\n UP b unused 5\n"), -4),
        ("a.mps", "*SENSE:Maximize\n" + MPS.replace("X  ", "X 1").replace("ROOM", "A RM"), 4),
        ("a.lp", "Max\n 3 x + 5 y\nst\n x + 6.1e-17 y <= 4\n 3x + 2y <= 18\nEnd", 45),
        ("a.lp", "Max\n 3 x[0] + 2 x[-1,a]\nst\n c[0]: x[0] + x[-1,a] <= 7\nBounds\n x[0] <= 4\nEnd", 18),
        ("a.lp", "Min\n inflow + 2 end + 7\nSubject To:\n 2 <= inflow + end + inflow - 1 <= 9\nEnd", 1.5),
        ("a.lp", "Min\n bin\n + 3 e1\nst\n st: bin + e1 >= 1.5\nBounds\n bin <= 9\nGeneral\n bin\nEnd", 2),
        ("a.lp", "\\ " + OR_TOOLS + "Min\n x\nst\n c: x >= -3\n empty: <= 1\nBounds\n x <= 5\nEnd", -3),
        ("a.lp", "Max\n x\nst\n 1e-12 x <= 3e-12\nBounds\n x <= 5\nEnd", 3),
        ("a.lp", "Max\n 1e-9 x + y\nst\n 1e-9 x + 2 y <= 4\nBounds\n x <= 1e10\nEnd", 4),
    ],
)
def test_all_that_a_file_says_counts(file, name, content, value):
    assert optimum(file(name, content)) == pytest.approx(value)


def test_a_coefficient_too_small_to_solve_with_is_not_ignored(file):
    with pytest.raises(sim.RunError, match="row 'c' differ too much"):
        optimum(file("a.lp", "Max\n x\nst\n c: 1e-14 x + y <= 0.1\nBounds\n x <= 1e14\nEnd"))


def test_rows_without_a_name_get_one_of_their_own(file):
    assert read_model(file("a.lp", "Max\n x\nst\n x <= 1\n r1: x <= 2\n x <= 3\nEnd")).rows == [
        "r1_",
        "r1",
        "r3",
    ]


@pytest.mark.parametrize("name", ["afiro.mps", "adlittle.mps", "p0033.mps", "flugpl.mps", "exmip1.lp"])
def test_public_models_are_read_as_highs_reads_them(data, name):
    highs = highspy.Highs()
    highs.silent()
    highs.readModel(str(data / "models" / name))
    lp, model = highs.getLp(), read_model(data / "models" / name)
    assert (model.rows, model.columns) == (lp.row_names_, lp.col_names_)
    assert model.bounds.tolist() == [[*lp.row_lower_, *lp.col_lower_], [*lp.row_upper_, *lp.col_upper_]]
    entries = (lp.a_matrix_.value_, lp.a_matrix_.index_, lp.a_matrix_.start_)
    assert (model.matrix != sparse.csc_array(entries, model.matrix.shape)).nnz == 0

import gzip

import numpy as np
import pytest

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
        ("a.lp", LP.replace("4.5", "4,5"), ",5.*:7:"),
        ("a.lp", LP.replace("2 y", "2,5 y"), ":3:"),
        ("a.lp", "Minimize\nEnd\n", "no columns"),
    ],
)
def test_bad_files_are_named_with_the_cause(file, name, content, message):
    with pytest.raises(sim.InputError, match=f"{name}.*{message}"):
        read_model(file(name, content))

import numpy as np
import pytest

from sim import InputError
from sim.data.readers.grids import read_velocity

MODEL = [[1.5, 2, 3], [4, 5, 6]]


def test_marmousi(data):
    model = read_velocity(data / "velocity" / "marmhard.dat", (122, 384))
    assert model.shape == (122, 384)
    assert (model[0] == 1500).all()


@pytest.mark.parametrize(
    ("text", "shape", "order"),
    [
        ("# km/s\r\n1.5 2 3\r\n\r\n4 5 6\r\n", None, "columns"),
        ("1.5, 2, 3\n4,5,6", (2, 3), "columns"),
        ('"1.5","2","3"\n"4","5","6"', None, "columns"),
        ("1,5;2;3\n4;5;6", None, "columns"),
        ("1,5\t2\t3\n4\t5\t6", None, "columns"),
        ("1,5\n4\n2\n5\n3\n6", (2, 3), "columns"),
        ("1.5 2 3 4\n5 6", (2, 3), "rows"),
    ],
)
def test_text(tmp_path, text, shape, order):
    (tmp_path / "model.txt").write_text(text)
    assert read_velocity(tmp_path / "model.txt", shape, order).tolist() == MODEL


@pytest.mark.parametrize(
    ("text", "shape", "message"),
    [
        ("1\n2\n3\n4", None, "Give `shape"),
        ("1\n2\n3\n4", (2, 3), "holds 4 values"),
        ("1 2\n3 0", None, "line 2: a velocity must be above zero"),
        ("1 2\n3 fast", None, "line 2: expected numbers"),
    ],
)
def test_faults(tmp_path, text, shape, message):
    (tmp_path / "model.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        read_velocity(tmp_path / "model.txt", shape)


def test_npy_holds_numbers_and_never_pickles(tmp_path):
    np.save(file := tmp_path / "model.npy", np.array(MODEL, ">f4", order="F"))
    assert read_velocity(file).tolist() == MODEL
    np.save(file, np.array(MODEL, object))
    with pytest.raises(InputError, match="file of numbers"):
        read_velocity(file)
    np.save(file, [[1, 2], [np.nan, 4]])
    with pytest.raises(InputError, match=r"at \[1, 0\]"):
        read_velocity(file)

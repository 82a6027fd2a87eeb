"""Each key, what the screen then shows, and that none changes a result."""

from concurrent.futures import ThreadPoolExecutor
from io import StringIO
from threading import Timer
from time import monotonic, sleep

import pytest
from pandas.testing import assert_frame_equal
from rich.console import Console

import sim
from sim.study.journal import JOURNAL, read_journal
from sim.study.run import Interrupted, conduct, executor_for
from sim.study.study import Study, document_of
from sim.ui.dashboard.live import Dashboard
from sim.ui.terminal import show_table

SHOP = {
    "events": [],
    "rounds": 150,
    "replications": 1,
    "learners": ["ogd", "corectron"],
    "monitor.cone": "none",
}


class Driver:
    def __init__(self, size):
        console = Console(file=StringIO(), force_terminal=True, width=size[0], height=size[1])
        self.dashboard = Dashboard(20, console)

    def sees(self, *texts, after=""):
        self.until(self.dashboard.live.get_renderable)  # Keys are taken from the first frame on.
        for key in after:
            self.dashboard.press(key)
        self.until(lambda: all(text in self.screen for text in texts))

    def until(self, holds):
        deadline = monotonic() + 200
        while not holds():
            assert monotonic() < deadline, self.screen
            sleep(0.02)

    @property
    def screen(self):
        rows = self.dashboard.live.get_renderable().cells
        return "\n".join("".join(character for character, _ in row) for row in rows)

    def drive(self, script, name, overrides, out=None, executor=None):
        executor = executor or executor_for(1)
        with self.dashboard, ThreadPoolExecutor(1) as hands:
            done = hands.submit(script)
            done.add_done_callback(lambda done: done.exception() and executor.stop())
            try:
                return conduct(Study(document_of(name, overrides)), executor, out, self.dashboard)
            finally:
                done.result()


@pytest.mark.parametrize(("size", "where"), [((80, 24), 1), ((140, 50), 2), ((100, 30), "dask")])
def test_pausing_stepping_and_pacing_change_no_result_and_can_be_watched(
    size, where, tmp_path, oilo, request
):
    if where == "dask":
        distributed = pytest.importorskip("distributed")
        cluster = distributed.LocalCluster(
            n_workers=1, processes=False, protocol="inproc", dashboard_address=None
        )
        request.addfinalizer(cluster.close)
        request.addfinalizer((client := distributed.Client(cluster)).close)
    driver = Driver(size)

    def script():
        driver.sees("pace 20", "p pause", "q quit", "replication 0")
        driver.sees("pace 10", after="-")
        driver.sees("paused pace 10", "p go on", after="p")
        rounds = None
        while rounds != (rounds := driver.dashboard.rounds):
            sleep(1)
        driver.sees(f" {rounds + 1} rounds", after="n")
        driver.sees(f" {rounds + 3} rounds", after="nn")
        driver.until(
            lambda: (now := read_journal(tmp_path)) and now.running and now.running[0][1].rounds == rounds + 3
        )
        driver.sees("pace 30", after=" +")
        driver.sees(after="+++++")

    executor = executor_for(1, client) if where == "dask" else executor_for(where)
    driven, plain = driver.drive(script, "shop", SHOP, tmp_path, executor), sim.run("shop", overrides=SHOP)
    for table in ("curves", "estimates", "world"):
        assert_frame_equal(getattr(driven, table), getattr(plain, table), check_exact=True)
    shown = oilo("watch", tmp_path, "--once")
    assert all(text in shown.output for text in ("1/1 runs", "corectron", "olive oil", "has ended"))


@pytest.mark.parametrize("size", [(80, 24), (140, 50)])
def test_picking_and_quitting(size, tmp_path, oilo):
    driver = Driver(size)
    sweep = {"agents.0.count": 10, "monitor.cone": None, "sweep": {"world.price_noise": [0, 0.5]}}

    def script():
        driver.sees("mean of 8 of 10 agents", "l learner  a agent  s sweep  c chart  w world")
        driver.sees("cone volume 10^", after="+++")
        driver.sees("▶ ogd", "truth  ● ogd", after="pl")
        driver.sees("▶ corectron", "truth  ● corectron", after="l")
        driver.sees("╭ log10 cone volume", after="c")
        driver.sees("shelves", "stock", "chose", "budget", "revenue", after="w")
        last = driver.dashboard._seen[0][1].record.summary[0]["agent"]
        driver.sees(f"{last} · ", after="a")
        driver.sees("10 · " if last.endswith("1") else "9 · ", after="AA")
        driver.sees("point 1 of 2", after="s")
        driver.sees("Nothing to show yet at sweep point 2", after="s")
        driver.sees(after="qq")

    with pytest.raises(Interrupted):
        driver.drive(script, "shop", SHOP | sweep, tmp_path)
    assert set(sim.load(tmp_path).summary["status"]) == {"interrupted"}
    assert "stopped before its end" in oilo("watch", tmp_path).output


@pytest.mark.parametrize(
    ("name", "overrides", "expected"),
    [
        ("menu", {}, ["options", "●", "chose"]),
        ("network", {}, ["from ", "╭ roads", "chose"]),
        ("commute", {}, ["╭ roads", "flow 0", "travel time over time"]),
        ("pricing", {}, ["profit", "shelves, price at first and now", "asked"]),
        ("contextual", {}, ["chose"]),
        ("menu", {"learners": [{"kind": "ogd", "name": f"ogd{n}"} for n in range(9)]}, ["and 4 more: ogd"]),
    ],
)
def test_the_world_is_shown(name, overrides, expected):
    driver = Driver((80, 24))
    usual = {"rounds": 45, "replications": 1} | (
        {} if name in ("commute", "pricing") else {"learners": ["ogd"]}
    )
    driver.drive(lambda: driver.sees(after="+++++w"), name, usual | overrides)
    assert [text for text in expected if text not in driver.screen] == [], driver.screen
    for size in ((1, 2), (20, 8), (50, 14), (200, 51)):
        driver.dashboard.picture(*size, with_keys=True)


def test_a_journal_that_is_absent_torn_or_foreign(oilo, tmp_path):
    assert "there is no study" in oilo("watch", "out", "--once", status=2).output
    sim.run("shop", overrides=SHOP, out=tmp_path / "out")
    assert "1/1 runs" in oilo("watch", ".", "--once").output
    path = tmp_path / "out" / JOURNAL
    path.write_bytes(path.read_bytes()[:-9])
    assert read_journal(path.parent) is None
    path.write_text("other")
    assert "not from this version" in oilo("watch", "out", "--once", status=2).output


@pytest.mark.parametrize("columns", [5, 6, 12])
def test_no_table_wraps_at_80_columns(columns, monkeypatch):
    screen = Console(file=StringIO(), width=80)
    monkeypatch.setattr("sim.ui.terminal.console", lambda: screen)
    cells = [f"{n:02}.0 ± 0.1" for n in range(columns)]
    show_table(["behaviour", *["beats agent"] * columns], [["perturbed 0.05", *cells]])
    shown = screen.file.getvalue()
    assert max(map(len, shown.splitlines())) <= 80
    assert all(cell in shown for cell in ("perturbed 0.05", *cells))


def test_of_many_studies_the_newest_is_watched_even_if_it_starts_late(oilo, tmp_path):
    for name, folder in (("outer", "results"), ("inner", "results/a")):
        sim.run("shop", overrides=SHOP | {"name": name}, out=tmp_path / folder)
    assert "inner" in oilo("watch", "results", "--once").output
    late = Timer(1, sim.run, ["shop"], {"overrides": SHOP | {"name": "late"}, "out": tmp_path / "results/b"})
    late.start()
    shown = oilo("watch", "results").output
    late.join()
    assert "late: 1 run" in shown
    assert "inner" not in shown

import re
from dataclasses import replace
from io import StringIO

import numba
import pytest
from rich.cells import cell_len
from rich.console import Console

from sim.study.glimpses import Glimpse
from sim.study.journal import Journal, read_journal
from sim.study.outline import Outline, PointOutline
from sim.study.perform import on_compiling
from sim.study.run import conduct, executor_for
from sim.study.study import Run, Study, document_of
from sim.ui.dashboard.board import Board
from sim.ui.dashboard.live import Dashboard
from sim.ui.progress import Progress
from sim.ui.watching import Relay


def watched(source, **overrides):
    console = Console(file=StringIO(), force_terminal=True, width=80, height=24)
    with Dashboard(1e9, console) as dashboard:
        results = conduct(Study(document_of(source, overrides)), executor_for(1), None, dashboard)
    assert "cannot draw" not in console.file.getvalue()
    return dashboard, results


def screen(dashboard, width=80, height=24):
    lines = [
        "".join(character for character, _ in row)
        for row in dashboard.picture(width, height, with_keys=True).cells
    ]
    assert len(lines) < height
    assert {cell_len(line) for line in lines} == {width}
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("name", "overrides", "expected"),
    [
        ("shop", {}, ["100%", "rounds/s", "olive oil", "restocked", "cone volume", "Δ_T", "≤", "mean of 3"]),
        ("tomography", {"world.cells": [3, 4]}, ["slowness", "truth", "▀"]),
        ("network", {"events.0.at": 5}, ["closed", "hidden directions"]),
        ("segments", {"world.dim": 2}, ["★", "▆ cone"]),
        ("menu", {"agents.0.behaviour": {"kind": "random", "probability": 1}}, ["cone empty since round"]),
        ("menu", {"sweep": {"world.dim": [3, 17]}}, ["running means", "5/5", "dim=17"]),
    ],
)
def test_each_world_shows_what_matters_at_80_by_24_and_draws_at_any_size(name, overrides, expected):
    dashboard, results = watched(name, rounds=60, **overrides)
    shown = screen(dashboard)
    assert [text for text in (*expected, *results.study["learners"]) if text not in shown] == []
    for size in ((1, 2), (20, 8), (50, 14), (120, 36), (200, 51)):
        screen(dashboard, *size)


def test_running_means_are_those_of_the_results():
    dashboard, results = watched("shop", rounds=30)
    for row in results.table().itertuples():
        running = dashboard.tallies[0].means[row.learner]
        assert (running.mean, running.margin) == pytest.approx((row.shortfall, row.shortfall_ci))


def test_names_stay_text(awkward):
    dashboard, _ = watched(awkward)
    shown = screen(dashboard)
    assert all(name in shown for name in ("[/bold]", "<b>x</b>", "$x_{", r"\x1b[2J", "お茶"))
    assert "\x1b[2J" not in dashboard.console.file.getvalue()


def test_a_log_falls_back_on_hit_rate(log):
    shown = screen(watched(log)[0], 120, 36)
    assert "╭ hit rate" in shown
    assert not any(word in shown for word in ("shortfall", "regret", "truth"))


def test_anything_may_feed_it_glimpses_with_no_known_end(log):
    record = Study(document_of(log)).simulation(Run(0, 0)).run()
    with Dashboard(None, Console(file=StringIO(), force_terminal=True)) as dashboard:
        dashboard.begin(Outline("till", [row["learner"] for row in record.summary]), {})
        dashboard.glimpse(Run(0, 0), Glimpse(30, 30.0, [(12.0, "tastes changed")], record=record))
    shown = screen(dashboard)
    assert all(text in shown for text in ("till", "30 choices", "tastes changed", "hit rate"))
    assert not any(word in shown for word in ("left", "round", "replication", "world"))


def test_facts_and_news_that_are_too_long_for_a_line_go_on_in_the_next():
    dashboard, results = watched("network", rounds=300, learners=["ogd"])
    assert f"hidden directions {results.summary['hidden_directions'][0]}" in screen(dashboard)
    run, seen = dashboard._seen[0]
    news = [(1.0, "the first"), (2.0, "an operator with a long name: tolls set for a value of 0.25")]
    dashboard.glimpse(run, replace(seen, news=news))
    assert all(text in screen(dashboard) for text in ("1.0  the first", "2.0  an operator", "0.25"))


def test_a_route_is_not_padded_with_links_that_nobody_took():
    dashboard, _ = watched("network", rounds=20, learners=["ogd"])
    dashboard.press("w")
    marks = re.findall(r"^│ \d+->\d+ +(\S) +(\S)", screen(dashboard), re.MULTILINE)
    assert marks
    assert ("·", "·") not in marks


def test_a_run_with_no_rounds_draws():
    assert "0 rounds" in screen(watched("menu", until=0.5)[0])


def test_compiling_is_announced_once(capsys):
    namespace = {}
    exec("def double(x): return 2 * x", namespace)  # With no file, it cannot be cached.
    with on_compiling(Progress(None).compiling):
        assert [numba.njit(namespace["double"])(x) for x in (1, 1.5)] == [2, 3]
    assert capsys.readouterr().err.count("Compiling") == 1


def test_time_left_leaves_out_compiling_also_for_those_who_watch(monkeypatch, tmp_path):
    now = [0.0]
    monkeypatch.setattr("sim.study.stopwatch.perf_counter", lambda: now[0])
    dashboard, watcher = Dashboard(None, Console(file=StringIO(), force_terminal=True)), Progress(None)
    with dashboard, Journal(tmp_path, ["point"], dashboard) as journal:
        journal.begin(Outline("study", ["ogd"], [PointOutline(1000)]), {})
        for rounds in (0, 100):
            journal.compiling()
            now[0] += 30
            journal.glimpse(Run(0, 0), Glimpse(rounds, 0.0))
            now[0] += 1
            journal.glimpse(Run(0, 0), Glimpse(rounds + 100, 0.0))
    Relay(tmp_path, watcher).tell(read_journal(tmp_path))
    assert dashboard.status() == watcher.status() == "0/1 runs  100 rounds/s  0:08 left"


def test_a_watcher_keeps_the_world_in_view_between_short_runs(tmp_path):
    overrides = {"until": 2, "replications": 2, "sweep": {"operator": [None, "tolling"]}}
    conduct(Study(document_of("commute", overrides)), executor_for(1), tmp_path)
    standing, board = read_journal(tmp_path), Board(None, controls=())
    relay, frames = Relay(tmp_path, board), []
    relay.tell(replace(standing, ended=standing.ended[:1], last=(Run(0, 0), standing.last[1])))
    assert all(text in screen(board) for text in ("no operator", "travel time over time"))
    board.wait = lambda: frames.append(screen(board, 140, 50))
    board.press("w")
    relay.tell(standing)
    assert len(frames) == 3
    assert all("╭ round" in frame and "╭ roads" in frame for frame in frames)
    assert "operator=tolling · replication 1" in frames[-1]


def test_a_cone_and_an_angle_that_never_move_are_drawn_at_zero():
    dashboard, _ = watched("commute", until=2, operator=None)
    for title, zero in (("log10 cone volume", r" 0 +⠉"), ("angle", r" 0 +⣀")):
        for _ in range(6):
            if f"╭ {title}" in (shown := screen(dashboard, 80, 18)):
                break
            dashboard.press("c")
        assert re.search(zero, shown.partition(f"╭ {title}")[2])

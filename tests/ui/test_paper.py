"""Tables and figures as a paper needs them."""

import re

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

import sim
from sim.analysis.finding import finding
from sim.core.errors import InputError
from sim.core.wording import colours_of

LEVEL = "agents.0.behaviour.level"
BASE = {"rounds": 40, "replications": 3, "world": {"kind": "menu", "dim": 3}, "monitor": {"cone": "none"}}


@pytest.fixture(scope="module")
def results():
    agents = {"behaviour": "perturbed", "arrivals": {"kind": "poisson", "rate": 0.1}}
    sweep = {"world.dim": [3, 8], LEVEL: [0, 0.3]}
    return sim.run(BASE | {"learners": ["ogd", "corectron"], "agents": agents, "sweep": sweep})


def body(text):
    lines = text.partition("\\midrule\n")[2].partition("\\bottomrule")[0].splitlines()
    return [line.removesuffix(r" \\").split(" & ") for line in lines if "&" in line]


def test_learners_stand_against_settings_with_the_best_in_bold(results):
    text, means = results.latex(), results.table()["shortfall"].to_numpy().reshape(4, 2)
    assert r"\multicolumn{2}{c}{dim = 8}" in text
    assert "learner & level = 0 & level = 0.3" in text
    assert "agents" not in text
    assert [row[0] for row in body(text)] == ["ogd", "corectron"]
    for learner, row in enumerate(body(text)):
        for setting, cell in zip(means, row[1:], strict=True):
            assert float(re.findall(r"[\d.]+", cell)[0]) == pytest.approx(setting[learner], rel=0.005)
            assert ("mathbf" in cell) == (setting.argmin() == learner)


def test_axes_and_labels_are_the_users(results):
    labels = {"world.dim": "size_$n^2$", "ogd": "OGD & co", 0.3: "noisy"}
    text = results.latex(rows=["world.dim", LEVEL], columns="learner", labels=labels)
    assert r"size\_$n^2$ & level & OGD \& co & corectron" in text
    assert [row[:2] for row in body(text)] == [["3", "0"], ["", "noisy"], ["8", "0"], ["", "noisy"]]
    with pytest.raises(InputError, match=r"world\.dim"):
        results.latex(rows="world.dims")


def test_an_interval_of_zero_is_left_out(results):
    rows = body(results.latex(rows=[LEVEL, "world.dim", "learner"], columns="suboptimality"))
    assert {row[-1] for row in rows[:4]} == {"$0$"}
    assert all(r"\pm" in row[-1] for row in rows[4:])


def test_a_plot_keeps_to_its_learners_its_axis_and_its_axes(results):
    figure = Figure()
    axes = figure.subplots()
    assert results.plot(point=0, learners=["corectron"], x="time", ax=axes) is figure
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["corectron"]
    times, heights = axes.lines[0].get_data()
    assert max(times) == results.at(0).curves["time"].max() > 200
    assert np.asarray(heights)[-1] == pytest.approx(results.table()["shortfall"][1])
    for options, message in [
        ({"ax": axes}, "4 panels"),
        ({"learners": "ons"}, "no learner"),
        ({"y": 1}, "no `y`"),
    ]:
        with pytest.raises(InputError, match=message):
            results.plot(**options)


def test_a_learner_keeps_its_marker_whatever_its_company(results):
    alone = sim.run(BASE | {"learners": ["corectron"]}).plot().axes[0].lines[0]
    ogd, corectron = results.plot("sweep").axes[0].lines
    assert alone.get_marker() == corectron.get_marker() != ogd.get_marker()


@pytest.mark.parametrize(("column", "most"), [("regret", np.inf), ("hit_rate", 1), ("mistakes", 40)])
def test_bands_stay_within_what_can_be(results, column, most):
    bands = results.plot(point=0, column=column).axes[0].collections
    heights = np.concatenate([path.vertices[:, 1] for band in bands for path in band.get_paths()])
    assert 0 <= heights.min() < heights.max() <= most


def test_the_finding_names_the_winner(results):
    means = results.table()["shortfall"].to_numpy().reshape(4, 2)
    wins = dict(re.findall(r"(\w+) has the lowest shortfall in (\d) of 4", " ".join(finding(results))))
    assert int(wins.get("corectron", 0)) == means.argmin(axis=1).sum()
    assert finding(results.at(0))[0].startswith(["ogd", "corectron"][means[0].argmin()])


def test_a_column_has_one_number_of_decimals():
    learners = ["corectron", {"kind": "ogd", "step": 1e-6}]
    rows = body(sim.run(BASE | {"learners": learners, "rounds": 300}).latex())
    for column in list(zip(*rows, strict=True))[1:]:
        assert len({len(each.partition(".")[2]) for each in re.findall(r"[\d.]+", " ".join(column))}) == 1


def test_a_label_for_nothing_is_refused_with_the_names_that_there_are(results):
    for show in (results.latex, results.plot):
        with pytest.raises(InputError, match=r"'OGD'.*\(ogd, corectron\).*world\.dim.*0\.3"):
            show(labels={"OGD": "ours"})
    assert results.at(0).latex(labels={8: "large", "level": "noise", "hit rate": "hits"})
    with pytest.raises(InputError, match="cannot set"):
        results.plot(labels={"ogd": r"$\nothing$"})


def test_a_plot_takes_labels_and_the_order_of_its_learners(results):
    labels = {"ogd": r"$\eta$ at $5", "world.dim": "$n$", "shortfall": "loss", LEVEL: "noise"}
    for what in ("estimates", "sweep", "curves"):
        figure = results.plot(what, learners=["corectron", "ogd"], labels=labels)
        assert [text.get_text() for text in figure.legends[0].get_texts()][:2] == [
            "corectron",
            r"$\eta$ at \$5",
        ]
    assert (figure.axes[0].get_title(), figure.axes[0].get_ylabel()) == ("$n$=3, noise=0", "loss")
    assert figure.rendered("png")


def test_a_learner_of_ones_own_looks_unlike_the_usual_ones():
    *usual, own = map(to_rgb, colours_of(["bayes", "ogd", "ons", "metagrad", "corectron", "mine"]).values())
    assert np.linalg.norm(np.subtract(usual, own), axis=1).min() > 0.35


def test_no_operator_is_called_so():
    results = sim.run(BASE | {"learners": ["ogd"], "rounds": 5, "sweep": {"operator": [None, "probing"]}})
    for text in (repr(results), results._repr_html_()):
        assert "no operator" in text
        assert "None" not in text


def test_the_cones_axis_ends_at_the_whole_sphere():
    results = sim.run(
        BASE | {"learners": ["ogd"], "rounds": 3, "world": {"kind": "menu", "dim": 2}, "monitor": {}}
    )
    assert results.plot("cone").axes[0].get_ylim()[1] == 0


def test_a_report_is_headed_in_plain_words(tmp_path):
    keys = {"learners": ["ogd", "ons"], "agents": {"behaviour": "perturbed"}, "sweep": {LEVEL: [0, 0.3]}}
    sim.run(BASE | keys, out=tmp_path)
    page = sim.report(tmp_path).read_text("utf-8").partition("<h2>The scenario</h2>")[0]
    assert "<h1>ogd, ons on menu</h1>" in page
    assert LEVEL not in page

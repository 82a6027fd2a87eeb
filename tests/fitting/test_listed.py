"""Fits of choices among listed alternatives."""

import numpy as np
import pandas as pd
import pytest

import sim
from benchmarks.choosers import listed
from sim.core import memory

RATIOS = ["ratio", "ratio_lower", "ratio_upper"]


@pytest.mark.parametrize(
    ("menu", "made", "taken"),
    [
        ("flags", "logit", "logit"),
        ("travel", "typo", "logit"),
        ("travel", "chosen typo", "random"),
        ("travel", "lapses", "random"),
        ("travel", "isotropic", "weights"),
        ("travel", "people", "people"),
        ("travel", "none", "none"),
    ],
)
def test_it_finds_how_the_choosers_err(menu, made, taken):
    table, keys, truth = listed(menu, made, 1, 1500)
    found = sim.fit(table, **keys, person="person")
    ratio, lower, upper = found.weights.loc[truth.index, RATIOS].to_numpy().T
    assert found.errors == taken
    assert (np.abs(ratio - truth) < upper - lower).all()
    assert (upper - lower < np.abs(truth)).all()
    chances = found.predict(table)
    assert chances.groupby(table["situation"]).sum().to_numpy() == pytest.approx(1)
    assert found.score(table)["log_loss"] == pytest.approx(-np.log(chances[table["taken"]]).mean())
    assert found.score()["log_loss"] < 0.8 * found.score()["baseline_log_loss"]


@pytest.mark.parametrize("made", ["logit", "weights", "people", "none"])
def test_neither_reference_nor_seed_nor_order_nor_units_matter(made):
    table, keys, _ = listed("constants", made, 0, 400)
    keys |= {"person": "person"}
    first = sim.fit(table, **keys)
    rewritten = table.sample(frac=1, random_state=0).assign(
        price=table["price"] * 1e4, person=99 - table["person"]
    )
    second = sim.fit(rewritten, **keys | {"reference": "2"}, seed=7)
    assert first.errors == second.errors
    ours, theirs = first.weights.loc["2 (vs 0)", RATIOS], second.weights.loc["0 (vs 2)", RATIOS] / -1e4
    assert sorted(ours) == pytest.approx(sorted(theirs), rel=0.01)
    assert second.predict(rewritten)[table.index].to_numpy() == pytest.approx(
        first.predict(table).to_numpy(), abs=0.15 if made == "none" else 0.01
    )


def test_an_alternative_that_nobody_chose_gets_a_finite_and_doubtful_weight():
    table, keys, _ = listed("constants", "logit", 0, 300)
    kept = table.groupby("situation").filter(lambda rows: not rows["taken"].iloc[5])
    never = sim.fit(kept, **keys).weights.loc["5 (vs 0)"]
    assert -30 < never["coefficient"] < -3
    assert never["std_error"] > 2


@pytest.fixture(scope="module")
def travel():
    table, keys, _ = listed("travel", "logit", 0, 600)
    names = np.array(["bus", "car", "train", "Air ship"])
    return table.assign(option=names[table["option"]], income=1 + table["person"] % 5), keys


def test_shares_under_a_change_are_those_of_the_changed_table(travel):
    table, keys = travel
    found = sim.fit(
        table,
        **keys | {"features": "fare/income,minutes", "relative_to": None},
        constants=True,
        errors="logit",
    )
    shares = found.shares(table.drop(columns="taken"), change="fare[TRAIN] * 1.2; minutes[bus, Air ship] - 5")
    dearer = table.assign(
        fare=table["fare"] * np.where(table["option"] == "train", 1.2, 1),
        minutes=table["minutes"] - 5 * table["option"].isin(["bus", "Air ship"]),
    )
    assert shares["after"].to_dict() == pytest.approx(
        found.predict(dearer).groupby(table["option"]).mean().to_dict()
    )
    assert shares.loc["train", "lower"] < shares.loc["train", "difference"] < shares.loc["train", "upper"] < 0
    assert found.shares(change="available[car] = 0").loc["car", "after"] == 0
    assert found.shares()["observed"].to_numpy() == pytest.approx(
        found.shares()["predicted"].to_numpy(), abs=1e-4
    )
    for change, message in (
        ("fair * 2", "Did you mean 'fare'"),
        ("fare[trian] * 2", "'train'"),
        ("fare", "cannot read"),
    ):
        with pytest.raises(sim.InputError, match=message):
            found.shares(change=change)


def test_the_interval_of_a_change_is_as_wide_as_its_spread_over_logs():
    moved = []
    for seed in range(25):
        table, keys, _ = listed("travel", "logit", seed, 300)
        moved.append(
            sim.fit(table, **keys, errors="logit")
            .shares(listed("travel", "logit", 0, 300)[0], "fare[0] + 3")
            .loc[0]
        )
    moved = pd.DataFrame(moved)
    assert (moved["upper"] - moved["lower"]).mean() == pytest.approx(
        3.92 * moved["difference"].std(), rel=0.35
    )


def test_predictions_keep_the_tables_own_index_and_names(travel):
    table, keys = travel
    found, new = sim.fit(table, **keys), table[:8][::-1].drop(columns="taken").set_axis(list("abcdefgh"))
    chances = found.predict(new.assign(available=[0, 1, 1, 1] * 2))
    assert chances.index.tolist() == list("abcdefgh")
    assert chances["a"] == 0
    best = new.loc[found.predict(new).groupby(new["situation"]).idxmax()].set_index("situation")["option"]
    assert found.recommend(new).to_dict() == best.to_dict()
    wide = table.pivot(index="situation", columns="option", values=keys["features"])
    wide.columns = [".".join(pair) for pair in wide]
    wide["taken"] = table[table["taken"]].set_index("situation")["option"]
    of_wide = sim.fit(wide, chosen="taken", features=keys["features"]).predict(
        wide.drop(columns="taken")[1:2]
    )
    assert of_wide.loc[1, "car"] == pytest.approx(found.predict(table)[5])


def test_an_update_is_the_fit_of_both_logs_though_their_ids_clash(travel):
    table, keys = travel
    later = table[1200:].assign(situation=table["situation"] - 300, option=table["option"].str.upper())
    updated = sim.fit(table[:1200], **keys, constants=True).update(later)
    pd.testing.assert_frame_equal(updated.weights, sim.fit(table, **keys, constants=True).weights)


def test_a_sampling_weight_counts_as_copies_do_but_adds_no_certainty(travel):
    table, keys = travel
    copies = pd.concat([table, table[:800].assign(situation=table["situation"] + 600)])
    weighted = sim.fit(
        table.assign(w=np.where(table.index < 800, 200, 100)), **keys, weight="w", errors="logit"
    ).weights
    copied = sim.fit(copies, **keys, errors="logit").weights
    assert weighted["coefficient"].to_numpy() == pytest.approx(copied["coefficient"].to_numpy(), rel=1e-4)
    assert (weighted["std_error"] > 1.1 * copied["std_error"]).all()


def test_people_and_what_is_held_out():
    table, keys, _ = listed("travel", "people", 0, 1200, each=20)
    found = sim.fit(table, **keys, person="person", holdout=0.25)
    assert found.people.shape == (60, 3)
    assert (found.weights["spread"] / found.weights["weight"].abs()).between(0.2, 0.7).all()
    assert found.holdout["situations"].tolist() == [300, 300]
    is_late = table["situation"] % 20 >= 15
    expected = sim.fit(table[~is_late], **keys, person="person")
    assert found.holdout.iloc[0]["log_loss"] == pytest.approx(expected.score(table[is_late])["log_loss"])
    assert (
        expected.score(table[is_late])["log_loss"]
        < expected.score(table[is_late].drop(columns="person"))["log_loss"]
    )


def test_memory_for_people_is_checked_beforehand(monkeypatch):
    table, keys, _ = listed("travel", "people", 0, 600, each=2)
    monkeypatch.setattr(memory, "_machine_memory", lambda: 2e6)
    with pytest.raises(sim.InputError, match="300 people with 3 weights each would need"):
        sim.fit(table, **keys, person="person", errors="people")


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"errors": "none"}, "no one objective explains"),
        ({"errors": "people"}, "name the `person`"),
        ({"errors": "elements"}, "choose from auto, logit"),
        ({"features": "income", "relative_to": None}, "nothing to learn"),
        ({"holdout": 1e-5}, "too short"),
        ({"persn": "person"}, "Did you mean 'person'"),
    ],
)
def test_refusals(travel, more, message):
    with pytest.raises(sim.InputError, match=message):
        sim.fit(travel[0], **travel[1] | more)


def test_public_logs_against_published_figures(data):
    """Greene's Econometric Analysis has these for the travel modes, with generalized cost and income."""
    table = pd.read_csv(data / "choice" / "TravelMode.csv")
    keys = {
        "situation": "individual",
        "alternative": "mode",
        "chosen": "choice",
        "constants": True,
        "reference": "car",
    }
    found = sim.fit(table, **keys, features="gcost + wait + income:(mode == 'air')", errors="logit").weights
    assert found["coefficient"].tolist() == pytest.approx(
        [-0.0155, -0.0961, 0.0133, 3.869, 5.207, 3.163], rel=0.003
    )
    keys = {"chosen": "choice", "features": "price,disp,feat", "constants": True, "person": "id"}
    assert sim.fit(data / "choice" / "Cracker.csv", **keys, holdout=0.25).holdout["log_loss"].iloc[0] < 0.44


def logit_trips(count, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"trip": np.arange(3 * count) // 3})
    table = table.assign(minutes=rng.uniform(10, 60, len(table)), fare=rng.uniform(1, 9, len(table)))
    utility = rng.gumbel(size=len(table)) - 0.1 * table["minutes"] - 0.4 * table["fare"]
    table["taken"] = utility == utility.groupby(table["trip"]).transform("max")
    return table, {"situation": "trip", "chosen": "taken", "features": "minutes, fare"}


def test_a_short_log_that_is_separable_by_chance_keeps_wide_intervals():
    truth, held = -0.1 / np.hypot(0.1, 0.4), []
    for seed in range(100):
        table, keys = logit_trips(8, seed)
        if (found := sim.fit(table, **keys)).errors == "none":
            both = [each.weights.loc["minutes"] for each in (found, sim.fit(table, **keys, errors="none"))]
            held.append([each["lower"] < truth < each["upper"] for each in both])
    by_default, by_the_cone = np.mean(held, axis=0)
    assert len(held) > 10
    assert by_default > 0.85 > 0.7 > by_the_cone


def test_a_feature_that_is_the_same_for_all_options_changes_nothing():
    table, keys = logit_trips(300)
    found = sim.fit(table.assign(income=table["trip"] % 7), **keys | {"features": "minutes, fare, income"})
    assert found.weights["identifiable"].tolist() == [True, True, False]
    plain = sim.fit(table, **keys).weights["coefficient"].to_numpy()
    assert found.weights["coefficient"][:2].to_numpy() == pytest.approx(plain)


def test_an_update_never_counts_a_log_twice():
    table, keys = logit_trips(60)
    found = sim.fit(table[:90], **keys)
    for again in (table[:90].sample(frac=1, random_state=0), table[:45], table):
        with pytest.raises(sim.InputError, match="already holds"):
            found.update(again)
    assert len(found.update(logit_trips(30, seed=1)[0]).model.sample) == 60


def test_it_says_when_where_left_out_the_choice():
    table, keys = logit_trips(60)
    with pytest.raises(sim.InputError, match="no chosen row among those that `where` keeps"):
        sim.fit(table, **keys, where="fare < 5")


def test_a_change_that_the_log_says_nothing_of_is_refused():
    table, keys = logit_trips(100)
    table = table.assign(mode=["bus", "car", "train"] * 100, toll=0.0, who=table["trip"] // 10)
    keys |= {"features": "minutes, fare, toll", "alternative": "mode", "person": "who"}
    found = sim.fit(table, **keys, constants=True, errors="people")
    assert found.weights["spread"].isna().tolist() == [False, False, True, False, False]
    assert found.shares(change="fare[car] + 2").loc["car", "upper"] < 0
    assert found.shares(change="toll + 2")["difference"].abs().max() < 1e-9
    with pytest.raises(sim.InputError, match="cannot tell what this change would do"):
        found.shares(change="toll[car] = 2")

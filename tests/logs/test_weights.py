"""What an analyst takes away from a fit must not hang on the seed or on a forgotten option."""

import numpy as np
import pandas as pd
import pytest

import sim

KEYS = {"situation": "trip", "chosen": "taken", "features": ["minutes", "fare"]}


def test_the_value_of_time_does_not_depend_on_the_seed(data):
    keys = {"situation": "individual", "alternative": "mode", "chosen": "choice", "constants": True}
    keys |= {"features": "wait,vcost,travel", "relative_to": "vcost"}
    fits = [sim.fit(data / "choice" / "TravelMode.csv", seed=seed, **keys) for seed in range(5)]
    ratios = pd.DataFrame([found.weights.loc["travel"] for found in fits])
    assert ratios.ratio.nunique() == 1
    assert ratios.ratio.max() > 0


def test_a_feature_that_cannot_be_identified_leaves_the_other_intervals_alone(trips):
    plain = sim.fit(trips, **KEYS).weights
    more = sim.fit(trips.assign(income=trips.trip), **KEYS | {"features": "minutes,fare,income"}).weights
    assert more.lower.isna().to_dict() == {"minutes": False, "fare": False, "income": True}
    assert more.loc[plain.index, ["lower", "upper"]].to_numpy() == pytest.approx(
        plain[["lower", "upper"]].to_numpy(), abs=0.02
    )


def test_a_column_of_availability_is_used_unasked(replay, data):
    keys = {
        "chosen": "CHOICE",
        "alternatives": "1=TRAIN,2=SM,3=CAR",
        "features": "TT,CO",
        "skip_invalid": True,
    }
    file = data / "choice" / "swissmetro.dat"
    unasked = replay(file, **keys)
    assert unasked["weights"] == replay(file, available="AV", **keys)["weights"]
    assert any("'av'" in note for note in unasked["results"].study["notes"])


def test_durations_and_bare_receipts_are_refused(replay, trips):
    with pytest.raises(sim.InputError, match=r"minutes.*duration"):
        replay(trips.assign(minutes=pd.to_timedelta(trips.minutes, unit="m")), **KEYS)
    receipts = pd.DataFrame({"visit": [1, 1, 2], "product": list("aba"), "price": 1, "units": np.ones(3)})
    with pytest.raises(sim.InputError, match="every product listed was bought"):
        replay(receipts, situation="visit", alternative="product", chosen="units", price="price")

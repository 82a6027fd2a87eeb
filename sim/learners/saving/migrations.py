"""Bringing the state of earlier releases up to date."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from sim.learners.saving.bayes_1 import bayes_from_1

State = dict[str, Any]

# Format 1 named each class by its place in the code. The state of all but `bayes` is still at version 1.
_PLACES = {
    "geometry.domains:Ball": "ball",
    "geometry.domains:Box": "box",
    "geometry.domains:Simplex": "simplex",
    "geometry.prior:Prior": "prior",
    "learners.averaged:Averaged": "averaged",
    "learners.base:Learner": "learner",
    "learners.base:Setting": "setting",
    "learners.bayes.learner:Bayes": "bayes",
    "learners.centroid:Centroid": "centroid",
    "learners.circle:Circle": "circle",
    "learners.corectron:CoRectron": "corectron",
    "learners.ellipsoid:EllipsoidalCone": "ellipsoid",
    "learners.metagrad:MetaGrad": "metagrad",
    "learners.mwu:MultiplicativeWeights": "mwu",
    "learners.ogd:GradientDescent": "ogd",
    "learners.ons:NewtonStep": "newton step",
    "learners.ons:OnlineNewtonStep": "ons",
    "learners.rvm:RevocableMetric": "rvm",
    "sets.base:Offer": "action set",
    "sets.base:OwnSets": "oracles",
    "sets.baskets:Basket": "basket",
    "sets.menus:Menu": "menu",
    "sets.top_k:TopK": "top k",
}
# These only ever stood inside one of those, whose step reads them as bare attributes.
_PARTS = ("learners.bayes.", "sets.baskets:Baskets", "sets.menus:Menus", "sets.top_k:Selections")


def name_in_format_1(place: str) -> str | type[SimpleNamespace] | None:
    """What a class of format 1 is declared as today."""
    place = place.removeprefix("sim.")
    if (owner := place.removesuffix(".Params")) in _PLACES:
        return _PLACES[owner] + ".keys" * (owner != place)
    return SimpleNamespace if place.startswith(_PARTS) else None


# For a name and a version: the state of the next version.
STEPS: dict[tuple[str, int], Callable[[State], State]] = {
    ("action set", 1): lambda old: {"sets": old["offers"], "index": old["index"]},
    ("basket", 1): lambda old: {
        "prices": old["prices"],
        "budget": old["budget"],
        "available": np.asarray(old["offers"].available[0]),
    },
    ("bayes", 1): bayes_from_1,
    ("bayes", 2): lambda old: old | {"waiting": []},
    ("bayes.belief", 1): lambda old: {"record": np.append(old.pop("moves"), 0.0)} | old,
    ("bayes.tracker", 1): lambda old: old | {"held": np.empty((0, 0))},
    ("oracles", 1): lambda old: {"oracles": old["sets"], "dim": old["dim"]},
    ("setting", 1): lambda old: {key: value for key, value in old.items() if key != "shuffled"},
    ("top k", 1): lambda old: {"items": old["offers"].items, "choose": old["offers"].choose},
}

"""From what a user gives to the model that suits it."""

from pathlib import Path
from typing import Any

import pandas as pd

from sim.core.errors import InputError
from sim.data.logs.keys import LogKeys
from sim.data.logs.reading import read_sample, situations_of
from sim.fitting.keys import OracleKeys, checked
from sim.fitting.models.base import ChoiceModel
from sim.fitting.models.listed import ListedModel
lazy from sim.fitting.models import baskets, cheapest, oracles, plans, walking
lazy from sim.fitting.models.network import has_loops, travelled, ways_of
lazy from sim.fitting.models.oracles import PairsModel, read_pairs
lazy from sim.fitting.models.plans import PlansModel, read_plans
lazy from sim.worlds.program.world import model_of


def source_of(data: Any) -> dict[str, Any]:
    """The key that gives a log. Pairs have none."""
    if isinstance(data, str | Path):
        return {"file": data, "table": None}
    return {"file": None, "table": data.copy(deep=False)} if isinstance(data, pd.DataFrame) else {}


def model_for(data: Any, given: dict[str, Any], errors: str) -> ChoiceModel:
    source = source_of(data)
    if not source or given.get("program") is not None:
        return _of_an_oracle(data, checked(OracleKeys, given | source))
    keys = checked(LogKeys, given | source)
    if keys.network:
        return _of_routes(keys, errors)
    return model_class("baskets" if keys.form == "baskets" else "listed")(keys, read_sample(keys))


def _of_an_oracle(data: Any, keys: OracleKeys) -> ChoiceModel:
    if not keys.program:
        return PairsModel(keys, read_pairs(data, keys.dim))
    if not source_of(data):
        raise InputError("with `program`, give the plans as a file or a DataFrame")
    program = model_of(keys.program)[0]
    return PlansModel(keys, read_plans(situations_of(keys), program), program)


def _of_routes(keys: LogKeys, errors: str) -> ChoiceModel:
    ways = ways_of(keys)
    sample = travelled(situations_of(keys), keys, ways)
    if not keys.route:
        return model_class("totals")(keys, sample, ways)
    walks = errors == "logit" or not ways.streets.features or keys.links or has_loops(sample, ways)
    return model_class("walks" if walks else "cheapest")(keys, sample, ways)


def model_class(form: str) -> Any:
    """By the name that saved fits give it. Networks and solvers load only for the fits that need them."""
    if form == ListedModel.form:
        return ListedModel
    others = (baskets.BasketModel, cheapest.CheapestRoutes, walking.WalkingRoutes, plans.PlansModel)
    return {each.form: each for each in (*others, oracles.PairsModel, oracles.TotalsModel)}[form]

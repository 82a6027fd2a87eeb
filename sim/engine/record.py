"""What a run leaves behind: its rows of the summary, its curves, its estimates and what its world did."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sim.core.arrays import Vector, unit
from sim.engine.clock import TICKS_PER_UNIT
from sim.engine.monitor import CAPPED, FORCED, GAP, LOSS, MISTAKES, REGRET, UNSERVED, Monitor, Score
from sim.engine.plan import Plan
from sim.geometry.blind_spots import BlindSpots
from sim.learners.base import Confidence
from sim.metrics.columns import COLUMNS, Totals
from sim.metrics.estimates import anchoring, angles

Columns = dict[str, np.ndarray]

SUMMARY_COLUMNS = {name: column.kind for name, column in COLUMNS.items()}


@dataclass
class Record:
    """In `summary`, a value that does not exist is None. In the columns it is NaN."""

    summary: list[dict[str, Any]]  # One row for each agent and learner.
    curves: Columns
    estimates: Columns
    world: Columns = field(default_factory=dict)
    events: Columns = field(default_factory=dict)
    outcomes: Columns = field(default_factory=dict)  # One row.


def record_of(plan: Plan, replication: int, monitors: list[Monitor], status: str, error: str) -> Record:
    declared, names = plan.world.blind_spots(), np.array(plan.world.names(), object)
    summary, curves, estimates = {}, [], []
    operated_by = plan.operator and plan.operator.label
    about = {agent.name: {"group": agent.group_name, "operated_by": operated_by} for agent in plan.agents}
    for agent in plan.agents if error else ():  # A failure may come before every agent was set up.
        for learner in plan.learners:
            label = {"replication": replication, "agent": agent.name, "learner": learner.name}
            summary[agent.name, learner.name] = _row(
                label | about[agent.name] | {"status": status, "error": error}
            )
    for monitor in monitors:
        known = monitor.unseen.blind_spots() if monitor.unseen else declared
        blind_spots = known or BlindSpots(plan.world.dim)
        coordinates = {"coordinate": names, "identifiable": blind_spots.identifiable} | plan.world.places()
        for score in monitor.scores:
            label = {"replication": replication, "agent": monitor.agent, "learner": score.name}
            row = label | {
                "status": "failed" if score.error else status,
                "error": score.error or error or None,
            }
            row |= {"seconds": score.seconds, "restarts": score.process.learner.restarts}
            if not row["error"]:
                curve = _curve(monitor, score, known)
                row |= _totals(monitor, score, curve) | {"hidden_directions": known and known.count}
                curves.append((label, curve))
                estimates.append((label, coordinates | _estimates(plan, monitor, score, blind_spots)))
            summary[monitor.agent, score.name] = _row(row | about[monitor.agent])
    return Record(list(summary.values()), _stacked(curves), _stacked(estimates))


def _row(values: dict[str, Any]) -> dict[str, Any]:
    present = {key: value for key, value in values.items() if value is not None and value == value}
    return {key: kind(present[key]) if key in present else None for key, kind in SUMMARY_COLUMNS.items()}


def _curve(monitor: Monitor, score: Score, blind_spots: BlindSpots | None) -> Columns:
    """A point for each mark so far, and one for now. Where blind spots are unknown, so is the angle."""
    rounds = np.array([*monitor.marked_rounds, monitor.rounds])
    totals, agent, nothing = score.ledger.curve(), monitor.ledger.curve(), np.full(len(rounds), np.nan)
    regret, gap, angle = nothing, nothing, nothing
    if monitor.truth is not None:
        regret, gap = totals[:, REGRET], agent[:, GAP]
    if monitor.truth is not None and blind_spots:
        held = np.array([*score.estimates, score.process.estimate()])
        angle = angles(held, np.array([*monitor.marked_truths, monitor.truth]), blind_spots)
    volumes = nothing
    if cone := monitor.cone:
        marked = (
            cone.readings[number].log10 if number in cone.readings else np.nan
            for number in rounds[:-1].tolist()
        )
        volumes = np.array([*marked, cone.present.log10])
    so_far = Totals(
        rounds=rounds,
        forced=agent[:, FORCED],
        mistakes=totals[:, MISTAKES],
        regret=regret,
        gap=gap,
        loss=totals[:, LOSS],
        angle=angle,
        volume=volumes,
        bound=score.bound(rounds, totals, monitor.first_gap),
    )
    columns = {"round": rounds, "time": np.array([*monitor.marked_ticks, monitor.tick]) / TICKS_PER_UNIT}
    columns |= {name: column.formula(so_far) for name, column in COLUMNS.items() if column.formula}
    distinct = np.append(rounds[:-1] < monitor.rounds, True)
    return {key: column[distinct] for key, column in columns.items()}


def _totals(monitor: Monitor, score: Score, curve: Columns) -> dict[str, Any]:
    last = {key: column[-1] for key, column in curve.items()}
    last |= {
        "rounds": monitor.rounds,
        "capped": monitor.ledger.totals[CAPPED],
        "unserved": monitor.ledger.totals[UNSERVED],
        "bound_on": None if np.isnan(last["bound"]) else score.process.learner.bound_on,
    }
    if monitor.rounds == last["unserved"]:  # Nothing was measured, and a zero would read as a perfect score.
        last |= {name: None for name, column in COLUMNS.items() if column.summed}
    if monitor.cone:
        volume = monitor.cone.present
        last |= {"cone_kind": volume.kind, "cone_error": volume.error, "cone_empty_round": volume.empty_round}
    return last


def _estimates(plan: Plan, monitor: Monitor, score: Score, blind_spots: BlindSpots) -> Columns:
    """In users' units, at length one or scaled to the anchor."""
    units, anchor = plan.world.units, plan.scenario.monitor.anchor
    nothing = np.full(plan.world.dim, np.nan)

    def shown(objective: Vector) -> tuple[Vector, float]:
        direction = unit(objective if units is None else objective / units)
        factor = anchoring(direction, plan.anchored, anchor.value) if anchor else 1.0
        return factor * direction, factor

    estimate, factor = shown(score.process.estimate())
    sure = score.process.learner.confidence(units)
    if sure and monitor.truth is None and blind_spots.count and blind_spots.identifiable.any():
        sure = outside(blind_spots, sure, score.process.estimate(), 1.0 if units is None else units)
    columns = {
        "estimate": estimate,
        "truth": nothing if monitor.truth is None else shown(monitor.truth)[0],
        "lower": factor * sure.lower if sure else nothing,
        "upper": factor * sure.upper if sure else nothing,
        "noise": np.full(len(nothing), sure.noise) if sure else nothing,
        "outliers": np.full(len(nothing), sure.outliers) if sure else nothing,
    }
    numeraire = plan.world.numeraire
    if numeraire is None:
        return columns
    known = blind_spots.identifiable & blind_spots.identifiable[numeraire]  # Or else the ratio is arbitrary.
    found = ratios(estimate, sure, numeraire)
    return columns | {key: np.where(known, each, np.nan) for key, each in found.items()}


def outside(blind_spots: BlindSpots, sure: Confidence, estimate: Vector, units: Any) -> Confidence:
    """Intervals with the blind spots held still. Doubt there would blur every weight, through the length."""
    deviations = blind_spots.remove(sure.draw(min(4000, 2**22 // len(estimate))) * units - estimate)
    ends = np.quantile(unit((estimate + deviations) / units), [0.025, 0.975], axis=0)
    lower, upper = np.where(blind_spots.identifiable, ends, np.nan)
    return replace(sure, lower=lower, upper=upper)


def ratios(estimate: Vector, sure: Confidence | None, numeraire: int) -> Columns:
    """Each weight over that of the numeraire. The ratio has no interval if the numeraire's may be zero."""
    lower = upper = nothing = np.full(len(estimate), np.nan)
    if sure and sure.lower[numeraire] * sure.upper[numeraire] > 0:
        draws = sure.draw(4000)
        lower, upper = np.quantile(draws / draws[:, [numeraire]], [0.025, 0.975], axis=0)
    ratio = estimate / estimate[numeraire] if estimate[numeraire] else nothing
    return {"ratio": ratio, "ratio_lower": lower, "ratio_upper": upper}


def _stacked(parts: list[tuple[dict[str, Any], Columns]]) -> Columns:
    if not parts:
        return {}
    lengths = [len(next(iter(columns.values()))) for _, columns in parts]
    labels = {
        key: np.array(
            [label[key] for label, _ in parts], np.int64 if key == "replication" else object
        ).repeat(lengths)
        for key in parts[0][0]
    }
    return labels | {key: np.concatenate([columns[key] for _, columns in parts]) for key in parts[0][1]}

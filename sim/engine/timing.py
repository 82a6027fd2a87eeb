"""What a scenario schedules for a time that its run does not reach."""

from math import floor, inf, sqrt

from sim.core.arrays import Vector
from sim.engine.clock import ticks
from sim.scenario.schema import AgentGroup, Scenario

SPREADS = 3  # In standard deviations, how early random arrivals may end. They may end twice as late.


def too_late(scenario: Scenario, horizon: int | None, times: Vector | None = None) -> list[str]:
    """A note for each event and jump that comes after the last decision. `times` are those of a log."""
    ends = [_last_decision(group, horizon, scenario.until, times) for group in scenario.agents]
    whole = max(early for early, _ in ends), max(late for _, late in ends)
    notes, due = [], []
    for index, event in enumerate(scenario.events):
        first = event.every or 0 if event.at is None else event.at
        if event.until is not None and ticks(first) > ticks(event.until):
            notes.append(f"events.{index} never happens: it is first due at {first:g}, after its `until`.")
        else:
            due.append((f"events.{index}", first, whole))
    for index, (group, end) in enumerate(zip(scenario.agents, ends, strict=True)):
        if group.drift and group.drift.at is not None:
            due.append((f"agents.{index}.drift", group.drift.at, end))
    for key, at, (early, late) in due:
        if ticks(at) > ticks(early):
            verdict = "never happens" if ticks(at) > ticks(late) else "may never happen"
            end_text = f"at {late:g}" if early == late else f"between {early:.3g} and {late:.3g}"
            notes.append(f"{key} {verdict}: it is due at time {at:g}, and the last decision is {end_text}.")
    return notes


def _last_decision(
    group: AgentGroup, horizon: int | None, until: float | None, times: Vector | None
) -> tuple[float, float]:
    """The earliest and the latest time that it is likely to have."""
    arrivals, limit = group.arrivals, until or inf
    if times is not None:
        return (float(times[:horizon][times[:horizon] <= limit].max(initial=0)),) * 2
    fit = arrivals.intervals_by(until) if until else inf
    if arrivals.kind == "periodic":
        early = late = float(floor(min(fit + 1e-9, horizon or inf)))
    else:
        early, late = fit - SPREADS / group.count, fit
        if horizon:
            early = min(early, horizon - SPREADS * sqrt(horizon))
            late = min(late, horizon + 2 * SPREADS * sqrt(horizon))
    return max(arrivals.start + arrivals.elapsed(early), 0), arrivals.start + arrivals.elapsed(late)

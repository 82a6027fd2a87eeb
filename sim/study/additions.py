"""Running only the learners that a saved run lacks."""

import numpy as np

from sim.engine.record import Columns, Record
from sim.study.study import Run, Study


def owed(study: Study, run: Run, record: Record | None) -> tuple[str, ...]:
    """The learners that have yet to finish this run as the study now asks for them."""
    finished: dict[str, bool] = {}
    for row in record.summary if record else ():
        name = row["learner"]
        is_current = row["status"] == "done" and row.get("tuned") == study.tuned(run.point, name)
        finished[name] = finished.get(name, True) and is_current
    return tuple(name for name in study.rows[run.point][1] if not finished.get(name))


def joined(saved: Record, new: Record, added: tuple[str, ...], order: tuple[list[str], list[str]]) -> Record:
    """The saved run with the `added` learners from the new one, as if all had run together."""
    agents, learners = ({name: place for place, name in enumerate(names)} for names in order)

    def places(agent: list[str], learner: list[str], from_saved: int) -> list[int]:
        wanted = (at for at, name in enumerate(learner) if (name in added) == (at >= from_saved))
        return sorted(wanted, key=lambda at: (agents[agent[at]], learners[learner[at]]))

    def table(before: Columns, after: Columns) -> Columns:
        both = {
            key: np.concatenate([part[key] for part in (before, after) if part]) for key in before | after
        }
        rows = places(
            list(both.get("agent", ())), list(both.get("learner", ())), len(before.get("agent", ()))
        )
        return {key: column[rows] for key, column in both.items()}

    rows = saved.summary + new.summary
    kept = places([row["agent"] for row in rows], [row["learner"] for row in rows], len(saved.summary))
    return Record(
        [rows[at] for at in kept],
        table(saved.curves, new.curves),
        table(saved.estimates, new.estimates),
        saved.world,
        saved.events,
        saved.outcomes,
    )

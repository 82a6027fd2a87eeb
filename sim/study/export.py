"""Writing a simulation's rounds as a log, beside a scenario that replays it to the same estimates."""

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from sim.core.errors import InputError, RunError
from sim.core.wording import inert
from sim.engine.clock import TICKS_PER_UNIT
from sim.engine.engine import Engine
from sim.engine.mail import Rounds
from sim.engine.plan import LearnerPlan, Plan
from sim.scenario.load import Source, check, open_document, resolved
from sim.scenario.schema import Scenario
from sim.scenario.sweep import without_sweep
from sim.study.perform import one_thread
from sim.study.run import tuned_here
from sim.study.study import Study

NAMES = ("rounds.csv", "replay.yaml", "replay-pooled.yaml", "network.graphml", "agents")


def export(source: Scenario | Source, folder: str | Path) -> list[Path]:
    """Run a scenario's first replication, and write its rounds and their replay. Lists the new files."""
    scenario = source if isinstance(source, Scenario) else check(open_document(source))
    if any(pick.tune for pick in scenario.learners or ()):  # The replay is told the values chosen.
        scenario = tuned_here(Study(without_sweep(scenario._document))).points[0].scenario
    folder, simulation = Path(folder).expanduser(), Engine(scenario)
    if taken := [name for name in NAMES if (folder / name).exists()]:
        raise InputError(f"{folder} already has {taken[0]}; export to another folder")
    writer = _Writer(simulation.plan)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".") as draft, one_thread():
            writer.write(simulation, Path(draft))
            return [path.rename(folder / path.name) for path in sorted(Path(draft).iterdir())]
    except OSError as error:
        raise RunError(f"cannot write to {folder}: {error.strerror}") from None


class _Writer:
    """A log is replayed as one agent. So each of several agents also gets its own file and sweep point."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.form = plan, plan.world.log_form()
        self.own_files = {agent.name: f"agents/{index + 1}.csv" for index, agent in enumerate(plan.agents)}
        self.pooled = [each for each in plan.learners if each.pick.pooled]
        self.apart = [each for each in plan.learners if not each.pick.pooled]
        self.splits = len(plan.agents) > 1 and bool(self.apart)

    def write(self, simulation: Engine, folder: Path) -> None:
        self.folder = folder
        if self.splits:
            (folder / "agents").mkdir()
        rows = simulation.run(self._append).summary
        if all(row["status"] == "failed" for row in rows):
            raise RunError(f"nothing was exported: {rows[0]['error']}")
        if not (folder / "rounds.csv").exists():
            raise InputError("nothing was exported: the run has no rounds")
        common: dict[str, Any] = {"world": self.form.world_keys(folder)}
        if events := self.form.events([resolved(when) | {"set": what} for when, what in self.plan.events]):
            common["events"] = resolved(events)
        if self.apart:
            points = [
                {"agents.0.name": name, "world.file": file}
                for name, file in self.own_files.items()
                if (folder / file).exists()
            ]
            self._save("replay.yaml", self.apart, common | ({"sweep": points} if points else {}))
        if self.pooled:
            name = "replay-pooled.yaml" if self.apart else "replay.yaml"
            self._save(name, self.pooled, common | {"world": common["world"] | {"person": "agent"}})

    def _append(self, simulation: Engine, agent: str, rounds: Rounds) -> None:
        owners, columns = self.form.rows(rounds.sets, rounds.chosen)
        labels = {
            "agent": np.full(len(owners), inert(agent)),
            "round": simulation.rounds_done - len(rounds.ticks) + owners + 1,
            "arrival": rounds.ticks[owners] / TICKS_PER_UNIT,
        }
        table = pd.concat([pd.DataFrame(labels), columns.rename(columns=inert)], axis=1)
        header, text = table[:0].to_csv(index=False), table.to_csv(index=False, header=False)
        for name in ("rounds.csv", self.own_files[agent])[: 1 + self.splits]:
            with (self.folder / name).open("a", encoding="utf-8", newline="") as file:
                file.write(text if file.tell() else header + text)

    def _save(self, name: str, learners: list[LearnerPlan], keys: dict[str, Any]) -> None:
        scenario = self.plan.scenario
        replay = {
            "name": f"{scenario.name or 'study'}-replay",
            "seed": scenario.seed,
            **keys,
            "world": {"kind": "log", "file": "rounds.csv", "time": "arrival"} | keys["world"],
            "agents": [{"name": self.plan.agents[0].name}],  # Learners are seeded by it.
            "learners": [_told_the_same(learner) for learner in learners],
            "monitor": resolved(scenario.monitor),
        }
        try:
            text = yaml.safe_dump(replay, sort_keys=False, allow_unicode=True, default_flow_style=None)
        except yaml.representer.RepresenterError as error:
            raise InputError(f"nothing was exported: a scenario file cannot hold {error.args[1]!r}") from None
        (self.folder / name).write_text(text, encoding="utf-8")


def _in_a_file(kind: str | type) -> str:
    """A class as `file.py:Class`. One from a notebook or a script is looked for beside the replay."""
    if isinstance(kind, str):
        return kind
    module, name = sys.modules.get(kind.__module__), kind.__name__
    importable = kind.__module__ != "__main__" and getattr(module, name, None) is kind
    return f"{getattr(module, '__file__', f'{name}.py') if importable else f'{name}.py'}:{name}"


def _told_the_same(learner: LearnerPlan) -> dict[str, Any]:
    """A learner's keys, with what the simulated world had told it."""
    setting = learner.setting
    told = {
        "kind": _in_a_file(learner.pick.kind),
        "name": learner.name,
        "domain": setting.domain,
        "diameter": setting.diameter,
        "anytime": setting.horizon is None,
    }
    return resolved(learner.pick.model_copy(update=told))

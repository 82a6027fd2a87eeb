"""Everything about a run that is settled, and checked, before its first round."""

from dataclasses import dataclass
from itertools import islice
from math import ceil, isnan

from sim.behaviours.base import Behaviour, perturb
from sim.core import limits
from sim.core.arrays import Vector
from sim.core.errors import InputError, did_you_mean
from sim.core.notes import listening
from sim.core.params import Params
from sim.core.plugins import cause_of
from sim.core.streams import Streams
from sim.engine.objective import HiddenObjective, objective_in
from sim.engine.sources import recorded_span, source_for
from sim.engine.timing import too_late
from sim.engine.vetting import vet
from sim.learners.base import Learner, Setting
from sim.learners.create import domain_for, require_fit
from sim.metrics.estimates import anchoring
from sim.metrics.unseen import is_sought
from sim.operators.base import Operator
from sim.scenario.load import blame
from sim.scenario.picks import LearnerPick
from sim.scenario.schema import AgentGroup, Scenario, learner_names
from sim.worlds.base import BlockWorld, RecordedWorld, World
from sim.worlds.context import with_context
lazy from sim.fitting.population import Population

TRUTH = "truth"
LARGEST_DEFAULT_CONE = 128
# The default learners, each up to the dimension at which it stays quick.
DEFAULT_LEARNERS = {
    "ogd": limits.DIMENSION,
    "ons": 300,
    "metagrad": 128,
    "corectron": 1000,
    "bayes": limits.DIMENSION,
}


@dataclass(frozen=True)
class LearnerPlan:
    name: str
    pick: LearnerPick
    method: type[Learner]
    params: Params
    setting: Setting


@dataclass(frozen=True)
class AgentPlan:
    name: str
    group: AgentGroup
    group_name: str
    behaviour: tuple[type[Behaviour], Params]
    objective: Vector | None
    expected_rounds: int


@dataclass(frozen=True)
class OperatorPlan:
    operator: Operator
    kind: str
    uses: str

    @property
    def label(self) -> str:
        """What every output calls it."""
        return f"{self.kind} told the truth" if self.uses == TRUTH else f"{self.kind} using {self.uses}"


class Plan:
    """Builds the world, which reads its files, and loads any code of the user's. Raises InputError."""

    def __init__(self, scenario: Scenario, replication: int) -> None:
        self.scenario = scenario
        self.streams = Streams(scenario.seed, replication)
        self.cautions: list[str] = []  # What is left out of the input, the run or its results.
        with listening(self.cautions.append):
            self.world = self._world()
        self.source = source_for(self.world)
        self.events = []
        for index, event in enumerate(scenario.events):
            with blame(scenario, "events", index):
                self.events.append((event, scenario.changes(index)))
                self.world.foresee(self.events[-1][1])
        asked = scenario.rounds or (None if scenario.until else self.source.default_rounds)
        length, self.times = recorded_span(self.world)
        self.horizon = min(filter(None, (asked, length)), default=None)
        self.agents = self._agents()
        self.operator = self._operator()  # It may widen the world's diameter, which learners are told.
        self._limit_repeats()
        self.learners = self._learners()
        self.cone = self._cone()
        self.anchored = self._anchored()
        self.cautions += too_late(scenario, self.horizon, self.times)
        if not (self.world.declares_blind_spots() or is_sought(self.world.dim, len(self.agents))):
            self.cautions.append(
                "With so many dimensions or agents, hidden directions are not sought, so `angle` is empty. "
                "Your world can declare them in `blind_spots`."
            )

    @property
    def notes(self) -> list[str]:
        """What will not happen, what was chosen for the user, and how their input was read."""
        notes = []
        if self.scenario.learners is None:
            notes.append(f"learners {', '.join(learner.name for learner in self.learners)}")
        if self.scenario.monitor.cone is None and not isinstance(self.world, RecordedWorld):
            notes.append(f"cone {self.cone}")
        defaults = [f"Defaults at n = {self.world.dim:,}: {'; '.join(notes)}"] if notes else []
        told = self.operator and self.operator.uses == TRUTH
        yardstick = ["With `uses: truth` the operator is told c*: it is a yardstick, and learns nothing."]
        return [*(yardstick if told else []), *self.cautions, *defaults, *self.world.notes]

    def _world(self) -> World:
        with blame(self.scenario, "world"):
            kind, params = self.scenario.world.load(self.scenario._context)
            try:
                plain = kind(params, self.streams.within("world"))
                world = with_context(plain)
                if not 1 <= world.dim <= limits.DIMENSION:
                    raise InputError(
                        f"the dimension must be between 1 and {limits.DIMENSION:,}, not {world.dim:,}"
                    )
                if not isinstance(plain, BlockWorld):
                    vet(plain)
            except Exception as error:
                raise InputError(cause_of(error)) from error
        return world

    def _agents(self) -> list[AgentPlan]:
        names, agents = iter(self.scenario.agent_names()), []
        if not self.source.has_objective and len(self.scenario.agent_names()) > 1:
            raise self.scenario._document.error(
                ("agents",), "a log is replayed as one agent; name its `person` column"
            )
        for index, group in enumerate(self.scenario.agents):
            with blame(self.scenario, "agents", index, "behaviour"):
                behaviour = group.behaviour.load(self.scenario._context)
            with blame(self.scenario, "agents", index, "fit"):
                population = self._population(group)
            if population and "behaviour" not in group.model_fields_set:
                behaviour = population.behaviour()
            with blame(self.scenario, "agents", index, "drift"):
                if group.drift and group.drift.at is not None:
                    objective_in(self.world, group.drift.to, Streams()["check"])
            expected, members = self._expected_rounds(group), list(islice(names, group.count))
            for key, value in {"budget": group.budget, "trips": group.trips}.items():
                if value is not None:
                    with blame(self.scenario, "agents", index, key):
                        self.world.admit(members, key, value)
            with blame(self.scenario, "agents", index, "objective"):
                for name in members:
                    objective = self._objective(index, name, population)
                    agents.append(AgentPlan(name, group, group.called(index), behaviour, objective, expected))
        return agents

    def _population(self, group: AgentGroup) -> Population | None:
        if group.fit is None:
            return None
        return Population(group.fit, self.world)

    def _objective(self, index: int, name: str, population: Population | None) -> Vector | None:
        if not self.source.has_objective:
            return None
        group, own = self.scenario.agents[index], self.streams.within("agent", name)["objective"]
        if population:
            return objective_in(self.world, population.objective(own), own)
        if group.spread is None:
            return objective_in(self.world, group.objective, own)
        common = objective_in(self.world, group.objective, self.streams.within("group", index)["objective"])
        noise, world = own.standard_normal(len(common)), self.world
        return perturb(common, group.spread, noise, world.domain.positive, world.feature_deviations)

    def hidden_objective(self, agent: AgentPlan, streams: Streams) -> HiddenObjective | None:
        if agent.objective is None:
            return None
        return HiddenObjective(agent.objective, agent.group.drift, self.world, streams)

    def _expected_rounds(self, group: AgentGroup) -> int:
        if self.scenario.until is None:
            return self.horizon or 1
        expected = max(1, ceil(group.arrivals.intervals_by(self.scenario.until) - 1e-9))
        if self.horizon is None and expected > limits.ROUNDS:
            raise self.scenario._document.error(
                ("until",), f"an agent may have at most {limits.ROUNDS:,} rounds"
            )
        return min(expected, self.horizon or expected)

    def _limit_repeats(self) -> None:
        paces = ((agent.group.arrivals, agent.expected_rounds) for agent in self.agents)
        end = max(arrivals.start + arrivals.elapsed(rounds) for arrivals, rounds in paces)
        for index, event in enumerate(self.scenario.events):
            if event.every and min(end, event.until or end) / event.every > limits.EVENTS:
                message = f"an event may repeat at most {limits.EVENTS:,} times"
                raise self.scenario._document.error(("events", index, "every"), message)
        if (
            self.operator
            and self.operator.operator.acts
            and end / self.operator.operator.every > limits.EVENTS
        ):
            message = f"an operator may act at most {limits.EVENTS:,} times"
            raise self.scenario._document.error(("operator", "every"), message)

    def _operator(self) -> OperatorPlan | None:
        pick = self.scenario.operator
        if pick is None:
            return None
        with blame(self.scenario, "operator", "uses"):
            uses = _learner_used(pick.uses, learner_names(self._learner_picks()))
        with blame(self.scenario, "operator"):
            if not (self.source.has_objective and self.source.oblivious):
                raise InputError("no operator can change a log, or a world that adapts to the learner")
            kind, params = pick.load(self.scenario._context)
            try:
                operator = kind(params, self.world, self.streams.within("operator"))
            except Exception as error:
                raise InputError(cause_of(error)) from error
            if not (operator.acts or operator.picks):
                raise InputError(f"{kind.__name__} must define act(time) or pick(offers, agent)")
            if not (isinstance(operator.every, int | float) and 1e-6 <= operator.every <= 1e12):
                raise InputError(f"{kind.__name__}.every must be a time from 1e-06 to 1e+12")
            if not (isinstance(operator.candidates, int) and operator.candidates >= 1):
                raise InputError(f"{kind.__name__}.candidates must be a whole number, 1 or more")
        return OperatorPlan(operator, pick.short_kind, uses)

    def _learner_picks(self) -> list[LearnerPick]:
        return self.scenario.learners or [
            LearnerPick.model_validate(kind)
            for kind, largest in DEFAULT_LEARNERS.items()
            if self.world.dim <= largest
        ]

    def _learners(self) -> list[LearnerPlan]:
        world, picks, plans = self.world, self._learner_picks(), []
        for index, (pick, name) in enumerate(zip(picks, learner_names(picks), strict=True)):
            with blame(self.scenario, "learners", index):
                method, params = pick.load(self.scenario._context)
                setting = Setting(
                    world.dim,
                    pick.domain or domain_for(method, world.domain),
                    pick.diameter or world.diameter,
                    None if pick.anytime or pick.pooled else self.horizon,
                    prior=world.prior if pick.prior else None,
                )
                if world.domain.positive and not setting.domain.positive:
                    raise InputError(
                        "this world needs costs of zero or more; use a `box` from 0, or the `simplex`"
                    )
                if pick.pooled and not self.source.oblivious:
                    raise InputError("a learner cannot be pooled in a world that adapts to it")
                require_fit(name, method, setting, params, 1 if pick.pooled else len(self.agents))
            plans.append(LearnerPlan(name, pick, method, params, setting))
        return plans

    def _cone(self) -> str:
        dim = self.world.dim
        method = self.scenario.monitor.cone or ("estimate" if dim <= LARGEST_DEFAULT_CONE else "none")
        if method != "none" and dim > limits.CONE_DIMENSION:
            message = f"the cone can be measured up to dimension {limits.CONE_DIMENSION:,}, not {dim:,}"
            raise self.scenario._document.error(("monitor", "cone"), message)
        return method

    def _anchored(self) -> int | None:
        """The index of the coordinate whose value the user gave."""
        anchor = self.scenario.monitor.anchor
        if anchor is None:
            return None
        names, name = list(self.world.names()), anchor.coordinate
        with blame(self.scenario, "monitor", "anchor", "coordinate"):
            if name is not None and name not in names:
                raise InputError(f"the world has no coordinate '{name}'. {did_you_mean(name, names)}")
        index, units = None if name is None else names.index(name), self.world.units
        with blame(self.scenario, "monitor", "anchor", "value"):
            if anchor.value == 0:
                raise InputError("a value of zero sets no scale")
            for agent in self.agents:
                if agent.objective is not None:
                    truth = agent.objective if units is None else agent.objective / units
                    if isnan(anchoring(truth, index, anchor.value)):
                        raise InputError(
                            f"in the objective of '{agent.name}' this is zero, or has the other sign"
                        )
        return index


def _learner_used(asked: str | None, names: list[str]) -> str:
    if asked is None and len(names) > 1 and "bayes" not in names:
        raise InputError(f"say which learner the operator `uses`: {', '.join(names)}, or {TRUTH}")
    uses = asked or ("bayes" if "bayes" in names else names[0])
    if uses == TRUTH and TRUTH in names:
        raise InputError(f"`{TRUTH}` is the yardstick that is told c*; give the learner another `name`")
    if uses not in (*names, TRUTH):
        raise InputError(f"the run has no learner '{uses}'. {did_you_mean(uses, [*names, TRUTH])}")
    return uses

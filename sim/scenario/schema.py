"""The keys of a scenario."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    PlainValidator,
    PrivateAttr,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from sim.core import limits
from sim.core.params import Name, Params, Positive, complaint, locate, one_of, problems
from sim.scenario.arrivals import Arrivals, Interval, Time
from sim.scenario.document import Document
from sim.scenario.picks import MOST_LEARNERS, BehaviourPick, LearnerPick, OperatorPick, WorldPick, check_keys
from sim.worlds.network.keys import Trips
from sim.worlds.shop.keys import Amount
lazy from sim.fitting.fit import Fit
lazy from sim.fitting.storage import FILE

Number = Annotated[float, Field(ge=-1e100, le=1e100)]


def _form_of_objective(given: Any) -> Any:
    if isinstance(given, str):
        return Literal["random", "world"]
    return dict[Name, Number] if isinstance(given, Mapping) else list[Number]


Objective = Annotated[
    Any, one_of(_form_of_objective, Literal["random", "world"] | list[float] | dict[str, float])
]


def _saved_fit(given: Any, info: ValidationInfo) -> Any:
    """The file of a fit, which may be named by its folder; or a fit itself."""
    if isinstance(given, str | Path) and Path(given).suffix != ".zip":
        with suppress(ValidationError):
            return locate(type(given)(Path(given, FILE)), info)
    return given if isinstance(given, Fit) else locate(given, info)


SavedFit = Annotated[Any, PlainValidator(_saved_fit, json_schema_input_type=str)]


class Drift(Params):
    """How an objective moves. It may both walk and jump."""

    step: Annotated[float, Field(ge=0, le=10)] = 0
    """After each round, c* takes a random step of this length, relative to ‖c*‖, and keeps its norm."""
    at: Time | None = None
    """The time at which c* jumps."""
    to: Objective = "random"
    """The objective that it jumps to."""

    @model_validator(mode="after")
    def _jumps_at_a_time(self) -> Self:
        if self.at is None and self.to != "random":
            raise complaint(("to",), "say when the objective jumps, with `at`")
        return self


class AgentGroup(Params):
    """One agent, or several that are set up alike."""

    name: Name | None = None
    """What results call it. Members of a group are numbered."""
    count: Annotated[int, Field(ge=1, le=limits.AGENTS)] = 1
    """The number of such agents."""
    objective: Objective | None = None
    """`random`, `world`, a list of numbers, or numbers by name. By default the world's, if it has one.

    A name that is left out counts as 0, but money, where the world has it, as 1.
    """
    fit: SavedFit | None = None
    """What `oilo fit` saved, or a `sim.Fit`. Members draw its tastes and, with no `behaviour`, its errors."""
    spread: Annotated[float, Field(ge=0, le=10)] | None = None
    """Give the group one objective, and perturb each member's once at this level."""
    arrivals: Arrivals = Field(default_factory=Arrivals)
    """When it decides. By default once per time unit."""
    behaviour: BehaviourPick = Field(default="optimal", validate_default=True)
    """How it chooses."""
    drift: Drift | None = None
    """How its objective moves."""
    budget: Amount | None = None
    """In a shop: its own budget, in place of the shop's. Events do not change it."""
    trips: Trips | None = None
    """On a network: its own trips, in place of the network's."""

    @model_validator(mode="after")
    def _has_one_source_of_tastes(self) -> Self:
        if self.fit is not None and (self.objective is not None or self.spread is not None):
            raise complaint(("fit",), "a fit gives the objectives, so leave out `objective` and `spread`")
        return self

    def called(self, index: int) -> str:
        """Its name, given its place in the list."""
        return self.name or ("agent" if index == 0 else f"agent{index + 1}")


class Event(Params):
    """A change to the world, once or again and again."""

    at: Time | None = None
    """When it first happens. By default after one `every`."""
    every: Interval | None = None
    """The time between repeats."""
    until: Time | None = None
    """The last time at which it may repeat."""
    set: dict[str, Any]
    """The changes. Each world lists those that it takes."""

    @model_validator(mode="after")
    def _has_a_time(self) -> Self:
        if self.at is None and self.every is None:
            raise complaint((), "say when the event happens, with `at` or `every`")
        return self


class Anchor(Params):
    """One known number, which gives estimates their scale."""

    coordinate: Name | None = None
    """The name of the known coordinate. Without one, `value` is the mean of all."""
    value: float
    """Its value."""


class Monitoring(Params):
    """What is recorded."""

    cone: Literal["estimate", "sample", "none"] | None = None
    """How the cone's volume is measured. By default `estimate` up to dimension 128."""
    points: Annotated[int, Field(ge=4, le=10_000)] = 160
    """About the most points on each curve. Runs with over 300 agents keep fewer."""
    anchor: Anchor | None = None
    """Scale estimates to a known number, rather than to length one."""


class Scenario(Params):
    """One study. Only `world` is required."""

    name: Name | None = None
    """What the study and its results folder are called. By default the file's name."""
    description: Name | None = None
    """A line about it."""
    seed: Annotated[int, Field(ge=0)] = 0
    """Decides everything random."""
    replications: Annotated[int, Field(ge=1, le=limits.RUNS)] = 1
    """The number of independent runs at each sweep point."""
    rounds: Annotated[int, Field(ge=1, le=limits.ROUNDS)] | None = None
    """The decisions of each agent. By default 1,000, or the whole of a log."""
    until: Annotated[Positive, Field(le=1e15)] | None = None
    """The simulated time at which a run ends. What is due at that time still happens."""
    world: WorldPick
    """What offers the action sets."""
    events: list[Event] = Field(default=[])
    """Timed changes to the world."""
    agents: list[AgentGroup] = Field(default=[{}], min_length=1, validate_default=True)
    """Who chooses. By default one optimal agent."""
    learners: Annotated[list[LearnerPick], Field(min_length=1, max_length=MOST_LEARNERS)] | None = None
    """Who watches. The default depends on the dimension."""
    operator: OperatorPick | None = None
    """Who acts on the world with what a learner believes. By default no one."""
    monitor: Monitoring = Field(default_factory=Monitoring)
    """The cone's volume, the points on curves, and the scale of estimates."""
    sweep: dict[str, list[Any]] | list[dict[str, Any]] | None = None
    """Keys with the values to try, in every combination; or a list of points, each setting some keys."""

    _document: Document = PrivateAttr(default_factory=lambda: Document(None))
    _context: Any = PrivateAttr(default=None)

    @field_validator("events", "agents", "learners", mode="before")
    @classmethod
    def _may_be_just_one(cls, given: Any) -> Any:
        return [given] if isinstance(given, str | type | Mapping) else given

    @model_validator(mode="after")
    def _is_consistent(self, info: ValidationInfo) -> Self:
        self._context = info.context
        if sum(group.count for group in self.agents) > limits.AGENTS:
            raise complaint(("agents",), f"there may be at most {limits.AGENTS:,} agents")
        for key, names in (("agents", self.agent_names()), ("learners", learner_names(self.learners or []))):
            for name, count in Counter(names).items():
                if count > 1:
                    raise complaint((key,), f"two {key} are called '{name}'; give each its own `name`")
        if isinstance(self.world.params, Params):
            for index in range(len(self.events)):
                self.changes(index)
        return self

    def changes(self, event: int) -> Params:
        """What an event sets, checked against the world's keys."""
        model = self.world.registry[self.world.kind].Changes
        if not model.model_fields:
            raise complaint(("events", event), f"events cannot change a {self.world.short_kind} world")
        try:
            return check_keys(model, self.events[event].set, self._context)
        except ValidationError as error:
            place, message = problems(error)[0]
            raise complaint(("events", event, "set", *place), message) from None

    def agent_names(self) -> list[str]:
        names = []
        for index, group in enumerate(self.agents):
            name = group.called(index)
            names += [name] if group.count == 1 else [f"{name}-{member + 1}" for member in range(group.count)]
        return names


def learner_names(learners: list[LearnerPick]) -> list[str]:
    """A learner without a name goes by its kind and, beside another of its kind, by its keys too."""
    plain = [pick.name or f"{pick.short_kind}{' averaged' if pick.average else ''}" for pick in learners]
    names = []
    for pick, name in zip(learners, plain, strict=True):
        if pick.name is None and plain.count(name) > 1:
            own = (
                pick.params
                if isinstance(pick.params, dict)
                else pick.params.model_dump(exclude_defaults=True)
            )
            keys = (
                pick.model_dump(exclude_defaults=True, exclude={"kind", "params", "average", "domain"}) | own
            )
            keys |= {"domain": pick.domain.kind} if pick.domain else {}
            if tune := keys.pop("tune", None):
                name += " tuned"
                keys = {key: value for key, value in keys.items() if tune is True or key not in tune}
            name = " ".join(
                [name, *(f"{key}={getattr(value, '__name__', value)}" for key, value in keys.items())]
            )
        names.append(name)
    return names

"""One run: the world, agents, learners, monitors and operator, wired together on one clock."""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from math import inf
from time import perf_counter

import numpy as np
import simpy

from sim.core.errors import RunError
from sim.core.plugins import cause_of
from sim.engine.agent import Agent
from sim.engine.clock import FIRST_AGENT, PAUSE, TICKS_PER_UNIT, Moment, Timetable, ticks
from sim.engine.learner import InTransit, LearnerProcess
from sim.engine.mail import Rounds
from sim.engine.monitor import Monitor, Score
from sim.engine.objective import HiddenObjective
from sim.engine.operator import OperatorProcess
from sim.engine.plan import TRUTH, AgentPlan, LearnerPlan, OperatorPlan, Plan
from sim.engine.record import Columns, Record, record_of
from sim.engine.world import WorldProcess
from sim.learners.base import Learner
from sim.learners.create import build
from sim.metrics.cone import ConeWatch
from sim.metrics.ledger import curve_marks
from sim.metrics.unseen import UnseenDirections
from sim.operators.beliefs import BeliefView, LearnedBelief, ToldBelief
from sim.scenario.schema import Scenario

BLOCK_NUMBERS = 2**17  # A block's actions then stay in the processor's cache.
NUMBERS_IN_FLIGHT = 2**23  # Over all agents.
POINTS_IN_ALL = 48_000  # On the curves of all agents together.
BLOCK_SECONDS = 0.1  # Slow blocks shrink, so that a run can be watched and stopped.

Watcher = Callable[["Engine", str, Rounds], None]


class Engine:
    """Results depend neither on pauses nor on `block_size`, so a watcher may change that at any time."""

    def __init__(self, scenario: Scenario, replication: int = 0, block_size: int | None = None) -> None:
        self.plan = plan = Plan(scenario, replication)
        self.replication = replication
        self.block_size = block_size
        self.env = simpy.Environment()
        self.world = WorldProcess(self.env, plan.world, plan.events)
        self.operator = plan.operator and OperatorProcess(
            plan.operator.operator, plan.operator.label, self.world, scenario._context
        )
        self._picker = self.operator if self.operator and self.operator.operator.picks else None
        self.monitors: list[Monitor] = []
        self.rounds_done = 0
        self.status, self.error = "running", ""
        self._audiences = plan.source.audiences(plan.learners)
        self.rounds_expected = len(self._audiences) * sum(agent.expected_rounds for agent in plan.agents)
        row = plan.world.dim * plan.world.rows_per_round
        room = min(max(BLOCK_NUMBERS // row, 128), max(NUMBERS_IN_FLIGHT // (row * len(plan.agents)), 1))
        pooled = any(learner.pick.pooled for learner in plan.learners)
        self._largest_block = 1 if pooled or self._picker else int(min(room, plan.world.largest_block()))
        self._pause = inf  # The tick that no block may reach.
        self._block, self._block_began = 32, 0.0
        self._pooled: dict[str, Learner] = {}
        self._pooled_transit: dict[str, InTransit] = defaultdict(deque)
        self._marks: dict[int, np.ndarray] = {}
        self._watch: Watcher | None = None
        self._stopping = False

    @property
    def time(self) -> float:
        return self.env.now / TICKS_PER_UNIT

    def run(self, watch: Watcher | None = None) -> Record:
        """Run to the end, a failure or `stop`. `watch` gets each block once booked, with its agent's name."""
        self._watch = watch
        self.advance()
        return self.record()

    def advance(self, until: float = inf) -> None:
        """Do all that is due before a time."""
        self._pause = float(ticks(until))
        self._run_to(self._pause)

    def step(self) -> bool:
        """Do all up to the next decision, and that. False if there was none."""
        goal, self._pause = self.rounds_done + len(self._audiences), 0
        self._run_until(lambda: self.rounds_done >= goal)
        self._run_to(self.env.now)  # The rest of the mail, and the world's answer.
        return self.rounds_done >= goal

    def _run_to(self, tick: float) -> None:
        pause = Moment(self.env, tick, PAUSE) if tick < inf else self.env.event()
        self._run_until(lambda: pause.processed)

    def _run_until(self, reached: Callable[[], bool]) -> None:
        self._block_began = perf_counter()
        try:
            while self.status == "running" and not (self._end.processed or reached()):
                self.env.step()
            if self.status == "running" and self._end.processed:
                for monitor in self.monitors:
                    if monitor.cone:
                        monitor.cone.finish()
                self.status = "done"
        except OSError, KeyboardInterrupt:  # Not the run's own trouble: a watcher's full disk, or Ctrl-C.
            self.status = "interrupted"
            raise
        except (Exception, SystemExit) as error:
            told = error if isinstance(error, RunError) else error.__cause__ or error  # SimPy raises a copy.
            self.status, self.error = "failed", cause_of(told)

    @cached_property
    def _end(self) -> simpy.Event:
        """Starts the processes, which may run a user's code. It happens when every agent has finished."""
        self.env.process(self.world.run())
        if self.operator:
            self.env.process(self.operator.run())
        return self.env.all_of(
            [
                self._start(agent, audience, FIRST_AGENT + index)
                for index, agent in enumerate(self.plan.agents)
                for audience in self._audiences
            ]
        )

    def stop(self) -> None:
        """End the run after the block in hand. Safe to call from a signal handler."""
        self._stopping = True

    def record(self) -> Record:
        """The record so far. Taking it changes nothing."""
        self._run_until(lambda: True)
        status, error, outcomes = self.status, self.error, {}
        try:
            outcomes = {} if error else self.world.outcomes()
        except RunError as failure:
            status, error = "failed", str(failure)
        return replace(
            record_of(self.plan, self.replication, self.monitors, status, error),
            world=self._numbered(self.world.timeline.columns()),
            events=self._numbered(self.world.news.columns()),
            outcomes={name: np.array([value]) for name, value in outcomes.items()},
        )

    def _numbered(self, rows: Columns) -> Columns:
        return {"replication": np.full(len(rows["time"]), self.replication)} | rows

    def snapshot(self, agents: int = 8, first: int = 0) -> Record:
        """The record so far of a few agents, from the `first`. Call it from a watcher."""
        return record_of(self.plan, self.replication, self.monitors_of(agents, first), "running", "")

    def monitors_of(self, agents: int, first: int) -> list[Monitor]:
        return self.monitors[first * len(self._audiences) : (first + agents) * len(self._audiences)]

    def _start(self, agent: AgentPlan, audience: list[LearnerPlan], rank: int) -> simpy.Process:
        plan, env, world = self.plan, self.env, self.plan.world
        streams = plan.streams.within("agent", agent.name)
        objective = plan.hidden_objective(agent, streams)
        scores = [self._score(learner, agent, bool(objective and objective.drifts)) for learner in audience]
        if agent.expected_rounds not in self._marks:
            points = min(plan.scenario.monitor.points, max(8, POINTS_IN_ALL // len(plan.agents)))
            self._marks[agent.expected_rounds] = curve_marks(agent.expected_rounds, points)
        marks = self._marks[agent.expected_rounds]
        cone = None
        if plan.cone != "none":
            own = streams.within("cone")
            cone = ConeWatch(world.dim, plan.cone, world.domain.positive, own, marks, agents=len(plan.agents))
        unseen = None
        if not world.declares_blind_spots():
            unseen = UnseenDirections(world.dim, world.domain.positive, streams["unseen"], len(plan.agents))
        inbox, truth = simpy.Store(env), agent.objective
        monitor = Monitor(agent.name, inbox, scores, cone, unseen, world.at_cap, truth, self._after_block)
        self.monitors.append(monitor)
        behaviour, keys = agent.behaviour
        source = plan.source(
            stage=self.world,
            agent=agent.name,
            rank=rank,
            streams=streams.within("world"),
            behaviour=behaviour(keys, streams.within("behaviour"), world.domain.positive),
            objective=objective,
            estimate=scores[0].process.estimate,
            offer=(self._picker or self.world).action_sets,
        )
        if plan.operator and objective:
            belief = self._belief(plan.operator, agent, objective, scores)
            plan.operator.operator.belief.add(agent.name, belief, agent.expected_rounds)
        process = Agent(
            env=env,
            source=source,
            timetable=Timetable(agent.group.arrivals, streams["arrivals"], plan.times),
            marks=marks,
            most_rounds=plan.horizon or 2**62,
            last_tick=ticks(plan.scenario.until or inf),
            reach=lambda: (min(self.block_size or self._block, self._largest_block), self._pause),
            to_monitor=inbox,
            to_learners=[score.process.inbox for score in scores],
        )
        env.process(process.run())
        for score in scores:
            env.process(score.process.run())
        return env.process(monitor.run())

    def _belief(
        self, plan: OperatorPlan, agent: AgentPlan, objective: HiddenObjective, scores: list[Score]
    ) -> BeliefView:
        positive, (behaviour, keys) = self.plan.world.domain.positive, agent.behaviour
        if plan.uses == TRUTH:
            return ToldBelief(lambda: objective.present, lambda streams: behaviour(keys, streams, positive))
        process = next(score.process for score in scores if score.name == plan.uses)
        return LearnedBelief(process.consulted, plan.operator.rng)

    def _score(self, plan: LearnerPlan, agent: AgentPlan, drifts: bool) -> Score:
        pick, setting, world = plan.pick, plan.setting, self.plan.world
        learner, failure = self._pooled.get(plan.name), None
        if learner is None:
            # Seeded by its kind, so that its name and its place in the list change nothing.
            seed = self.plan.streams.within("learner", agent.name).seed(pick.short_kind)
            try:
                learner = build(plan.method, replace(setting, seed=seed), plan.params, pick.average)
            except (Exception, SystemExit) as error:  # An idle stand-in lets the other learners go on.
                learner, failure = Learner(setting, None), f"before round 1: {cause_of(error)}"
        if pick.pooled and not failure:
            self._pooled[plan.name] = learner
        inbox, outbox = simpy.Store(self.env), simpy.Store(self.env)
        person, in_transit = (agent.name, self._pooled_transit[plan.name]) if pick.pooled else (None, deque())
        process = LearnerProcess(learner, ticks(pick.delay), person, inbox, outbox, in_transit, failure)
        if agent.objective is None:
            return Score(plan.name, process, scale=1.0, certified=False)
        certified = (
            learner.bound_on is not None
            and world.diameter is not None
            and (setting.diameter or 0) >= world.diameter
            and not (drifts or pick.delay or pick.pooled or self.operator)
            and (self.plan.source.oblivious or not learner.bound_is_on_the_mean)
            and setting.domain.fits(agent.objective)
        )
        return Score(plan.name, process, setting.domain.gauge(agent.objective) or 1.0, certified)

    def _after_block(self, monitor: Monitor, rounds: Rounds) -> None:
        count = len(rounds.ticks)
        self.rounds_done += count
        affordable = int(count * BLOCK_SECONDS / max(perf_counter() - self._block_began, 1e-9))
        self._block = min(max(affordable, self._block // 2, 8), 16 * self._block, self._largest_block)
        if self._watch:
            self._watch(self, monitor.agent, rounds)
        if self._stopping:
            self.status = "interrupted"
        self._block_began = perf_counter()

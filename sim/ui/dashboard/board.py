"""What the dashboard knows, what its keys do, and the picture that comes of both."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from math import inf
from typing import Any

from sim.core.wording import colours_of
from sim.engine.record import Record
from sim.study.glimpses import Glimpse
from sim.study.outline import Outline
from sim.study.perform import Viewing
from sim.study.study import Run
from sim.ui.dashboard.canvas import FAINT, Canvas, Span, fitted
from sim.ui.dashboard.keyboard import interrupt
from sim.ui.dashboard.panels import Focus, Frame
from sim.ui.dashboard.scene import Scene, Tally, agents_in
from sim.ui.progress import CONTROLS, Progress

LARGEST = 200, 50
PACES = (1, 3, 10, 30, 100, 300, 1000, 3000)


class Board(Progress):
    """Follows the oldest run in hand, unless a sweep point is picked."""

    def __init__(self, pace: float | None, controls: Sequence[str] = CONTROLS) -> None:
        super().__init__(pace)
        self.viewing = Viewing(detailed=True, pace=pace)
        self.controls = controls
        self.message = ""
        self._has_quit = False

    def begin(self, outline: Outline, kept: dict[Run, Record]) -> None:
        super().begin(outline, kept)
        self.colours, self.focus = colours_of(outline.learners), Focus()
        self.tallies: dict[int, Tally] = defaultdict(Tally)
        self._seen: dict[int, tuple[Run, Glimpse]] = {}  # At each sweep point, with a record.
        self._followed = 0
        for run, record in kept.items():
            self._add(run, record, None)

    def note(self, text: str) -> None:
        self.message = text

    def wait(self) -> None:
        pass

    def glimpse(self, run: Run, glimpse: Glimpse) -> None:
        self.message = ""
        if glimpse.record:
            self._see(run, glimpse)
        super().glimpse(run, glimpse)

    def finish(self, run: Run, record: Record, last: Glimpse | None) -> None:
        self.message = ""
        self._add(run, record, last)
        super().finish(run, record, last)

    def _add(self, run: Run, record: Record, last: Glimpse | None) -> None:
        if record.summary[0]["status"] != "interrupted":
            self.tallies[run.point].add(Scene(record))
        if last is None:
            rounds = {row["agent"]: row["rounds"] or 0 for row in record.summary}
            time = record.curves["time"].max() if record.curves else 0.0
            shown, earlier = self._seen.get(run.point, (run, Glimpse(0, 0.0)))
            last = replace(
                earlier if shown == run else Glimpse(0, 0.0), rounds=sum(rounds.values()), time=time
            )
        self._see(run, replace(last, record=record, first_agent=0))

    def _see(self, run: Run, glimpse: Glimpse) -> None:
        """A journal has the world of only a few runs. Those without do not displace one that has it."""
        older = [other for other in self.running if other < run]

        def may_displace(point: int) -> bool:
            return bool(glimpse.scenery) or point not in self._seen or not self._seen[point][1].scenery

        if not older and may_displace(self._followed):
            self._followed = run.point
        if all(other.point != run.point for other in older) and may_displace(run.point):
            self._seen[run.point] = run, glimpse

    @property
    def _point(self) -> int:
        return self._followed if self.focus.point is None else self.focus.point

    def press(self, key: str) -> None:
        """A capital letter goes backwards."""
        focus, way = self.focus, -1 if key.isupper() else 1
        match key.lower():
            case "l":
                learners = self._frame().scene.learners if self._point in self._seen else []
                focus.learner = _next(focus.learner, learners, way)
            case "a":
                focus.agent = _next(focus.agent, range(self._agents()), way)
                self.viewing = replace(self.viewing, agent=focus.agent or 0)
            case "s":
                focus.point, focus.agent = _next(focus.point, range(len(self.outline.points)), way), None
                self.viewing = replace(self.viewing, agent=0)
            case "c":
                focus.chart, focus.world = focus.chart + way * (not focus.world), False
            case "w" if not self.outline.is_stream:
                focus.world = not focus.world
            case "q" if not self._has_quit:  # A second interrupt would not wait for the results.
                self._has_quit = True
                interrupt()
            case other:
                self._steer(other)

    def _steer(self, key: str) -> None:
        viewing, pace = self.viewing, self.viewing.pace or inf
        match key:
            case "p" | " " if "pause" in self.controls:
                self.viewing = replace(viewing, paused=not viewing.paused)
            case "n" if "step" in self.controls:
                self.viewing = replace(viewing, paused=True, steps=viewing.steps + viewing.paused)
            case "-" | "_" if "pace" in self.controls:
                self.viewing = replace(
                    viewing, pace=max((each for each in PACES if each < pace), default=pace)
                )
            case "+" | "=" if "pace" in self.controls:
                self.viewing = replace(
                    viewing, pace=min((each for each in PACES if each > pace), default=None)
                )
        if self.viewing.paused != viewing.paused:
            self.heed_pause()

    def _agents(self) -> int:
        """Those that can be picked. A journal has only the first few."""
        if self.controls or self._point not in self._seen:
            return self.outline.points[self._point].agents
        return len(agents_in(self._seen[self._point][1].record))

    def _frame(self) -> Frame:
        return Frame(self.outline, *self._seen[self._point], self.tallies, self.colours, self.focus)

    def picture(self, width: int, height: int, with_keys: bool = False) -> Canvas:
        height = min(height - 1, LARGEST[1]) if self._seen else 2 + with_keys
        canvas = body = Canvas.blank(min(width, LARGEST[0]), max(height, 1))
        if with_keys:
            body, below = canvas.above_and_below(canvas.height - 1)
            below.write(0, 0, *self._keys())
        self._top_line(body)
        message = self.message
        if self._point in self._seen:
            self._frame().draw(body.above_and_below(1)[1])
        elif self.focus.point is not None:
            values = ", ".join(
                f"{key}={value}" for key, value in self.outline.points[self._point].values.items()
            )
            message = f"Nothing to show yet at sweep point {self._point + 1}: {values}"
        elif not message:
            message = "Starting."
        if message:
            body.write(0, 1, message.ljust(body.width))
        return canvas

    def _top_line(self, canvas: Canvas) -> None:
        pace, status = self.viewing.pace, f" {self.status()}"
        if self.share is not None:
            status = f" {self.share:.0%} {status}"
        state = "paused " * self.viewing.paused + (f"pace {pace:,g} " if pace else "")
        x = canvas.write(
            0, 0, (fitted(self.outline.name, canvas.width // 5), "bold"), " ", (state, "#F0C020")
        )
        length = max(canvas.width - x - len(status), 0)
        full = round(length * (self.share or 0))
        canvas.write(x, 0, ("━" * full, "#009E73"), ("─" * (length - full), FAINT), status)

    def _keys(self) -> list[Span]:
        steering = {"p": "pause", "n": "step", "-+": "pace"}
        keys = {key: use for key, use in steering.items() if use in self.controls}
        keys |= {"p": "go on"} if self.viewing.paused else {}
        keys |= {"l": "learner"} if len(self.outline.learners) > 1 else {}
        keys |= {"a": "agent"} if self._agents() > 1 else {}
        keys |= {"s": "sweep"} if len(self.outline.points) > 1 else {}
        keys |= {"c": "chart"} | ({} if self.outline.is_stream else {"w": "world"}) | {"q": "quit"}
        spans: list[Span] = [
            span for key, use in keys.items() for span in ("  ", (key, "bold"), (f" {use}", FAINT))
        ]
        return spans[1:]


def _next(present: Any, choices: Any, way: int) -> Any:
    """None, which leaves the choice to the dashboard, comes between the last and the first."""
    cycle = [None, *choices] if len(choices) > 1 else [None]
    return cycle[((cycle.index(present) if present in cycle else 0) + way) % len(cycle)]

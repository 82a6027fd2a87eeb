"""One frame of the dashboard: which panels there are, and where they go."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from sim.analysis.tables import as_grid
from sim.core.wording import NO_OPERATOR, counted, number, percent, with_margin
from sim.metrics.columns import CAVEATS, ranked, title_of
from sim.study.glimpses import Glimpse
from sim.study.outline import Outline
from sim.study.study import Run
from sim.ui.dashboard import plots
from sim.ui.dashboard.canvas import FAINT, Canvas, Span
from sim.ui.dashboard.scene import Scene, Tally, agents_in, of_agent
from sim.ui.dashboard.world import WorldPanels

Panel = Callable[[Canvas], None]


@dataclass
class Focus:
    """What the user has picked. None stands for the best learner, all agents, the run in hand."""

    learner: str | None = None
    agent: int | None = None
    point: int | None = None
    chart: int = 0  # The first of those shown.
    world: bool = False


@dataclass
class Frame:
    """Everything between the progress bar and the keys. The glimpse has a record."""

    outline: Outline
    run: Run
    glimpse: Glimpse
    tallies: dict[int, Tally]
    colours: dict[str, str]
    focus: Focus

    @cached_property
    def picked_agent(self) -> str | None:
        """None also until a glimpse comes that has it."""
        names = dict(enumerate(agents_in(self.glimpse.record), self.glimpse.first_agent))
        return None if self.focus.agent is None else names.get(self.focus.agent)

    @cached_property
    def scene(self) -> Scene:
        record = self.glimpse.record
        assert record
        return Scene(record if self.picked_agent is None else of_agent(record, self.picked_agent))

    @cached_property
    def picked_learner(self) -> str:
        """By default the best over the ended runs, which does not change from one short run to the next."""
        ranking, means = self.scene.ranking, self.tallies.get(self.run.point, Tally()).means
        so_far = ranked({name: each.mean for name, each in means.items()}, self.scene.lead)
        return next((name for name in (self.focus.learner, *so_far, *ranking) if name in ranking), "")

    def draw(self, canvas: Canvas) -> None:
        self.heading(canvas)
        shown = min(len(self.scene.rows), max(canvas.height // 4 + 1, 2))
        self.learners(canvas.part(0, 1, canvas.width, shown + 1))
        if not self.scene.ranking:
            return
        body, learner = canvas.above_and_below(shown + 2)[1].facts(self._facts()), self.picked_learner
        world = WorldPanels(
            self.glimpse, self.picked_agent, learner, self.colours[learner], self.outline.is_stream
        )
        if self.focus.world:
            world.draw(body)
            return
        if len(self.outline.points) > 1:
            rows = min(len(self.outline.points) + 3, max(body.height // 3, 6))
            body, below = body.above_and_below(body.height - rows)
            self.sweep(below)
        if has_world := world.has_sights and body.height >= 30:
            body, below = body.above_and_below(body.height - 17 if body.height >= 32 else 16)
            world.draw(below)
        charts, side = body.left_and_right(body.width - max(body.width // 3, min(body.width // 2, 42)))
        has_news = self.glimpse.news and not has_world
        if has_news and side.height >= 20:
            side, below = side.above_and_below(max(min(self._side_rows(), side.height - 6), side.height // 2))
            world.news(below)
        elif has_news and charts.height >= 12:
            charts, below = charts.above_and_below(charts.height - 5)
            world.news(below)
        self.estimate(side)
        panels = self._charts(world)
        first = self.focus.chart % len(panels)
        self._tile(charts, panels[first:] + panels[:first])

    def _side_rows(self) -> int:
        return len(self.scene.estimates[self.picked_learner]["estimate"]) + 2

    def _charts(self, world: WorldPanels) -> list[Panel]:
        """The most telling first."""
        scene, best = self.scene, self.scene.ranking[0]
        panels: list[Panel] = [partial(self.curves, scene.lead)]
        if len(scene.volumes[0]):
            panels.append(self.cone)
        if scene.lead == "shortfall":
            panels += [partial(self.curves, "regret")] * bool(scene.mean(best, "suboptimality"))
            panels += [self.bounds] * bool(self._bounded()) + [partial(self.curves, "angle")] * bool(
                number(scene.mean(best, "angle"))
            )
        else:
            panels.append(partial(self.curves, "mistakes"))
        if self.run.point in self.tallies and self.outline.points[self.run.point].replications > 1:
            panels.insert(min(3, len(panels)), self.means)
        if self.glimpse.scenery and self.glimpse.scenery.courses:
            panels.insert(0 if self._is_about_operators() else len(panels), world.course)
        return panels

    def _is_about_operators(self) -> bool:
        row = self.scene.record.summary[0]
        return bool(row.get("operated_by")) or "operator" in self.outline.points[self.run.point].values

    def _tile(self, canvas: Canvas, panels: list[Panel]) -> None:
        across = 2 if canvas.width >= 72 else 1
        down = min(max(canvas.height // 8, 1), -(-len(panels) // across))
        for row in range(down):
            strip, canvas = canvas.above_and_below(-(-canvas.height // (down - row)))
            beside = panels[row * across : (row + 1) * across]
            for index, panel in enumerate(beside):
                tile, strip = strip.left_and_right(strip.width // (len(beside) - index))
                panel(tile)

    def heading(self, canvas: Canvas) -> None:
        point, agents = self.outline.points[self.run.point], self.outline.points[self.run.point].agents
        parts = [f"replication {self.run.replication}", f"time {number(self.glimpse.time)}"]
        parts = [*([] if self.outline.is_stream else parts), counted(self.glimpse.rounds, self.outline.unit)]
        if self.picked_agent is not None:
            parts.insert(0, self.picked_agent)
        elif agents > 1:
            seen = len(next(iter(self.scene.rows.values())))
            parts.append(f"mean of {seen:,}{f' of {agents:,}' if seen < agents else ''} agents")
        if self.focus.point is not None:
            parts.insert(0, f"point {self.run.point + 1} of {len(self.outline.points):,}")
        swept = [
            value if value == NO_OPERATOR else f"{key.rpartition('.')[2]}={value}"
            for key, value in point.values.items()
        ]
        canvas.write(0, 0, (" · ".join([*dict.fromkeys(swept), *parts]), FAINT))

    def learners(self, canvas: Canvas) -> None:
        scene, tally = self.scene, self.tallies.get(self.run.point, Tally())
        several = self.outline.points[self.run.point].replications > 1
        lead = [scene.lead, *["regret"] * (scene.lead == "shortfall")]
        rest = ["angle", "hit_rate"] if scene.lead == "shortfall" else ["mistakes"]
        headings = [
            "learner",
            *map(title_of, lead),
            f"mean of {tally.runs:,}",
            "proven bound",
            "noise/outliers",
        ]
        headings += [*map(title_of, rest), "seconds"]
        rows: list[list[Span]] = [[(heading, "bold") for heading in headings]]
        names = list(scene.rows)
        if len(names) >= canvas.height:
            order = list(dict.fromkeys([*scene.ranking, *names]))
            names = sorted(order, key=lambda name: name != self.picked_learner)[: max(canvas.height - 2, 0)]
            names.sort(key=order.index)
            others = [name + " (failed)" * (name not in scene.ranking) for name in order if name not in names]
            canvas.write(0, canvas.height - 1, (f"and {len(others):,} more: {', '.join(others)}", FAINT))
        for name in names:
            style = "bold" if scene.ranking[:1] == [name] else ""
            mean = tally.means.get(name) if several else None
            cells = [number(scene.mean(name, column)) for column in lead]
            cells += [
                with_margin(mean.mean, mean.margin) if mean else "",
                self._bound(name),
                self._noise(name),
            ]
            cells += [number(scene.mean(name, column)) for column in rest]
            seconds = [row["seconds"] for row in scene.rows[name] if row["seconds"] is not None]
            cells.append(f"{sum(seconds):.2f}" if seconds else "")
            mark = "▶" if name == self.focus.learner else "●"
            rows.append(
                [(f"{mark} {name}", f"{self.colours[name]} {style}"), *((cell, style) for cell in cells)]
            )
            if scene.rows[name][0]["error"]:
                rows[-1][1] = ("failed", "red")
        canvas.table(rows, label_width=max(canvas.width // 5, 16))

    def _bounded(self) -> list[str]:
        return [name for name in self.scene.ranking if number(self.scene.mean(name, "bound"))]

    def _bound(self, name: str) -> str:
        if name not in self._bounded():
            return ""
        column = self.scene.rows[name][0]["bound_on"]
        limited, bound = (number(self.scene.mean(name, key)) for key in (column, "bound"))
        return f"{column.partition('_')[0]} {limited} ≤ {bound}"

    def _noise(self, name: str) -> str:
        estimates = self.scene.estimates.get(name)
        if estimates is None or np.isnan(estimates["noise"][0]):
            return ""
        return f"{estimates['noise'][0]:.2f} / {estimates['outliers'][0]:.0%}"

    def _facts(self) -> list[tuple[str, str]]:
        best = self.scene.ranking[0]
        rows, facts = self.scene.rows[best], []
        if gap := number(self.scene.mean(best, "suboptimality")):
            facts.append(("agent's Δ_T", gap))
        if emptied := [row["cone_empty_round"] for row in rows if row["cone_empty_round"] is not None]:
            facts.append((f"cone empty since {self.outline.unit}", f"{min(emptied):,}"))
        elif len((volumes := self.scene.volumes)[0]):
            at, kind = int(volumes[0][-1]), rows[0]["cone_kind"].split()[0]
            facts.append(("cone volume", f"10^{volumes[1][-1]:.1f} at {self.outline.unit} {at:,} ({kind})"))
        if hidden := rows[0]["hidden_directions"]:
            facts.append(("hidden directions", f"{hidden:,}"))
        for name in CAVEATS:
            if count := self.scene.mean(best, name):
                facts.insert(0, (name, percent(count / self.scene.mean(best, "rounds"))))
        return facts

    def _series(self, column: str, names: list[str]) -> list[plots.Series]:
        """The picked learner's is drawn over the others."""
        names = sorted(names, key=lambda name: name != self.picked_learner)[::-1]
        return [(*self.scene.curve(name, column), self.colours[name]) for name in names]

    def curves(self, column: str, canvas: Canvas) -> None:
        series, title = self._series(column, self.scene.ranking), [(title_of(column), "bold")]
        if column == "shortfall" and self.scene.mean(self.scene.ranking[0], "suboptimality"):
            series.insert(0, (*self.scene.curve(self.scene.ranking[0], "suboptimality"), FAINT))
            title.append((" and the agent's Δ_T", FAINT))
        elif column == "shortfall":
            title.append((" = regret", FAINT))
        logarithmic = column == "angle" and any((y > 0).any() for _, y, _ in series)
        plots.chart(canvas.framed(*title, (", log scale" * logarithmic, FAINT)), series, log=logarithmic)

    def bounds(self, canvas: Canvas) -> None:
        series = []
        for name in self._bounded():
            series.append((*self.scene.curve(name, "bound"), f"dim {self.colours[name]}"))
            series += self._series(self.scene.rows[name][0]["bound_on"], [name])
        plots.chart(
            canvas.framed(("bounds", "bold"), (" and what they limit, log scale", FAINT)), series, log=True
        )

    def cone(self, canvas: Canvas) -> None:
        rounds, volumes = self.scene.volumes
        inside, heights = canvas.framed(("log10 cone volume", "bold")), (min(volumes.min().item(), -1), 0)
        plots.chart(inside, [(rounds, volumes.clip(max=0), "")], heights=heights)

    def means(self, canvas: Canvas) -> None:
        tally = self.tallies[self.run.point]
        series = [(*curve, self.colours[name]) for name, curve in tally.curves().items()]
        runs = f"{'last ' * (len(tally.latest) < tally.runs)}{counted(len(tally.latest), 'run')}"
        plots.chart(
            canvas.framed((f"mean {title_of(self.scene.lead)}", "bold"), (f", {runs}", FAINT)), series
        )

    def estimate(self, canvas: Canvas) -> None:
        name = self.picked_learner
        found, colour = self.scene.estimates[name], self.colours[name]
        known, count, room = np.isfinite(found["truth"]).all(), len(found["truth"]), canvas.height - 2
        if (plane := self.glimpse.plane) and self.picked_agent in (None, plane.agent):
            arc = ("▆ cone  " if plane.arc else "", "#F0C020")
            plots.compass(
                canvas.framed(arc, ("★ c*  " * int(known), "bold"), "rays: estimates"), plane, self.colours
            )
        elif "row" in found and np.isfinite(found["estimate"]).all():
            maps = {"truth": as_grid(found, "truth")} if known else {}
            maps[name] = as_grid(found, "estimate")
            plots.heat_maps(canvas.framed(("slowness", "bold")), maps)
        elif known and count > 3 * room:
            inside = canvas.framed((name, colour), " against the truth")
            even = np.linspace(found["truth"].min(), found["truth"].max(), inside.width)
            plots.chart(
                inside, [(even, even, FAINT), (found["truth"], found["estimate"], colour)], joined=False
            )
        else:
            largest = np.sort(np.argsort(-np.abs(found["truth" if known else "estimate"]))[: max(room, 0)])
            some = (
                f"  {room} of {count:,}"
                if count > room
                else f"  {found['agent'][0]}" * (len(self.scene.rows[name]) > 1)
            )
            inside = canvas.framed(
                ("█ " * int(known), plots.TRUTH[0]),
                "truth  " * int(known),
                (f"● {name}", colour),
                (some, FAINT),
            )
            plots.bars(inside, {key: column[largest] for key, column in found.items()}, colour)

    def sweep(self, canvas: Canvas) -> None:
        title = (f"running means of {title_of(self.scene.lead)}", "bold")
        inside = canvas.framed(title)
        names = sorted(self.scene.rows, key=lambda name: name != self.focus.learner)
        first = max(self.run.point - (inside.height - 2), 0)
        keys = ", ".join(self.outline.points[self.run.point].values)
        caveats = [name for name in CAVEATS if any(each.counts[name] for each in self.tallies.values())]
        headings = [(text, FAINT) for text in (keys, "runs", *caveats)]
        rows: list[list[Span]] = [[*headings, *((name, self.colours[name]) for name in names)]]
        for index, point in enumerate(self.outline.points[first : first + max(inside.height - 1, 0)], first):
            tally, style = self.tallies.get(index, Tally()), "bold" if index == self.run.point else ""
            means = [tally.means.get(name) for name in names]
            roomy = inside.width > 40 + 16 * len(means)
            cells = [with_margin(mean.mean, mean.margin if roomy else None) if mean else "" for mean in means]
            rounds = tally.counts["rounds"]
            cells[:0] = [percent(tally.counts[name] / rounds) if rounds else "" for name in caveats]
            label = ", ".join(dict.fromkeys(point.values.values()))
            rows.append([(cell, style) for cell in (label, f"{tally.runs}/{point.replications}", *cells)])
        _, crowded_out = inside.table(rows, max(inside.width - 6 - 9 * (len(names) + len(caveats)), 16))
        if crowded_out:
            canvas.framed(title, (f", without {len(crowded_out)}: {', '.join(crowded_out)}", FAINT))

"""The panels that show the world: the latest offer, the shelves or roads, what was earned, and the news."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from textwrap import wrap

import numpy as np

from sim.core.arrays import Indices, Vector
from sim.core.wording import number
from sim.study.glimpses import Glimpse
from sim.study.sights import Listing, Offer, Scenery
from sim.ui.dashboard import plots
from sim.ui.dashboard.canvas import FAINT, Canvas, Span

CHOICE = "#F0C020"
_TRAFFIC = "#585858", "#0072B2", "#009E73", "#E69F00", "#D55E00"


@dataclass
class WorldPanels:
    glimpse: Glimpse
    agent: str | None  # None for whichever chose last.
    learner: str
    colour: str
    is_stream: bool

    @cached_property
    def _offer(self) -> Offer | None:
        fitting = (
            offer
            for offer in reversed(self.glimpse.offers)
            if self.agent in (None, offer.agent) and self.learner in offer.recommended
        )
        return next(fitting, None)

    @property
    def _scenery(self) -> Scenery:
        return self.glimpse.scenery or Scenery({})

    @property
    def has_sights(self) -> bool:
        return bool(self._offer or self.glimpse.scenery)

    def draw(self, canvas: Canvas) -> None:
        scenery = self._scenery
        facts = [(name.replace("_", " "), _amount(value)) for name, value in scenery.outcomes.items()]
        canvas = canvas.facts(facts)
        panels: list[Callable[[Canvas], None]] = [self.offer]
        items, course = [self.items] * bool(scenery.listing), [self.course] * bool(scenery.courses)
        panels += [self.roads, *course, *items] if scenery.roads else [*items, *course]  # A map shows flows.
        panels += [self.news] * bool(self.glimpse.news)
        across = min(max(canvas.width // 40, 1), len(panels))
        beside, under = panels[:across], panels[across:]
        for index, panel in enumerate(beside):
            column, canvas = canvas.left_and_right(canvas.width // (across - index))
            needed = self._rows_needed(panel, column.height)
            if under and column.height - needed >= 5:
                column, below = column.above_and_below(needed)
                under.pop(0)(below)
            panel(column)

    def _rows_needed(self, panel: Callable[[Canvas], None], height: int) -> int:
        if panel == self.offer and self._offer:
            return len(self._offer.listing.labels) + 4
        if panel == self.items and self._scenery.listing:
            return min(len(self._scenery.listing.labels) + 3, max(height - 7, 15))
        return height if panel == self.roads else height // 2

    def offer(self, canvas: Canvas) -> None:
        if not (offer := self._offer):
            canvas.framed(("offer", "bold")).write(0, 0, ("No round is in view.", FAINT))
            return
        inside = canvas.framed((f"round {offer.round:,}", "bold"), f" of {offer.agent}")
        verdict = "agrees" if self.learner in offer.agreed else "differs"
        inside.write(0, 0, (f"{self.learner} {verdict}", self.colour), (f"  {offer.terms}", FAINT))
        advice = offer.recommended[self.learner]
        actions = [("chose", offer.chosen, CHOICE), (self.learner, advice, self.colour)]
        telling = 2.0 * (offer.chosen != advice) + (offer.chosen != 0)
        _tabulate(inside.above_and_below(1)[1], offer.listing, telling, actions)

    def items(self, canvas: Canvas) -> None:
        listing = self._scenery.listing
        assert listing
        if listing.noun == "product":
            inside = canvas.framed(("shelves", "bold"), (", price at first and now", FAINT))
            _tabulate(inside, listing, listing.columns["sold"], [], "stock")
        else:
            first = next(iter(listing.columns))
            inside = canvas.framed((f"{listing.noun}s", "bold"), (f", most {first}", FAINT))
            _tabulate(inside, listing, listing.columns[first], [], first)

    def roads(self, canvas: Canvas) -> None:
        roads = self._scenery.roads
        assert roads
        layers: list[tuple[Indices, str]] = [(np.arange(len(roads.ends)), _TRAFFIC[0])]
        key: list[Span] = []
        if roads.flows is not None and (most := roads.flows.max()):
            levels = np.ceil(roads.flows / most * (len(_TRAFFIC) - 1))
            layers = [(np.flatnonzero(levels == level), shade) for level, shade in enumerate(_TRAFFIC)]
            key += [("  flow 0 ", FAINT), *(("▆", shade) for shade in _TRAFFIC), (f" {number(most)}", FAINT)]
        elif roads.by_link and (offer := self._offer):
            for amounts, style in ((offer.recommended[self.learner], self.colour), (offer.chosen, CHOICE)):
                layers.append((offer.listing.places[amounts != 0], style))
            key += [("  chose", CHOICE), (f"  {self.learner}", self.colour)]
        if roads.closed.any():
            layers.append((np.flatnonzero(roads.closed), "red"))
            key.append(("  closed", "red"))
        plots.road_map(canvas.framed(("roads", "bold"), *key), roads.ends, layers)

    def course(self, canvas: Canvas) -> None:
        name, (times, values) = next(iter(self._scenery.courses.items()))
        inside = canvas.framed((name.replace("_", " "), "bold"), (" over time", FAINT))
        low, high = values.min().item(), values.max().item()
        plots.chart(inside, [(times, values, "")], heights=(low, high) if low < high else None)

    def news(self, canvas: Canvas) -> None:
        inside = canvas.framed(("news, by choice" if self.is_stream else "world events", "bold"))
        stamps = [f"{time:,.{0 if self.is_stream else 1}f}  " for time, _ in self.glimpse.news]
        margin, rows = max(map(len, stamps), default=0), list[tuple[str, str]]()
        for stamp, (_, text) in zip(reversed(stamps), reversed(self.glimpse.news), strict=True):
            if (room := inside.height - len(rows)) <= 0:
                break
            lines = wrap(text, max(inside.width - margin, 2), max_lines=room, placeholder="…")
            rows[:0] = zip_longest([stamp], lines, fillvalue="")
        for y, (stamp, line) in enumerate(rows):
            inside.write(0, y, (stamp.rjust(margin), FAINT), line)


def _tabulate(
    canvas: Canvas, listing: Listing, weight: Vector, actions: list[tuple[str, Vector, str]], bar: str = ""
) -> None:
    """The rows of most weight that fit, in their own order. The column named `bar` is drawn as well."""
    room = max(canvas.height - 1, 0)
    if not listing.columns and listing.count > room:  # Then a thing that nobody took has nothing to show.
        room = min(room, int(np.count_nonzero(weight)))
    shown = np.sort(np.argsort(-weight, kind="stable")[:room]).tolist()
    some = f"{len(shown)} of {listing.count:,}" if len(shown) < listing.count else listing.noun
    headings: list[Span] = [(some, FAINT), *((name, style) for name, _, style in actions)]
    rows = [[*headings, *((name, FAINT) for name in listing.columns)]]
    for at in shown:
        marks = [(_mark(amounts[at], listing.noun), style) for _, amounts, style in actions]
        cells = (_amount(column[at], name) for name, column in listing.columns.items())
        rows.append([listing.labels[at], *marks, *cells])
    end, _ = canvas.table(rows, label_width=max(canvas.width // 3, 9))
    if bar and canvas.width - end >= 5 and (most := np.nanmax(listing.columns[bar], initial=0)):
        for y, at in enumerate(shown, 1):
            length = np.nan_to_num(listing.columns[bar][at] / most) * (canvas.width - end + 1)
            canvas.write(end - 1, y, ("▆" * int(np.ceil(length)), _TRAFFIC[1]))


def _mark(amount: float, noun: str) -> str:
    return "·" if not amount else "●" if noun == "option" else _amount(amount)


def _amount(value: float, column: str = "") -> str:
    if column in ("asked", "first", "now") and np.isfinite(value):
        return f"{value:,.2f}"
    return number(int(value) if abs(value) < 1e7 and value == int(value) else value)

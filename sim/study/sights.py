"""The world as a spectator sees it: a round's offer, the shelves, the roads, and what has been earned."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from sim.core.arrays import Flags, Indices, Matrix, Vector
from sim.core.wording import counted, number
from sim.engine.monitor import Monitor
from sim.sets.base import ActionSet, ActionSets
from sim.sets.baskets import Baskets
from sim.sets.contexts import Contextual
from sim.sets.menus import Menus
from sim.sets.routes import Routes
from sim.worlds.base import World, timeline_of
from sim.worlds.context import InContext
from sim.worlds.network.links import TOLL
from sim.worlds.network.world import Network
from sim.worlds.shop.world import MILLION, Shop

MOST_ROWS, MOST_COLUMNS, MOST_POINTS = 300, 8, 200


@dataclass(frozen=True)
class Listing:
    """Some numbers about each of several things."""

    noun: str
    count: int  # Of all the things, of which only some may be listed.
    places: Indices  # Of those listed, among all.
    labels: list[str]
    columns: dict[str, Vector]


@dataclass(frozen=True)
class Offer:
    """One round. An action is an amount of each thing in the listing."""

    agent: str
    round: int
    terms: str
    listing: Listing
    chosen: Vector
    recommended: dict[str, Vector]
    agreed: list[str]  # The learners that recommended what was chosen.


@dataclass(frozen=True)
class RoadMap:
    ends: Matrix  # x0, y0, x1 and y1 of each link.
    closed: Flags
    flows: Vector | None
    by_link: bool  # Whether an offer's things are these links.


@dataclass(frozen=True)
class Scenery:
    outcomes: dict[str, float]
    courses: dict[str, Matrix] = field(default_factory=dict)  # Of each recorded total: times, and values.
    listing: Listing | None = None
    roads: RoadMap | None = None


def offer_of(monitor: Monitor, world: World, names: list[str]) -> Offer | None:
    """An agent's latest round, if it has had any."""
    if not monitor.latest:
        return None
    rounds, all_answers = monitor.latest
    sets, at = rounds.sets, len(rounds.ticks) - 1
    advice = {
        score.name: answers.mistakes.recommended[at] if at in answers.mistakes.rounds[-1:] else None
        for score, answers in zip(monitor.scores, all_answers, strict=True)
        if not score.error
    }
    chosen = rounds.chosen[at]
    actions = np.array([chosen, *(chosen if each is None else each for each in advice.values())])
    if isinstance(sets, Contextual) and isinstance(world, InContext):
        actions, sets = sets.plain_actions(actions, np.full(len(actions), at)), sets.plain
        names, world = list(world.plain.names()), world.plain
    if isinstance(own := sets.original(at), ActionSet):
        sets, at = own.sets, own.index
    terms, listing, amounts = _offered(sets, at, actions, names, 1.0 if world.units is None else world.units)
    agreed = [name for name, action in advice.items() if action is None]
    recommended = dict(zip(advice, amounts[1:, listing.places], strict=True))
    return Offer(
        monitor.agent, monitor.rounds, terms, listing, amounts[0, listing.places], recommended, agreed
    )


def _offered(
    sets: ActionSets, at: int, actions: Matrix, names: list[str], units: Any
) -> tuple[str, Listing, Matrix]:
    if isinstance(sets, Menus):
        options = sets.options[sets.starts[at] : sets.starts[at + 1]]
        taken = np.zeros((len(actions), len(options)))
        taken[range(len(actions)), [np.abs(options - each).sum(axis=1).argmin() for each in actions]] = 1
        columns = dict(zip(names[:MOST_COLUMNS], (options * units).T, strict=False))
        labels = range(1, len(options) + 1)
        return counted(len(options), "option"), _listing("option", labels, columns, taken.any(axis=0)), taken
    if isinstance(sets, Baskets):
        bought = actions[:, : sets.prices.shape[1]]
        columns = {"asked": sets.prices[at] / MILLION, "at most": sets.available[at]}
        listing = _listing("product", names[: bought.shape[1]], columns, bought.any(axis=0))
        return f"budget {number(sets.budgets[at] / MILLION)}", listing, bought
    terms, noun, amounts = "", "coordinate", actions * units
    if isinstance(sets, Routes):
        nodes = list(sets.roads.nodes)
        terms = "from {} to {}".format(*(nodes[end] for end in sets.trips[at]))
        noun, amounts = "link" if sets.roads.is_plain else "feature", 0.0 - amounts
    return terms, _listing(noun, names, {}, amounts.any(axis=0)), amounts


def _listing(noun: str, labels: Any, columns: dict[str, Any], weight: Any) -> Listing:
    """If there are too many things, those of most weight."""
    places = np.sort(np.argsort(-1.0 * weight, kind="stable")[:MOST_ROWS])
    listed = {name: column[places] for name, column in columns.items()}
    return Listing(noun, len(labels), places, [str(labels[place]) for place in places.tolist()], listed)


def scenery_of(world: World, outcomes: dict[str, float]) -> Scenery:
    world = world.plain if isinstance(world, InContext) else world
    timeline = timeline_of(world)
    courses = {
        quantity: np.array([*rows[: -1 : len(rows) // MOST_POINTS + 1], rows[-1]]).T
        for quantity, rows in timeline.totals().items()
    }
    scenery = Scenery(
        outcomes, courses, _shelves(world) if isinstance(world, Shop) else _items(timeline.latest)
    )
    return _with_roads(scenery, world) if isinstance(world, Network) else scenery


def _shelves(shop: Shop) -> Listing:
    stock = np.where(shop.inventory.counted, shop.inventory.shelves, np.nan)
    columns = {"first": shop.list_prices / MILLION, "now": shop.prices / MILLION, "sold": shop.sold}
    return _listing("product", shop.inventory.names, columns | {"stock": stock}, shop.sold[: len(stock)])


def _items(latest: dict[tuple[str, str], float]) -> Listing | None:
    """The last that a world recorded of each of its items, by the size of the first quantity."""
    values: dict[str, dict[str, float]] = defaultdict(dict)
    for (quantity, item), value in latest.items():
        if item:
            values[quantity][item] = value
    if not (items := list(dict.fromkeys(item for _, item in latest if item))):
        return None
    columns = {
        quantity: np.array([values[quantity].get(item, np.nan) for item in items])
        for quantity in list(values)[:MOST_COLUMNS]
    }
    return _listing("item", items, columns, np.abs(next(iter(columns.values()))))


def _with_roads(scenery: Scenery, world: Network) -> Scenery:
    flows = world.commute.traffic.flows.copy() if world.commute else None
    names, ends = _geography(world.streets, world.params.nodes)
    if flows is not None:
        columns = {"flow": flows, TOLL: world.links.values[TOLL]}
        scenery = replace(scenery, listing=_listing("link", names, columns, flows))
    if np.isnan(ends).all():
        return scenery
    return replace(scenery, roads=RoadMap(ends, world.closed.copy(), flows, not world.features))


@lru_cache(maxsize=1)
def _geography(streets: Any, nodes: Path | None) -> tuple[list[str], Matrix]:
    names = [streets.link_name(link) for link in range(len(streets.links))]
    return names, streets.points(nodes)[streets.roads.ends].reshape(-1, 4)

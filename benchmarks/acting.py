"""What learning is worth to an operator: python benchmarks/acting.py [PART ...]

The parts are probing, elsewhere, pricing, supermarket and search.
The operators were tuned on the seed 100. `--seed` and `--runs` choose others than the reported ones.
"""

from argparse import ArgumentParser
from itertools import product

import numpy as np
from problems import print_header, print_row
from scipy.optimize import differential_evolution

import sim
from sim.engine.engine import Engine
from sim.scenario.load import check, open_document

QUIET = {"monitor": {"cone": "none", "points": 4}, "learners": ["bayes"]}
NOISY = {"kind": "perturbed", "level": 0.3}
MENU = {"kind": "menu", "dim": 20, "options": 4}
BASKETS = {"kind": "shop", "products": 20, "price_noise": 2, "sold_out": 0.2}
AGENTS = {"optimal": "optimal", "`perturbed` 0.3": NOISY}
MOST_ROUNDS = 10_000
SHOP = {
    "kind": "shop",
    "products": 10,
    "money": True,
    "prices": {"uniform": [1.5, 6]},
    "cost_share": {"uniform": [0.3, 0.7]},
    "budget": {"uniform": [8, 30]},
}
SHOPPERS = {"optimal": "optimal", "each value × exp(0.2ε)": {"kind": "logit", "level": 0.2}}
SUPERMARKET = {
    "until": 100,
    "world": SHOP
    | {"products": 50, "stock": {"initial": 30, "reorder_at": 12, "lead_time": {"uniform": [1, 5]}}},
    "agents": [
        {
            "count": 3,
            "spread": 0.15,
            "arrivals": {"kind": "poisson", "rate": 2},
            "budget": {"uniform": [15, 40]},
        },
        {
            "count": 2,
            "spread": 0.15,
            "arrivals": {"kind": "poisson", "rate": 2},
            "budget": {"uniform": [50, 120]},
        }
        | {"behaviour": {"kind": "logit", "level": 0.2}},
    ],
}


class Bandits(sim.Operator):
    """Thompson sampling for each product on its own: a beta belief in the chance of a sale at each price."""

    class Params(sim.Operator.Params):
        every: float = 10
        arms: int = 8

    def start(self):
        self.every, shop = self.params.every, self.world
        self.arms = np.round(np.outer(shop.list_prices / 1e6, np.linspace(0.5, 2, self.params.arms)), 2)
        self.sales, self.misses = np.ones((2, *self.arms.shape))
        self.played, self.visits, self.sold = 0, 0, shop.sold.copy()

    def act(self, time):
        shop, rows = self.world, np.arange(len(self.arms))
        self.sales[rows, self.played] += shop.sold - self.sold
        self.misses[rows, self.played] += shop.visits - self.visits - (shop.sold - self.sold)
        self.visits, self.sold = shop.visits, shop.sold.copy()
        margins = self.arms - shop.costs[:, None] / 1e6
        self.played = (margins * self.rng.beta(self.sales, self.misses)).argmax(axis=1)
        return {"prices": dict(zip(shop.index, self.arms[rows, self.played], strict=True))}


def engines(scenario):
    checked = check(open_document(QUIET | {"seed": ASKED.seed} | scenario))
    return (Engine(checked, replication) for replication in range(ASKED.runs))


def rounds_until(engine, angle):
    """Looks every 2% of the rounds. Infinite if the angle is not reached."""
    rounds = 0
    while rounds < MOST_ROUNDS:
        rounds += 1 + rounds // 50
        engine.advance(rounds + 0.5)
        if engine.snapshot().summary[0]["angle"] <= angle:
            return rounds
    return np.inf


def probing():
    print_header("Agent", "Angle", "Passive rounds", "With `probing`", "Times fewer")
    for (agent, behaviour), angle in zip(AGENTS.items(), (0.01, 0.05), strict=True):
        scenario = {"world": MENU, "rounds": MOST_ROUNDS, "agents": {"behaviour": behaviour}}
        passive, active = (
            np.mean([rounds_until(each, angle) for each in engines(scenario | {"operator": operator})])
            for operator in (None, "probing")
        )
        print_row(agent, angle, f"{passive:,.0f}", f"{active:,.0f}", f"{passive / active:.1f}")


def elsewhere():
    """A product that is never worth its price keeps the angle up for good, so the rounds are fixed."""
    print_header("World", "Agent", "Passive angle", "With `probing`")
    for world, (agent, behaviour) in product((BASKETS, {"kind": "network"}), AGENTS.items()):
        scenario = {"world": world, "rounds": 200, "agents": {"behaviour": behaviour}}
        angles = (
            np.mean([each.run().summary[0]["angle"] for each in engines(scenario | {"operator": operator})])
            for operator in (None, "probing")
        )
        print_row(world["kind"], agent, *(f"{angle:.3f}" for angle in angles))


def profit(scenario, operator, learner="ogd"):
    runs = engines(scenario | {"operator": operator, "learners": [learner]})
    return np.array([each.run().outcomes["profit"][0] for each in runs])


def print_shares(name, scenario, every=10):
    pricing = {"kind": "pricing", "every": every}
    most, learned = profit(scenario, pricing | {"uses": "truth"}), profit(scenario, pricing, "bayes")
    bandits = (profit(scenario, {"kind": Bandits, "every": every, "arms": arms}) for arms in (4, 7, 10, 16))
    others = profit(scenario, None), max(bandits, key=np.sum), learned
    shares = [f"{each.sum() / most.sum():.1%}" for each in others]
    print_row(name, f"{most.mean():,.0f}", *shares, f"{(learned / most).min():.1%}")


def print_shares_header():
    print_header("Shoppers", "Profit, told the truth", "List prices", "Bandits", "`pricing`", "Its worst run")


def pricing():
    print_shares_header()
    for name, behaviour in SHOPPERS.items():
        print_shares(name, {"world": SHOP, "rounds": 1000, "agents": {"behaviour": behaviour}})


def supermarket():
    print_shares_header()
    print_shares("five, mixed; 50 products with stock", SUPERMARKET, every=4)


def exact_profit(prices, worths, costs, baskets, low=8, high=30):
    """Per visit, over all budgets, for each column of prices. Every basket is tried."""
    order = np.argsort(spent := baskets @ prices, axis=0)
    spent = np.take_along_axis(spent, order, 0)
    surplus = (baskets @ worths)[order] - spent
    rows = np.arange(len(baskets))[:, None]
    best = np.maximum.accumulate(np.where(surplus >= np.maximum.accumulate(surplus), rows, 0))
    margins = np.take_along_axis(spent - (baskets @ costs)[order], best, 0)
    return (margins * np.diff(spent.clip(low, high), axis=0, append=high)).sum(axis=0) / (high - low)


def search():
    """The yardstick's prices against SciPy's differential evolution, both scored exactly."""
    baskets, shares = np.array(list(product([0.0, 1.0], repeat=SHOP["products"]))), []
    scenario = {
        "world": SHOP,
        "rounds": 500,
        "learners": ["ogd"],
        "operator": {"kind": "pricing", "uses": "truth"},
    }
    for engine in engines(scenario):
        engine.run()
        shop, truth = engine.plan.world, engine.plan.agents[0].objective / engine.plan.world.units
        known = truth[:-1] / truth[-1], shop.costs / 1e6, baskets
        found = differential_evolution(
            lambda cents, known=known: -exact_profit(cents / 100, *known),
            np.outer(shop.list_prices / 1e4, [0.5, 2]),
            integrality=True, vectorized=True, updating="deferred", popsize=6, maxiter=600, tol=0, seed=0,
        )  # fmt: skip
        shares.append(exact_profit(shop.prices[:, None] / 1e6, *known)[0] / -found.fun)
    print(f"\nThe yardstick over differential evolution: mean {np.mean(shares):.1%}, least {min(shares):.1%}")


PARTS = {part.__name__: part for part in (probing, elsewhere, pricing, supermarket, search)}

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--runs", type=int, default=10)
    ASKED = parser.parse_args()
    for part in ASKED.parts:
        PARTS[part]()

"""What every learner must do. Each clause is a function, and its docstring is the promise."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from sim.checks.base import REPEAT_ADVICE, ExemptError, degenerate_options, during, menus_of, require
from sim.core.arrays import Matrix, Vector, unit
from sim.core.plugins import classes_beside
from sim.geometry.domains import Domain, as_domain
from sim.learners.adapter import Adapter
from sim.learners.base import Learner, Mistakes, Setting
from sim.learners.create import build
from sim.learners.saving.reading import load_learner
from sim.learners.saving.writing import Writer
from sim.sets.menus import Menu, Menus

LONG_RUN = 100_000


@dataclass(frozen=True)
class Subject:
    kind: type[Learner]
    params: Any
    average: bool = False

    @property
    def dim(self) -> int:
        return self.kind.only_dim or 4

    def make(self, dim: int | None = None, domain: Domain | None = None, **told: Any) -> Learner:
        told = {"diameter": 2.0, "horizon": 200} | told
        setting = Setting(dim or self.dim, domain or self.kind.default_domain, **told)
        return build(self.kind, setting, self.params, self.average)


@dataclass(frozen=True)
class Game:
    """Menus, and an agent's choices from them."""

    sets: Menus
    chosen: Matrix
    truth: Vector

    @classmethod
    def of(cls, options: Matrix, lapses: float = 0.0) -> Game:
        rng, (count, size, dim) = np.random.default_rng(1), options.shape
        truth = unit(np.linspace(1, 0.1, dim) ** 2)  # In every domain, up to scale.
        picks = np.where(
            rng.random(count) < lapses, rng.integers(size, size=count), (options @ truth).argmax(axis=1)
        )
        return cls(menus_of(options), options[np.arange(count), picks], truth)

    @classmethod
    def usual(cls, dim: int, count: int = 60, lapses: float = 0.1, scale: Any = 1.0) -> Game:
        return cls.of(scale * unit(np.random.default_rng(0).standard_normal((count, 3, dim))), lapses)

    def menu(self, index: int) -> Menu:
        return Menu(self.sets.options[self.sets.starts[index] : self.sets.starts[index + 1]])

    def play(self, learner: Learner, start: int = 0, stop: int | None = None, dress: Any = None) -> Matrix:
        """The estimate after each round, all checked."""
        estimates = [_admissible(learner)]
        for index in range(start, stop or len(self.sets)):
            with during(f"round {index + 1}"):
                learner.observe(
                    dress(self.menu(index)) if dress else self.menu(index), self.chosen[index].copy()
                )
                estimates.append(_admissible(learner))
        return np.array(estimates)

    def follow(self, learner: Learner, start: int, stop: int) -> None:
        mistakes = Mistakes(np.empty_like(self.chosen))
        learner.follow(self.sets, self.chosen, start, stop, mistakes)


def _admissible(learner: Learner) -> Vector:
    estimate = learner.predict()
    require(np.shape(estimate) == (learner.dim,), f"the estimate must have {learner.dim} numbers")
    require(np.isfinite(estimate).all(), "the estimate holds NaN or infinity")
    require(
        not learner.domain.positive or estimate.min() >= 0,
        f"the estimate has the negative cost {estimate.min():.3g}, which route oracles refuse. "
        'Pass it through domain.project(...), or declare domains = ("ball",) in the class',
    )
    return estimate


def admissible(subject: Subject) -> None:
    """Estimates are finite, and never negative on a domain of costs"""
    kind = subject.kind
    knows_domain = not issubclass(kind, Adapter) or kind.told is None or "domain" in kind.told
    for name in kind.domains if knows_domain else kind.domains[:1]:
        for dim in [kind.only_dim] if kind.only_dim else [5, 2, 1]:
            with during(f"on the {name} in dimension {dim}"):
                Game.usual(dim, 40).play(subject.make(dim, as_domain(name)))


def needs_no_constants(subject: Subject) -> None:
    """It works without a diameter or a horizon, and past its horizon"""
    for told in ({"diameter": None}, {"horizon": None}, {"diameter": None, "horizon": None}, {"horizon": 1}):
        with during(f"with {' and '.join(f'{key}={value}' for key, value in told.items())}"):
            Game.usual(subject.dim, 30).play(subject.make(**told))


def learns(subject: Subject) -> None:
    """It learns: after 300 rounds it recommends far better than chance"""
    game, learner = Game.usual(subject.dim, 500, lapses=0), subject.make(horizon=300)
    game.follow(learner, 0, 300)
    values = (game.sets.options @ game.truth).reshape(500, -1)[300:]
    advice = game.sets.solve(learner.predict()[None], game.sets.rounds[300:]) @ game.truth
    share = (values.max(axis=1) - advice).mean() / (values.max(axis=1) - values.mean(axis=1)).mean()
    require(
        share < 0.1,
        f"with an optimal agent it still loses {share:.0%} of what a random choice does. "
        "Check the signs: agents maximize, so move the estimate along action − recommended",
    )


def predict_changes_nothing(subject: Subject) -> None:
    """predict() changes nothing"""
    game, asked = Game.usual(subject.dim, 30), subject.make()
    own = asked.inner if isinstance(asked, Adapter) else asked
    for index in range(30):
        before = np.array(own.predict())
        require(
            np.array_equal(before, own.predict()),
            "two calls in a row gave different estimates. Draw and update in observe(), and keep the result",
        )
        asked.predict()[:] = np.nan
        asked.observe(game.menu(index), game.chosen[index].copy())
    quiet = subject.make()
    for index in range(30):
        quiet.observe(game.menu(index), game.chosen[index].copy())
    if not np.array_equal(asked.predict(), quiet.predict()):
        _unless_erratic(subject)
        require(False, "calling it more often changed later estimates")


def seeds_repeat(subject: Subject) -> None:
    """The same seed and rounds give the same estimates"""
    game = Game.usual(subject.dim, 30)
    first, second = (game.play(subject.make(seed=7)) for _ in range(2))
    require(
        np.array_equal(first, second),
        f"two runs differ. {REPEAT_ADVICE.format('numpy.random.default_rng(seed)')}",
    )


def _unless_erratic(subject: Subject) -> None:
    game = Game.usual(subject.dim, 30)
    if not np.array_equal(game.play(subject.make()), game.play(subject.make())):
        raise ExemptError("it cannot be told until seeds repeat")


def blocks_match_rounds(subject: Subject) -> None:
    """Blocks of rounds teach it the same as single rounds, and it leaves them as they were"""
    _unless_erratic(subject)
    game, learner = Game.usual(subject.dim), subject.make()
    for start, stop in ((0, 1), (1, 23), (23, 60)):
        game.follow(learner, start, stop)
    fresh = Game.usual(subject.dim)
    require(
        np.array_equal(game.chosen, fresh.chosen) and np.array_equal(game.sets.options, fresh.sets.options),
        "it changed the action or the set, which other learners see too. Work on a copy",
    )
    require(
        np.allclose(learner.predict(), fresh.play(subject.make())[-1], 1e-9, 1e-12), "the estimates differ"
    )


class _OnlyArgmax:
    def __init__(self, menu: Menu) -> None:
        self.argmax = menu.argmax


def needs_only_argmax(subject: Subject) -> None:
    """It needs only argmax from an action set"""
    Game.usual(subject.dim, 30).play(subject.make(), dress=_OnlyArgmax)


def degenerate_sets(subject: Subject) -> None:
    """It copes with degenerate sets, and with choices that contradict each other"""
    for name, options in degenerate_options(subject.dim).items():
        for diameter in (20.0, None):
            with during(f"with {name}"):
                Game.of(options, lapses=0.7).play(subject.make(diameter=diameter))


def any_units(subject: Subject) -> None:
    """It copes with actions a million times larger or smaller"""
    for scale in (1e-6, 1e6):
        for diameter in (2 * scale, None):
            with during(f"with actions of length {scale:g}"):
                Game.usual(subject.dim, 30, scale=scale).play(subject.make(diameter=diameter))


def saves(subject: Subject) -> None:
    """Saved and loaded, it goes on exactly"""
    _unless_erratic(subject)
    game, learner = Game.usual(subject.dim), subject.make()
    game.play(learner, stop=25)
    with TemporaryDirectory() as folder:
        learner.save(Path(folder, "learner.npz"))
        own = getattr(subject.kind, "wrapped", subject.kind)
        loaded = load_learner(Path(folder, "learner.npz"), own, *classes_beside(own))
    require(
        np.array_equal(game.play(loaded, 25), game.play(learner, 25)),
        "the loaded learner went another way. Keep all of its state in its attributes",
    )


def long_run(subject: Subject) -> None:
    """100,000 ill-conditioned rounds leave it finite, and its matrices positive definite"""
    dim = subject.kind.only_dim or 3
    # A learner that only mistakes teach needs many. For one that restarts after each, they cut the run short.
    lapses = 0.0002 if subject.kind.every_round else 0.02
    game = Game.usual(dim, LONG_RUN, lapses, scale=np.geomspace(1, 1e-3, dim))
    learner = subject.make(dim, horizon=LONG_RUN)
    game.follow(learner, 0, 200)
    watched = {path for path, lowest in _lowest_eigenvalues(learner).items() if lowest > 0}
    for start in range(0, LONG_RUN, LONG_RUN // 10):
        stop = start + LONG_RUN // 10
        with during(f"by round {stop:,}"):
            game.follow(learner, max(start, 200), stop)
            _admissible(learner)
            for path, lowest in _lowest_eigenvalues(learner).items():
                require(path not in watched or lowest > 0, f"{path} is no longer positive definite")


def _lowest_eigenvalues(learner: Learner) -> dict[str, float]:
    """For each symmetric matrix in its state, or stack of them, other than a reflection."""
    writer, lowest = Writer(strict=False), {}
    writer.encode(learner, "learner")
    for path, array in writer.arrays:
        if array.dtype.kind != "f" or array.ndim < 2 or not array.size or array.shape[-1] != array.shape[-2]:
            continue
        if not np.isfinite(array).all():
            lowest[path] = -np.inf
        elif abs(array - array.mT).max() <= 1e-6 * abs(array).max() and not np.allclose(
            array @ array, np.eye(array.shape[-1])
        ):
            lowest[path] = float(np.linalg.eigvalsh(array).min())
    return lowest


CLAUSES = (
    admissible, learns, seeds_repeat, predict_changes_nothing, blocks_match_rounds, needs_only_argmax,
    needs_no_constants, degenerate_sets, any_units, saves, long_run,
)  # fmt: skip

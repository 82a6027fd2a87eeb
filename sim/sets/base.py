"""The oracle contract: one action set, and a block of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from sim.core.arrays import Flags, Indices, Matrix, Vector, as_vector, require_finite
from sim.core.errors import InputError, RunError
from sim.core.kernels import ROUNDING, differs, inlined, vector_kernel
from sim.core.plugins import cause_of
from sim.core.state import stored

# Objectives (one for all, or one each), the round of each, the actions to stop at any departure
# from (or no rows), and the rows to write the answers to.
type Query = tuple[Matrix, Indices, Matrix, Matrix]

type Cuts = tuple[Matrix, Indices]  # Choices minus rivals, and the row that each belongs to.

NO_ROWS = np.empty((0, 0))


class Oracle(Protocol):
    def argmax(self, c: Vector) -> Vector:
        """An action x in the set that maximizes ⟨c, x⟩."""


@inlined
def scan_with(oracle: Callable[..., None], data: Any, query: Query, start: int, stop: int) -> int:
    """The loop inside every compiled `ActionSets.scan`. The oracle is told when the objective is new."""
    objectives, rounds, chosen, actions = query
    shared = len(objectives) == 1
    for row in range(start, stop):
        oracle(data, rounds[row], objectives[0 if shared else row], row == start or not shared, actions[row])
        if len(chosen) and differs(actions[row], chosen[row]):
            return row
    return stop


@vector_kernel
def note_cut(chosen: Vector, rival: Vector, cut: Vector) -> bool:
    """Write the choice minus a rival, without rounding dust. False if they are the same action."""
    count = 0
    for i in range(len(cut)):
        is_real = abs(chosen[i] - rival[i]) > ROUNDING * min(abs(chosen[i]), abs(rival[i]))
        cut[i] = chosen[i] - rival[i] if is_real else 0.0
        count += is_real
    return count > 0


class ActionSets(ABC):
    """The action sets of consecutive rounds."""

    people: Sequence[str] | None = None  # Who faces each set, where a log says so.
    hides_elements = False  # Whether actions are totals over links or the like, which are no coordinates.
    has_edges = False  # Whether `edges` is worth asking.

    def __init__(self, count: int, dim: int) -> None:
        self.count = count
        self.dim = dim
        self.rounds = np.arange(count)

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> ActionSet:
        if not 0 <= index < self.count:
            raise IndexError(index)
        return ActionSet(self, index)

    def original(self, index: int) -> Oracle:
        """A round's set as its world made it, for a user's code that knows more of it than `argmax`."""
        return self[index]

    def vet(self, index: int, action: Vector) -> None:
        """Refuse an action that is plainly not in a round's set."""
        if isinstance(offer := self.original(index), ActionSet):
            offer.vet(action)

    @abstractmethod
    def scan(self, query: Query, start: int, stop: int) -> int:
        """Answer rows `start` to `stop`. Return the first that departs from the chosen action, or `stop`."""

    def solve(self, objectives: Matrix, rounds: Indices) -> Matrix:
        """The best action in each of `rounds`, for one row of objectives or for a row each."""
        actions = np.empty((len(rounds), self.dim))
        self.scan((objectives, rounds, NO_ROWS, actions), 0, len(rounds))
        return actions

    def solve_with_errors(
        self, objectives: Matrix, rounds: Indices, level: float, rng: np.random.Generator
    ) -> Matrix:
        """As `solve`, with an independent error on each element: here, a log-normal factor on each weight."""
        return self.solve(objectives * np.exp(level * rng.standard_normal((len(rounds), self.dim))), rounds)

    def facets(self, rounds: Indices, chosen: Matrix) -> tuple[Matrix, Indices] | None:
        """All cuts a, with ⟨c, a⟩ ≥ 0 exactly when `chosen` is optimal, if the sets can list them.

        Each cut is the chosen action minus a rival, and comes with its position in `rounds`.
        """
        return None

    def edges(self, index: int, action: Vector) -> Matrix | None:
        """An action minus each of those next to it, if most of the action's facets can be found that way."""
        return None

    def neighbours(self, rounds: Indices, chosen: Matrix, objectives: Matrix, most: int) -> Cuts | None:
        """Cuts as from `facets`, if the sets can list the actions next to the best one, as for `solve`.

        The rivals of a round are that action and its neighbours: the `most` best that are not the choice,
        best first. All are feasible, whether or not the choice is optimal.
        """
        return None

    @property
    def kin(self) -> Hashable:
        """What blocks have in common that can be `joined`."""
        return self

    def joined(self, parts: Sequence[tuple[Self, Indices]]) -> tuple[ActionSets, Indices]:
        """Some rounds from each of several blocks of this kin, as rounds of one, to be asked all at once."""
        return self, np.concatenate([rounds for _, rounds in parts])

    @cached_property
    def option_counts(self) -> Indices:
        """The number of options in each round that lists them all, and zero in the others."""
        return np.zeros(self.count, np.int64)

    def forced(self) -> Flags:
        """The rounds with a single option."""
        return np.zeros(self.count, dtype=np.bool_)

    def unserved(self) -> Flags:
        """The rounds with no feasible action. They are forced, and their oracle answers zero."""
        return np.zeros(self.count, dtype=np.bool_)


@stored("action set", "sets", "index", version=2, by_constructor=True)
class ActionSet:
    """One round of a block, as an action set."""

    def __init__(self, sets: ActionSets, index: int = 0) -> None:
        self.sets = sets
        self.index = index

    def argmax(self, c: ArrayLike) -> Vector:
        """An action x in the set that maximizes ⟨c, x⟩."""
        objective = require_finite(as_vector(c, self.sets.dim, "the objective"), "the objective")
        return self.argmax_each(objective[None])[0]

    def argmax_each(self, objectives: Matrix) -> Matrix:
        """A best action for each row of objectives."""
        return self.sets.solve(objectives, np.array([self.index] * len(objectives)))

    def unrounded(self, action: Vector) -> Vector:
        """The set's own action, where it lists one that equals this in single precision. Otherwise this."""
        return action

    def vet(self, action: Vector) -> None:
        """Refuse an observed action that is plainly not in the set, whatever the objective."""

    def facets(self, action: Vector) -> Matrix | None:
        """Rows a, with every ⟨c, a⟩ ≥ 0 exactly when the action is optimal, if the set can list them."""
        listed = self.sets.facets(np.array([self.index]), action[None])
        return None if listed is None else listed[0]


@stored("oracles", "oracles", "dim", version=2, by_constructor=True)
class Oracles(ActionSets):
    """A user's sets, asked round by round. They need only `argmax`."""

    def __init__(self, oracles: Sequence[Oracle], dim: int) -> None:
        super().__init__(len(oracles), dim)
        self.oracles = oracles

    def original(self, index: int) -> Oracle:
        return self.oracles[index]

    def scan(self, query: Query, start: int, stop: int) -> int:
        objectives, rounds, chosen, actions = query
        for row in range(start, stop):
            objective = objectives[row if len(objectives) > 1 else 0]
            try:
                answer = self.oracles[rounds[row]].argmax(objective.copy())
                actions[row] = require_finite(as_vector(answer, self.dim, "its answer"), "its answer")
            except Exception as error:
                raise RoundError(int(rounds[row]), "oracle", error) from error
            if len(chosen) and differs(actions[row], chosen[row]):
                return row
        return stop

    def solve_with_errors(
        self, objectives: Matrix, rounds: Indices, level: float, rng: np.random.Generator
    ) -> Matrix:
        actions = np.empty((len(rounds), self.dim))
        for row, index in enumerate(rounds.tolist()):
            objective, each = objectives[row % len(objectives), None], self.oracles[index]
            if isinstance(each, ActionSet):
                actions[row] = each.sets.solve_with_errors(objective, np.array([each.index]), level, rng)
            else:
                actions[row] = super().solve_with_errors(objective, rounds[row, None], level, rng)
        return actions

    def facets(self, rounds: Indices, chosen: Matrix) -> tuple[Matrix, Indices] | None:
        return self._listed(rounds, lambda sets, own, row: sets.facets(own, chosen[row, None]))

    def neighbours(self, rounds: Indices, chosen: Matrix, objectives: Matrix, most: int) -> Cuts | None:
        def near(sets: ActionSets, own: Indices, row: int) -> Cuts | None:
            return sets.neighbours(own, chosen[row, None], objectives[row % len(objectives), None], most)

        return self._listed(rounds, near)

    def _listed(self, rounds: Indices, ask: Callable[[ActionSets, Indices, int], Cuts | None]) -> Cuts | None:
        """Only where every set is one of ours, and gives a list."""
        listed = []
        for row, index in enumerate(rounds.tolist()):
            each = self.oracles[index]
            if not isinstance(each, ActionSet) or not (found := ask(each.sets, np.array([each.index]), row)):
                return None
            listed.append(found[0])
        owners = np.arange(len(rounds)).repeat([len(cuts) for cuts in listed])
        return np.concatenate([np.empty((0, self.dim)), *listed]), owners

    @property
    def kin(self) -> Hashable:
        return Oracles

    def joined(self, parts: Sequence[tuple[Self, Indices]]) -> tuple[ActionSets, Indices]:
        sets = Oracles([each.oracles[index] for each, rounds in parts for index in rounds], self.dim)
        return sets, sets.rounds

    @cached_property
    def option_counts(self) -> Indices:
        return np.array(
            [
                each.sets.option_counts[each.index] if isinstance(each, ActionSet) else 0
                for each in self.oracles
            ]
        )

    def forced(self) -> Flags:
        return np.array(
            [isinstance(each, ActionSet) and each.sets.forced()[each.index] for each in self.oracles]
        )


class RoundError(RunError):
    """An oracle, a behaviour or a world failed on the round at `index` of its block."""

    def __init__(self, index: int, culprit: str, cause: Exception) -> None:
        passed_on = isinstance(cause, RoundError)
        super().__init__(str(cause) if passed_on else f"the {culprit} failed: {cause_of(cause)}")
        self.index = index


def not_in_set(cause: str) -> InputError:
    return InputError(f"the action is not in the set: {cause}")


def whole_numbers(values: Vector) -> Vector | None:
    """The values without a solver's rounding errors, if all are whole."""
    whole = np.rint(require_finite(values, "the action"))
    return whole if np.abs(values - whole).max(initial=0) <= 1e-5 else None


def require_oracle(action_set: Oracle) -> Oracle:
    if not hasattr(action_set, "argmax") or isinstance(action_set, np.ndarray):
        raise InputError(
            f"an action set needs a method argmax(c), and got {type(action_set).__name__}; "
            "for a list of options, use sim.Menu(options)"
        )
    return action_set


def as_action_set(action_set: Oracle, dim: int) -> ActionSet:
    return (
        action_set
        if isinstance(action_set, ActionSet)
        else ActionSet(Oracles([require_oracle(action_set)], dim))
    )

"""Features as formulas: from a sample's columns to the matrix that weights multiply."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from sim.core import limits
from sim.core.arrays import Indices, Matrix
from sim.core.errors import InputError, did_you_mean
from sim.core.memory import require_memory
from sim.data.logs.expressions import Expression, merged
from sim.data.logs.keys import LogKeys, split
from sim.data.logs.sample import Sample, plain, positions
from sim.data.readers.files import LARGEST

Term = list[Expression]  # Its factors, which are multiplied.


def terms_of(features: list[str], is_column: Callable[[str], Any]) -> list[Term]:
    """`a + b` is two terms, and `a:b` one of two factors. A column's own name is never taken apart."""

    def parts(text: str, mark: str) -> list[str]:
        return [text] if is_column(text) else split(text, mark)

    terms = [parts(term, ":") for feature in features for term in parts(feature, "+")]
    return [[Expression(text, bool(is_column(text))) for text in term] for term in terms]


def columns_in(terms: list[Term]) -> dict[str, bool]:
    """Those that the terms read, and whether each may hold text, as one side of `income:mode` may."""
    return merged(
        [
            {factor.column: True} if factor.column and len(term) > 1 else factor.columns
            for term in terms
            for factor in term
        ]
    )


class Factor:
    """Numbers, or a category with a column for each of its levels."""

    def __init__(
        self, expression: Expression, sample: Sample, keys: LogKeys, is_constant: bool = False
    ) -> None:
        self.expression, column = expression, expression.column
        self.item_name = keys.item_name
        self.is_item = column == keys.item_name and (is_constant or column not in sample.values)
        is_text = column in sample.values and sample.values[column].dtype.kind != "f"
        self.levels: list[str] = []
        if self.is_item:  # In the order of their popularity, which neither the rows' order nor codes change.
            wins = sample.rows.groupby("item", observed=True)["amount"].sum()
            self.levels = self.labels = sorted(wins.index, key=lambda name: (-wins[name], plain(name)))
        elif is_text or expression.is_category:
            self.levels = [_level(each) for each in sorted(self._cells(sample).unique())]
            self.labels = [f"{column or expression.text}={level}" for level in self.levels]
        else:
            width = 1 if column else self._evaluate(sample).shape[1]
            self.labels = [
                expression.text + (f"[{index + 1}]" if width > 1 else "") for index in range(width)
            ]

    def _evaluate(self, sample: Sample) -> Matrix:
        values = sample.values
        if self.item_name in self.expression.columns and self.item_name not in values:
            values = values.assign(**{self.item_name: sample.rows["item"]})
        return self.expression.evaluate(values)

    def _cells(self, sample: Sample) -> pd.Series:
        if column := self.expression.column:
            return sample.rows["item"] if self.is_item else sample.values[column]
        return pd.Series(self._evaluate(sample)[:, 0])

    def matrix(self, sample: Sample) -> Matrix:
        if not self.levels:
            return self._evaluate(sample)
        codes, cells = pd.factorize(self._cells(sample), use_na_sentinel=False)
        places = positions(map(_level, cells), self.levels)
        for unknown in cells[places < 0][:1]:
            advice = did_you_mean(_level(unknown), self.levels)
            cause = f"the fit has not met '{_level(unknown)}' in {self.expression.text}. {advice}"
            raise sample.error(places[codes] < 0, cause)
        return np.eye(len(self.levels))[places[codes]]


def _level(cell: Any) -> str:
    return cell if isinstance(cell, str) else f"{cell:.15g}"


class Design:
    """A category gets a column for every level, so that no estimate depends on which is the reference.

    Where only their differences can be known, `names` and `contrast` give them against the reference.
    """

    def __init__(self, sample: Sample, keys: LogKeys) -> None:
        self.keys = keys
        terms = terms_of(keys.features, sample.values.__contains__)
        self.terms = [[Factor(each, sample, keys) for each in term] for term in terms]
        if keys.constants:
            self.terms.append([Factor(Expression(keys.item_name, is_column=True), sample, keys, True)])
        self.width = sum(int(np.prod([len(factor.labels) for factor in term])) for term in self.terms)
        if self.width > limits.LOG_FEATURES:
            raise InputError(
                f"these features make {self.width:,} weights; {limits.LOG_FEATURES:,} may be fitted"
            )
        require_memory(32 * self.width * len(sample.rows), f"{self.width:,} weights", " for so long a log")
        self.columns: list[str] = []
        self.names: list[str] = []
        pairs = [pair for term in self.terms for pair in self._name(term, sample)]
        if not pairs:
            raise InputError("with one alternative and no features, there is nothing to learn")
        self.shown: Indices = np.array([column for column, _ in pairs])  # The column of each name.
        self.contrast = np.zeros((len(pairs), self.width))
        for row, (column, base) in enumerate(pairs):
            self.contrast[row, [column, base]] = (1, -1) if base != column else 1

    def _name(self, term: list[Factor], sample: Sample) -> list[tuple[int, int]]:
        """Name a term's columns. Returns each that is shown, with that of its reference or else itself."""
        cells = list(product(*(range(len(factor.labels)) for factor in term)))
        places = {cell: len(self.columns) + index for index, cell in enumerate(cells)}
        self.columns += [":".join(f.labels[i] for f, i in zip(term, cell, strict=True)) for cell in cells]
        if (axis := self._relative_factor(term, sample)) is None:
            self.names += self.columns[-len(cells) :]
            return [(place, place) for place in places.values()]
        factor, base = term[axis], 0
        if factor.is_item and (reference := self.keys.reference):
            (base,) = positions([reference], factor.levels)
            if base < 0:
                raise InputError(
                    f"there is no alternative '{reference}'. {did_you_mean(reference, factor.levels)}"
                )
        shown = [cell for cell in cells if cell[axis] != base]
        self.names += [f"{self.columns[places[cell]]} (vs {factor.levels[base]})" for cell in shown]
        return [(places[cell], places[(*cell[:axis], base, *cell[axis + 1 :])]) for cell in shown]

    def _relative_factor(self, term: list[Factor], sample: Sample) -> int | None:
        """The category whose columns add up to something that all options share, or to another term."""
        categories = sorted((not each.is_item, axis) for axis, each in enumerate(term) if each.levels)
        if not categories or self.keys.form == "baskets":
            return None
        axis = categories[0][1]
        rest = term[:axis] + term[axis + 1 :]
        if not rest or _texts(rest) in map(_texts, self.terms):
            return axis
        others = _product(rest, sample)
        return axis if (others == others[sample.starts[sample.owners]]).all() else None

    def matrix(self, sample: Sample) -> Matrix:
        matrix = np.hstack([_product(term, sample) for term in self.terms])
        if not max(matrix.max(), -matrix.min()) <= LARGEST:
            wrong = ~(np.abs(matrix) <= LARGEST)
            raise sample.error(
                wrong.sum(axis=1) > 0,
                f"{self.columns[np.argwhere(wrong)[0, 1]]} is not a finite number here. "
                "Leave such rows out with `where` (--where), or change the formula",
            )
        return matrix


def _texts(term: list[Factor]) -> set[str]:
    return {factor.expression.text for factor in term}


def _product(term: list[Factor], sample: Sample) -> Matrix:
    matrix = term[0].matrix(sample)
    for factor in term[1:]:
        matrix = (matrix[:, :, None] * factor.matrix(sample)[:, None]).reshape(len(matrix), -1)
    return matrix

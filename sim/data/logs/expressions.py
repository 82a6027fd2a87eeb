"""Arithmetic on a table's columns, as analysts type it.

Formulaic evaluates it, and would run any Python. So it is never given a user's text: only code that is
written here, from the few kinds of syntax that are allowed.
"""

import ast
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
lazy import formulaic

from sim.core.arrays import Matrix
from sim.core.errors import InputError, did_you_mean
from sim.data.logs.sample import positions
from sim.data.readers.cells import WORDS

LONGEST = 1000
FUNCTIONS = ("log", "log10", "log2", "log1p", "exp", "sqrt", "abs", "minimum", "maximum")
TRANSFORMS = ("I", "center", "scale", "poly", "bs", "cr")  # Formulaic's own.
_ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**", ast.Mod: "%"}
_ORDERS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}


class Expression:
    def __init__(self, text: str, is_column: bool = False) -> None:
        self.text = text
        self.columns: dict[str, bool] = {}  # Those that it reads, and whether each may hold text.
        self._quoted: list[str] = re.findall("`(.+?)`", text)
        self._lists: list[list[Any]] = []
        self._spec: Any = None
        self.is_category = False
        if is_column:
            self._code = self._column(text)
            return
        try:
            if len(text) > LONGEST:
                raise SyntaxError(f"it is longer than {LONGEST:,} characters")
            source = re.sub("`(.+?)`", lambda found: f"__{self._quoted.index(found[1])}", text.strip())
            # As in pandas, & and | bind less tightly than comparisons do.
            source = re.sub(r"""('[^']*'|"[^"]*")|&+|\|+""", _as_word, source)
            match tree := ast.parse(source, mode="eval").body:
                case ast.Call(ast.Name("C"), [inner], []):
                    self.is_category, self._code = True, self._written(inner, may_be_text=True)
                case ast.Set([inner]):
                    self._code = self._written(inner)
                case _:
                    self._code = self._written(tree)
        except (SyntaxError, ValueError, RecursionError, OverflowError) as error:
            cause = re.sub(r"\b__\d+\b", self._as_quoted, str(getattr(error, "msg", error)))
            raise InputError(f"cannot read the formula '{text:.200}': {cause}") from None

    def _as_quoted(self, stand_in: re.Match[str]) -> str:
        place = int(stand_in[0][2:])
        return f"`{self._quoted[place]}`" if place < len(self._quoted) else stand_in[0]

    @property
    def column(self) -> str | None:
        """The column, if this is no more than one."""
        return next(iter(self.columns)) if self._code == "x0" else None

    def _column(self, name: str, may_be_text: bool = False) -> str:
        self.columns[name] = self.columns.get(name, True) and may_be_text
        return f"x{list(self.columns).index(name)}"

    def _written(self, node: ast.expr, may_be_text: bool = False) -> str:
        write = self._written
        match node:
            case ast.Name(name) if re.fullmatch(r"__\d+", name) and int(name[2:]) < len(self._quoted):
                return self._column(self._quoted[int(name[2:])], may_be_text)
            case ast.Name() | ast.Attribute(ast.Name()):  # price.bus is a column's name.
                return self._column(ast.unparse(node), may_be_text)
            case ast.Constant(int() | float() as value):
                return f"np.float64({float(value)!r})"
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return f"({'-' * isinstance(sign, ast.USub)}{write(operand)})"
            case ast.UnaryOp(_, operand):
                return f"(1.0 * ({write(operand)} == 0))"
            case ast.BinOp(left, operator, right) if type(operator) in _ARITHMETIC:
                return f"({write(left)} {_ARITHMETIC[type(operator)]} {write(right)})"
            case ast.BoolOp(operator, values):
                joint = " & " if isinstance(operator, ast.And) else " | "
                return f"(1.0 * ({joint.join(f'({write(value)} != 0)' for value in values)}))"
            case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.In() | ast.NotIn() as test], [right]) if (
                isinstance(right, ast.Constant | ast.List | ast.Tuple | ast.Set)
            ):
                self._lists.append([ast.literal_eval(each) for each in getattr(right, "elts", [right])])
                among = f"among({write(left, may_be_text=True)}, {len(self._lists) - 1})"
                return among if isinstance(test, ast.Eq | ast.In) else f"(1.0 - {among})"
            case ast.Compare(left, tests, others) if all(type(test) in _ORDERS for test in tests):
                sides = [write(side) for side in (left, *others)]
                steps = zip(sides, tests, sides[1:], strict=False)
                return f"(1.0 * ({' & '.join(f'({a} {_ORDERS[type(t)]} {b})' for a, t, b in steps)}))"
            case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("np"), name), arguments, keywords):
                return self._call(name, arguments, keywords)
        raise SyntaxError(f"a formula may not hold {ast.unparse(node):.60}")

    def _call(self, name: str, arguments: list[ast.expr], keywords: list[ast.keyword]) -> str:
        if name in FUNCTIONS and not keywords and len(arguments) == getattr(np, name).nin:
            return f"np.{name}({', '.join(map(self._written, arguments))})"
        if name not in TRANSFORMS or not arguments:
            known = [*FUNCTIONS, *TRANSFORMS]
            raise SyntaxError(
                f"{name} does not take these arguments"
                if name in known
                else f"there is no function '{name}' here. {did_you_mean(name, known)}".rstrip(".")
            )
        written = [self._written(arguments[0])]
        for key, size in [(None, each) for each in arguments[1:]] + [(k.arg, k.value) for k in keywords]:
            count = size.value if isinstance(size, ast.Constant) else None
            if key not in (None, "df", "degree") or count not in range(1, 31):
                raise SyntaxError(f"{name} takes a column, and then a `df` or a `degree` from 1 to 30")
            written.append(f"{key}={count!r}" if key else repr(count))
        return f"{name}({', '.join(written)})"

    def evaluate(self, values: pd.DataFrame) -> Matrix:
        """One column or, for a spline, several. Knots and centres are those of the first table evaluated."""
        if self.column:
            return values[self.column].to_numpy(float)[:, None]
        frame = pd.DataFrame({f"x{i}": values[name] for i, name in enumerate(self.columns)}, values.index)
        context = {"among": self._among, "ones": np.ones(len(frame))}
        code = self._code if self.columns else f"ones * {self._code}"
        try:
            with np.errstate(all="ignore"):
                spec = self._spec or formulaic.ModelSpec(
                    formulaic.Formula(f"0 + I({code})"), output="numpy", na_action="ignore"
                )
                matrix = spec.get_model_matrix(frame, context=context)
        except formulaic.errors.FormulaicError as error:
            raise InputError(f"cannot work out '{self.text}': {error.__cause__ or error}") from None
        self._spec = matrix.model_spec
        return np.asarray(matrix, float)

    def _among(self, column: Any, listed: int) -> Any:
        wanted = self._lists[listed]
        if isinstance(getattr(column, "dtype", None), pd.CategoricalDtype):
            return 1.0 * (positions(column, wanted) >= 0)
        return (
            1.0 * pd.Series(column).isin(pd.to_numeric(list(map(_number_text, wanted)), "coerce")).to_numpy()
        )


def _number_text(value: Any) -> str:
    """Yes and no are read from a table as 1 and 0."""
    return WORDS.get(str(value).lower(), str(value))


def _as_word(found: re.Match[str]) -> str:
    return found[1] or (" and " if "&" in found[0] else " or ")


def merged(uses: list[Mapping[str, bool]]) -> dict[str, bool]:
    """The columns of several expressions. One may hold text only if all of them allow it."""
    return {name: all(use.get(name, True) for use in uses) for each in uses for name in each}

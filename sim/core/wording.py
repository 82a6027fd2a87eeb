"""How numbers and names are written, and the colour of each learner, wherever they are shown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import isfinite
from numbers import Integral
from typing import Any

# From Okabe and Ito's, Paul Tol's and IBM's colour-blind palettes. All show on black and on white.
_OWN_COLOURS = {
    "bayes": "#D55E00",
    "ogd": "#56B4E9",
    "ons": "#009E73",
    "metagrad": "#CC79A7",
    "corectron": "#0072B2",
    "rvm": "#E69F00",
    "ellipsoid": "#999933",
    "centroid": "#AA4499",
    "circle": "#44AA99",
    "mwu": "#CC6677",
}
# Those least like the usual learners' come first.
_SPARE_COLOURS = ("#785EF0", "#999933", "#882255", "#117733", "#AA4499", "#DDCC77", "#44AA99", "#CC6677")
NO_OPERATOR = "no operator"


@dataclass(frozen=True)
class TextTable:
    """A table, ready to be set."""

    headings: list[str]
    rows: list[list[str]]
    text_columns: int  # The columns that come before the numbers.
    caption: str


def percent(share: float) -> str:
    """Never 0% for something, nor 100% for less than all."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def colours_of(learners: Iterable[str]) -> dict[str, str]:
    """A built-in learner's name always has the same colour. Other names take those left, in order."""
    names = list(dict.fromkeys(learners))
    taken = {_OWN_COLOURS.get(name) for name in names}
    free = [each for each in dict.fromkeys((*_SPARE_COLOURS, *_OWN_COLOURS.values())) if each not in taken]
    others = [name for name in names if name not in _OWN_COLOURS]
    given = _OWN_COLOURS | {name: free[index % len(free)] for index, name in enumerate(others)}
    return {name: given[name] for name in names}


def null_text(key: str) -> str:
    """What tables, figures and headings call a swept key's null."""
    return NO_OPERATOR if key == "operator" else "none"


def printable(text: object) -> str:
    """Control characters are spelt out, so that no name can move the cursor or colour the screen."""
    text = str(text)
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() or each == "\xa0" else ascii(each)[1:-1] for each in text)


def number(value: Any, digits: int = 3) -> str:
    """About so many significant digits. Empty for a value that does not exist."""
    if value is None or not isfinite(value):
        return ""
    if not value or isinstance(value, Integral) or 10 ** (digits - 1) <= abs(value) < 1e7:
        return f"{value:z,.0f}"
    return f"{value:#.{digits}g}".rstrip(".") if 1e-3 <= abs(value) < 1e7 else f"{value:.{digits - 1}e}"


def with_margin(mean: Any, margin: Any, sign: str = "±") -> str:
    """The margin has the mean's decimals, or more if it would otherwise vanish. One of zero is left out."""
    text = number(mean)
    if not number(margin) or margin <= 1e-9 * abs(mean):
        return text
    spread = f"{margin:,.{len(text.partition('.')[2])}f}"
    if "e" in text or margin >= 1e7 or not spread.strip("0."):
        spread = number(margin, 1 if margin < 1 else 2)
    return f"{text} {sign} {spread}"


def aligned(figures: Sequence[tuple[float, float]]) -> list[str]:
    """Means with their margins, all with the decimals of the one that needs most. Zero and 1e9 stay."""
    texts = [with_margin(mean, margin) for mean, margin in figures]
    plain = [part for text in texts if "e" not in text for part in text.split(" ± ")]
    decimals = max((len(part.partition(".")[2]) for part in plain), default=0)
    return [
        text
        if "e" in text or text == "0"
        else " ± ".join(f"{each:z,.{decimals}f}" for each in pair[: 1 + ("±" in text)])
        for text, pair in zip(texts, figures, strict=True)
    ]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def inert(text: Any) -> Any:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""
    return f"'{text}" if isinstance(text, str) and text.startswith(tuple("=+-@\t\r")) else text

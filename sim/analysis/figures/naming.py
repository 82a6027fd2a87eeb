"""What a figure calls things, and the order in which it has the learners."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from textwrap import fill
from typing import Any

from matplotlib.mathtext import MathTextParser

from sim.analysis.comparison import label_text, short_names
from sim.analysis.crosstab import in_words
from sim.analysis.labels import Labels, text_and_mathematics
from sim.core.errors import InputError
from sim.core.wording import NO_OPERATOR, printable
from sim.metrics.columns import title_of


def literal(text: object, width: int = 40) -> str:
    """Users' text, wrapped, and kept from being read as mathematics."""
    return fill(printable(text), width, max_lines=4, placeholder="…").replace("$", r"\$")


@dataclass
class Naming:
    """Every text that it gives is ready for Matplotlib."""

    labels: Labels = field(default_factory=dict)
    learners: Sequence[str] = ()

    def __post_init__(self) -> None:
        self.labels = {name: _with_mathematics(text) for name, text in self.labels.items()}

    def text(self, name: str, usual: str | None = None, width: int = 30) -> str:
        usual = name if usual is None else usual
        return self.labels.get(name, self.labels.get(usual, literal(usual, width)))

    def column(self, name: str) -> str:
        return self.labels.get(name, self.labels.get(title_of(name), literal(title_of(name, with_unit=True))))

    def value(self, key: str, value: Any, width: int = 30) -> str:
        return self.text(label_text(value), in_words(key, label_text(value)), width)

    def point(self, labels: Mapping[str, Any], width: int = 36) -> str:
        """A sweep point, with a line for each key if one line would be too long."""
        parts = []
        for key, short in short_names(list(labels)).items():
            value = self.value(key, labels[key], width)
            is_plain = value == NO_OPERATOR or label_text(labels[key]) in self.labels
            parts.append(value if is_plain else f"{self.text(key, short)}={value}")
        return (", " if len(", ".join(parts)) <= width else "\n").join(parts)


def _with_mathematics(label: str) -> str:
    parts = text_and_mathematics(printable(label))
    for formula in parts[1::2]:
        try:
            MathTextParser("path").parse(formula)
        except ValueError as error:
            cause = str(error).strip().splitlines()[-1]
            raise InputError(f"labels: Matplotlib cannot set {formula}: {cause}") from None
    return "".join(part if at % 2 else part.replace("$", r"\$") for at, part in enumerate(parts))

"""The user's own text for learners, keys, swept values and columns, in tables and figures alike."""

import re
from collections.abc import Mapping
from typing import Any

from sim.analysis.comparison import label_text, short_names
from sim.analysis.crosstab import in_words
from sim.analysis.outcomes import outcome_names
from sim.analysis.view import ResultsView
from sim.core.errors import InputError
from sim.metrics.columns import COLUMNS, title_of

Labels = dict[str, str]
MOST_NAMED = 20


def checked_labels(results: ResultsView, given: Mapping[Any, str] | None) -> Labels:
    """A name may also be given as it is shown. One set of labels serves every part of a study."""
    if not given:
        return {}
    if not isinstance(given, Mapping):
        raise InputError('labels must give each name its text, as in {"ogd": "OGD"}')
    tables = results.tables.whole
    values = [(key, label_text(point.get(key))) for key in tables.columns for point in tables.labels]
    columns = [*COLUMNS, "round", "time", *outcome_names(results)]
    known = {
        "learners": results.study["learners"],
        "swept keys": results.swept,
        "swept values": list(dict.fromkeys(in_words(key, value) for key, value in values)),
    }
    names = {name for listed in known.values() for name in listed} | {value for _, value in values}
    names |= {*short_names(results.swept).values(), *columns, *map(title_of, columns)}
    labels = {tables.columns.get(name) or label_text(name): str(text) for name, text in given.items()}
    for name in (name for name in labels if name not in names):
        choices = "".join(f"the {kind} ({_some(listed)}), " for kind, listed in known.items() if listed)
        raise InputError(
            f"labels: nothing is called '{name}'. Choose from {choices}or a column such as shortfall"
        )
    return labels


def _some(names: list[str]) -> str:
    return ", ".join(names[:MOST_NAMED] + ["..."] * (len(names) > MOST_NAMED))


def text_and_mathematics(label: str) -> list[str]:
    """Text at the even places, and $...$ at the odd ones."""
    return re.split(r"(\$[^$]+\$)", label)

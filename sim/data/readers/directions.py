"""Which way the links of a table run, in the spellings of GMNS, Gephi, OpenStreetMap, GIS and pgRouting."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

lazy from sim.data.readers.sheets import folded
lazy from sim.data.readers.tables import Table

Link = dict[str, Any]

AHEAD, BACK, BOTH, SHUT = (True, False), (False, True), (True, True), (False, False)
_YES, _NO = ("1", "true", "t", "yes", "y", "x"), ("0", "false", "f", "no", "n")
_WORDS = {
    **dict.fromkeys(("directed", "forward", "ft", "ab", "oneway", "one_way", "->"), AHEAD),
    **dict.fromkeys(("backward", "reverse", "reversed", "tf", "ba", "-1", "<-"), BACK),
    **dict.fromkeys(("undirected", "mutual", "both", "b", "twoway", "two_way", "bidirectional", "<->"), BOTH),
}
_IS_ONE_WAY = _WORDS | dict.fromkeys(_YES, AHEAD) | dict.fromkeys(_NO, BOTH)
_IS_TWO_WAY = _WORDS | dict.fromkeys(_YES, BOTH) | dict.fromkeys((*_NO, ""), AHEAD)
# These describe a street, whose two directions may each have a row, as they have in OSMnx's tables.
_OF_STREETS = {
    **dict.fromkeys(("oneway", "one_way", "is_oneway", "is_one_way"), _IS_ONE_WAY | {"": BOTH}),
    **dict.fromkeys(("twoway", "two_way", "is_two_way", "both_ways", "bidirectional", "bidir"), _IS_TWO_WAY),
}
_OF_LINKS = {"directed": _IS_ONE_WAY, "is_directed": _IS_ONE_WAY, "undirected": _IS_TWO_WAY}
# These names have other uses, such as a bearing or a class of road.
_PERHAPS = {
    **dict.fromkeys(("dir", "direction", "dir_flag"), _WORDS | {"1": AHEAD, "0": BOTH}),
    "type": {word: _WORDS[word] for word in ("directed", "undirected", "mutual")},
}
_SIDED = re.compile(r"(ab|ba|reverse)_(.+)|(.+)_(ab|ba)")


def directed_links(
    table: Table, ends: list[tuple[Any, Any]], links: list[Link]
) -> Iterator[tuple[int, bool, Link]]:
    """Each link's row, whether it runs against that row, and its attributes. Those that do come last."""
    names = dict.fromkeys(name for link in links for name in link)
    sided = {name: match for name in names if (match := _SIDED.fullmatch(name))}
    column, ways = _ways(table, BOTH if "reverse_cost" in sided else AHEAD)
    listed = _listed_twice(ends, ways) if column in _OF_STREETS else set()
    for back in (False, True):
        for row, link in enumerate(links):
            if not ways[row][back] or (
                back and ways[row] == BOTH and (row in listed or len({*ends[row]}) < 2)
            ):
                continue
            own = link | {
                match[2] or match[3]: link[name]
                for name, match in sided.items()
                if name in link and back == ((match[1] or match[4]) != "ab")
            }
            cost = own.get("cost")
            # For pgRouting, a negative cost says that there is no such link.
            if "reverse_cost" not in sided or not (
                (back and "reverse_cost" not in link) or (isinstance(cost, int | float) and cost < 0)
            ):
                yield row, back, own


def _ways(table: Table, usual: tuple[bool, bool]) -> tuple[str, list[tuple[bool, bool]]]:
    """The column that gives directions, if any, and whether each row runs ahead and back."""
    for column, meanings in (_OF_LINKS | _OF_STREETS | _PERHAPS).items():
        if not table.first_of(column):
            continue
        codes, words = table.labels(column)
        spelt = [folded(word) for word in words]
        if not any(spelt):
            continue
        if {"b", "ft", "tf"} & set(spelt) & meanings.keys():  # In GIS, F is from the start, and T towards it.
            meanings = meanings | {"f": AHEAD, "t": BACK, "n": SHUT, "": BOTH}
        if column in _PERHAPS and not _gives_directions(set(spelt), meanings):
            continue
        for code, word in enumerate(spelt):
            if word not in meanings:
                cause = f"'{words[code]:.40}' is no direction; write forward, backward or both"
                raise table.error(int((codes == code).argmax()), column, cause)
        return column, [meanings[spelt[code]] for code in codes.tolist()]
    return "", [usual] * len(table)


def _gives_directions(words: set[str], meanings: dict[str, tuple[bool, bool]]) -> bool:
    """A whole word shows that a column is about directions. Short codes do so only if all are known."""
    return words - {""} <= meanings.keys() or any(len(word) > 2 for word in words & meanings.keys())


def _listed_twice(ends: list[tuple[Any, Any]], ways: list[tuple[bool, bool]]) -> set[int]:
    """The two-way rows whose other direction has a row too, if that is the table's habit."""
    rows = [row for row, way in enumerate(ways) if way == BOTH]
    left, paired = Counter(ends[row] for row in rows), set()
    for row in rows:
        if left[ends[row][::-1]]:
            left[ends[row][::-1]] -= 1
            paired.add(row)
    return paired if 2 * len(paired) > len(rows) else set()

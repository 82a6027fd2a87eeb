"""Which attribute of the links holds their costs, where the user has not said."""

import re
from collections.abc import Iterable, Sequence

from sim.core.errors import InputError

USUAL_COSTS = ("cost", "free_flow_time", "travel_time", "time", "weight", "length")
_UNIT = re.compile(
    r"[(\[].*[)\]]|[ _](in[ _])?"
    r"(s|secs?|seconds|mins?|minutes|h|hrs?|hours|m|met(er|re)s|km|mi|miles|ft|feet|usd|eur|gbp)$"
)


def usual_column(known: Iterable[object], usual: Sequence[str], source: str) -> str | None:
    """The attribute with the first of the `usual` names, with or without a unit.

    One such as `cost_am` may or may not be meant, so it is neither taken nor passed over.
    """
    columns = list(map(str, known))
    for name in usual:
        plain = name.replace("_", "")
        among_words = re.compile(rf"(?<![a-z]){name.replace('_', '[ _-]?')}s?(?![a-z])")
        found = [each for each in columns if each.casefold() == name] or [
            each for each in columns if re.sub(r"[\W_]", "", _UNIT.sub("", each.casefold())) == plain
        ]
        if len(found) == 1:
            return found[0]
        if doubtful := found or [each for each in columns if among_words.search(each.casefold())]:
            examples = " or ".join(f"`cost: {each}`" for each in doubtful[:3])
            raise InputError(f"{source}: say which attribute holds the costs, as in {examples}")
    return None

"""A fit, as users hold it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numpy as np

from sim.core.errors import InputError
from sim.data.logs.sample import Sample
from sim.fitting.fitted import FittedModel
from sim.fitting.online import Online
from sim.fitting.storage import read_fit, save_fit
from sim.fitting.summary import as_text, topics

REPEATS = 10  # Fewer situations may recur by chance.


class Fit(FittedModel):
    """A fitted model that can be printed, saved and added to, with the online learners' figures beside it."""

    replay: Callable[[], Online] | None = None  # Set by whoever can run the online learners.

    @property
    def hit_rate(self) -> dict[str, float]:
        """The share of choices that each online learner foresaw. Asking for it replays the log."""
        online = self._replayed()
        return (
            {name: np.nan if rate is None else rate for name, rate in online.hit_rate.items()}
            if online
            else {}
        )

    @property
    def contradicted_at(self) -> int | None:
        """The first choice that no objective explains together with those before it, as the replay finds."""
        return online.contradicted_at if (online := self._replayed()) else None

    def _replayed(self) -> Online | None:
        self.online = self.online or (self.replay() if self.replay else None)
        return self.online

    def update(self, more: Any, **keys: Any) -> Self:
        """Become the fit of the log followed by `more`, as if they had been one."""
        sample = self.model.sample.followed_by(self._read(more, keys, observed=True, optional=()))
        _refuse_repeats(sample, len(self.model.sample))
        self.__dict__ = Fit(self.model.of(sample), self.options).__dict__
        return self

    def save(self, path: str | Path) -> Path:
        """To a file or, if `path` is a folder or has no suffix, to fit.zip in that folder."""
        return save_fit(self, Path(path).expanduser())

    def __repr__(self) -> str:
        return as_text(topics(self))


def _refuse_repeats(sample: Sample, earlier: int) -> None:
    """A table that is added again, or a later export of the whole log, would count the same choices twice."""
    fewer, more = sorted(np.split(sample.fingerprints(), [earlier]), key=len)
    if len(fewer) >= REPEATS and np.isin(fewer, more).all():
        raise InputError(
            f"the fit already holds {len(fewer):,} of this table's situations, with the same ids, values and "
            "choices. Add only what is new, or fit the whole log afresh"
        )


def load_fit(path: str | Path) -> Fit:
    """The fit that `save` or `oilo fit` wrote, from its file or its folder."""
    return read_fit(Path(path).expanduser(), Fit)


def require_room(fit: Fit, path: Path) -> None:
    """Refuse to take the place of another fit. The same one may be made again."""
    if path.exists():
        there = load_fit(path)
        if there.model.columns != fit.model.columns or not np.allclose(
            there.estimate.weights, fit.estimate.weights, 1e-6, 0
        ):
            raise InputError(
                f"{path.parent} holds another fit. Nothing there was changed. Choose another folder or, "
                f"to add new rows to that fit, use --from {path.parent}"
            )

"""A table of what was on offer, joined to receipts that list only what was bought."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from sim.core.arrays import Indices
from sim.core.memory import require_memory
from sim.data.logs.keys import LogKeys
from sim.data.logs.long import codes_in, distinct, spellings
from sim.data.logs.sample import positions
from sim.data.logs.situations import Situations
from sim.data.readers.sheets import folded
from sim.data.readers.tables import read_table


class ShelfTable:
    """An *offer* is one product at one visit. Each has its visit in `owners`, and its row in `places`.

    The tables are joined on the columns that both have and that hold for a whole visit, such as the day.
    """

    def __init__(self, receipts: Situations, keys: LogKeys) -> None:
        self.receipts, product = receipts, str(keys.alternative)
        self.table = table = read_table(keys.shelf, [product, str(keys.price)])
        table.source = table.source if isinstance(keys.shelf, Path) else "the shelf"
        self.rows = Situations(table, LogKeys.model_construct(), may_skip=False)
        own = {folded(name or "") for name in (product, keys.price, keys.chosen, keys.available, "")}
        self.joints = [name for name in table.header if folded(name) not in own and self._is_joint(name)]
        visits, shelves = self._occasions()
        codes, self.names = distinct(self.rows, product)
        for row in np.flatnonzero(pd.Index(shelves * len(self.names) + codes).duplicated())[:1]:
            within = f"for one {' and '.join(self.joints)}" if self.joints else "and does not say when"
            raise table.error(int(row), product, f"the shelf lists this product twice {within}")
        require_memory(
            100 * len(visits) * int(np.bincount(shelves).max()), "so many visits to so long a shelf"
        )
        receipts.reject(receipts.first_rows[~np.isin(visits, shelves)], None, self._unmatched)
        ours, theirs = (pd.DataFrame({"on": each}).reset_index() for each in (visits, shelves))
        self.owners, self.places = ours.merge(theirs, on="on")[["index_x", "index_y"]].to_numpy().T
        self.products = codes[self.places]

    def _is_joint(self, column: str) -> bool:
        receipts = self.receipts
        if not receipts.table.first_of(column):
            return False
        codes = codes_in(receipts.table, column, spellings(receipts.table.labels(column)[1]))
        return bool((codes == codes[receipts.first_rows][receipts.of_row]).all())

    def _occasions(self) -> list[Indices]:
        """A code for each visit and for each row of the shelf, equal where they agree on every joint."""
        receipts, occasions = self.receipts, np.zeros(self.receipts.count + len(self.table), np.int64)
        for column in self.joints:
            ours = np.array(receipts.table.words(column), object)[receipts.first_rows]
            codes, words = pd.factorize(np.append(ours, self.table.words(column)))
            days = [re.sub(r"[ T]00:00(:00(\.0+)?)?$", "", word) for word in words]  # Midnight is its day.
            occasions = pd.factorize(occasions * (len(days) + 1) + positions(days, spellings(days))[codes])[0]
        return np.split(occasions, [receipts.count])

    def _unmatched(self, row: int) -> str:
        ours, theirs = (
            ", ".join(f"{column} '{table.words(column)[at]}'" for column in self.joints)
            for table, at in ((self.receipts.table, row), (self.table, 0))
        )
        return f"the shelf has no prices for {ours}. Its first are for {theirs}"

    def offers_of(self, visits: Indices, products: Indices, names: list[str]) -> Indices:
        """The offer of each of some products, by their `names`, at its visit; or −1."""
        own, size = positions(names, self.names)[products], len(self.names)
        found = pd.Index(self.owners * size + self.products).get_indexer(visits * size + own)
        return np.where(own < 0, -1, found)

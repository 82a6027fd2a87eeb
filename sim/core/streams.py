"""Named random streams."""

from hashlib import blake2b

import numpy as np


class Streams:
    """One generator per name, seeded by the name alone.

    Give each quantity its own stream and draw it round by round, along the first axis. Then no
    result depends on the block size, or on what else the run draws.
    """

    def __init__(self, *path: object) -> None:
        self._path = path
        self._generators: dict[str, np.random.Generator] = {}

    def within(self, *names: object) -> Streams:
        return Streams(*self._path, *names)

    def seed(self, name: str) -> int:
        return int.from_bytes(blake2b(repr((*self._path, name)).encode(), digest_size=16).digest())

    def __getitem__(self, name: str) -> np.random.Generator:
        if name not in self._generators:
            self._generators[name] = np.random.default_rng(self.seed(name))
        return self._generators[name]

"""A clock that can be halted, for the time that a study has spent on its rounds."""

from time import perf_counter


class Stopwatch:
    def __init__(self) -> None:
        # One value, since another thread may read it: the seconds banked, and since when it has run.
        self._state: tuple[float, float | None] = 0.0, perf_counter()

    @property
    def seconds(self) -> float:
        banked, since = self._state
        return banked if since is None else banked + perf_counter() - since

    @seconds.setter
    def seconds(self, seconds: float) -> None:
        self._state = seconds, None if self._state[1] is None else perf_counter()

    def halt(self, halted: bool = True) -> None:
        self._state = self.seconds, None if halted else perf_counter()

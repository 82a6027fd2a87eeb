"""The errors that users see as a message rather than as a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The user's input is wrong. The message names the file, the place and the cause."""


class RowError(InputError):
    """A fault in some `lines` of a table, without which the rest may be read. The message names the first."""

    def __init__(self, message: str, lines: Iterable[int] = ()) -> None:
        super().__init__(message)
        self.lines = lines


class RunError(RuntimeError):
    """A run cannot go on. It is recorded as failed, and other runs continue."""


def did_you_mean(word: object, known: Iterable[object]) -> str:
    """A sentence that offers the nearest known word, or lists them if none is near."""
    words = {str(candidate).casefold(): str(candidate) for candidate in known}
    if nearest := get_close_matches(str(word).casefold(), words, n=1):
        return f"Did you mean '{words[nearest[0]]}'?"
    if not words:
        return "None is expected here."
    shown = list(words.values())[:20]
    return f"Choose from: {', '.join(shown)}{', ...' if len(words) > len(shown) else '.'}"

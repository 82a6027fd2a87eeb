"""Telling the folder of `oilo fit --follow` from those of fits and studies."""

from pathlib import Path

from sim.core.errors import InputError

STATE_FILE = "follow.json"


def refuse_followed(folder: Path) -> None:
    if (folder / STATE_FILE).is_file():
        raise InputError(
            f"{folder} holds the state of `oilo fit --follow`, which is neither a fit nor a study. "
            f"That command shows its own dashboard and weights: oilo fit FILE --follow --out {folder}. "
            "To predict or to report, fit the log without --follow, into another folder"
        )

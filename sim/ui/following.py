"""`oilo fit --follow`: a log followed from the command line, until it ends or the user stops."""

import json
import os
import signal
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from time import monotonic, sleep
from typing import Any

import pandas as pd

from sim.core.errors import InputError
from sim.core.wording import number
from sim.data.logs.keys import LogKeys
from sim.data.readers.growing import GrowingFile
from sim.fitting.keys import checked
from sim.study.following.findings import Findings, change_found
from sim.study.following.follower import Follower
from sim.study.following.glimpses import glimpse_of
from sim.study.following.state import RECENT, Tallies, saved_state
from sim.study.outline import Outline
from sim.study.perform import NAP_SECONDS, on_compiling
from sim.study.store import locked, new_folder
from sim.study.study import Run
from sim.ui.progress import LINE_SECONDS
from sim.ui.session import audience_for
from sim.ui.summary import show_topics
from sim.ui.terminal import say

IN_ORDER = "rows are taken in the order in which they arrive"
ONLINE = "it uses the online learner bayes, as it comes"
FIT_INSTEAD = "cannot be followed. Fit it, and add later rows with --from"
REFUSED = {
    **dict.fromkeys(("price", "budget", "shelf"), f"a log of baskets {FIT_INSTEAD}"),
    **dict.fromkeys(
        ("network", "route", "links", "nodes", "origin", "destination"), f"a log of routes {FIT_INSTEAD}"
    ),
    "program": f"a log of plans {FIT_INSTEAD}",
    **dict.fromkeys(("time", "shuffle"), IN_ORDER),
    **dict.fromkeys(("errors", "learners", "weight", "settings"), ONLINE),
    "holdout": "each choice is predicted before it is seen",
    "earlier": "to carry on, give the same --out",
}
SPELT = {"earlier": "from", "settings": "set"}
WEIGHTS_IN_A_LINE = 6
HOW_TO_STOP = "Learning as rows arrive. Ctrl-C stops, and shows the weights."


def follow_log(given: dict[str, Any]) -> None:
    """`given` holds the options of `oilo fit`."""
    for option, cause in REFUSED.items():
        if given[option]:
            raise InputError(f"--{SPELT.get(option, option)} does not go with --follow: {cause}")
    keys = _saved_options(given["out"]) | {key: given[key] for key in LogKeys.model_fields if given.get(key)}
    saved_seed = keys.pop("seed", 0)
    seed = saved_seed if given["seed"] is None else given["seed"]
    log = checked(LogKeys, keys | {"file": None, "table": pd.DataFrame()})  # It stands for the rows to come.
    source = GrowingFile(given["file"].expanduser())
    folder = _folder(given["out"], source)
    lock = locked(folder)
    try:
        follower = Follower(source.name, log, seed, folder)
        _resume(follower, source)
        findings = _watch(follower, source, given["live"])
    finally:
        lock.release()
    if given["as_json"]:
        print(json.dumps(_as_json(findings), indent=1))
    else:
        show_topics(findings.topics(log.relative_to))
    if findings.weights is not None:
        say(f"The state is in {folder}. To carry on: oilo fit {given['file']} --follow --out {folder}")


def _saved_options(out: Path | None) -> dict[str, Any]:
    """Those that a folder was made with need not be typed again."""
    state = saved_state(out.expanduser()) if out else None
    return state.options | {"relative_to": state.relative_to} if state else {}


def _folder(out: Path | None, source: GrowingFile) -> Path:
    folder = out.expanduser() if out else new_folder(f"follow-{source.path.name.partition('.')[0]}")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
    return folder


def _resume(follower: Follower, source: GrowingFile) -> None:
    state = follower.state
    if state.size:
        say(f"Carrying on from {follower.folder}, after the {state.size:,} bytes that were read before.")
    if not source.skip(state.size, state.checksum):
        raise InputError(
            f"{source.name} does not start with what {follower.folder} has read: it was truncated or "
            "replaced. Give the same log from its start, or choose another folder"
        )


def _watch(follower: Follower, source: GrowingFile, live: bool) -> Findings:
    is_typed = str(source.path) == "-" and os.isatty(0)  # Then the keys are the rows.
    audience = audience_for(live and not is_typed, controls=["pause"])
    lines = PlainLines(follower.state.tallies)
    is_plain = not audience.viewing.detailed

    def goes_on() -> bool:
        if not is_plain:
            audience.wait()
        while audience.viewing.paused and not stop.is_set():
            sleep(NAP_SECONDS)
        return not (stop.is_set() or audience.viewing.stopping)

    with _stopping() as stop, audience, on_compiling(audience.compiling):
        audience.begin(Outline(source.name, ["bayes"], notes=[HOW_TO_STOP]), {})
        for findings in follower.follow(source, goes_on):
            if is_plain:
                lines.show(findings)
                continue
            audience.glimpse(Run(0, 0), glimpse_of(findings))
            if findings.weights is None:
                audience.note(" ".join(findings.notes) or "Waiting for rows.")
    return findings


@contextmanager
def _stopping() -> Iterator[Event]:
    """A signal asks for a stop between two blocks. A second one does not wait."""
    stop, before = Event(), {each: signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)}

    def restore() -> None:
        for each, handler in before.items():
            signal.signal(each, handler)

    def ask(*_: object) -> None:
        stop.set()
        restore()

    for each in before:
        signal.signal(each, ask)
    try:
        yield stop
    finally:
        restore()


class PlainLines:
    """Says each fault and change once, and how things stand every few seconds."""

    def __init__(self, before: Tallies) -> None:
        self._said = deque(_news(Findings(before, None, [])), maxlen=10 * RECENT)
        self._status, self._due = "", 0.0

    def show(self, findings: Findings) -> None:
        for text in _news(findings):
            if text in self._said:
                self._said.remove(text)
            else:
                say(text)
            self._said.append(text)
        is_due = findings.is_current or monotonic() >= self._due
        if findings.weights is not None and findings.status != self._status and is_due:
            self._status, self._due = findings.status, monotonic() + LINE_SECONDS
            weights = findings.weights["weight"][:WEIGHTS_IN_A_LINE].items()
            say(f"{findings.status}  |  {', '.join(f'{name} {number(each)}' for name, each in weights)}")


def _news(findings: Findings) -> list[str]:
    tallies = findings.tallies
    notes = findings.notes if findings.weights is None else []
    faults = [f"Skipped {fault}" for _, fault in tallies.faults]
    return [*notes, *faults, *(change_found(*each) for each in tallies.changes)]


def _as_json(findings: Findings) -> dict[str, Any]:
    tallies = findings.tallies
    table = pd.DataFrame() if findings.weights is None else findings.weights.reset_index()
    return tallies.model_dump(include={"choices", "skipped", "changed"}) | {
        "hit_rate": tallies.hit_rate,
        "weights": table.astype(object).where(table.notna(), None).to_dict("records"),
        "changes": [{"choice": choice, "line": line} for choice, line in tallies.changes],
        "faults": [{"line": line, "message": message} for line, message in tallies.faults],
    }

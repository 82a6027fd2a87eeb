"""Feeding a log to `bayes` as it arrives.

The learner that is saved takes only whole blocks, which the text alone decides. The rows after the last
whole block go to a copy of it. So what is shown depends only on the text so far, however that arrived.
"""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from sim.core import limits
from sim.core.errors import InputError
from sim.data.logs.blocks import LINES, Block, Blocks
from sim.data.logs.keys import LogKeys
from sim.data.readers.growing import GrowingFile
from sim.learners.base import Mistakes
from sim.learners.create import learner as new_learner
from sim.learners.saving.reading import load_learner
from sim.study.following.findings import Findings, weights_of
from sim.study.following.state import POINTS, RECENT, Tallies, read_state, save_state

STEP = 50  # Choices between two looks for a change.
PATIENCE = 0.1  # Seconds of silence after which the log has been caught up with.
REST = 5  # After saving or showing, go on for so many times as long as that took.


class Follower:
    def __init__(self, source: str, keys: LogKeys, seed: int, folder: Path) -> None:
        self.keys, self.seed, self.folder = keys, seed, folder
        self.blocks = Blocks(source, keys)
        options = keys.model_dump(exclude={"table", "relative_to", "skip_invalid"}, exclude_defaults=True)
        self.state = read_state(folder, options | {"seed": seed})
        self.state.relative_to = keys.relative_to
        for first, text in self.state.settling:
            self.blocks.read(text.split(b"\n"), first, more=True)
        self._saved = self.state.tallies.choices
        self.learner = self._saved_learner()

    def follow(self, source: GrowingFile, goes_on: Callable[[], bool]) -> Iterator[Findings]:
        """How things stand, now and then. The last is of all that arrived."""
        due, shown = 0.0, -1
        try:
            while not source.ended and goes_on():
                self.take(piece := source.read(PATIENCE))
                self.state.size, self.state.checksum = source.size, source.checksum
                if (began := monotonic()) >= due and shown < source.size and not source.ended:
                    findings = self._in_passing() if piece else self.findings()
                    shown = shown if piece else source.size
                    due = monotonic() + max(2 * PATIENCE, REST * (monotonic() - began))
                    yield findings
        except InputError:
            if (
                self.learner and self.state.size == source.size
            ):  # The fault is the source's, and the state is whole.
                self.save()
            raise
        yield self.findings(source.ended and goes_on())  # Ctrl-C also ends what writes to a pipe.

    def take(self, piece: bytes) -> None:
        """Learn from the blocks that this completes."""
        state = self.state
        state.pending += piece
        while piece and state.pending.count(b"\n") >= LINES:
            lines = state.pending.split(b"\n", LINES)[:LINES]
            before = (self.blocks.head is None, self.blocks.opening is None)
            block = self.blocks.read(lines, state.line, more=True)
            if before != (self.blocks.head is None, self.blocks.opening is None):
                state.settling.append((state.line, b"\n".join(lines)))
            self.learner = self._learn(self.learner, block, state.tallies)
            state.pending = state.pending[sum(map(len, lines[: block.length])) + block.length :]
            state.line += block.length
        if len(state.pending) > limits.STREAM_BYTES:
            cause = f"{LINES:,} lines may hold up to {limits.STREAM_BYTES:,} bytes"
            raise InputError(f"{self.blocks.source}, from line {state.line}: {cause}")

    def save(self) -> None:
        is_new = self.state.tallies.choices > self._saved
        save_state(self.state, self.learner if is_new else None, self.folder)
        self._saved = self.state.tallies.choices

    def findings(self, ended: bool = False) -> Findings:
        """With the pending rows. A last line with no end counts only once the log has `ended`."""
        *lines, unfinished = self.state.pending.split(b"\n")
        blocks, tallies = copy(self.blocks), self.state.tallies.model_copy(deep=True)
        try:
            block = blocks.read(lines + [unfinished] * ended, self.state.line, more=False, ended=ended)
        except InputError as error:
            if ended or blocks.opening:
                raise
            return Findings(tallies, None, [f"Nothing can be learned from the rows so far: {error}"])
        if ended and not blocks.opening:
            advice = ". Lines must end with LF or CRLF" * (b"\r" in unfinished)
            raise InputError(f"{blocks.source}: there is no choice to learn from{advice}")
        if blocks.opening:  # Until then nothing is kept, so wrong options leave the folder free.
            self.save()
        findings = self._findings(blocks, self._learn(self._saved_learner(), block, tallies), tallies)
        if unfinished.strip() and not ended:
            findings.notes.append(f"Line {self.state.line + len(lines)} has no end yet, so it is not counted")
        return replace(findings, is_current=True)

    def _in_passing(self) -> Findings:
        """Of the whole blocks alone, while more rows are waiting."""
        if self.learner:
            self.save()
        return self._findings(self.blocks, self.learner, self.state.tallies.model_copy(deep=True))

    def _saved_learner(self) -> Any:
        return load_learner(self.folder / self.state.learner_file) if self._saved else None

    def _findings(self, blocks: Blocks, learner: Any, tallies: Tallies) -> Findings:
        if not blocks.opening:
            return Findings(tallies, None, [])
        opening = blocks.opening.choices
        notes = [note for note in opening.notes if not note.startswith(("Kept", "Skipped"))]
        return Findings(tallies, weights_of(learner, opening, tallies, self.keys.relative_to), notes)

    def _learn(self, learner: Any, block: Block, tallies: Tallies) -> Any:
        """Returns the learner, which the first choices make."""
        tallies.skipped += len(block.faults)
        tallies.faults = [*tallies.faults, *block.faults.items()][-RECENT:]
        if not (log := block.choices):
            return learner
        learner = learner or new_learner("bayes", len(log.names), seed=self.seed)
        rounds = np.arange(log.count)
        sets = log.sets(rounds, np.random.default_rng([self.seed, tallies.choices]), None)
        sets.people = None if log.people is None else log.people.tolist()
        chosen, lines = (
            log.choices(rounds, None),
            log.sample.rows["line"].to_numpy()[log.sample.starts[1:] - 1],
        )
        mistakes, forced = Mistakes(np.empty_like(chosen)), sets.forced()
        for start in range(0, log.count, STEP):
            learner.follow(sets, chosen, start, stop := min(start + STEP, log.count), mistakes)
            if learner.everyone.restarts > tallies.changed:  # One person's change of mind is not news.
                tallies.changed = learner.everyone.restarts
                tallies.changes = [*tallies.changes, (tallies.choices + stop, int(lines[stop - 1]))][-RECENT:]
            tallies.forced += int(forced[start:stop].sum())
            misses = tallies.misses + len(mistakes.rounds)
            tallies.curve.append((tallies.choices + stop, misses, tallies.forced))
        tallies.choices += log.count
        tallies.misses += len(mistakes.rounds)
        tallies.correlations = (log.correlations + (tallies.correlations or 0)).tolist()
        spacing = max(1, tallies.choices // POINTS)
        tallies.curve = list({point[0] // spacing: point for point in tallies.curve}.values())
        return learner

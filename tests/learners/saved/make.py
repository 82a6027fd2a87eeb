"""Save a learner of each kind that has no file here yet: python tests/learners/saved/make.py

The files stand for what users have on their disks. Once a release has written one, it must keep
loading, so never make it again.
"""

import json
from pathlib import Path

import numpy as np

import sim
from sim.core.state import BY_NAME
from sim.learners.base import LEARNERS
from sim.learners.saving.writing import VERSION

FOLDER = Path(__file__).parent
SAVED_AT, LAST = 30, 60


def play(learner, start, stop):
    """Rounds that come from no random generator, so that they are the same in every NumPy."""
    for number in range(start, stop):
        options = np.sin((number * 12 + np.arange(3 * learner.dim)) ** 2.0).reshape(3, -1) / 2
        best = (options @ np.arange(1, learner.dim + 1)).argmax()
        learner.observe(sim.Menu(options), options[0 if number % 20 == 7 else best])
    return learner.predict().tolist()


def declared():
    """The attributes of each declared class, by its name and version. Groups of keys may grow freely."""
    _ = LEARNERS.built_in, sim.Basket, sim.Menu, sim.TopK
    return {
        f"{name} {each.version}": sorted(each.attributes)
        for name, each in BY_NAME.items()
        if not name.endswith(".keys")
    }


def main():
    pinned = FOLDER / "declared.json"
    entries = declared() | (json.loads(pinned.read_text()) if pinned.exists() else {})
    lines = [f"{json.dumps(name)}: {json.dumps(attributes)}" for name, attributes in sorted(entries.items())]
    pinned.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    cases = {kind: (kind, {}) for kind in LEARNERS.built_in}
    cases["averaged"] = ("ons", {"average": True, "domain": "box", "preset": "paper"})
    for name, (kind, keys) in cases.items():
        path = FOLDER / f"{name}-v{VERSION}.npz"
        if not path.exists():
            learner = sim.learner(kind, LEARNERS[kind].only_dim or 3, horizon=LAST, **keys)
            saved = play(learner, 0, SAVED_AT)
            learner.save(path)
            estimates = {"saved": saved, "last": play(learner, SAVED_AT, LAST)}
            path.with_suffix(".json").write_text(json.dumps(estimates) + "\n")
            print("made", path.name)


if __name__ == "__main__":
    main()

"""What studies cost: starting up, the dashboard, the journal, a second process, and very many runs.

    python benchmarks/studies.py [startup] [dashboard] [journal] [jobs] [many]

Every figure is a ratio of the wall-clock times of whole commands. It needs a quiet machine with two cores.
"""

import json
import os
import pty
import subprocess
import sys
import termios
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

ROOT = Path(__file__).resolve().parents[1]
OILO = [sys.executable, str(ROOT / "run_sim.py")]
# Only those that a run cannot start without: not pandas, PyArrow, Matplotlib, NetworkX or HiGHS.
IMPORTS = "import numpy, scipy.linalg, numba, simpy, yaml, rich.live, pydantic, typer"


def timed(*command):
    began = perf_counter()
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return perf_counter() - began


def in_a_terminal(*arguments, until=None):
    """The seconds that a command takes at 120 by 36, or that it takes to print `until`."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (36, 120))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    began, printed = perf_counter(), b""
    with subprocess.Popen(
        [*OILO, *arguments], env=os.environ | {"TERM": "xterm-256color"}, **streams
    ) as process:
        os.close(theirs)
        with os.fdopen(ours, "rb", buffering=0) as terminal:
            try:
                while not (until and until.encode() in printed) and (more := terminal.read(2**16)):
                    printed = printed[-100:] + more
            except OSError:  # How Linux says that the other side has closed.
                pass
            seconds = perf_counter() - began
            if until:
                process.kill()
    assert until.encode() in printed if until else process.returncode == 0, printed
    return seconds


def startup():
    shop = str(ROOT / "scenarios/shop.yaml")
    pairs = [(in_a_terminal(shop, until="0/3 runs"), timed(sys.executable, "-c", IMPORTS)) for _ in range(5)]
    drawing, importing = map(median, zip(*pairs, strict=True))
    return "first frame / importing the libraries", drawing, importing, "at most 2"


def dashboard():
    study = ["shop", "--set", "rounds=3000"]
    pairs = [(in_a_terminal(*study), in_a_terminal(*study, "--no-live")) for _ in range(7)]
    return "with the dashboard / without", *map(min, zip(*pairs, strict=True)), "under 1.05"


def journal():
    study = "from sim.study import run; run.run('shop', overrides={{'rounds': 3000}}, out='{}')"
    none = "import contextlib as c, sim.study.run as r; r.Journal = lambda *given: c.nullcontext(given[-1]); "
    pairs = [
        [
            timed(sys.executable, "-c", start + study.format(f"{name}{n}"))
            for name, start in (("with", ""), ("no", none))
        ]
        for n in range(3)
    ]
    return "with the journal / without", *map(min, zip(*pairs, strict=True)), "under 1.05"


def jobs():
    study = [*OILO, "shop", "--set", "rounds=4000"]
    trial = timed(*study, "--set", "replications=4")
    study += ["--set", f"replications={2 * round(2 * 48 / trial)}"]  # About 40 s, allowing for start-up.
    return "serial / --jobs 2", timed(*study), timed(*study, "--jobs", 2), "at least 1.7, over 30 s"


def many():
    def whole(runs):
        tiny = {
            "world": {"kind": "segments", "dim": 3},
            "rounds": 5,
            "learners": ["ogd"],
            "monitor": {"cone": "none"},
        }
        sweep = {"replications": 10, "sweep": {"seed": list(range(runs // 10))}}
        Path("tiny.yaml").write_text(json.dumps(tiny | sweep))
        run = [*OILO, "tiny.yaml", "--out", runs]
        return timed(*run) + timed(*run) + timed(*OILO, "report", runs)

    return "10,000 runs / 1,000: run, resume, report", whole(10_000), whole(1000), "at most 12"


if __name__ == "__main__":
    parts = {part.__name__: part for part in (startup, dashboard, journal, jobs, many)}
    with TemporaryDirectory() as scratch:
        os.chdir(scratch)
        timed(*OILO, "shop")  # Compiles whatever is not cached.
        print("| Measure | Seconds | Ratio | Target |\n|---|---|---|---|")
        for name in sys.argv[1:] or parts:
            measure, above, below, target = parts[name]()
            print(f"| {measure} | {above:.2f} / {below:.2f} | {above / below:.2f} | {target} |", flush=True)
        os.chdir(ROOT)

"""Following a stream: rows a second, peak memory, and whether arrivals and a kill change the answer.

python benchmarks/following.py [ROWS]
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from problems import print_header, print_row

OPTIONS, FEATURES = 4, "abcde"
WEIGHTS = np.array([1.0, -2.0, 0.5, 0.0, 1.5])
COMMAND = [
    sys.executable,
    str(Path(__file__).resolve().parents[1] / "run_sim.py"),
    "fit",
    "--follow",
    "--json",
]
COMMAND += ["--situation", "id", "--chosen", "chosen", "--features", ",".join(FEATURES)]


def write_log(path: Path, rows: int) -> None:
    """Errors have heavy tails, which no model of the learner's has. One row in 20,000 is bad."""
    rng = np.random.default_rng(11)
    with path.open("w") as file:
        print("id,chosen", *FEATURES, sep=",", file=file)
        for number in range(rows // OPTIONS):
            options = rng.normal(size=(OPTIONS, len(FEATURES))).round(4)
            best = np.argmax(options @ WEIGHTS + rng.standard_t(3, OPTIONS))
            for place, option in enumerate(options.tolist()):
                mark = "?" if (number % 5000, place) == (4321, 1) else int(place == best)
                print(number, mark, *option, sep=",", file=file)


def piped(log: Path, out: Path, largest: int) -> tuple[dict, float, float]:
    """The answer, the seconds and the peak megabytes, for a log that is written in pieces of any size."""
    began, rng = time.perf_counter(), np.random.default_rng(largest)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([*COMMAND, "-", "--out", out], **pipes)
    with log.open("rb") as file, process.stdin:
        while piece := file.read(rng.integers(1, largest)):
            process.stdin.write(piece)
            process.stdin.flush()
    answer = json.load(process.stdout)
    peak = os.wait4(process.pid, 0)[2].ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return answer, time.perf_counter() - began, peak


def kill_midway(log: Path, out: Path) -> None:
    state = out / "follow.json"
    with subprocess.Popen([*COMMAND, log, "--out", out], stderr=subprocess.DEVNULL) as process:
        while not state.exists() or json.loads(state.read_text())["size"] < log.stat().st_size / 3:
            assert process.poll() is None
            time.sleep(0.1)
        process.kill()


def main(rows: int) -> None:
    print_header("Rows", "Rows a second", "Peak MB", "Degrees from the truth", "Same when cut up and killed")
    with TemporaryDirectory() as name:
        log = Path(name, "log.csv")
        for count in (rows // 10, rows):
            write_log(log, count)
            answer, seconds, peak = piped(log, Path(name, f"whole-{count}"), 2**20)
            kill_midway(log, killed := Path(name, f"killed-{count}"))
            is_same = piped(log, killed, 500)[0] == answer
            cosine = [each["weight"] for each in answer["weights"]] @ WEIGHTS / np.linalg.norm(WEIGHTS)
            angle = f"{np.degrees(np.arccos(cosine)):.2f}"
            print_row(
                f"{count:,}", f"{count / seconds:,.0f}", f"{peak:.0f}", angle, "yes" if is_same else "NO"
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10**6)

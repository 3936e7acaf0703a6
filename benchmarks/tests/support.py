"""What the tests against real Slurm, BenchExec and Chromium share. `.ci/experiments` runs them."""

import csv
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

BENCHMARKS = Path(__file__).resolve().parents[1]
THETA = Path(os.environ.get("THETA", BENCHMARKS.parent / "target/release/theta")).resolve()
ODD_NAME = "=cmd|<b>'$(x) é.aag"
SAFE = "aag 1 0 1 1 0\n2 2\n2\n"
UNSAFE = "aag 1 0 1 1 0\n2 3\n2\n"


def run(*words: str | Path, folder: Path | None = None, status: int = 0) -> str:
    """Run a command, require an exit status, and give all that it printed."""
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, timeout=240, check=False)
    assert done.returncode == status, f"{words} exited {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout + done.stderr


def rows(results: Path) -> list[dict[str, str]]:
    with (results / "results.csv").open(newline="", encoding="utf-8") as table:
        return list(csv.DictReader(table))


def eventually(is_so: Callable[[], object]) -> None:
    deadline = time.monotonic() + 90
    while not is_so():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)

"""Whole processes timed in turn, on tables that are made once."""

import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import NamedTuple

import ngca_cli

NGCA = Path(sys.executable).with_name("ngca")


class Run(NamedTuple):
    seconds: float
    megabytes: float
    finished: bool


def run(command, limit=3600, **environment):
    began = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=os.environ | environment
    )
    timer = threading.Timer(limit, process.kill)
    timer.start()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    timer.cancel()
    process.returncode = status
    if status and seconds < limit:
        raise SystemExit(f"failed: {' '.join(map(str, command))}")
    return Run(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), not status)


def function_seconds(command, inputs, options):
    """Of the command's Python function, in a new process that has imported it."""
    call = json.dumps(
        [command.replace("test-gaussian", "gaussian_test").replace("-", "_"), inputs, options], default=str
    )
    return float(subprocess.check_output([sys.executable, "-m", "tests.benchmarks.timing", call]))


def show(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def race(label, ours, peer, repeats=3, *, cost=False, patience=1000, threads=(None,)):
    """With `cost` the peer is a floor and the ratio is ours over it. A peer is stopped at `patience` times ours."""
    mine, theirs = [], []
    for _ in range(repeats):
        mine.append(run([NGCA, *ours]))
        for count in threads:
            environment = {"OPENBLAS_NUM_THREADS": str(count)} if count else {}
            theirs.append(run(peer, patience * mine[-1].seconds, **environment))
    a, b = min(mine), min(theirs)
    over = "" if b.finished else "over "
    ratio = f"{a.seconds / b.seconds:.1f}× its time" if cost else f"{over}{b.seconds / a.seconds:.1f}× faster"
    show(label, f"{a.seconds:.2f} s, {a.megabytes:.0f} MB", f"{over}{b.seconds:.2f} s, {b.megabytes:.0f} MB", ratio)


class Tables:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)

    def __call__(self, kind, n, p, suffix, seed=0):
        """Made in a child, as a process inherits its parent's peak memory."""
        path = self.folder / f"{kind}-{n}x{p}-{seed}.{suffix}"
        if not path.exists():
            subprocess.run(
                [sys.executable, "-m", "tests.benchmarks.tables", *map(str, (kind, n, p, seed)), path], check=True
            )
        return path


if __name__ == "__main__":
    name, inputs, options = json.loads(sys.argv[1])
    function = getattr(ngca_cli, name)
    began = time.perf_counter()
    function(*inputs, **options)
    print(time.perf_counter() - began)

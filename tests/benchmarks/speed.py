"""Time ngca beside its peers: `make bench`, or `make bench ARGS="floor tiny"` for some sections.

Ours and the peer run in turn as whole processes, and the fastest of a few runs counts. The `huge` section
needs 15 GB of free disk.
"""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
import threading
import time
import timeit
from pathlib import Path
from typing import NamedTuple

import ngca_cli

NGCA = Path(sys.executable).with_name("ngca")
PEER = [sys.executable, "-m", "tests.benchmarks.peers"]
COMMANDS = ("rpca", "test-gaussian", "projector-ci", "whiten")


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

    def __call__(self, kind, n, p, suffix):
        """Made in a child, as a process inherits its parent's peak memory."""
        path = self.folder / f"{kind}-{n}x{p}.{suffix}"
        if not path.exists():
            subprocess.run([sys.executable, "-m", "tests.benchmarks.tables", kind, str(n), str(p), path], check=True)
        return path


def peers(table):
    for kind in ("bimodal", "gaussian", "skewed"):
        path = table(kind, 100_000, 50, "csv")
        race(f"`rpca`, 100,000 × 50 CSV, {kind}; FastICA", ["rpca", path], [*PEER, "fastica", path], 2)
    path = table("gaussian", 5000, 20, "csv")
    race("`test-gaussian`, 5000 × 20 CSV; pingouin", ["test-gaussian", path], [*PEER, "henze_zirkler", path])
    path = table("spiked", 10_000, 300, "csv")
    ours, loop = ["projector-ci", path, "--components", "1-2"], [*PEER, "invwishart_loop", path]
    race("`projector-ci`, 10,000 × 300 CSV; invwishart loop", ours, loop, 1, threads=(1, os.cpu_count()))
    path, target = table("bimodal", 1_000_000, 50, "parquet"), table.folder / "white.parquet"
    race("`whiten`, 1,000,000 × 50 Parquet; PCA", ["whiten", path, "-o", target], [*PEER, "pca_whiten", path, target])


def floor(table):
    shapes = [(kind, 1_000_000, 50) for kind in ("bimodal", "gaussian", "skewed")]
    for kind, n, p in [*shapes, ("spiked", 1_000_000, 50), ("ring", 4_000_000, 12), ("exponential", 250_000, 160)]:
        path = table(kind, n, p, "parquet")
        for command in COMMANDS[2:3] if kind == "spiked" else COMMANDS[:3]:
            label = f"`{command}`, {n:,} × {p} Parquet, {kind}; floor"
            # The floor is mostly fresh memory, which can be slow to get after a pause, so it runs thrice in a row.
            race(label, [command, path], [*PEER, "floor", path], cost=True, threads=[None] * 3)


def tiny(table):
    imports = [sys.executable, "-c", "import numpy, pyarrow.csv, typer"]
    for kind in ("bimodal", "skewed"):
        for command in COMMANDS:
            race(
                f"`{command}`, 200 × 8 CSV, {kind}; imports",
                [command, table(kind, 200, 8, "csv")],
                imports,
                7,
                cost=True,
            )
    race("`--help`; imports", ["--help"], imports, 7, cost=True)


def wide(table):
    path = table("bimodal", 100_000, 768, "parquet")
    for command in COMMANDS[:2]:
        race(f"`{command}`, 100,000 × 768 Parquet; FastICA", [command, path], [*PEER, "fastica", path], 1, patience=10)
    alone("`rpca --pca 20`, 300 × 30,000 CSV", ["rpca", table("skewed", 300, 30_000, "csv"), "--pca", 20])


def alone(label, ours):
    measured = run([NGCA, *ours])
    show(label, f"{measured.seconds:.2f} s, {measured.megabytes:.0f} MB", "", "")


def huge(table):
    for suffix in ("parquet", "csv"):
        for n in (2_500_000, 10_000_000):
            path = table("bimodal", n, 40, suffix)
            run([NGCA, "whiten", path])  # so that no command pays for a cold file cache
            for command in COMMANDS:
                output = ["-o", table.folder / "white.parquet"] * (command == "whiten")
                alone(f"`{command}`, {n:,} × 40 {suffix}", [command, path, *output])


def functions(table):
    """In one process with everything imported, on arrays in memory."""
    import numpy as np

    from ngca_cli.numerics.blocks.threads import single_threaded_blas
    from ngca_cli.numerics.planted import Planted
    from tests.benchmarks import peers
    from tests.benchmarks.tables import blocks

    def invwishart_loop(x):
        with single_threaded_blas():  # its best setting
            return peers.invwishart_loop(x)

    cases = [
        ("rpca", ngca_cli.rpca, peers.fastica, "bimodal", [(1000, 10), (30_000, 25)]),
        ("gaussian_test", ngca_cli.gaussian_test, peers.henze_zirkler, "gaussian", [(500, 5), (8000, 12)]),
        (
            "projector_ci",
            lambda x: ngca_cli.projector_ci(x, (1, 2)),
            invwishart_loop,
            "spiked",
            [(500, 8), (5000, 60)],
        ),
        ("whiten", lambda x: ngca_cli.whiten(x).transform(x), peers.pca_whiten, "bimodal", [(1000, 10), (500_000, 30)]),
    ]
    for name, ours, peer, kind, shapes in cases:
        for n, p in shapes:
            x = np.vstack(list(blocks(kind, n, p)))
            a, b = (min(timeit.repeat(lambda f=f, x=x: f(x), number=1, repeat=3)) for f in (ours, peer))
            show(
                f"`{name}()`, {n:,} × {p}; {peer.__name__}",
                f"{a * 1e3:.1f} ms",
                f"{b * 1e3:.1f} ms",
                f"{b / a:.1f}× faster" if b > a else f"{a / b:.1f}× its time",
            )
    planted = Planted.of("bimodal", 50)
    x = planted.table(100_000)
    errors = planted.error(ngca_cli.rpca(x).basis), planted.error(peers.least_gaussian(peers.fastica(x), x, 2))
    show(
        "Error of `rpca`, 100,000 × 50; FastICA", *(f"{e:.2g}" for e in errors), f"{errors[1] / errors[0]:.1f}× smaller"
    )


def main():
    sections = {section.__name__: section for section in (peers, floor, tiny, wide, huge, functions)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(sections), help=", ".join(sections))
    parser.add_argument("--data", type=Path, help="keep the generated tables in this folder")
    arguments = parser.parse_args()
    compileall.compile_dir(Path(ngca_cli.__file__).parent, quiet=1)  # as installing it would
    show("Work; beside", "ngca", "Beside", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.sections:
            sections[name](Tables(arguments.data or folder))


if __name__ == "__main__":
    main()

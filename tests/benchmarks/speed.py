"""Time ngca beside its peers: `make bench`, or `make bench ARGS="floor tiny"` for some sections.

Ours and the peer run in turn as whole processes, and the fastest of a few runs counts. The `huge` section
needs 15 GB of free disk. The sections `groups` and `anomalies` compare accuracy.
"""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import ngca_cli
from tests.benchmarks.timing import NGCA, Tables, function_seconds, race, run, show

PEER = [sys.executable, "-m", "tests.benchmarks.peers"]
COMMANDS = ("rpca", "test-gaussian", "projector-ci", "whiten")


def peers(table):
    for kind in ("bimodal", "gaussian", "skewed"):
        path = table(kind, 100_000, 50, "csv")
        race(f"`rpca`, 100,000 × 50 CSV, {kind}; FastICA", ["rpca", path], [*PEER, "fastica", path])
    path = table("gaussian", 5000, 20, "csv")
    race("`test-gaussian`, 5000 × 20 CSV; pingouin", ["test-gaussian", path], [*PEER, "henze_zirkler", path])
    path, target = table("dirty", 20_000, 20, "csv"), table.folder / "rows.csv"
    race(
        "`test-gaussian -o`, 20,000 × 20 CSV, dirty; MinCovDet",
        ["test-gaussian", path, "-o", target],
        [*PEER, "min_cov_det", path, target],
    )
    paths = [table("skewed", 100_000, 30, "csv", seed) for seed in (0, 1)]
    race("`drift`, twice 100,000 × 30 CSV; boosted classifier", ["drift", *paths], [*PEER, "classifier", *paths])
    path = table("spiked", 10_000, 300, "csv")
    ours, loop = ["projector-ci", path, "--components", "1-2"], [*PEER, "invwishart_loop", path]
    race("`projector-ci`, 10,000 × 300 CSV; invwishart loop", ours, loop, 2, threads=(1, os.cpu_count()))
    path, target = table("bimodal", 1_000_000, 50, "parquet"), table.folder / "white.parquet"
    race("`whiten`, 1,000,000 × 50 Parquet; PCA", ["whiten", path, "-o", target], [*PEER, "pca_whiten", path, target])


def real(table, paths=()):
    """Patches of a photograph that scikit-learn ships, or your own files of numbers."""
    for path in paths or [table("patches", n, p, "csv") for n, p in ((5000, 27), (20_000, 12))]:
        race(f"`rpca`, {path.name}; FastICA", ["rpca", path], [*PEER, "fastica", path])
        race(f"`rpca`, {path.name}; ICS with tcov", ["rpca", path], [*PEER, "ics", path], 2, patience=40)


def floor(table):
    for kind in ("bimodal", "gaussian", "skewed", "dirty"):
        path, other = table(kind, 1_000_000, 50, "parquet"), table(kind, 1_000_000, 50, "parquet", 1)
        for command in (*COMMANDS, "drift"):
            paths = [path, other] if command == "drift" else [path]
            label = f"`{command}`, 1,000,000 × 50 Parquet, {kind}; floor"
            # The floor is mostly fresh memory, which can be slow to get after a pause, so it runs twice in a row.
            race(label, [command, *paths], [*PEER, "floor", *paths], cost=True, threads=[None] * 2)


def tiny(table):
    imports = [sys.executable, "-c", "import numpy, pyarrow.csv, typer"]
    for kind in ("bimodal", "skewed"):
        path = table(kind, 200, 8, "csv")
        for ours in (*([command, path] for command in COMMANDS), ["drift", path, table(kind, 200, 8, "csv", 1)]):
            race(f"`{ours[0]}`, 200 × 8 CSV, {kind}; imports", ours, imports, 5, cost=True)
    race("`--help`; imports", ["--help"], imports, 5, cost=True)


def cost(ours):
    measured = run([NGCA, *ours])
    return f"{measured.seconds:.1f} s, {measured.megabytes:.0f} MB"


def wide(table):
    for kind in ("bimodal", "skewed"):
        path = table(kind, 100_000, 768, "parquet")
        show(f"100,000 × 768 Parquet, {kind}", *(cost([command, path]) for command in COMMANDS))


def huge(table):
    for suffix in ("parquet", "csv"):
        path, target = table("bimodal", 10_000_000, 40, suffix), table.folder / "white.parquet"
        run([NGCA, "whiten", path])  # so that no command pays for a cold file cache
        runs = [*([command, path] for command in COMMANDS[:3]), ["whiten", path, "-o", target], ["drift", path, path]]
        show(f"10,000,000 × 40 {suffix}", *map(cost, runs))


def features(table):
    """Each at a usual size and at ten times the rows, through the command and through its function."""
    out, model = table.folder / "out.parquet", table.folder / "model.json"
    run([NGCA, "rpca", table("ring", 100_000, 20, "parquet"), "--json", model])
    cases = [
        *((command, "grouped", {"by": "group"}) for command in (*COMMANDS, "drift")),
        *((command, "dirty", {"robust": True}) for command in ("whiten", "projector-ci")),
        *((command, "series", {}) for command in (*COMMANDS[:3], "drift")),
        *((command, "dirty", {"output": out}) for command in ("rpca", "test-gaussian", "drift")),
        *((command, "ring", {"plot": out.with_suffix(".png")}) for command in ("rpca", "test-gaussian", "drift")),
        *((command, "skewed", {"cluster": "local"}) for command in ("rpca", "drift")),
        ("apply", "ring", {"output": out}),
    ]
    for command, kind, options in cases:
        flags, cells = [f"--{name}" + f"={value}" * (value is not True) for name, value in options.items()], []
        for n in (100_000, 1_000_000):
            inputs = [model] * (command == "apply")
            inputs += [table(kind, n, 20, "parquet", seed) for seed in range(1 + (command == "drift"))]
            cells += [cost([command, *inputs, *flags]), f"{function_seconds(command, inputs, options):.2f} s"]
        show(f"`{' '.join([command, *(f'--{name}' for name in options)])}`, {kind}", *cells)


def in_child(module, *arguments):
    """A process inherits its parent's peak memory, so this one stays small."""
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.{module}", *arguments], check=True)


def functions(_):
    in_child("functions")


def groups(_):
    in_child("rpca_quality", "groups")


def anomalies(_):
    in_child("gaussian_quality", "outliers")


def main():
    sections = {
        one.__name__: one for one in (peers, real, floor, tiny, functions, features, wide, huge, groups, anomalies)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(sections), help=", ".join(sections))
    parser.add_argument("--data", type=Path, help="keep the generated tables in this folder")
    parser.add_argument("--real", type=Path, nargs="+", default=[], help="your own files, for the section `real`")
    arguments = parser.parse_args()
    compileall.compile_dir(Path(ngca_cli.__file__).parent, quiet=1)  # as installing it would
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.sections:
            print(f"\n{name}", flush=True)
            sections[name](Tables(arguments.data or folder), *[arguments.real] * (name == "real"))


if __name__ == "__main__":
    main()

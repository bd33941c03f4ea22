"""`rpca` on real tables with known groups, and on planted ones, clean and flawed. Name sections to run only those."""

import sys

import numpy as np
import pandas as pd

import ngca_cli as ngca
from ngca_cli.numerics.planted import SIGNALS, Planted, signal_dimension
from tests import truth
from tests.benchmarks.peers import fastica, least_gaussian
from tests.benchmarks.timing import show


def labelled_tables():
    from sklearn import datasets

    for name, label in (("iris", "species"), ("wine", "cultivar"), ("penguins", "species")):
        frame = pd.read_csv(f"sample_data/{name}.csv").drop(columns=["year", "sex"], errors="ignore").dropna()
        yield name, frame.select_dtypes("number").to_numpy(float), frame[label].to_numpy()
    for name in ("breast_cancer", "digits"):
        x, labels = getattr(datasets, f"load_{name}")(return_X_y=True)
        yield name.replace("_", " "), x[:, x.std(axis=0) > 0], labels


def groups(splits=10):
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    show("Table", "`rpca`", "PCA", "FastICA", "LDA, given the labels", "Stated angle", "Holds between halves")
    for name, x, labels in labelled_tables():
        standard, ours = (x - x.mean(axis=0)) / x.std(axis=0), ngca.rpca(x, dim=2)
        views = [
            ours.transform(x),
            np.linalg.svd(standard, full_matrices=False)[0],
            x @ least_gaussian(fastica(x), x, 2).T,
        ]
        views.append(LinearDiscriminantAnalysis().fit_transform(x, labels))
        held = 0
        for rng in map(np.random.default_rng, range(splits)):
            fits = [ngca.rpca(half, dim=2) for half in np.array_split(rng.permutation(x), 2)]
            held += truth.angle_between(*(fit.transform(x) for fit in fits)) <= sum(
                fit.max_angle_degrees for fit in fits
            )
        shares = (f"{truth.misplaced(view[:, :2], labels):.2f}" for view in views)
        show(f"{name}, {len(x)} × {x.shape[1]}", *shares, f"{ours.max_angle_degrees:.0f}°", f"{held} of {splits}")


def planted(tables=20):
    show("Model, 1500 × 15", "Error", "`--method paper`", "FastICA", "Dimension right", "Covered")
    for model in [name for name in SIGNALS if name != "gaussian"]:
        d, rows = signal_dimension(model), []
        for known in (Planted.of(model, 15, seed) for seed in range(tables)):
            x = known.table(1500)
            ours = ngca.rpca(x, dim=d)
            bases = ours.basis, ngca.rpca(x, dim=d, method="paper").basis, least_gaussian(fastica(x), x, d)
            rows.append([*map(known.error, bases), ngca.rpca(x).dimension == d, truth.rpca_covers(ours, known)])
        errors, rates = np.median(rows, axis=0)[:3], np.mean(rows, axis=0)[3:]
        show(model, *(f"{error:.2g}" for error in errors), *(f"{rate:.0%}" for rate in rates))


def dirt(tables=10):
    show("Flaw, 2000 × 10", "Error over the clean table's", "Dimension right")
    known = [Planted.of(model, 10, seed) for model in ("bimodal", "disc", "exponential") for seed in range(tables)]
    clean = [one.error(ngca.rpca(one.table(2000), dim=2).basis) for one in known]
    for name, flaw in truth.FLAWS.items():
        flawed = [flaw(one.table(2000), one, np.random.default_rng(one.seed)) for one in known]
        errors = [one.error(ngca.rpca(x, dim=2).basis) for one, x in zip(known, flawed, strict=True)]
        right = np.mean([ngca.rpca(x).dimension == 2 for x in flawed])
        show(name, f"{np.median(np.divide(errors, clean)):.1f}", f"{right:.0%}")


def tall(tables=10):
    show("Rows × 8", "Tables", "Covered", "Median angle")
    models = ("bimodal", "radial-laplace", "disc", "exponential")
    for n in (4000, 6000, 40_000, 1_000_000):
        known = [Planted.of(model, 8, seed) for model in models for seed in range(tables)]
        results = [ngca.rpca(one.table(n), dim=2) for one in known]
        covered = np.mean(list(map(truth.rpca_covers, results, known)))
        show(f"{n:,}", len(known), f"{covered:.0%}", f"{np.median([one.max_angle_degrees for one in results]):.2g}°")


def false_finds():
    show("Gaussian table", "Tables", "`rpca` finds a direction")
    for n, p, count in [(20, 2, 1000), (30, 25, 400), (90, 10, 600), (300, 7, 600), (300, 60, 200), (2500, 18, 300)]:
        tables = (truth.correlated(n, p, np.random.default_rng([17, k])) for k in range(count))
        show(f"{n:,} × {p}", count, f"{np.mean([ngca.rpca(x).dimension > 0 for x in tables]):.1%}")
    tables = (truth.autoregressive(1000, 6, np.random.default_rng([17, k]), rho=(0.5, 0.9)[k % 2]) for k in range(400))
    show("AR(1) with ρ = 0.5 or 0.9, 1000 × 6", 400, f"{np.mean([ngca.rpca(x).dimension > 0 for x in tables]):.1%}")


def main(names=()):
    for section in (groups, planted, dirt, tall, false_finds):
        if not names or section.__name__ in names:
            section()
            print()


if __name__ == "__main__":
    main(sys.argv[1:])

"""Accuracy and calibration against planted truth: `make quality`, or `make quality ARGS="size serial"`."""

import sys

import numpy as np

import ngca_cli as ngca
from ngca_cli.numerics.planted import LAWS, SIGNALS, Planted, signal_dimension
from ngca_cli.options.projector_options import METHODS
from tests import truth
from tests.benchmarks.peers import fastica, least_gaussian
from tests.benchmarks.speed import show


def generators(count):
    return (np.random.default_rng([17, k]) for k in range(count))


def rpca():
    show("Model, 1500 × 15", "Error", "`--method paper`", "FastICA", "Dimension right", "Covered")
    for model in [name for name in SIGNALS if name != "gaussian"]:
        d, rows = signal_dimension(model), []
        for seed in range(40):
            planted = Planted.of(model, 15, seed)
            x = planted.table(1500)
            ours = ngca.rpca(x, dim=d)
            bases = ours.basis, ngca.rpca(x, dim=d, method="paper").basis, least_gaussian(fastica(x), x, d)
            rows.append([*map(planted.error, bases), ngca.rpca(x).dimension == d, truth.rpca_covers(ours, planted)])
        errors, rates = np.median(rows, axis=0)[:3], np.mean(rows, axis=0)[3:]
        show(model, *(f"{error:.2g}" for error in errors), *(f"{rate:.0%}" for rate in rates))


def size():
    show("Gaussian table", "Tables", "Rejected at 5%", "At 1%", "`rpca` finds a direction")
    shapes = [(15, 3, 3000), (20, 2, 3000), (70, 1, 3000), (30, 25, 2000), (90, 60, 1000), (300, 7, 2000)]
    for n, p, count in [*shapes, (2500, 18, 600), (500, 300, 300), (60_000, 5, 600)]:
        tables = (truth.correlated(n, p, rng) for rng in generators(count))
        p_values, dimensions = np.transpose([(ngca.gaussian_test(x).p_value, ngca.rpca(x).dimension) for x in tables])
        rates = np.mean(p_values <= 0.05), np.mean(p_values <= 0.01), np.mean(dimensions > 0)
        show(f"{n:,} × {p}", count, *(f"{rate:.1%}" for rate in rates))


def coverage():
    show("Law, 1000 × 8", *(f"`{method}`" for method in METHODS), "`--standardize`", "False drift")
    for law in LAWS:
        rows = []
        for rng in generators(500):
            x, axes = truth.with_spectrum(law, 1000, rng)
            results = [ngca.projector_ci(x, (1, 2), method=method, draws=999) for method in METHODS]
            scaled = ngca.projector_ci(x, (1, 2), standardize=True)
            later = ngca.projector_ci(truth.with_spectrum(law, 2000, rng)[0], reference=results[0])
            covered = [truth.covers(result, axes) for result in results]
            rows.append([*covered, truth.covers(scaled, truth.correlation_axes(axes)), later.drift.drifted])
        show(law, *(f"{rate:.1%}" for rate in np.mean(rows, axis=0)))


def serial():
    show("AR(1), ρ = 0.9", "`--serial`", "Test rejects", "`rpca` finds a direction", "95% set covers")
    for n in (500, 4000):
        for flag in (False, True):
            rows = []
            for rng in generators(400 if flag else 100):
                x, axes = truth.with_spectrum(truth.autoregressive, n, rng)
                found = not ngca.gaussian_test(x, serial=flag).gaussian, ngca.rpca(x, max_dim=1, serial=flag).dimension
                rows.append([*found, truth.covers(ngca.projector_ci(x, (1, 2), serial=flag), axes)])
            show(f"{n} × 8", "yes" if flag else "no", *(f"{rate:.1%}" for rate in np.mean(rows, axis=0)))


if __name__ == "__main__":
    for name in sys.argv[1:] or ["rpca", "size", "coverage", "serial"]:
        globals()[name]()
        print()

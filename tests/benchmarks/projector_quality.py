"""Coverage and false alarms with no option given: series, copies, chosen blocks, loadings, outliers and drift."""

import sys

import numpy as np

import ngca_cli as ngca
from ngca_cli.options.projector_options import METHODS
from tests import truth
from tests.benchmarks.timing import show

FALLING = np.r_[10, 6, np.linspace(2.5, 1, 10)]


def generators(count):
    return (np.random.default_rng([13, seed]) for seed in range(count))


def row(*cells):
    show(*(f"{cell:.1%}" if isinstance(cell, float) else cell for cell in cells))


def header(*cells):
    print()
    row(*cells)
    print("|" + "---|" * len(cells))


def student(freedom):
    def law(n, p, rng):
        return rng.standard_normal((n, p)) * np.sqrt((freedom - 2) / rng.chisquare(freedom, (n, 1)))

    return law


def series(rho, directions=None):
    def law(n, p, rng):
        x = rng.standard_normal((n, p))
        x[:, :directions] = truth.autoregressive(n, directions or p, rng, rho)
        return x

    return law


def repeated(places):
    return lambda n, p, rng: rng.standard_normal((n, p))[places(n, rng)]


def methods(tables):
    header("Law, 1000 × 8", *(f"`{method}`" for method in METHODS), "`--standardize`")
    for law in truth.LAWS:
        outcomes = []
        for rng in generators(tables):
            x, axes = truth.with_spectrum(law, 1000, rng)
            common = {"components": (1, 2), "draws": 199, "seed": int(rng.integers(2**31))}
            covered = [truth.covers(ngca.projector_ci(x, method=method, **common), axes) for method in METHODS]
            scaled = ngca.projector_ci(x, standardize=True, **common)
            outcomes.append([*covered, truth.covers(scaled, truth.correlation_axes(axes))])
        row(law, *np.mean(outcomes, axis=0))


def dependent_rows(tables):
    laws = {
        "Independent": "gaussian",
        "AR(0.2)": series(0.2),
        "AR(0.9)": series(0.9),
        "AR(0.99)": series(0.99),
        "AR(−0.7)": series(-0.7),
        "AR(0.9) in one hidden direction": series(0.9, 1),
        "Given twice": repeated(lambda n, rng: np.tile(np.arange(n // 2), 2)),
        "Resampled with replacement": repeated(lambda n, rng: rng.integers(n, size=n)),
        "A fifth duplicated": repeated(lambda n, rng: np.arange(n) % (n * 4 // 5)),
    }
    header("Gaussian, 1000 × 8", "Taken as a series", "Test rejects", "`rpca` finds a direction", "95% set covers")
    for name, law in laws.items():
        outcomes = []
        for rng in generators(tables):
            x, axes = truth.with_spectrum(law, 1000, rng)
            found = ngca.projector_ci(x, (1, 2), draws=400)
            alarms = not ngca.gaussian_test(x).gaussian, ngca.rpca(x).dimension > 0
            outcomes.append((found.input.serial, *alarms, truth.covers(found, axes)))
        row(name, *np.mean(outcomes, axis=0))


def chosen_blocks(tables):
    header("Gaussian table", "Ratio of eigenvalues", "Separated", "95% set covers")
    for n, p, ratio in [
        (500, 10, 1.0),
        (500, 10, 1.1),
        (500, 10, 1.25),
        (500, 10, 1.5),
        (100, 5, 1.6),
        (3000, 20, 1.1),
    ]:
        outcomes = []
        for rng in generators(tables):
            x, axes = truth.with_spectrum("gaussian", n, rng, ratio ** -np.arange(p))
            found = ngca.projector_ci(x, draws=400, seed=int(rng.integers(2**31)))
            outcomes.append((found.separated, truth.covers(found, axes)))
        row(f"{n} × {p}", f"{ratio:g}", *np.mean(outcomes, axis=0))


def loadings(tables):
    header("400 × 12, components 1-2", "95% loading intervals cover", "With `--standardize`")
    for name, law in {"Gaussian": "gaussian", "Student-8": student(8)}.items():
        rates = []
        for standardize in (False, True):
            covered = []
            for rng in generators(tables):
                axes = truth.rotation(12, rng)
                x = truth.LAWS.get(law, law)(400, 12, rng) * np.sqrt(FALLING) @ axes
                found = ngca.projector_ci(x, (1, 2), standardize=standardize, seed=int(rng.integers(2**31)))
                covered += truth_in_loadings(found, truth.correlation_axes(axes, FALLING) if standardize else axes)
            rates.append(np.mean(covered))
        row(name, *rates)


def truth_in_loadings(found, axes):
    first, last = found.components
    aligned = axes[first - 1 : last] * np.sign(np.sum(axes[first - 1 : last] * found.basis, axis=1))[:, None]
    return [
        one.low <= aligned[one.component - first, found.input.columns.index(one.column)] <= one.high
        for one in found.loading_intervals
    ]


def outliers(tables):
    header("1000 × 8, 5% scattered outliers", "95% set covers", "Median angle", "With `--robust`", "Median angle")
    for spread in (3, 10):
        cells = []
        for robust in (False, True):
            outcomes = []
            for rng in generators(tables):
                x, axes = truth.with_spectrum("gaussian", 1000, rng)
                x[rng.choice(1000, 50, replace=False)] = spread * x.std() * rng.standard_normal((50, 8))
                found = ngca.projector_ci(x, (1, 2), robust=robust, draws=400)
                outcomes.append((truth.covers(found, axes), found.max_angle_degrees))
            cells += [np.mean(outcomes, axis=0)[0], f"{np.median(outcomes, axis=0)[1]:.0f}°"]
        row(f"{spread} times the spread", *cells)


def drift(tables):
    header("Reference of 2000 × 8", "Batch rows", "False drift at 5%", "Turned by 15°", "Components 2 and 3 exchanged")
    for name, law in {"Gaussian": "gaussian", "Student-5": student(5), "AR(0.7)": series(0.7)}.items():
        for n in (60, 2000):
            outcomes = []
            for rng in generators(tables):
                (old, axes), (new, _) = (truth.with_spectrum(law, rows, rng) for rows in (2000, n))
                before = ngca.projector_ci(old, (1, 2), draws=400)
                batches = (new @ turn(axes[1], axes[2], degrees) for degrees in (0, 15, 90))
                outcomes.append([not ngca.projector_ci(x, reference=before, draws=400).check for x in batches])
            row(name, n, *np.mean(outcomes, axis=0))


def turn(first, second, degrees):
    """The rotation of one unit vector towards another."""
    plane, angle = np.array([first, second]), np.radians(degrees)
    rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return np.eye(len(first)) + plane.T @ (rotation - np.eye(2)) @ plane


SECTIONS = {
    methods: 1500,
    dependent_rows: 200,
    chosen_blocks: 500,
    loadings: 400,
    outliers: 300,
    drift: 200,
}  # tables a row


def main(names=()):
    for section, tables in SECTIONS.items():
        if not names or section.__name__ in names:
            section(tables)


if __name__ == "__main__":
    main(sys.argv[1:])

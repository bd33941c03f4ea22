"""`test-gaussian` against planted truth and its peers. Name sections to run only those."""

import sys

import numpy as np
from scipy import stats

import ngca_cli as ngca
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.covariance.robust import RobustFit, outliers_among
from ngca_cli.numerics.normality import evidence
from ngca_cli.numerics.normality.assessment import verdict
from ngca_cli.numerics.normality.calibration import Null
from ngca_cli.numerics.normality.views import Views
from tests.benchmarks.timing import show
from tests.truth import correlated

LEVELS = (0.05, 0.01, 0.001, 0.0001)
NULL_TABLES = [(20, 2, 50_000), (100, 5, 40_000), (30, 25, 20_000), (400, 10, 12_000), (200, 50, 8000), (3000, 8, 4000)]
WIDE_TABLES = [(1100, 1000, 60), (2500, 1000, 40)]


def generators(n, p, count):
    return (np.random.default_rng([n, p, k]) for k in range(count))


def p_value(x):
    """The verdict of `gaussian_test` for independent rows, without the description that takes most of its time."""
    data = Data.held(x)
    p_values = Null(*x.shape).p_values(evidence.all_pivots(data.white_sample, data.rng(1)))
    return verdict(p_values | Views.of(data).p_values(None), data.p)


def strict():
    show("Gaussian table", "Tables", *(f"Rejected at {level:g}" for level in LEVELS))
    for n, p, count in NULL_TABLES + WIDE_TABLES:
        p_values = np.array([p_value(correlated(n, p, rng)) for rng in generators(n, p, count)])
        show(f"{n} × {p}", f"{count:,}", *(np.sum(p_values <= level) for level in LEVELS))


def clump(share, spread):
    return lambda n, p, rng: rng.normal(np.eye(p)[0] * (p**0.5 + 5), spread, (int(share * n), p))


OUTLIERS = {
    "5% scattered": lambda n, p, rng: 4 * rng.standard_normal((n // 20, p)),
    "2% with one bad coordinate": lambda n, p, rng: rng.normal(9 * np.eye(p)[rng.integers(p, size=n // 50)]),
    "10% in a tight clump": clump(0.1, 0.2),
    "25% in a tight clump": clump(0.25, 0.2),
    "25% shifted": clump(0.25, 1),
    "5% shifted by 6 sd": lambda n, p, rng: rng.normal(6 * np.eye(p)[0], 1, (n // 20, p)),
}


def outliers(n=1000, p=15):
    from sklearn.covariance import MinCovDet
    from sklearn.ensemble import IsolationForest
    from sklearn.metrics import average_precision_score

    show(f"Outliers, {n} × {p}", "Named", "Regular rows named", "`distance`", "MinCovDet", "IsolationForest")
    for name, draw in OUTLIERS.items():
        rows = []
        for rng in generators(n, p, 10):
            bad, order = draw(n, p, rng), rng.permutation(n)
            x = np.vstack([bad, rng.standard_normal((n - len(bad), p))])[order] @ rng.standard_normal((p, p))
            is_bad, is_named = order < len(bad), np.isin(np.arange(n) + 1, ngca.gaussian_test(x).outliers.rows)
            scores = (
                RobustFit.of(x).distances(x),
                MinCovDet(random_state=0).fit(x).mahalanobis(x),
                -IsolationForest(random_state=0).fit(x).score_samples(x),
            )
            precisions = (average_precision_score(is_bad, score) for score in scores)
            rows.append([is_named[is_bad].mean(), is_named[~is_bad].mean(), *precisions])
        means = np.mean(rows, axis=0)
        show(name, f"{means[0]:.0%}", f"{means[1]:.2%}", *(f"{mean:.2f}" for mean in means[2:]))


CLEAN = {"Gaussian": stats.norm(), "exponential": stats.expon(), "lognormal": stats.lognorm(1), "Student 3": stats.t(3)}


def clean():
    shapes = [(100, 3), (2000, 8)]
    show("Clean columns", *(f"{n} × {p}: {what}" for n, p in shapes for what in ("rows named", "tables with any")))
    for name, law in CLEAN.items():
        cells = []
        for n, p in shapes:
            named = np.array([len(outliers_among(law.rvs((n, p), rng)).numbers) for rng in generators(n, p, 500)])
            cells += [f"{named.mean() / n:.2%}", f"{np.mean(named > 0):.1%}"]
        show(name, *cells)


FAULTS = {
    "clipped at ±2 sd": lambda z, rng: z.clip(-2, 2),
    "3% imputed": lambda z, rng: np.where(rng.uniform(size=len(z)) < 0.03, z.mean(), z),
    "two modes, 3 sd apart": lambda z, rng: z + rng.choice([-1.5, 1.5], len(z)),
    "uniform": lambda z, rng: stats.norm.cdf(z),
    "skewed": lambda z, rng: np.exp(0.15 * z),
}


def columns(n=400, p=12):
    show(f"One column of {n} × {p}", "Caught", "Shapiro–Wilk by column")
    for name, fault in FAULTS.items():
        rows = []
        for rng in generators(n, p, 200):
            x = correlated(n, p, rng)
            x[:, 0] = fault(stats.zscore(x[:, 0]), rng)
            rows.append([ngca.gaussian_test(x).p_value, p * stats.shapiro(x, axis=0).pvalue.min()])
        show(name, *(f"{rate:.0%}" for rate in np.mean(np.less_equal(rows, 0.05), axis=0)))


def main(names=()):
    for section in (outliers, clean, columns, strict):
        if not names or section.__name__ in names:
            section()
            print()


if __name__ == "__main__":
    main(sys.argv[1:])

"""False alarms and power of `drift`, as Markdown rows: `python -m tests.benchmarks.drift_quality [TABLES]`."""

import sys

import numpy as np
import pandas as pd
from scipy import signal, stats

import ngca_cli as ngca

LEVELS = (0.05, 0.01, 0.001)


def shop(n, rng):
    """Skewed, rounded, related columns, with a rare flag."""
    latent = rng.standard_normal((n, 6)) + rng.standard_normal((n, 1))
    quantity, price = rng.poisson(np.exp(1 + latent[:, 0] / 2)), np.exp(2.5 + latent[:, 1] / 2).round(2)
    columns = {
        "quantity": quantity,
        "price": price,
        "total": (quantity * price * rng.uniform(0.9, 1, n)).round(2),
        "weight": (np.exp(latent[:, 2] / 3) * (quantity + 1)).round(1),
        "age": (40 + 8 * latent[:, 3]).round(),
        "score": latent[:, 3] + latent[:, 4] / 3,
        "returned": latent[:, 5] > 2.5,
    }
    return pd.DataFrame(columns).astype(float)


def with_gaps_and_labels(n, rng):
    table = shop(n, rng).mask(rng.uniform(size=(n, 7)) < 0.1)
    return table.assign(city=[f"c{k}" for k in rng.zipf(1.6, n)], paid=rng.uniform(size=n) < 0.97)


def autoregression(rho):
    return lambda n, rng: signal.lfilter([1], [1, -rho], rng.standard_normal((n + 1000, 3)), axis=0)[1000:]


def volatile(n, rng):
    return np.exp(autoregression(0.95)(n, rng)[:, :1] / 4) * rng.standard_normal((n, 3))


# The law, and the rows of the baseline and of the batch.
CLEAN = {
    "Gaussian": (lambda n, rng: rng.standard_normal((n, 3)), 20, 20),
    "Cauchy": (lambda n, rng: rng.standard_cauchy((n, 3)), 2000, 20),
    "one exponential column": (lambda n, rng: rng.exponential(size=(n, 1)), 300, 100),
    "rare counts": (lambda n, rng: rng.poisson([0.02, 0.3, 3], (n, 3)), 1000, 300),
    "skewed, with gaps and categories": (with_gaps_and_labels, 1000, 300),
    "resampled with replacement": (lambda n, rng: rng.choice(rng.lognormal(size=(n, 3)), n), 1000, 300),
    "series, AR(0.9)": (autoregression(0.9), 1000, 300),
    "series, AR(0.99)": (autoregression(0.99), 1000, 300),
    "series in bursts": (
        lambda n, rng: np.maximum(autoregression(0.95)(n, rng) - 4, 0).round(1),
        1000,
        300,
    ),
    "series with changing volatility": (volatile, 1000, 300),
    "lognormal, past the sample": (lambda n, rng: rng.lognormal(size=(n, 2)), 40_000, 15_000),
}


def _in_some(share, change):
    def fault(column, rng):
        return np.where(rng.uniform(size=len(column)) < share, change(column, rng), column)

    return fault


FAULTS = {
    "shift of 0.15 sd": lambda column, rng: column + 0.15 * column.std(),
    "20% wider": lambda column, rng: column + 0.2 * (column - np.median(column)),
    "15% badly joined": _in_some(0.15, lambda column, rng: rng.permutation(column)),
    "5% imputed by the median": _in_some(0.05, lambda column, rng: np.median(column)),
    "top 3% clipped": lambda column, rng: np.minimum(column, np.quantile(column, 0.97, method="lower")),
    "1% ten times as large": _in_some(0.01, lambda column, rng: 10 * column),
    "2% missing": _in_some(0.02, lambda column, rng: np.nan),
}


def false_alarms(law, baseline, batch, tables):
    rng = np.random.default_rng(0)
    p_values = np.array([ngca.drift(law(baseline, rng), law(batch, rng)).p_value for _ in range(tables)])
    return [np.mean(p_values <= level) for level in LEVELS]


def power(fault, tables):
    """At the 1% level: caught by `drift`, with the right column first, and caught by Kolmogorov–Smirnov."""
    rng, found = np.random.default_rng(0), []
    for _ in range(tables):
        baseline, batch, name = shop(3000, rng), shop(1000, rng), rng.choice(["price", "total", "weight", "score"])
        baseline[name], faulty = baseline[name].round(1), fault(batch[name].round(1).to_numpy(), rng)
        batch[name] = faulty.round(1)  # so that rounding gives nothing away
        result = ngca.drift(baseline, batch, level=0.99)
        least = min(stats.ks_2samp(baseline[k], batch[k].dropna(), method="asymp").pvalue for k in batch)
        found.append([result.drifted, result.drifted and result.changes[0].columns[0] == name, least <= 0.01 / 7])
    return np.mean(found, axis=0)


def main(tables=1000):
    print("| Clean law | Rows | Tables | At 5% | At 1% | At 0.1% |\n|---|--:|--:|--:|--:|--:|")
    for name, (law, baseline, batch) in CLEAN.items():
        count = tables if baseline < 10_000 else tables // 4
        rates = " | ".join(f"{rate:.1%}" for rate in false_alarms(law, baseline, batch, count))
        print(f"| {name} | {baseline:,} and {batch:,} | {count:,} | {rates} |", flush=True)
    print("\n| Fault in one column | Caught | With that column first | Kolmogorov–Smirnov |\n|---|--:|--:|--:|")
    for name, fault in FAULTS.items():
        print(f"| {name} | {' | '.join(f'{rate:.0%}' for rate in power(fault, max(tables // 10, 1)))} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

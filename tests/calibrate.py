"""Regenerate calibration.npy and calibration.json in ngca_cli/numerics/normality: `make calibration`.

It takes about 45 minutes on two cores.
Gaussian tables are simulated on a grid of shapes. Each statistic's centre and spread are smoothed along the
row count, and its standardized quantiles are pooled over neighbouring shapes. The combined tests are then
calibrated in the same way, on p-values from the first stage.
"""

import argparse
import json
import pickle
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from numpy.polynomial import Chebyshev

from ngca_cli.numerics.blocks.threads import single_threaded_blas
from ngca_cli.numerics.distributions import normal_score
from ngca_cli.numerics.normality import calibration, evidence, pursuit, sizes
from ngca_cli.numerics.normality.calibration import COLUMN_COUNTS, NAMES, ROW_POSITIONS, STATISTICS, TAIL_AREAS, TESTS

RECORD_PATH = calibration.TABLE_PATH.with_suffix(".json")
MILLISECONDS_A_SHAPE = 8000  # sets the whole run's cost
# With nearly as many columns as rows, some statistics hardly vary or press against a bound. Blurring their law,
# more so there, keeps an error of interpolation from looking like evidence.
BLUR, SQUARE_BLUR = 0.01, 0.07
SQUEEZE = 1.5  # see `smooth`


def shapes():
    for p in COLUMN_COUNTS:
        least = sizes.fewest_rows(p) - p
        for spare in np.geomspace(least, sizes.settled_rows(p) - p, len(ROW_POSITIONS)):
            yield max(p + round(spare), 8), p


def draws_for(n, p):
    """From a model of the cost and not from the clock, so that every machine makes the same table."""
    milliseconds = 1 + min(n, sizes.search_rows(p)) * (2.5e-3 + 8e-5 * p) + min(n, sizes.pair_rows(p)) ** 2 * 3e-6
    return int(np.clip(MILLISECONDS_A_SHAPE / (milliseconds + (n + 8 * p) * p * p * 2e-7 + n * p * 2e-5), 16, 4000))


def batches():
    """Shapes that afford few tables get more than one batch."""
    for n, p in shapes():
        for batch in range(1 if draws_for(n, p) > 1500 else 3 if p < 80 else 2):
            yield n, p, batch


def simulate(batch):
    n, p, _ = batch
    rng = np.random.default_rng(batch)
    with single_threaded_blas():
        tables = [evidence.gaussian_pivots(n, p, rng) for _ in range(draws_for(n, p))]
    return {name: np.array([table[name] for table in tables]) for name in STATISTICS}


def smooth(positions, values, weights, degree):
    degree = min(degree, len(set(positions)) - 3)
    # Laws settle as rows are added, so that end is squeezed, which pools its few draws.
    curve = Chebyshev.fit(np.exp(-SQUEEZE * positions), values, degree, w=weights)
    return lambda at: curve(np.exp(-SQUEEZE * at))


def standardize(name, p, samples):
    """Smooth curves for the centre and the upper spread at one column count, and the draws on that scale."""
    positions = np.array([calibration.row_position(n, p, calibration.most_rows(name)(p)) for n in samples])
    draws = list(samples.values())
    precision = np.sqrt([len(values) for values in draws])
    medians = np.array([np.median(values) for values in draws])
    spreads = np.array([np.maximum(values - np.median(values), 0).mean() * 2.5 + 1e-6 for values in draws])
    rigid = name in TESTS  # these are already p-values, so they vary little with the shape
    log_spread = smooth(positions, np.log(spreads), precision, 2 if rigid else 5)
    spreads = np.exp(log_spread(positions))
    centre = smooth(positions, medians, precision / np.hypot(spreads, BLUR), 2 if rigid else 7)
    scaled = [(values - median) / spread for values, median, spread in zip(draws, medians, spreads, strict=True)]
    # Where few tables were affordable the centre is uncertain, and the spread is widened to match.
    doubt = 1 + 3 / np.interp(ROW_POSITIONS, positions, precision**2)
    width = np.exp(log_spread(ROW_POSITIONS)) * doubt
    return centre(ROW_POSITIONS), width, list(zip(positions, scaled, strict=True))


def blur(name, p, position):
    spare = (sizes.fewest_rows(p) - p) ** (1 - position) * (calibration.most_rows(name)(p) - p) ** position
    return BLUR + SQUARE_BLUR * max(1 - spare / (p + 15), 0)


def quantile_surface(name, draws):
    rows = [standardize(name, p, {n: by[name] for (n, q), by in draws.items() if q == p}) for p in COLUMN_COUNTS]
    pool = [(i, position, values) for i, (_, _, parts) in enumerate(rows) for position, values in parts]
    counts = [len(values) for _, _, values in pool]
    values = np.concatenate([values for _, _, values in pool])
    order = np.argsort(values)
    column, position = (np.repeat([part[k] for part in pool], counts)[order] for k in (0, 1))
    surface = np.empty((len(COLUMN_COUNTS), len(ROW_POSITIONS), len(TAIL_AREAS)))
    for i, (centre, width, _) in enumerate(rows):
        reach = 0.1 + 0.12 * i  # few columns differ most from their neighbours, and have the most draws
        for j, at in enumerate(ROW_POSITIONS):
            weight = np.exp(-(((column - i) / reach) ** 2) / 2 - ((position - at) / 0.09) ** 2 / 2)
            standard = np.interp(1 - TAIL_AREAS, np.cumsum(weight) / weight.sum(), values[order])
            blurred = np.hypot(width[j] * standard, blur(name, COLUMN_COUNTS[i], at) * normal_score(TAIL_AREAS))
            surface[i, j] = centre[j] + np.sign(0.5 - TAIL_AREAS) * blurred
    return surface


def fit(draws):
    table = np.zeros((len(NAMES), len(COLUMN_COUNTS), len(ROW_POSITIONS), len(TAIL_AREAS)))
    for name in STATISTICS:
        table[NAMES.index(name)] = quantile_surface(name, draws)
    for (n, p), pivots in draws.items():
        quantiles = calibration.interpolate(table, n, p)
        p_values = {name: calibration.tail_area(pivots[name], quantiles[name], name) for name in STATISTICS}
        pivots.update({test: calibration.combine(test, p_values) for test in TESTS})
    for test in TESTS:
        table[NAMES.index(test)] = quantile_surface(test, draws)
    return table


def record():
    """What the table is made for: its layout, the statistics' settings, and their values on three seeded tables."""
    probes = [(40, 1), (80, 3), (60, 12)]
    return {
        "settings": {
            "names": list(NAMES),
            "shares": TESTS,
            "shapes": " ".join(f"{n}x{p}" for n, p in shapes()),
            "tail_areas": TAIL_AREAS.tolist(),
            "rows": " ".join(f"{sizes.pair_rows(p)}/{sizes.search_rows(p)}" for p in COLUMN_COUNTS),
            "search": repr((pursuit.FREQUENCIES, pursuit.STAGES, pursuit.LONGEST_STEPS)),
        },
        "values": {f"{n}x{p}": evidence.gaussian_pivots(n, p, np.random.default_rng(0)) for n, p in probes},
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, help="keep the simulations in this file, and reuse those that it has")
    cache = parser.parse_args().cache
    done = pickle.loads(cache.read_bytes()) if cache and cache.exists() else {}
    missing = [batch for batch in batches() if batch not in done]
    with ProcessPoolExecutor() as pool:
        done |= zip(missing, pool.map(simulate, missing), strict=True)
    if cache:
        cache.write_bytes(pickle.dumps(done))
    parts = {shape: [done[batch] for batch in batches() if batch[:2] == shape] for shape in shapes()}
    draws = {
        shape: {name: np.hstack([part[name] for part in own]) for name in STATISTICS} for shape, own in parts.items()
    }
    np.save(calibration.TABLE_PATH, fit(draws).astype(np.float32))
    RECORD_PATH.write_text(json.dumps(record(), indent=1) + "\n")


if __name__ == "__main__":
    main()

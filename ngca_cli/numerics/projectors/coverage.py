"""Nominal against achieved coverage, by simulation at a table's own size and spectrum."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.blocks.threads import ordered_map
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.linalg import projector_distance
from ngca_cli.numerics.planted import LAWS
from ngca_cli.numerics.projectors.confidence import Uncertainty
from ngca_cli.numerics.projectors.eigenvalue_gaps import Gaps
from ngca_cli.numerics.projectors.principal import Principal
from ngca_cli.options.projector_options import METHODS
from ngca_cli.progress import track

LEVELS = (0.8, 0.9, 0.95, 0.99)
_DRAWS = 199  # few, but with a fresh seed for each table their noise averages out
_MOST_CELLS = 2_000_000  # in a simulated table; coverage has settled long before


def simulate_coverage(data: Data, uncertainty: Uncertainty) -> Iterator[tuple[str, str, float, float, float, int]]:
    """Each law, method and level, with its coverage, the standard error and the rows of a table.

    A block that fails the gap test gets the whole space as its set, which covers.
    """
    principal, block, options = uncertainty.principal, uncertainty.block, uncertainty.options
    n, p = min(data.n, max(_MOST_CELLS // data.p, 10 * data.p)), data.p
    levels, tables = sorted({*LEVELS, options.level}), options.coverage_tables
    mixing = np.sqrt(principal.values)[:, None] * principal.axes
    own = Principal.of(Data.held(data.sample.values), standardize=principal.standardized)
    laws = [*LAWS, "resampled"]

    def covered(task: tuple[int, int]) -> Floats:
        rng = np.random.default_rng([data.seed, 8, *task])
        if task[0] < len(LAWS):
            values, truth = LAWS[laws[task[0]]](n, p, rng) @ mixing, principal.axes[block]
        else:
            values, truth = rng.choice(data.sample.values, n), own.axes[block]
        outcomes = np.ones((len(METHODS), len(levels)))
        if np.ptp(values, axis=0).all():  # a resample can miss the few rows in which a column varies
            found = Principal.of(Data.held(values), standardize=principal.standardized)
            distance = projector_distance(found.axes[block], truth)
            gaps, seed = Gaps(found), int(rng.integers(2**32))
            for row, method in zip(outcomes, METHODS if gaps.separate(block, levels[0]) else (), strict=False):
                trial = Uncertainty(found, block, replace(options, method=method, draws=_DRAWS, seed=seed), np.zeros(1))
                row[:] = [not gaps.separate(block, at) or distance <= trial.radius_squared(at) for at in levels]
        return outcomes

    tasks = [(law, table) for law in range(len(laws)) for table in range(tables)]
    outcomes = np.array(list(track(ordered_map(covered, tasks), "Simulating coverage", len(tasks))))
    rates = outcomes.reshape(len(laws), tables, len(METHODS), len(levels)).mean(axis=1)
    for (law, method, level), rate in np.ndenumerate(rates):
        padded = (rate * tables + 1) / (tables + 2)  # so that no rate claims to be exact
        error = np.sqrt(padded * (1 - padded) / tables)
        yield laws[law], METHODS[method], levels[level], float(rate), float(error), n

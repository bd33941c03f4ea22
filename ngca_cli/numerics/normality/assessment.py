"""One verdict on whether a table is Gaussian, from all the statistics of `evidence`."""

from dataclasses import dataclass
from math import lgamma

import numpy as np

from ngca_cli.numerics.blocks.threads import ordered_map
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.normality import calibration, evidence
from ngca_cli.numerics.normality.calibration import TESTS, Null
from ngca_cli.numerics.normality.evidence import Evidence, PairEvidence, RowSums
from ngca_cli.progress import track

# The table's error of simulation and interpolation is spent on the safe side: 4.5% false alarms at the 5% level.
_CAUTION = 1.1


@dataclass(frozen=True)
class Assessment:
    sums: RowSums
    found: Evidence
    pairs: PairEvidence
    p_values: dict[str, float]  # of each statistic and each test in `calibration`

    def norm_gaps(self) -> tuple[float, float]:
        """E‖y‖³ and E‖y‖⁴, less their values for as many whitened Gaussian rows."""
        n, p = self.sums.rows, len(self.sums.skew_vector)
        logs = [lgamma(p / 2 + k) - lgamma(p / 2) - lgamma((n - 1) / 2 + k) + lgamma((n - 1) / 2) for k in (1.5, 2)]
        gaussian = (n - 1) ** np.array([1.5, 2]) * np.exp(logs)
        third, fourth = self.sums.norm_powers / n - gaussian
        return float(third), float(fourth)


def assess(data: Data, draws: int | None = None) -> Assessment:
    """With `draws`, p-values are exact ranks among that many Gaussian tables of the same shape."""
    sums = data.projected(data.whitener).fold(RowSums.of)
    found = evidence.gather(sums, data.white_sample, data.rng(1))
    pairs = evidence.gather_pairs(data.white_sample)
    pivots, null = found.pivots | pairs.pivots, Null(data.n, data.p)
    if draws:
        return Assessment(sums, found, pairs, _monte_carlo(pivots, null, draws, data.seed))
    p_values = null.p_values(pivots)
    if p_values["overall"] < 1:
        p_values["overall"] = float(-np.expm1(_CAUTION * np.log1p(-p_values["overall"])))
    return Assessment(sums, found, pairs, p_values)


def _monte_carlo(pivots: dict[str, float], null: Null, draws: int, seed: int) -> dict[str, float]:
    def simulate(draw: int) -> dict[str, float]:
        return evidence.gaussian_pivots(null.n, null.p, np.random.default_rng([seed, 2, draw]))

    tables = [pivots, *track(ordered_map(simulate, range(draws)), "Simulating", draws)]
    scores = {name: np.array([table[name] for table in tables]) for name in pivots}
    # The shipped table only weighs the statistics against each other here; the ranks are exact regardless.
    weighed = {name: calibration.tail_area(values, null.quantiles(name)) for name, values in scores.items()}
    scores |= {test: calibration.combine(test, weighed) for test in TESTS}
    return {name: float(np.mean(values >= values[0])) for name, values in scores.items()}

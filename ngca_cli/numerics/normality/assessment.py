"""One verdict on whether a table is Gaussian, from the statistics of `evidence` and the tests of `views`."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import lgamma

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.blocks.threads import ordered_map
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.covariance.moments import whitened
from ngca_cli.numerics.covariance.robust import RobustFit
from ngca_cli.numerics.distributions import sidak
from ngca_cli.numerics.normality import calibration, evidence
from ngca_cli.numerics.normality.calibration import TESTS, Null
from ngca_cli.numerics.normality.effect_size import Effect, choose, measure_effect
from ngca_cli.numerics.normality.evidence import Evidence, PairEvidence, RowSums
from ngca_cli.numerics.normality.totals import Totals
from ngca_cli.numerics.normality.views import Views
from ngca_cli.progress import track

# Shares of the false alarms. The calibrated statistics keep most, as they alone can see a hidden direction.
_SHARES = {"overall": 0.72, "one-column": 0.1, "all-columns": 0.16, "components": 0.03}
_OVERLAP = 0.16  # over p: in few columns the tests see the same things, and share so many false alarms (simulated)


@dataclass(frozen=True)
class Assessment:
    totals: Totals
    found: Evidence
    pairs: PairEvidence
    views: Views
    effect: Effect
    p_values: dict[str, float]  # of each statistic and test in `calibration` and `views`, and of the "verdict"

    def norm_gaps(self) -> tuple[float, float]:
        """E‖y‖³ and E‖y‖⁴, less their values for as many whitened Gaussian rows."""
        n, p = self.totals.sums.rows, len(self.totals.sums.skew_vector)
        logs = [lgamma(p / 2 + k) - lgamma(p / 2) - lgamma((n - 1) / 2 + k) + lgamma((n - 1) / 2) for k in (1.5, 2)]
        gaussian = (n - 1) ** np.array([1.5, 2]) * np.exp(logs)
        third, fourth = self.totals.sums.norm_powers / n - gaussian
        return float(third), float(fourth)


def assess(data: Data, draws: int | None = None, fit: RobustFit | None = None) -> Assessment:
    """With `draws`, p-values are exact ranks among that many Gaussian tables of the same shape and covariance.

    The sample says where to look, so one pass over all rows does. It also collects those far from `fit`.
    """
    y, views = data.white_sample, Views.of(data)
    found = evidence.gather(RowSums.of(data.sample.holding(y)), y, data.rng(1))
    choice = choose(data, found, views)
    totals = Totals.of(data, choice.directions, fit)
    if not data.is_held:
        found = evidence.gather(totals.sums, y, data.rng(1), found.peaks)
    pairs = evidence.gather_pairs(y)
    pivots, plain, null = found.pivots | pairs.pivots, views.p_values(totals.shapes), Null(data.n, data.p)
    if draws:
        p_values = _monte_carlo(pivots | plain, views, null, draws, data.seed)
    else:
        p_values = null.p_values(pivots) | plain
        p_values["verdict"] = float(verdict(p_values, data.p))
    return Assessment(totals, found, pairs, views, measure_effect(data, choice, totals, found, views), p_values)


def verdict(p_values: Mapping[str, float | Floats], p: int) -> Floats:
    shares = _SHARES | {"overall": _SHARES["overall"] + _OVERLAP / p}
    smallest: Floats = np.min([sidak(p_values[name], share) for name, share in shares.items()], axis=0)
    return np.maximum(smallest, 1e-300)


def _monte_carlo(observed: dict[str, float], views: Views, null: Null, draws: int, seed: int) -> dict[str, float]:
    def simulate(draw: int) -> dict[str, float]:
        rng = np.random.default_rng([seed, 2, draw])
        y = whitened(rng.standard_normal((null.n, null.p)))[0]
        simulated, shapes = views.simulated(y)
        return evidence.all_pivots(y, rng) | simulated.p_values(shapes)

    tables = [observed, *track(ordered_map(simulate, range(draws)), "Simulating", draws)]
    values = {name: np.array([table[name] for table in tables]) for name in observed}
    scores = {name: values.pop(name) for name in calibration.STATISTICS}
    # The shipped table only weighs the statistics against each other here; the ranks are exact regardless.
    weighed = {name: null.p_value_of_each(name, own) for name, own in scores.items()}
    scores |= {test: calibration.combine(test, weighed) for test in TESTS}
    values["verdict"] = verdict(values | {"overall": null.p_value_of_each("overall", scores["overall"])}, null.p)
    scores |= {name: -own for name, own in values.items()}
    return {name: float(np.mean(own >= own[0])) for name, own in scores.items()}

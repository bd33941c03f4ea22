"""How far from Gaussian the worst projection is, less what choosing the worst adds by chance."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.distributions import normal_score, sidak
from ngca_cli.numerics.linalg import unit
from ngca_cli.numerics.normality import sizes
from ngca_cli.numerics.normality.calibration import Null, peak_p_values
from ngca_cli.numerics.normality.evidence import SEARCH_NAMES, Evidence
from ngca_cli.numerics.normality.marginals import Histograms, Marginal, distances_of
from ngca_cli.numerics.normality.totals import Totals
from ngca_cli.numerics.normality.views import Views

_BEYOND_DOUBT = 1e-4  # among directions this clear, size decides and not the p-value
_TYPICAL_TAIL = 0.13  # the median of the smallest of five p-values: four searches and the views
_UNSEEN_TAILS = 4  # over n: the squared distance in the tails that n rows do not reach, simulated on gamma laws
_VIEWS_MEASURED = 3  # the clearest; the largest effect is among them, as the two go together
_MOMENT_STEPS = 10  # power iterations; more add under 1% to a moment
# Mardia's kurtosis is the most sensitive test here. Its normal score is the distance times √(n p (p + 2))/this.
_DISTANCE_A_SCORE = 3 * np.sqrt(8 / 96)


class Candidate(NamedTuple):
    direction: Floats  # a unit vector, in whitened coordinates
    p_value: float
    chance: float  # the share of its squared distance in the sample that comes of choosing it


class Choice(NamedTuple):
    """What the sample says, before the pass over all rows."""

    directions: Floats  # the worst, the most skewed and the most kurtotic
    is_certain: bool
    bias: float  # of the first one's squared distance over all rows
    hidden: float  # the distance that the search could have missed


@dataclass(frozen=True)
class Effect:
    direction: Floats
    marginal: Marginal  # along it, in all rows
    bias: float
    hidden: float
    largest_moments: tuple[float, float]  # skewness and excess kurtosis, in size, of any direction found

    def estimate(self, p_value: float, alpha: float) -> tuple[float, float, float]:
        """The Wasserstein-2 distance and its interval, which leaves out 0 just where the test rejects."""
        squared, error = self.marginal.squared_distance
        margin = float(normal_score(alpha / 2)) * error
        low, size = np.sqrt(np.maximum([squared - self.bias - margin, squared - self.bias], 0))
        # Chance may have hidden a departure as well as made one, so the upper end takes nothing off.
        seen = np.sqrt(max(squared, 0) + _UNSEEN_TAILS / self.marginal.n)
        high = max(seen, self.hidden) + margin / (2 * seen)
        if p_value > alpha:
            return float(size), 0.0, float(high)
        # No smaller departure could give this much evidence, even if every direction shared it.
        p, score = len(self.direction), float(normal_score(p_value))
        per_score = _DISTANCE_A_SCORE / np.sqrt(self.marginal.n * p * (p + 2))
        low = max(low, per_score * np.clip(score - normal_score(alpha), 0.01, 1))
        size = max(size, low, per_score * min(score, float(normal_score(_BEYOND_DOUBT))))
        return float(size), float(low), float(max(high, size))


def choose(data: Data, found: Evidence, views: Views) -> Choice:
    y = data.white_sample[: sizes.search_rows(data.p)]
    candidates = [*_plain_candidates(views), *_searched_candidates(found, Null(*y.shape))]
    doubt = max(min(one.p_value for one in candidates), _BEYOND_DOUBT)
    distances = distances_of(np.array([one.direction for one in candidates]) @ y.T)
    k = int(
        np.argmax(
            np.where(
                [one.p_value <= doubt for one in candidates], distances**2 * [1 - one.chance for one in candidates], -1
            )
        )
    )
    starts = np.array([*(one.direction for one in candidates), *found.suspects.values()])
    directions = np.vstack([candidates[k].direction, _moment_peaks(y, starts)])
    # Binned as all rows will be, so that what is wholly chance cancels exactly.
    bias = candidates[k].chance * (Marginal.of(y @ directions[0]).distance * len(y) / data.n) ** 2
    is_certain = doubt == _BEYOND_DOUBT
    return Choice(directions, is_certain, bias, 0 if is_certain else distances.max())


def _chance_share(observed: float, typical: float, freedom: float) -> float:
    """Of a χ² that was maximized: all of it up to its `typical` null value, and far beyond, its `freedom`."""
    ratio = typical / max(observed, typical)
    fitted = min(freedom / typical, 1)
    return fitted * ratio + (1 - fitted) * ratio**2


def _plain_candidates(views: Views) -> list[Candidate]:
    own = views.own_p_values()
    adjusted, typical = views.adjusted(own), 2 * np.log(len(own) / _TYPICAL_TAIL)
    return [
        Candidate(views.directions[k], adjusted[k], _chance_share(-2 * np.log(own[k] + 1e-300), typical, 0))
        for k in np.argsort(adjusted, kind="stable")[:_VIEWS_MEASURED]
    ]


def _searched_candidates(found: Evidence, null: Null) -> list[Candidate]:
    p_values = sidak(peak_p_values(found.peaks, null), 1 / len(SEARCH_NAMES))

    def chance(name: str) -> float:
        typical = null.critical_value(name, _TYPICAL_TAIL)  # like the pivot, of log(χ²/p)
        return _chance_share(np.exp(found.pivots[name]), np.exp(typical), 1 - 1 / null.p)

    return [Candidate(found.suspects[name], p_values[k], chance(name)) for k, name in enumerate(SEARCH_NAMES)]


def _moment_peaks(y: Floats, starts: Floats) -> Floats:
    """The directions of the largest third moment and of the largest fourth cumulant, by tensor power iteration."""
    (n, p), current = y.shape, np.array([starts, starts], np.float32)
    y, paths, moments = np.asfortranarray(y, np.float32), [], []
    for _ in range(_MOMENT_STEPS):
        z = (current.reshape(-1, p) @ y.T).reshape(2, len(starts), n)
        deviations = np.sqrt(np.vecdot(z, z) / n + 1e-12)[..., None]  # not 1 in a sample that misses a wild row
        z /= deviations
        powers = z * z
        powers[1] -= 3
        powers[1] *= z[1]
        images = (powers.reshape(-1, n) @ y).reshape(current.shape) / (n * deviations)
        paths.append(current)
        moments.append(np.abs(np.vecdot(images, current)))
        current = unit(images)
    best = np.hstack(moments).argmax(axis=1)
    return unit(np.hstack(paths)[[0, 1], best].astype(float))


def _overlooked(choice: Choice, totals: Totals, found: Evidence, views: Views, squared: float) -> list[Floats]:
    """Directions that all rows point to beyond doubt, and whose effect may exceed the `squared` one chosen."""
    n, p = totals.sums.rows, choice.directions.shape[1]
    names = ["skew", "phi"] if n > sizes.search_rows(p) and not choice.is_certain else []
    if 2 * totals.sums.extremes.scores[0] / n > squared:  # the most that one row can add
        names.append("outlier")
    directions = [
        found.suspects[name] for name in names if Null(n, p).p_value(name, found.pivots[name]) < _BEYOND_DOUBT
    ]
    columns = views.adjusted(views.own_p_values(totals.shapes))[:p]
    if not choice.is_certain and columns.min() < _BEYOND_DOUBT:
        directions.append(views.directions[columns.argmin()])
    return directions


def measure_effect(data: Data, choice: Choice, totals: Totals, found: Evidence, views: Views) -> Effect:
    """`totals` holds the histograms along the chosen directions. A second pass is rare, and narrow."""
    marginals = totals.histograms.marginals()
    rivals = [(choice.directions[0], marginals[0], choice.bias)]
    if others := _overlooked(choice, totals, found, views, marginals[0].squared_distance[0] - choice.bias):
        rows = data.projected(np.array(others) @ data.whitener)
        marginals += rows.fold(lambda block: Histograms.of(block.values.T)).marginals()
        rivals += [(*pair, 0.0) for pair in zip(others, marginals[-len(others) :], strict=True)]
    direction, marginal, bias = max(rivals, key=lambda rival: rival[1].squared_distance[0] - rival[2])
    moments = np.vstack([[(one.skewness, one.excess_kurtosis) for one in marginals], totals.shapes.moments.T - [0, 3]])
    skewness, kurtosis = np.abs(moments).max(axis=0).tolist()
    return Effect(direction, marginal, bias, choice.hidden, (skewness, kurtosis))

"""Upper tail areas and their inverses, under the names that the formulas use."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ngca_cli.numerics.blocks.rows import Floats


def normal_tail(score: ArrayLike) -> Floats:
    return special.ndtr(-np.asarray(score, float))


def normal_score(tail: ArrayLike) -> Floats:
    """The point with this upper tail area, kept finite at 0 and 1."""
    scores: Floats = -special.ndtri(np.minimum(np.maximum(tail, 1e-300, dtype=float), 1 - 1e-16))
    return scores


def beta_tail(a: float, b: float, at: Floats) -> Floats:
    areas: Floats = special.betainc(b, a, 1 - np.minimum(np.maximum(at, 0), 1))
    return areas


def beta_quantile(a: float, b: float, tail: Floats) -> Floats:
    points: Floats = special.betainccinv(a, b, tail)
    return points


def chi_square_sum_quantile(weights: Floats, level: float, repeats: int = 1) -> float:
    """Of Σ weight · χ²(repeats), by Pearson's match of three cumulants (Imhof 1961)."""
    weights = np.maximum(weights, 0)  # rounding can take an eigenvalue below 0
    scale = weights.max(initial=0)
    if scale <= 0:
        return 0.0
    first, second, third = (repeats * np.sum((weights / scale) ** k) for k in (1, 2, 3))
    freedom = second**3 / third**2
    return float(scale * (first + (special.chdtri(freedom, 1 - level) - freedom) * third / second))


def chi_square_sum_tail(matrix: Floats, at: float, repeats: int = 1) -> float:
    """Of the same sum, where the weights are the eigenvalues of a symmetric `matrix`."""
    first, second, third = repeats * np.array(
        [np.trace(matrix), np.vdot(matrix, matrix), np.vdot(matrix @ matrix, matrix)]
    )
    freedom = second**3 / third**2
    return float(special.chdtrc(freedom, max(freedom + (at - first) * second / third, 0)))


def sidak(p_value: ArrayLike, share: ArrayLike) -> Floats:
    """The p-value of a family in which this test has a `share` of the false alarms (Šidák 1967)."""
    adjusted: Floats = -np.expm1(np.log1p(-np.minimum(p_value, 1 - 1e-16)) / np.asarray(share))
    return adjusted


def trimmed_variance(share: float, p: int) -> float:
    """The variance of the innermost `share` of standard Gaussian rows in p dimensions (Tallis 1963)."""
    return float(special.chdtr(p + 2, special.chdtri(p, 1 - share)) / share)

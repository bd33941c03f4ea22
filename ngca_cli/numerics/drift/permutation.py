"""Tail areas under all permutations of the two tables' labels, without drawing any. They are given as logarithms."""

import numpy as np
from scipy import special

from ngca_cli.numerics.blocks.rows import Floats

_NORMAL_SUFFICES = 2.0  # standard errors; a smaller departure is no finding however its tail is computed
_NEWTON_STEPS = 40  # far more than it takes, even where the tables do not overlap
_CONVERGED = 1e-6  # in the logarithm of the tail


def log_choose(total: Floats | float, chosen: Floats | float) -> Floats:
    return np.asarray(special.gammaln(total + 1) - special.gammaln(chosen + 1) - special.gammaln(total - chosen + 1))


def log_count_tails(inside: Floats, totals: Floats) -> Floats:
    """Fisher's exact test, two-sided, for each set: `inside` is (2, sets), and `totals` the two tables' rows.

    The hypergeometric law is log-concave, so its tail is at most a geometric series that starts at the observed
    term. That bound is within a tenth of the tail beyond three standard errors, and takes fractional counts.
    """
    excess = inside[1] * totals[0] > inside[0] * totals[1]
    fewer, more = np.where(excess, inside, inside[::-1])
    of_fewer, of_more = np.where(excess, totals[:, None], totals[::-1, None])
    ratio = fewer * (of_more - more) / ((more + 1) * (of_fewer - fewer + 1))
    term = log_choose(of_more, more) + log_choose(of_fewer, fewer) - log_choose(totals.sum(), more + fewer)
    tails: Floats = np.minimum(np.log(2) + term - np.log1p(-ratio), 0)
    return tails


def log_score_tail(counts: Floats, scores: Floats) -> float:
    """Two-sided, for the sum of `scores` over the new rows; `counts` is (2, bins), with no bin empty."""
    pooled = counts.sum(axis=0)
    total, new = pooled.sum(), counts[1].sum()
    scores = scores - pooled @ scores / total
    variance = new * (total - new) / total**2 * (pooled @ scores**2)
    if variance < 1e-12:
        return 0.0
    observed = counts[1] @ scores
    if observed**2 < _NORMAL_SUFFICES**2 * variance:
        return float(np.log(2) + special.log_ndtr(-abs(observed) / np.sqrt(variance)))
    # Half a step of the lattice, so that a column of few values is not taken for a continuous one.
    corrected = abs(observed) - np.diff(np.sort(scores)).max() / 2
    if corrected**2 < variance or corrected < 0:
        return 0.0
    return min(float(np.log(2)) + _saddlepoint(pooled, np.sign(observed) * scores, new, corrected), 0)


def _saddlepoint(pooled: Floats, scores: Floats, new: float, observed: float) -> float:
    """Skovgaard's (1987) double saddlepoint: each row is new by a coin toss, given that `new` of them are."""
    share = new / pooled.sum()
    design, target = np.array([np.ones(len(scores)), scores]), np.array([new, observed])

    def gain(tilt: Floats) -> float:
        return float(tilt @ target - pooled @ np.logaddexp(np.log1p(-share), np.log(share) + tilt @ design))

    tilt, best = np.zeros(2), 0.0
    for _ in range(_NEWTON_STEPS):
        chances = special.expit(special.logit(share) + tilt @ design)
        curvature = (design * pooled * chances * (1 - chances)) @ design.T + 1e-9 * np.eye(2)
        slope = target - design @ (pooled * chances)
        step = np.linalg.solve(curvature, slope)
        while slope @ step > _CONVERGED and gain(tilt + step) <= best:
            step /= 2
        if slope @ step <= _CONVERGED:
            break
        tilt = tilt + step
        best = gain(tilt)
    root = np.sqrt(2 * best)
    wald = tilt[1] * np.sqrt(abs(np.linalg.det(curvature)) / (new * (1 - share)))
    return float(special.log_ndtr(-root - np.log(wald / root) / root)) if wald > 0 else 0.0

"""Sharpen a basis of the hidden subspace by Newton steps on Stein's identity, and say how well it is known.

With z = frame · y, E[g(z) y] has no part outside the true subspace, for any g. If the frame is off by δ, that
part is −E[∇g] δ, which gives the step; the score is the g with the least noise.
"""

from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats, merge
from ngca_cli.numerics.blocks.threads import ordered_map
from ngca_cli.numerics.linalg import orthonormal, squared_norms, unit
from ngca_cli.numerics.subspace.kernels import NARROWEST
from ngca_cli.numerics.subspace.score_matching import Field, Score, fit_score

# The schedule was set by trial on planted tables: a smooth law settles in two fits, and no edge gains past eight.
_FITS = range(2, 9)  # how often the score is fitted, at least and at most
_STEPS_A_FIT, _DAMPING = 4, 0.7  # together they leave under 1% of a step untaken
_SETTLED = 0.05  # of the squared sampling error: a step so small ends the fits. One within that error has converged
_LONGEST_STEP = 0.5  # 27°, past which the score at hand says nothing
_HOPELESS = 0.6  # an expected squared error past which a step would be mostly noise
_LONGEST_TURN = 0.2  # radians a step: a quarter of the way from one axis to the middle of two
_LEAST_CURVATURE = 1.05  # of the ICA likelihood; 1 for two Gaussian axes, which would make its step singular
_MERGING = 0.6  # the least eigenvalue of the frame's Gram matrix: two axes are then within 66°
_FOLDS = 3  # the fewest that leave each fit most of the rows
_GAUSSIAN_RANGE = 6  # standard deviations, which one Gaussian row in 500 million exceeds
_CACHED = 12_000  # rows whose features fit in the processor's cache
_EDGE_ALLOWANCE = 1.35  # few rows lie on a sharp edge, so the error has a heavier tail than a Gaussian's
_SMOOTH_FREQUENCIES = np.array([1.0, 2.0])  # too low for a frame to fake
_WEAK = 0.03  # a squared error of 10°, at which planted smooth laws began to show false cusps
_WEAK_ALLOWANCE = 8  # times √error, to which the relative noise of a weak signal's estimated error is proportional


@dataclass(frozen=True)
class Refined:
    frame: Floats  # unit rows, nearly orthogonal
    score: Score
    held_out: Floats  # (dimensions, rows): each row's z as if the frame had been fitted without it
    converged: bool


class Newton(NamedTuple):
    gain: Floats  # E[∇g]⁻¹
    error: Floats  # covariance of the frame's error along any one outside direction

    @classmethod
    def of(cls, slopes: Floats, variance: Floats, n: int) -> "Newton":
        # The small terms keep a direction with no signal from making the system singular.
        gain = np.linalg.inv(slopes + 1e-9 * np.eye(len(slopes)))
        return cls(gain, gain @ (variance + 1e-9 * np.eye(len(slopes))) @ gain.T / n)

    def step(self, products: Floats, frame: Floats) -> Floats:
        """From E[g yᵀ]."""
        basis = orthonormal(frame)
        step = -self.gain @ (products - products @ basis.T @ basis)
        step[self.squared_errors(frame) > _HOPELESS] = 0
        cut: Floats = step / np.maximum(np.linalg.norm(step, axis=1, keepdims=True) / _LONGEST_STEP, 1)
        return cut

    def safe_error(self) -> Floats:
        """Widened for the noise of its own estimate, by allowances that give 95% on planted tables."""
        factors = np.sqrt(_EDGE_ALLOWANCE * (1 + _WEAK_ALLOWANCE * np.sqrt(np.abs(np.diag(self.error)))))
        widened: Floats = self.error * np.outer(factors, factors)
        return widened

    def squared_errors(self, frame: Floats) -> Floats:
        errors: Floats = np.diag(self.error) * (frame.shape[1] - frame.shape[0])
        return errors

    def settles(self, step: Floats, frame: Floats, share: float, slack: float) -> bool:
        """Whether the step is small beside the sampling error. `slack` is a squared length."""
        return bool(np.all(squared_norms(step) <= share * self.squared_errors(frame) + slack))


def refine(y: Floats, frame: Floats) -> Refined:
    """Alternate between fitting the score and moving the frame, on whitened rows held in memory."""
    n, norms = len(y), squared_norms(y)
    # A row pulls the frame towards flattering its own z, and a score fitted to such z would lock the error in.
    # `onsager` undoes that pull to first order: it is the Onsager term of approximate message passing.
    onsager = np.zeros((len(frame), n))
    for fits in range(1, _FITS.stop):
        z = frame @ y.T + onsager
        score = fit_score(z)
        leverage = (norms - squared_norms(y @ orthonormal(frame).T)) / n
        for count in range(_STEPS_A_FIT):
            features = score.features(z)[0]
            g = score.from_features(features).without_trend(z)
            newton = Newton.of(g.slopes, g.gram(), n)
            step = newton.step(g.values @ y / n, frame)
            if count == 0:
                settled, converged = (newton.settles(step, frame, share, NARROWEST**2) for share in (_SETTLED, 1))
            moving = step.any(axis=1, keepdims=True)
            onsager += _DAMPING * (
                moving * np.clip(newton.gain @ g.values * leverage, -_LONGEST_STEP, _LONGEST_STEP) - onsager
            )
            frame = _apart(unit(frame + _DAMPING * (step + _turn(features, z) @ frame)), frame)
            z = frame @ y.T + onsager
        if settled and fits >= _FITS.start:
            break
    return Refined(frame, score, z, converged)


def _turn(features: Field, z: Floats) -> Floats:
    """A Newton step of maximum-likelihood ICA within the subspace, which lines the axes up with sharp edges."""
    d, n = z.shape
    centred, g = (rows - rows.mean(axis=1, keepdims=True) for rows in (z, features.values[:d].astype(float)))
    trend = np.sum(g * centred, axis=1) / squared_norms(centred)
    g, slopes = g - trend[:, None] * centred, np.maximum(np.diag(features.slopes) - trend, 0)
    scale = slopes / (squared_norms(g) / n + 1e-12)
    gradient = (g * scale[:, None] + centred) @ centred.T / n
    curvature = (slopes * scale + _LEAST_CURVATURE)[:, None]
    turn: Floats = np.clip(
        (gradient.T - curvature.T * gradient) / (curvature * curvature.T - 1), -_LONGEST_TURN, _LONGEST_TURN
    )
    np.fill_diagonal(turn, 0)
    return turn


def _apart(frame: Floats, before: Floats) -> Floats:
    """Axes that chase the same feature would merge, and the subspace would lose a dimension."""
    return frame if np.linalg.eigvalsh(frame @ frame.T)[0] > _MERGING else orthonormal(frame + before)


def held_out_error(refined: Refined) -> Floats:
    """`Newton.error` by cross-validation: on the rows that it was fitted to, a score looks far too good."""
    z, (d, p) = refined.held_out, refined.frame.shape
    n = z.shape[1]
    fold = np.random.default_rng(0).permutation(n)[np.argsort(np.argsort(z[0], kind="stable"))] % _FOLDS

    def on_unseen(k: int) -> tuple[Floats, Floats]:
        unseen = z[:, fold == k]
        g = fit_score(z[:, fold != k])(unseen).without_trend(unseen)
        return g.slopes, g.gram()

    slopes, variance = np.mean(list(ordered_map(on_unseen, range(_FOLDS))), axis=0)
    unresolved = 2 * NARROWEST**2 / max(p - d, 1) * np.eye(d)  # all that is left where the signal is discrete
    error = Newton.of(slopes, variance, n).safe_error()
    total: Floats = error + np.diag(np.maximum(_error_floor(refined) - np.diag(error), 0)) + unresolved
    return total


def _error_floor(refined: Refined) -> Floats:
    """Where a smooth score finds the signal weak, sharp detail may be the frame's own doing, and earns no credit."""
    z = refined.held_out
    d, n = z.shape
    bell, angles = np.exp(-squared_norms(z.T) / 2), _SMOOTH_FREQUENCIES[:, None, None] * z
    waves = np.concatenate([np.cos(angles), np.sin(angles)])
    steepness = (
        np.concatenate([-np.sin(angles), np.cos(angles)]).mean(axis=2) * np.tile(_SMOOTH_FREQUENCIES, 2)[:, None]
    )
    slopes = [*map(np.diag, steepness), bell.mean() * np.eye(d) - (z * bell) @ z.T / n]
    smooth = Field(np.vstack([*waves, z * bell]), np.vstack(slopes)).without_trend(z)
    information = smooth.slopes.T @ np.linalg.solve(smooth.gram() + 1e-6 * np.eye(len(smooth.slopes)), smooth.slopes)
    newton = Newton.of(information, information, n)
    floor: Floats = np.diag(newton.safe_error()) * np.minimum(newton.squared_errors(refined.frame) / _WEAK, 1) ** 2
    return floor


class SteinSums(NamedTuple):
    """One block's part in a Newton step over all rows.

    Beside the sample's score it carries cos z and sin z, for signals too weak to show in the sample, and the
    part of z beyond the Gaussian range, for rows too rare to.
    """

    gram: Floats  # of 1, z and those four
    products: Floats  # of the four with the whitened rows
    slopes: Floats

    @classmethod
    def of(cls, y: Floats, z: Floats, score: Score) -> "SteinSums":
        def part(rows: slice) -> "SteinSums":
            t = z[:, rows]
            g, cosine, sine, beyond = score(t), np.cos(t), np.sin(t), t - np.clip(t, -_GAUSSIAN_RANGE, _GAUSSIAN_RANGE)
            values = np.vstack([np.ones_like(t[:1]), t, g.values, cosine, sine, beyond], dtype=y.dtype)
            own = -sine.sum(axis=1), cosine.sum(axis=1), np.count_nonzero(beyond, axis=1)
            slopes = [g.slopes * t.shape[1], *map(np.diag, own)]
            products = values[len(z) + 1 :] @ y[rows]
            return cls((values @ values.T).astype(float), products.astype(float), np.vstack(slopes))

        sums: SteinSums = reduce(merge, (part(slice(start, start + _CACHED)) for start in range(0, len(y), _CACHED)))
        return sums

    def newton(self) -> tuple[Newton, Floats]:
        """For the best blend of each direction's four functions; and that blend's E[g yᵀ]."""
        d, n = self.slopes.shape[1], round(self.gram[0, 0])
        covariance = self.gram[1:, 1:] / n - np.outer(self.gram[0, 1:], self.gram[0, 1:]) / n**2
        trend = np.linalg.solve(covariance[:d, :d], covariance[:d, d:]).T
        gram, slopes = covariance[d:, d:] - trend @ covariance[:d, d:], self.slopes / n - trend
        blend = np.zeros((d, 4 * d))
        for j in range(d):
            own = slice(j, None, d)
            size = np.sqrt(np.diag(covariance)[d:][own]) + 1e-12
            blend[j, own] = (
                np.linalg.lstsq(gram[own, own] / np.outer(size, size), slopes[own, j] / size, 1e-5)[0] / size
            )
        return Newton.of(blend @ slopes, blend @ gram @ blend.T, n), blend @ self.products / n

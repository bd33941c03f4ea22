"""Estimate g, the non-Gaussian part of the score of nearly white z (dimensions, rows), by score matching.

Among functions with no constant or linear part, g minimizes E‖g‖² − 2 E div g. It is built in two stages.
First come curves of one variable, which can afford fine detail: one along each axis, for independent sources,
and one along the radius, for round shapes. Then those curves compete with bumps in all of z, which can fit
any dependence. Every coefficient carries an L1 penalty in proportion to its own sampling noise, so the data
choose between smooth laws and sharp edges.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.subspace.kernels import Curve, Kernels, Polyline, kernels_along, kernels_around

_PENALTY = 2.7  # in standard errors: about the largest that chance gives among a hundred kernels
# Wide kernels are few, so chance favours none of them by much: the penalty falls by a relief for each doubling of the
# width. Set by trial on planted tables.
_UNIT_PENALTY, _LEAST_PENALTY, _RELIEF, _BUMP_RELIEF = 1.2, 0.3, 0.4, 0.5
_SWEEPS = 10  # the subspace's error stopped falling there, on planted tables
_DYING = 30  # a coefficient whose penalty is so many times its curvature is on its way to zero


class Field(NamedTuple):
    """Functions of z at the rows, and the mean of their Jacobian."""

    values: Floats  # (functions, rows)
    slopes: Floats  # (functions, dimensions)

    def without_trend(self, z: Floats) -> "Field":
        """Less their least-squares regression on 1 and z, which whitening has used up."""
        design = np.ones((1 + len(z), z.shape[1]))
        design[1:] = z
        terms, gram = design.astype(self.values.dtype), design @ design.T
        trend = np.linalg.solve(gram + 1e-13 * gram[0, 0] * np.eye(len(gram)), terms @ self.values.T).T
        rest = trend.astype(terms.dtype) @ terms
        return Field(np.subtract(self.values, rest, out=rest), self.slopes - trend[:, 1:])

    def gram(self) -> Floats:
        return np.divide(self.values @ self.values.T, self.values.shape[1], dtype=float)


@dataclass(frozen=True)
class Score:
    axes: tuple[Curve | Polyline, ...]
    radius: Curve | Polyline | None  # h in z h(‖z‖)
    bumps: Kernels | None
    weights: Floats  # (dimensions, features)
    # To use it on z in other units: it was fitted to z · scales − offsets.
    scales: Floats | float = 1
    offsets: Floats | float = 0

    def __call__(self, z: Floats) -> Field:
        """g at z, with its linear part still in."""
        g = self.from_features(self.features((z.T * self.scales - self.offsets).T.astype(z.dtype))[0])
        return Field(g.values, g.slopes * self.scales)

    def tabulated(self) -> "Score":
        radius = Polyline.of(self.radius) if self.radius else None
        return replace(self, axes=tuple(map(Polyline.of, self.axes)), radius=radius)

    def from_features(self, features: Field) -> Field:
        return Field((self.weights.astype(np.float32) @ features.values).astype(float), self.weights @ features.slopes)

    def features(self, z: Floats) -> tuple[Field, Floats]:
        """The axes' curves, z times the radial curve, then the bumps; and the curves' derivatives at the rows."""
        values, derivatives = map(list, zip(*(curve(t) for curve, t in zip(self.axes, z, strict=True)), strict=True))
        slopes = [np.diag([derivative.mean() for derivative in derivatives])]
        if self.radius and self.bumps:
            r = np.maximum(np.linalg.norm(z, axis=0), 1e-12)
            h, steepness = self.radius(r)
            outward, bumps = z * (steepness / r), self.bumps.at(z)
            values += [z * h, bumps]
            slopes += [outward @ z.T / len(r) + h.mean() * np.eye(len(z)), self.bumps.mean_gradients(z, bumps)]
            derivatives.append(outward * z + h)
        return Field(np.vstack(values, dtype=np.float32), np.vstack(slopes)), np.vstack(derivatives)


def fit_score(z: Floats) -> Score:
    d, n = z.shape
    axes = tuple(_fit_axis(t) for t in z)
    if d == 1:
        return Score(axes, None, None, np.ones((1, 1)))
    radius, bumps = _fit_radius(z), kernels_around(z)
    features, derivatives = Score(axes, radius, bumps, np.empty(0)).features(z)
    features = features.without_trend(z)
    gram = features.gram()
    noise = np.r_[np.diag(gram)[: 2 * d] + derivatives.var(axis=1), _noise(np.diag(gram)[2 * d :], bumps)] / n
    ridge = np.r_[np.zeros(2 * d), 1 / (n * bumps.widths**2)]
    penalties = _PENALTY - np.r_[0, 0, _BUMP_RELIEF * np.log2(4 * bumps.widths)]
    weights = np.zeros((d, len(gram)))
    for j in range(d):
        own = np.r_[j, d + j, 2 * d : len(gram)]
        system = gram[own][:, own]
        weights[j, own] = _sparse_solve(system, features.slopes[own, j], noise[own], ridge[own], penalties)
    used = np.count_nonzero(weights[:, 2 * d :], axis=0) > 0
    return Score(axes, radius, bumps.take(used), weights[:, np.r_[np.ones(2 * d, bool), used]])


def _noise(variances: Floats, kernels: Kernels) -> Floats:
    """The variance of one row's contribution to each kernel's mean slope, where the density is smooth."""
    noise: Floats = variances * (1 + 0.5 / kernels.widths**2)
    return noise


def _fit_curve(kernels: Kernels, gram: Floats, target: Floats, n: int, height: Floats | float = 1) -> Curve:
    penalties = np.clip(_UNIT_PENALTY - _RELIEF * np.log2(kernels.widths), _LEAST_PENALTY, _PENALTY)
    ridge = 2 * height / (n * kernels.widths)  # holds back kernels that rest on a row or two
    return Curve.sparse(kernels, _sparse_solve(gram, target, _noise(np.diag(gram), kernels) / n, ridge, penalties))


def _fit_axis(t: Floats) -> Curve:
    kernels = kernels_along(t)
    values = kernels.at(t[None])
    features = Field(values, kernels.mean_gradients(t[None], values)).without_trend(t[None])
    return _fit_curve(kernels, features.gram(), features.slopes[:, 0], len(t))


def _fit_radius(z: Floats) -> Curve:
    """The divergence of z h(r) is d h + r h′."""
    r = np.linalg.norm(z, axis=0)
    kernels = kernels_along(r)
    values = kernels.at(r[None])
    lengths = values * r.astype(np.float32)
    trend = lengths @ r.astype(np.float32) / (r @ r)
    divergence = kernels.mean_gradients(r[None], lengths)[:, 0] + len(z) * (values.mean(axis=1) - trend)
    lengths -= np.outer(trend.astype(np.float32), r.astype(np.float32))
    gram = Field(lengths, divergence).gram()
    return _fit_curve(kernels, gram, divergence, len(r), kernels.centres[:, 0] ** 2 + kernels.widths**2)


def _sparse_solve(gram: Floats, target: Floats, noise: Floats, ridge: Floats, penalties: Floats) -> Floats:
    """Minimize aᵀ(gram + ridge) a − 2 aᵀtarget + 2 Σ penalty √noise |a|, by reweighted ridge regression."""
    system, curvature = gram.copy(), gram.diagonal() * (1 + 1e-5) + ridge + 1e-12
    active, cost, shrinkage = np.arange(len(target)), penalties * np.sqrt(noise), 4 * noise
    for _ in range(_SWEEPS):
        system.flat[:: len(system) + 1] = curvature + shrinkage
        found = np.linalg.solve(system, target[active])
        before, shrinkage = shrinkage, cost / np.maximum(np.abs(found), 1e-30)
        # One that grows is not dying, however flat: a curve through a heap of equal values is steep, yet 0 on them.
        alive = np.flatnonzero(shrinkage < np.maximum(_DYING * curvature, before))
        if len(alive) < len(active):
            active, found, shrinkage = active[alive], found[alive], shrinkage[alive]
            cost, curvature = cost[alive], curvature[alive]
            system = system.take(alive, 0).take(alive, 1)
    weights = np.zeros(len(target))
    weights[active] = found
    return weights

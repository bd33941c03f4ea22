"""The passes over all rows that finish a search: Newton steps, and a profile of the table along the result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from ngca_cli.numerics.blocks.rows import Block, Floats, Ints
from ngca_cli.numerics.blocks.sampling import Extremes
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.linalg import complement, orthonormal, squared_norms, unit
from ngca_cli.numerics.normality import sizes
from ngca_cli.numerics.normality.evidence import RowSums
from ngca_cli.numerics.normality.marginals import Histograms
from ngca_cli.numerics.reweighted import matrices
from ngca_cli.numerics.subspace.direction_tests import chi_squares
from ngca_cli.numerics.subspace.fixed_point import WaveSums
from ngca_cli.numerics.subspace.newton import Refined, SteinSums, held_out_error, refine
from ngca_cli.numerics.subspace.sample import Sample

_MOST_STEPS = 3  # passes; a start that needs more is not near the optimum
_SAMPLE_STEPS = 3  # of the fixed point, which converges quadratically
_SLIGHT_SHARE = 0.07  # of the rows: a sample so small moves the radius by about 1%
_SMALL_STEP = 0.003  # squared: 3°, within which the score hardly changes
_WITHIN_NOISE = 3.0  # times a refinement's expected squared error
_TRUSTED = 0.03  # squared: 10°. A refinement that expects more error than this fits its own noise
_SEEN = 0.01  # a p-value
_PLAIN_CONTRAST = (
    0.12  # a row; a uniform law has 0.16, which a Gaussian series of more than a few swings does not reach
)


def full_axes(frame: Floats) -> Floats:
    """Orthonormal rows: a basis of the frame's span, then its complement."""
    basis = orthonormal(frame)
    return np.vstack([basis, complement(basis)])


class Profile(NamedTuple):
    """The whole table seen along a basis."""

    histograms: Histograms
    extremes: Extremes  # by the norm of the scores, or of the whole row if there are none
    phi: matrices.Weighted
    rest: RowSums | None
    farthest: list[float]  # the largest squared norm of a whole row, in each block

    @classmethod
    def of(cls, block: Block, d: int, alpha: float, *, with_rest: bool = True) -> "Profile":
        """From whitened rows whose first d coordinates are the scores."""
        y = block.values
        z, rest = y[:, :d], y[:, d:]
        sums = RowSums.of(block.holding(rest), by_column=False) if rest.size and with_rest else None
        norms, histograms = squared_norms(y), Histograms.of(z.T)
        extremes = Extremes.of(block, squared_norms(z) if d else norms)
        is_same = sums and not d and alpha == matrices.phi_alpha(y.shape[1])
        phi = sums.phi if sums and is_same else matrices.phi(y, alpha, norms)
        return cls(histograms, extremes, phi, sums, [float(norms.max())])

    @classmethod
    def along(cls, data: Data, axes: Floats, d: int, alpha: float, *, with_rest: bool = True) -> "Profile":
        return data.projected(axes @ data.whitener).fold(lambda block: cls.of(block, d, alpha, with_rest=with_rest))


@dataclass(frozen=True)
class Settled:
    """A refined frame, finished on all rows."""

    basis: Floats  # orthonormal
    error: Callable[[], Floats]  # covariance of the basis's error along any one outside direction; can be costly
    converged: bool
    axes: Floats  # the orthonormal rows, a basis and then its complement, in which `profile` was taken
    profile: Profile

    def reordered(self, order: Ints) -> "Settled":
        histograms = Histograms._make(part[order] for part in self.profile.histograms)
        profile, error = self.profile._replace(histograms=histograms), self.error
        return replace(self, basis=self.basis[order], error=lambda: error()[np.ix_(order, order)], profile=profile)


def settle(data: Data, sample: Sample, frame: Floats, alpha: float, plain: Sequence[int] = ()) -> Settled:
    """The directions at the places `plain` stay as they are, unless a sound refinement moves them beyond its noise."""
    d = len(frame)
    if not d:
        return Settled(
            frame, lambda: np.zeros((0, 0)), True, np.eye(data.p), Profile.along(data, np.eye(data.p), 0, alpha)
        )
    start = sample.own(frame)
    refined = refine(sample.y, start)
    frame = refined.frame @ sample.to_table
    unseen = _unseen_in_rows(sample, start @ sample.to_table)
    if data.n > sizes.search_rows(data.p) and not len(unseen):
        # The score knows its edges in the sample's own units, to better than those differ from the table's.
        score = replace(refined.score, scales=np.linalg.norm(frame, axis=1), offsets=frame @ sample.centre)
        return _polish(data, replace(refined, frame=unit(frame), score=score), alpha)
    refined_error, doubts = cache(lambda: held_out_error(refined)), np.zeros(d)
    for k in plain if d < data.p else ():
        moved = np.sum((start[k] @ complement(refined.frame).T) ** 2)
        expected = refined_error()[k, k] * (data.p - d)
        if moved <= _WITHIN_NOISE * expected or expected > _TRUSTED:
            frame[k], doubts[k] = start[k] @ sample.to_table, moved / (data.p - d)
    frame[unseen], doubts[unseen] = start[unseen] @ sample.to_table, 1
    axes = full_axes(unit(frame))
    profile = Profile.along(data, axes, d, alpha)
    return Settled(axes[:d], lambda: refined_error() + np.diag(doubts), refined.converged, axes, profile)


def _unseen_in_rows(sample: Sample, frame: Floats) -> Ints:
    """Of a series, the directions that only its prediction errors show. Refining them would chase chance."""
    if sample.times is None:
        return np.zeros(0, int)
    is_faint = chi_squares(sample.scores(frame)).max(axis=0) < _PLAIN_CONTRAST * len(sample.y)
    return np.flatnonzero(is_faint & (sample.p_values(frame) > _SEEN))


def sharpened(data: Data, sample: Sample, frame: Floats) -> Floats:
    """Steps on the sample, and then one on all rows."""
    own, y = orthonormal(sample.own(frame)), sample.y.astype(np.float32)
    for _ in range(_SAMPLE_STEPS):
        own = WaveSums.of(y, own.astype(np.float32) @ y.T).stepped(own)
    frame = orthonormal(own @ sample.to_table)
    if len(y) == data.n:
        return frame
    # Whitening the sums is far less work than whitening the rows.
    whitener = data.whitener * data.spectrum.scales
    weights = frame @ whitener

    def summarize(block: Block) -> WaveSums:
        return WaveSums.of(block.values, weights.astype(block.values.dtype) @ block.values.T)

    sums = data.standardized(data.spectrum.scales).fold(summarize)
    return sums._replace(products=sums.products @ whitener.T).stepped(frame)


def _polish(data: Data, refined: Refined, alpha: float) -> Settled:
    """Each pass takes a Newton step, and the profile too in case that step is the last.

    One is enough as a rule. The frame's error is Gaussian noise added to z, and by Stein's lemma the step
    removes it in expectation, however fine the score's detail.
    """
    frame, score, d = refined.frame, refined.score.tabulated(), len(refined.frame)

    def summarize(within: Floats, block: Block) -> tuple[SteinSums, Profile]:
        y = block.values
        return SteinSums.of(y, within.astype(y.dtype) @ y[:, :d].T, score), Profile.of(block, d, alpha)

    for _ in range(_MOST_STEPS):
        axes = full_axes(frame)
        sums, profile = data.projected(axes @ data.whitener).fold(partial(summarize, frame @ axes[:d].T))
        newton, products = sums.newton()
        step = newton.step(products @ axes, frame)
        frame = unit(frame + step)
        # Even a small step moves a wild row far, and the profile would show that as an outlier in the rest.
        if settled := newton.settles(step, frame, 1, min(_SMALL_STEP, 4 / profile.extremes.scores[0])):
            break

    def error() -> Floats:
        """The sample's rows flatter the score that was fitted to them, so they count by their held-out error."""
        share = refined.held_out.shape[1] / data.n
        if share < _SLIGHT_SHARE:
            return newton.safe_error()
        error: Floats = share**2 * held_out_error(refined) + (1 - share) * (newton.safe_error())
        return error

    return Settled(orthonormal(frame), error, settled, axes, profile)

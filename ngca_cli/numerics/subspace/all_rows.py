"""The passes over all rows that finish a search: Newton steps, and a profile of the table along the result."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ngca_cli.numerics.blocks.rows import Block, Floats
from ngca_cli.numerics.blocks.sampling import Extremes
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.linalg import complement, orthonormal, squared_norms, unit
from ngca_cli.numerics.normality.evidence import RowSums
from ngca_cli.numerics.normality.marginals import Histograms
from ngca_cli.numerics.reweighted import matrices
from ngca_cli.numerics.subspace.newton import Refined, SteinSums

_MOST_STEPS = 3
_SMALL_STEP = 0.003  # squared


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

    @classmethod
    def of(cls, block: Block, d: int, alpha: float) -> "Profile":
        """From whitened rows whose first d coordinates are the scores."""
        y = block.values
        z, rest = y[:, :d], y[:, d:]
        extremes = Extremes.of(block, squared_norms(z if d else y))
        sums = RowSums.of(block.holding(rest), by_column=False) if rest.size else None
        same = sums and not d and alpha == matrices.phi_alpha(y.shape[1])
        return cls(Histograms.of(z.T), extremes, sums.phi if sums and same else matrices.phi(y, alpha), sums)

    @classmethod
    def along(cls, data: Data, axes: Floats, d: int, alpha: float) -> "Profile":
        return data.projected(axes @ data.whitener).fold(lambda block: cls.of(block, d, alpha))


class Polished(NamedTuple):
    frame: Floats
    error: Callable[[], Floats]
    converged: bool
    axes: Floats
    profile: Profile


def polish(data: Data, refined: Refined, alpha: float) -> Polished:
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
    return Polished(frame, lambda: newton.error, settled, axes, profile)

"""Intervals for each column's loading on a component, and for its share of a block.

Both are symmetric in the column's angle to the subspace, so they stay in range. Their draws are of the first-order
law, as one factor for the whole radius would not suit every column. A draw is a tilt of the computed axes, so it
cannot flip in sign or change places with another.
"""

from collections.abc import Callable

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.linalg import squared_norms
from ngca_cli.numerics.projectors import posterior
from ngca_cli.numerics.projectors.confidence import Uncertainty

_DRAWS_BEYOND = 50  # so many draws beyond an interval's ends fix its width to 3%


def _reach(model: Uncertainty, angles: Callable[[Floats], Floats], centre: Floats) -> Floats:
    """`angles` takes drawn bases, as an array (draws, p, m), to one angle for each column."""
    options = model.options
    sampler = posterior.first_order(model.principal, model.block, model.noise)
    draws = min(model.draws, round(_DRAWS_BEYOND / (1 - options.level)))
    drawn = posterior.run(sampler, angles, len(centre) * len(model.block), draws, options.seed)
    reach: Floats = np.quantile(np.abs(drawn - centre), options.level, axis=0, method="weibull")
    return reach


def share_intervals(model: Uncertainty, axes: Floats) -> Floats:
    """For the projector's diagonal, in the columns of `axes`."""

    def angles(bases: Floats) -> Floats:
        shares = np.sum(np.tensordot(bases, axes, (1, 0)) ** 2, axis=1)
        radians: Floats = np.arcsin(np.sqrt(np.minimum(shares, 1)))
        return radians

    centre = angles(np.eye(model.principal.p)[None, :, model.block])[0]
    reach = _reach(model, angles, centre)
    intervals: Floats = np.sin(np.clip([centre - reach, centre + reach], 0, np.pi / 2)).T ** 2
    return intervals


def loading_intervals(model: Uncertainty, axes: Floats) -> Floats:
    """For a block of one component, in the columns of `axes`."""
    unseen = np.sqrt(model.unseen_by_column / 2)

    def angles(bases: Floats) -> Floats:
        loadings = bases[:, :, 0] @ axes
        if unseen.any():
            seed = bases[0].view(np.uint32).ravel()  # a batch's own, whichever thread draws it
            loadings += unseen * np.random.default_rng(seed).standard_normal(loadings.shape)
        radians: Floats = np.arcsin(np.clip(loadings / np.sqrt(squared_norms(loadings))[:, None], -1, 1))
        return radians

    centre = np.arcsin(np.clip(axes[model.block.start], -1, 1))
    reach = _reach(model, angles, centre)
    intervals: Floats = np.sin(np.clip([centre - reach, centre + reach], -np.pi / 2, np.pi / 2)).T
    return intervals

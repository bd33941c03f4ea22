"""P-values for the directions of a view, which were chosen by looking at the rows.

The bound on any search holds for them, but in few rows it has little power. So each is also tested on rows that did
not choose it, and within the leading principal components, where there is far less to choose from.
"""

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.linalg import complement, orthonormal
from ngca_cli.numerics.normality.calibration import Null
from ngca_cli.numerics.subspace.direction_tests import as_fixed, as_searched, chi_squares
from ngca_cli.numerics.subspace.halves import Half
from ngca_cli.numerics.subspace.sample import Sample

SAME_DIRECTION = (
    0.7  # the cosine above which one direction's evidence speaks for another: they share half their variance
)
_SHARES = 0.1, 0.45, 0.45  # of the false alarms, for the three tests in the order above
_COMPONENTS = 2, 4  # the plane that PCA would show, and room for five groups


def view_p_values(sample: Sample, groups: Floats, halves: list[Half], principal: Floats, seek: str | None) -> Floats:
    """`groups` are in the sample's coordinates; the `principal` axes, largest first, in the table's."""
    found = [
        sample.p_values(groups @ sample.to_table, seek),
        _held_out(sample, groups, halves),
        _within_components(sample, groups, sample.own(principal[: max(_COMPONENTS)])),
    ]
    p_values: Floats = np.minimum(np.min(found / np.array(_SHARES)[:, None], axis=0), 1)
    return p_values


def _within_components(sample: Sample, groups: Floats, principal: Floats) -> Floats:
    """Each direction's part in those components, less what the directions before it hold."""
    p_values = np.ones(len(groups))
    for k, direction in enumerate(groups):
        rest = complement(groups[:k])
        for count in (count for count in _COMPONENTS if count < len(rest)):
            basis = orthonormal(principal[:count] @ rest.T) @ rest
            if np.linalg.norm(part := direction @ basis.T) > SAME_DIRECTION:
                chi = chi_squares((part @ basis @ sample.y.T)[None], sample.times)
                p_value = as_searched(chi, Null(len(sample.y), count)).p_values[0]
                p_values[k] = min(p_values[k], len(_COMPONENTS) * p_value)
    return p_values


def _held_out(sample: Sample, groups: Floats, halves: list[Half]) -> Floats:
    """For each of the `groups` directions: its like in each half, tested on the rows that this half did not see."""
    found = np.ones((len(halves), len(groups)))
    for p_values, half in zip(found, halves, strict=True):
        cosines = groups @ half.groups.T
        times = None if sample.times is None else sample.times[~half.rows]
        chi = chi_squares((half.groups @ sample.y.T)[:, ~half.rows], times)
        unseen = as_fixed(chi, int(np.sum(~half.rows)), 1).p_values
        # Each may be matched with the half's first two, or any up to its own place, and pays for that choice.
        choices = np.maximum(np.arange(1, len(groups) + 1), 2)
        is_like = (np.abs(cosines) > SAME_DIRECTION) & (np.arange(len(unseen)) < choices[:, None])
        p_values[:] = choices * np.where(is_like, unseen, 1).min(axis=1)
    # The k-th smallest of m p-values, times m/k, is one whatever their dependence (Rüger 1978).
    second: Floats = np.minimum(np.sort(found, axis=0)[1] * len(halves) / 2, 1)
    return second

"""The rest of a clump whose farthest rows are outliers. Let into a fit, its nearer rows would hide the others."""

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.linalg import unit

_LEAST_ROWS = 3  # fewer show no shared direction
_LEAST_SHIFT = 4.5  # deviations: nearer clumps leave no valley beside a bulk 20 times their size
_VALLEY_AT = 0.6  # of the way to the clump, where a bulk that much larger has thinned to the clump's own density
_WINDOW, _DIP = 0.5, 0.5  # within so many deviations, a valley holds under this share of what the clump's centre does


def clump_around(y: Floats, is_far: np.ndarray) -> np.ndarray:
    """Which whitened rows lie beyond a valley, in the direction that the far ones share. Usually none."""
    none = np.zeros(len(y), bool)
    if np.count_nonzero(is_far) < _LEAST_ROWS:
        return none
    rough = y @ unit(y[is_far].mean(axis=0))
    scores = y @ unit(y[is_far | (rough > _LEAST_SHIFT)].mean(axis=0))
    shift = np.median(scores[is_far | (scores > _LEAST_SHIFT)])
    valley, centre = (np.count_nonzero(np.abs(scores - at) < _WINDOW) for at in (_VALLEY_AT * shift, shift))
    return scores > _VALLEY_AT * shift if shift > _LEAST_SHIFT and valley < _DIP * centre else none

"""Sharpen many axes at once on all rows, where they are too many to fit a score to.

It is the symmetric step of FastICA (Hyvärinen 1999), with each axis's own best blend of a few waves as its contrast,
and with the better known axes giving way less (Koldovský, Tichavský and Oja 2006).
"""

from functools import reduce
from typing import NamedTuple

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats, merge, strips
from ngca_cli.numerics.linalg import orthonormal, squared_norms

_LONGEST_STEP = 0.35  # 20°; an axis that would move farther is at no optimum, and stays
_RIDGE = 1e-4  # on the waves' covariance, which is singular for a two-valued axis


class WaveSums(NamedTuple):
    """Of the functions 1, z, cos z, sin z, cos 2z and sin 2z of each axis."""

    grams: Floats  # (axes, functions, functions)
    products: Floats  # (axes, waves, columns), with the rows

    @classmethod
    def of(cls, y: Floats, z: Floats) -> "WaveSums":
        sums: WaveSums = reduce(merge, (cls._of_strip(y[rows], z[:, rows]) for rows in strips(len(y), 2 * len(z))))
        return sums

    @classmethod
    def _of_strip(cls, y: Floats, z: Floats) -> "WaveSums":
        functions = np.empty((6, *z.shape), y.dtype)
        functions[0], functions[1] = 1, z
        cosine, sine = np.cos(z, out=functions[2]), np.sin(z, out=functions[3])
        functions[4], functions[5] = 1 - 2 * sine * sine, 2 * sine * cosine
        products = (functions[2:].reshape(-1, len(y)) @ y).reshape(4, len(z), -1).transpose(1, 0, 2)
        grams = np.vecdot(functions[:, None], functions).transpose(2, 0, 1)
        return cls(grams.astype(float), products.astype(float))

    def stepped(self, frame: Floats) -> Floats:
        """For orthonormal axes, in the coordinates of the rows that were summed."""
        n = self.grams[0, 0, 0]
        means, trends = self.grams[:, 0, 2:] / n, self.grams[:, 1, 2:] / n
        slopes = means[:, [1, 0, 3, 2]] * [-1, 1, -2, 2] - trends
        noise = self.grams[:, 2:, 2:] / n - sum(part[:, :, None] * part[:, None] for part in (means, trends))
        blends = np.linalg.solve(noise + _RIDGE * np.eye(4), slopes[:, :, None])[:, :, 0]
        information = np.maximum(np.sum(blends * slopes, axis=1, keepdims=True), 1e-9)
        across = np.einsum("ij,ijk->ik", blends, self.products / n - trends[:, :, None] * frame[:, None])
        steps = -across / information
        steps[squared_norms(steps) > _LONGEST_STEP**2] = 0
        return orthonormal(information * (frame + steps))

"""The leading directions found afresh in halves of the rows, to see how far they move.

No model is needed. A half's answer varies about the whole sample's as that one varies about the truth.
"""

from dataclasses import dataclass

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.blocks.threads import ordered_map
from ngca_cli.numerics.covariance.moments import whitened
from ngca_cli.numerics.linalg import in_order, projector_distance, unit
from ngca_cli.numerics.normality import pursuit
from ngca_cli.numerics.significance import false_alarm_rate
from ngca_cli.numerics.subspace.direction_tests import chi_squares
from ngca_cli.numerics.subspace.leading import Viewed, Views, by_structure
from ngca_cli.numerics.subspace.neighbours import ROWS_WORTH_THREADS
from ngca_cli.numerics.subspace.sample import Sample

_SPLITS = 3  # each gives two halves; enough to meet a rival optimum that wins one time in three
_STRETCHES = 12  # of a series, dealt out whole
_MOST_CELLS = 5_000_000  # of a wide sample, for the memory; smaller halves only widen the angle
_CLIMB_STEPS = 5  # from the whole sample's axes, which are near


@dataclass(frozen=True)
class Half:
    """Directions are in the sample's coordinates."""

    rows: np.ndarray  # a mask
    groups: Floats
    leading: Floats  # those or the axes, whichever this half would put first


def refit_halves(
    sample: Sample, viewed: Viewed, axes: Floats, starts: list[int], rng: np.random.Generator
) -> list[Half]:
    """The views are sought from the `starts`, and the `axes` climb from where they are."""
    n = len(sample.y)
    units = np.arange(n) if sample.times is None else np.argsort(np.argsort(sample.times)) * _STRETCHES // n
    splits = [rng.permutation(units.max() + 1)[units] % 2 == 0 for _ in range(_SPLITS)]
    is_taken = np.arange(n) < max(_MOST_CELLS // sample.y.shape[1], 4 * sample.y.shape[1])
    frequencies = chi_squares(axes @ sample.y.T).argmax(axis=0) if len(axes) else np.zeros(0, int)

    def refit(rows: np.ndarray) -> Half:
        y = sample.y[rows]
        matrix = whitened(y, out=y)[1]
        inverse = np.linalg.inv(matrix)
        blurred = y if viewed.blurred is viewed.y else viewed.blurred[rows] @ matrix
        half, own = (
            Viewed(y, blurred, inverse @ viewed.to_columns, int(rows[: viewed.rows].sum())),
            unit(axes @ inverse),
        )
        for k in np.unique(frequencies):
            near = own[frequencies == k][None]
            own[frequencies == k] = pursuit.climb(y, near, _CLIMB_STEPS, None, slice(k, k + 1)).directions[0]
        own = own[by_structure(blurred, own)]
        views = half.views(own, starts) if starts else Views(own[:0], False, [])
        return Half(
            rows, in_order(views.groups @ matrix), in_order((views.groups if views.show_more else own) @ matrix)
        )

    halves = [rows & is_taken for split in splits for rows in (split, ~split)]
    return list(ordered_map(refit, halves, pays=n >= 2 * ROWS_WORTH_THREADS))


def nested_radii(frame: Floats, halves: list[Half], level: float) -> list[float]:
    """Bounds on ‖P − P̂‖²_F for the span of the first direction, of the first two, and so on."""
    radii = []
    # As for χ²₂, whose quantile is −log(1 − level) times its mean; errors in more directions vary less.
    factor = -np.log(false_alarm_rate(level))
    for k in range(1, min(len(frame), *(len(half.leading) for half in halves)) + 1):
        distances = [projector_distance(frame[:k], half.leading[:k]) for half in halves]
        radii.append(float(max(factor * np.mean(distances), *distances)))
    return radii

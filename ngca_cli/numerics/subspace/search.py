"""The non-Gaussian subspace of a table, its directions in order, and how well they are known.

Where a count ends with a Gaussian rest, the paper's model holds: the span is the refined one, with the model's radius.
Where it does not, or the rows are too few to tell, views of groups compete for the lead, and halves give the radius.
"""

from dataclasses import dataclass, replace

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.linalg import in_order, projector_distance, unit
from ngca_cli.numerics.reweighted.algorithm_one import PaperFit
from ngca_cli.numerics.significance import is_significant, shows_direction
from ngca_cli.numerics.subspace.all_rows import Profile, full_axes, settle, sharpened
from ngca_cli.numerics.subspace.counting import Count, Search, count_directions
from ngca_cli.numerics.subspace.halves import Half, nested_radii, refit_halves
from ngca_cli.numerics.subspace.leading import by_structure
from ngca_cli.numerics.subspace.radius import model_radius, serial_factors
from ngca_cli.numerics.subspace.view_tests import SAME_DIRECTION, view_p_values

_FEWEST_TO_HALVE = 24  # rows
_VIEW_PARTS = 12  # a view that alone speaks against a Gaussian gets one part in so many of the false alarms
_LIKELY = 0.3  # a p-value that keeps a view's plane whole; the tests are so cautious that noise gets about 1
_INSIDE = 0.9  # the cosine at which a direction is taken to lie in a span


@dataclass(frozen=True)
class Subspace:
    basis: Floats  # orthonormal rows, in the coordinates of `Data.whitener`
    p_values: list[float]  # of each direction
    radii: list[float | None]  # bounds on ‖P − P̂‖²_F for the first direction, the first two and so on, where known
    remainder_p_value: float | None
    shared_tails: float | None
    converged: bool
    profile: Profile
    profile_axes: Floats  # the orthonormal rows in whose coordinates the profile was taken


def find_subspace(search: Search) -> Subspace:
    count = _ordered(search, count_directions(search))
    (n, p), d = search.sample.y.shape, len(count.frame)
    is_settled = _model_holds(search, count) and not search.has_few_rows and d <= min(search.asked, 2)
    if is_settled or search.options.seek == "outliers" or n < _FEWEST_TO_HALVE or p == 1:
        return _finished(search, count, _model_radii(search, count))
    return _with_views(search, count)


def _model_holds(search: Search, count: Count) -> bool:
    rest = count.remainder
    return bool(rest and not shows_direction(rest.candidate.p_value, len(count.frame), search.options.level))


def _ordered(search: Search, count: Count) -> Count:
    """By structure, with directions that could be chance last. A refined direction can be clearer than it was found."""
    if not len(count.frame):
        return count
    sample, options = search.sample, search.options
    p_values = np.minimum(count.p_values, sample.p_values(count.frame))
    order = (
        np.arange(len(p_values))
        if options.seek == "outliers"
        else by_structure(search.viewed.blurred, sample.own(count.frame))
    )
    order = np.array(sorted(order, key=lambda k: not is_significant(float(p_values[k]), options.level)))
    settled = count.settled and count.settled.reordered(order)
    return replace(count, frame=count.frame[order], p_values=p_values[order].tolist(), settled=settled)


def _model_radii(search: Search, count: Count) -> list[float | None]:
    """The model bounds the span of all directions that are beyond doubt, and no part of it."""
    level, settled = search.options.level, count.settled
    k = sum(is_significant(p_value, level) for p_value in count.p_values)
    radii: list[float | None] = [None] * len(count.frame)
    if settled and 0 < k <= search.asked and _model_holds(search, count):
        is_series, basis = search.sample.times is not None, count.frame[:k]
        outside = serial_factors(search.data, basis) if is_series else np.ones(search.data.p - k)
        radii[k - 1] = model_radius(settled.error()[:k, :k], outside, level)
    return radii


def _is_cramped(search: Search, count: Count) -> bool:
    """Few rows, and most directions not Gaussian. What is not borne out then more likely lacks rows than structure."""
    return search.has_few_rows and (not count.settled or 2 * len(count.frame) > search.data.p)


def _with_views(search: Search, count: Count) -> Subspace:
    sample, axes = search.sample, search.sample.own(count.frame)
    views = search.viewed.views(axes)
    holds, radii = _model_holds(search, count), _model_radii(search, count)
    if not views.show_more and radii[-1] is not None:
        return _finished(search, count, radii)
    halves = refit_halves(sample, search.viewed, axes, views.rivals, search.rng)
    leading, p_values = _borne_out(search, count, views.groups, halves) if views.show_more else (axes[:0], [])
    inside = leading @ count.frame.T @ count.frame
    is_inside = np.all(np.linalg.norm(inside, axis=1) > _INSIDE)
    if not len(leading):
        count = count if count.settled else replace(count, frame=sharpened(search.data, sample, count.frame))
    elif holds and not _is_cramped(search, count) and (not search.has_few_rows or is_inside) and len(axes):
        count = _led_by(search, count, inside[: len(axes)], p_values)
        radii[:-1] = [None] * (len(radii) - 1)  # the axes have turned, so only the whole span keeps its bound
    else:
        count = _without_chance(search, _led_by(search, count, leading, p_values), len(leading))
        radii = [None] * len(count.frame)
    nested = nested_radii(in_order(sample.own(count.frame)), halves, search.options.level)
    return _finished(search, count, [known or bound for known, bound in zip(radii, [*nested, *radii], strict=False)])


def _borne_out(search: Search, count: Count, groups: Floats, halves: list[Half]) -> tuple[Floats, list[float]]:
    """The leading directions of a view that are not Gaussian, and their p-values."""
    sample, options, d = search.sample, search.options, len(count.frame)
    directions = unit(groups @ sample.to_table)
    p_values = view_p_values(sample, groups, halves, search.data.spectrum.vectors.T, options.seek)
    kept = min(2, d, len(groups)) if _is_cramped(search, count) else 0
    if min(d, len(groups)) >= 2 and is_significant(p_values[0], options.level) and p_values[1] < _LIKELY:
        kept = 2
    # A direction that takes the place of a counted one adds nothing to the count, and needs no share of its own.
    while kept < len(groups) and is_significant(p_values[kept], options.level, 1 if kept < d else _VIEW_PARTS):
        kept += 1
    return directions[:kept], p_values[:kept].tolist()


def _led_by(search: Search, count: Count, leading: Floats, p_values: list[float]) -> Count:
    """The `leading` directions, then what the counted ones add to them."""
    frame, overlaps = in_order(leading), np.linalg.norm(count.frame @ in_order(leading).T, axis=1)
    others = np.sort(np.argsort(-overlaps, kind="stable")[len(frame) :])  # the rest give way to their likes
    frame, p_values = in_order(np.vstack([frame, count.frame[others]])), p_values[: len(leading)]
    if len(others):
        added = frame[len(leading) :]
        is_same = np.sum(added * count.frame[others], axis=1) > SAME_DIRECTION
        p_values += np.minimum(
            search.sample.p_values(added), np.where(is_same, np.array(count.p_values)[others], 1)
        ).tolist()
    return replace(count, frame=frame, p_values=p_values, settled=None)


def _without_chance(search: Search, count: Count, leading: int) -> Count:
    """Less the later directions that no longer show anything. The rest is then untested."""
    least, level = max(leading, search.options.dim or 0), search.options.level
    kept = [k for k, p_value in enumerate(count.p_values) if k < least or is_significant(p_value, level)]
    return Count(count.frame[kept], [count.p_values[k] for k in kept], None, None)


def _finished(search: Search, count: Count, radii: list[float | None]) -> Subspace:
    """Cut to the dimension asked for, with the rest tested and the table profiled along what stays."""
    p, settled, remainder = search.data.p, count.settled, count.remainder
    d = min(len(count.frame), search.asked)
    basis, left_over = count.frame[:d], count.p_values[d:]
    if d < p and not remainder and not left_over:
        remainder = search.test_rest(basis)
    rest = min([*left_over, *([remainder.candidate.p_value] if remainder else [])], default=None)
    shared = remainder.shared_tails if remainder else None
    if settled and not left_over:
        axes, profile = settled.axes, settled.profile
    else:
        axes = full_axes(basis)
        profile = Profile.along(search.data, axes, d, search.alpha, with_rest=False)
    radii = [*radii, *[None] * d][:d]
    if d == p:
        radii[-1] = 0.0
    return Subspace(basis, count.p_values[:d], radii, rest, shared, not settled or settled.converged, profile, axes)


def as_published(search: Search, fit: PaperFit) -> Subspace:
    """The paper gives no radius, so its basis is tied by the triangle inequality to the refined one."""
    d, p = len(fit.basis), search.data.p
    radii: list[float | None] = [None] * d
    if 0 < d < p:
        settled = settle(search.data, search.sample, fit.basis, search.alpha)
        count = Count(settled.basis, fit.p_values, settled, search.test_rest(settled.basis, settled))
        if (refined := _model_radii(search, count)[-1]) is not None:
            radii[-1] = float(np.sqrt(projector_distance(fit.basis, settled.basis)) + np.sqrt(refined)) ** 2
    axes = full_axes(fit.basis)
    profile = Profile.along(search.data, axes, d, search.alpha, with_rest=False)
    if d == p:
        radii[-1] = 0.0
    return Subspace(fit.basis, fit.p_values, radii, fit.remainder_p_value, None, True, profile, axes)

"""A confidence radius for the non-Gaussian subspace, in the table's whitened coordinates."""

from dataclasses import replace

import numpy as np

from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.distributions import chi_square_sum_quantile
from ngca_cli.numerics.linalg import complement, orthonormal, projector_distance, widest_radius_squared
from ngca_cli.numerics.reweighted.algorithm_one import PaperFit
from ngca_cli.numerics.subspace.all_rows import Profile, full_axes
from ngca_cli.numerics.subspace.search import Search, Subspace


def radius_squared(found: Subspace, searched: Data, table: Data, level: float) -> float:
    """`found` is in the coordinates of `searched`, which is the `table` or its prediction errors."""
    d, p = found.basis.shape
    if d in (0, p):
        return 0.0
    if searched is table:
        radius = chi_square_sum_quantile(2 * np.linalg.eigvalsh(found.error()), level, p - d)
    else:
        stretch = searched.spectrum.whitener @ table.spectrum.root
        inside, outside = found.basis @ stretch, complement(found.basis) @ stretch
        lengths = np.linalg.eigvals(np.linalg.solve(inside @ inside.T, found.error())).real
        tilts = np.linalg.svd(outside @ complement(inside).T, compute_uv=False) ** 2
        radius = chi_square_sum_quantile(2 * np.outer(lengths, tilts).ravel(), level)
    # A direction that chance could have made may point anywhere.
    doubtful = sum(p_value > 1 - level for p_value in found.p_values)
    return min(radius + 2 * doubtful, widest_radius_squared(d, p))


def radius_of_unrefined(search: Search, fit: PaperFit, table: Data, level: float) -> tuple[Subspace, float]:
    """The paper gives no radius, so its basis is tied by the triangle inequality to the refined one."""
    data, d = search.data, len(fit.basis)
    refined = search.settle(search.refine(fit.basis), fit.p_values)[0]
    axes = full_axes(fit.basis)
    profile = Profile.along(data, axes, d, search.alpha) if d else refined.profile
    found = replace(
        refined, basis=fit.basis, p_values=fit.p_values, remainder_p_value=fit.remainder_p_value, converged=True
    )
    stretch = data.spectrum.whitener @ table.spectrum.root
    apart = projector_distance(orthonormal(fit.basis @ stretch), orthonormal(refined.basis @ stretch))
    radius = float(np.sqrt(apart) + np.sqrt(radius_squared(refined, data, table, level))) ** 2
    return replace(found, axes=axes, profile=profile), min(radius, widest_radius_squared(d, data.p))

"""`rpca`: how many non-Gaussian directions a table has, which they are, and how sure that is."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ngca_cli.analyses.describing import extreme_rows, histogram, leading_columns
from ngca_cli.analyses.outlying import code_notes, named_rows, reported, with_copies
from ngca_cli.analyses.prepare import Prepared, prepare
from ngca_cli.analyses.rpca_fits import Fit, published, refined
from ngca_cli.analyses.running import Draw, analyse
from ngca_cli.errors import require
from ngca_cli.numerics.blocks import sampling
from ngca_cli.numerics.blocks.rows import Block, Floats
from ngca_cli.numerics.blocks.sampling import Extremes
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.covariance.robust import Outlying, RobustFit, find_outliers
from ngca_cli.numerics.covariance.survey import discrete_columns
from ngca_cli.numerics.linalg import largest_angle, signs, widest_radius_squared
from ngca_cli.numerics.significance import is_significant, shows_direction
from ngca_cli.numerics.subspace.search import Subspace
from ngca_cli.numerics.subspace.strays import Strays, find_strays, looks_clean, no_strays, rules_out_strays
from ngca_cli.options.rpca_options import RpcaOptions
from ngca_cli.results.base import Check, Grouped
from ngca_cli.results.rpca_result import Direction, RpcaResult
from ngca_cli.tables.table import Table

_IS_THE_COLUMN = 0.97  # a correlation; what else such a direction holds only blurs the column's values


def rpca(x: Any, options: RpcaOptions, draw: Draw) -> RpcaResult | Grouped[RpcaResult]:
    """Find the directions in which `x` is not Gaussian, those with the most structure in the bulk of its rows first.

    Without `dim`, their number is chosen too, and may be 0. Stray rows are left out, and listed under `outliers`.
    `seek` steers the search to "clusters" or "outliers". `method="paper"` is Tan and Vershynin's Algorithm 1, with
    weight scales `alpha1` (Φ) and `alpha2` (Ψ) and thresholds `beta1` and `beta2`.
    """
    return analyse(x, options, partial(_run, options), draw)


def _run(options: RpcaOptions, table: Table, groups: int) -> RpcaResult:
    prepared = prepare(table, options, pca=options.pca)
    dim, p = options.dim or 0, prepared.data.p
    require(dim <= p, f"--dim {dim} is more than the {p} independent columns of {table.name}; lower it")
    prepared, strays, (found, eigenvalues, subspaces) = _fitted(
        replace(prepared, notes=[*prepared.notes, *code_notes(prepared)]), options
    )
    d = len(found.basis)
    sign = signs(prepared.loadings(found.basis))
    basis, widest = found.basis * sign[:, None], widest_radius_squared(d, p)
    radius = widest if not d or found.radii[-1] is None else min(found.radii[-1], widest)
    return RpcaResult(
        **prepared.common(_notes(prepared, found, options)),
        parameters=options.parameters(),
        check=_check(found, options, groups),
        mean=prepared.mean,
        dimension=d,
        basis=prepared.score_weights(basis),
        loadings=prepared.loadings(basis),
        directions=_directions(prepared, found, sign),
        remainder_p_value=found.remainder_p_value,
        converged=found.converged,
        radius_squared=radius,
        max_angle_degrees=largest_angle(radius),
        eigenvalues=dict(zip(("phi", "psi"), eigenvalues, strict=True)),
        subspaces=subspaces,
        extreme_rows=extreme_rows(_extremes(prepared.data, found, strays.farthest, options)),
        outliers=reported(strays.outlying),
        shared_tails_p_value=found.shared_tails,
        deviations=prepared.reduction.deviations if prepared.reduction else prepared.data.spectrum.scales,
    )


def _fitted(prepared: Prepared, options: RpcaOptions) -> tuple[Prepared, Strays, Fit]:
    """Without stray rows, unless the options need every row."""
    data, level, robust = prepared.data, options.level, RobustFit.of_sample(prepared.data)
    if options.needs_every_row:
        outlying = with_copies(prepared, find_outliers(data, robust))
        fit = (published if options.method == "paper" else refined)(prepared, options)
        return prepared, no_strays(data, robust, level)._replace(outlying=outlying), fit
    # The fit's own pass over a large table can show that it is clean, which spares the pass that looks for strays.
    hoped = refined(prepared, options) if not data.is_held and looks_clean(data, robust) else None
    if hoped and rules_out_strays(data, max(hoped.subspace.profile.farthest), level):
        return prepared, no_strays(data, robust, level), hoped
    strays = find_strays(data, robust, level)
    if not len(numbers := strays.outlying.numbers):
        return prepared, strays, hoped or refined(prepared, options)
    strays = strays._replace(outlying=_with_their_copies(prepared, strays.outlying))
    note = f"Left stray {named_rows(strays.outlying.numbers)} out of the fit; --seek outliers looks for such rows."
    prepared = replace(prepared, data=data.without(numbers, strays.values), notes=[*prepared.notes, note])
    return prepared, strays, refined(prepared, options)


def _with_their_copies(prepared: Prepared, strays: Outlying) -> Outlying:
    """Of all rows beyond the cutoff, those that lie just as far out as one of the `strays`."""
    far = with_copies(prepared, strays)
    is_stray = np.isin(far.distances.astype(np.float32), strays.distances.astype(np.float32))
    return replace(far, numbers=far.numbers[is_stray], distances=far.distances[is_stray])


def _directions(prepared: Prepared, found: Subspace, sign: Floats) -> list[Direction]:
    loadings, directions = prepared.loadings(found.basis * sign[:, None]), []
    discrete = [] if prepared.reduction else discrete_columns(prepared.data.sample.values)
    for k, marginal in enumerate(found.profile.histograms.marginals()):
        law, radius = marginal if sign[k] > 0 else marginal.flipped(), found.radii[k]
        shape = law.shape()
        if shape != "outliers" and np.any(np.abs(loadings[k, discrete]) > _IS_THE_COLUMN):
            shape = "discrete"
        figures = law.distance, found.p_values[k], law.skewness, law.excess_kurtosis
        columns = leading_columns(loadings[k], prepared.input.columns)
        angle = None if radius is None or largest_angle(radius) == 90 else largest_angle(radius)
        directions.append(Direction(f"ng{k + 1}", shape, *figures, columns, histogram(law), angle))
    return directions


def _extremes(data: Data, found: Subspace, strays: Block, options: RpcaOptions) -> Extremes:
    """By the norm of the scores, or of the whole row if there are none."""
    seen, d = found.profile.extremes.rows, len(found.basis)
    white = data.white(strays.values)
    rows = sampling.joined([seen.holding(seen.values @ found.profile_axes), strays.holding(white)])
    norms = np.sqrt(np.cumsum(np.square(rows.values @ found.basis.T if d else rows.values), axis=1))
    if options.seek != "outliers" or not d:
        return Extremes.of(rows, norms[:, -1] ** 2)
    # Each further direction finds some row to point at, so a row counts by the fewest in which it stands out.
    return Extremes.of(rows, np.max(norms - np.sqrt(np.arange(1, d + 1)) + 1, axis=1) ** 2)


def _notes(prepared: Prepared, found: Subspace, options: RpcaOptions) -> list[str]:
    d, rest, notes = len(found.basis), found.remainder_p_value, prepared.discrete_notes()
    if d == options.max_dim and options.dim is None and rest is not None and shows_direction(rest, d, options.level):
        notes.append(f"The count stopped at --max-dim {d}, and there are more directions.")
    if doubtful := sum(not is_significant(p_value, options.level) for p_value in found.p_values):
        notes.append(f"{doubtful} of the {d} directions could be chance: Gaussian data would show as much.")
    if not found.converged:
        notes.append("The refinement had not settled when it stopped, so another --seed may move the directions.")
    return notes


def _check(found: Subspace, options: RpcaOptions, groups: int) -> Check:
    """Too many directions fail only if they stand up to the number of groups."""
    level, expected, d = options.level, options.expect_dim, len(found.basis)
    evidence = [p for p in (*sorted(found.p_values), found.remainder_p_value) if p is not None]
    seen, firm = (sum(shows_direction(p, before, level, k) for before, p in enumerate(evidence)) for k in (1, groups))
    if options.dim is None:
        seen = max(seen, d)
        firm = seen if groups == 1 else firm
    dimension = f"{seen}" if seen <= d else f"more than {d}"
    return Check(firm <= expected <= seen, f"the dimension is {dimension}, and {expected} was expected")

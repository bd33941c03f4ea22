"""`rpca`: how many non-Gaussian directions a table has, which they are, and how sure that is."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ngca_cli.analyses.describing import extreme_rows, histogram, leading_columns
from ngca_cli.analyses.outlying import code_notes, named_rows, reported, with_copies
from ngca_cli.analyses.prepare import Prepared, prepare
from ngca_cli.analyses.running import Draw, analyse
from ngca_cli.errors import require
from ngca_cli.numerics.blocks import sampling
from ngca_cli.numerics.blocks.rows import Block, Floats
from ngca_cli.numerics.blocks.sampling import Extremes
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.covariance.robust import Outlying, find_outliers
from ngca_cli.numerics.covariance.survey import discrete_columns
from ngca_cli.numerics.linalg import in_order, largest_angle, signs, widest_radius_squared
from ngca_cli.numerics.normality import sizes
from ngca_cli.numerics.reweighted import algorithm_one
from ngca_cli.numerics.reweighted.algorithm_one import Setting
from ngca_cli.numerics.reweighted.thresholds import PHI, PSI, Band
from ngca_cli.numerics.significance import false_alarm_rate, is_significant, shows_direction
from ngca_cli.numerics.subspace.counting import Search
from ngca_cli.numerics.subspace.sample import Sample
from ngca_cli.numerics.subspace.search import Subspace, as_published, find_subspace
from ngca_cli.numerics.subspace.strays import Strays, find_strays
from ngca_cli.options.rpca_options import RpcaOptions
from ngca_cli.results.base import Check, Grouped
from ngca_cli.results.rpca_result import Direction, Eigenvalues, RpcaResult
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
    strays = _strays(prepared.data, options)
    outliers = _with_their_copies(prepared, strays.outlying)
    prepared = _without(prepared, strays, options)
    found, eigenvalues, subspaces = (_published if options.method == "paper" else _refined)(prepared, options)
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
        outliers=reported(outliers),
        shared_tails_p_value=found.shared_tails,
        deviations=prepared.reduction.deviations if prepared.reduction else prepared.data.spectrum.scales,
    )


def _strays(data: Data, options: RpcaOptions) -> Strays:
    if not options.needs_every_row:
        return find_strays(data, options.level)
    return Strays(find_outliers(data), data.sample.take(slice(0)))


def _with_their_copies(prepared: Prepared, strays: Outlying) -> Outlying:
    """Of all rows beyond the cutoff, those that lie just as far out as one of the `strays`."""
    far = with_copies(prepared, strays)
    is_stray = np.isin(far.distances.astype(np.float32), strays.distances.astype(np.float32))
    return replace(far, numbers=far.numbers[is_stray], distances=far.distances[is_stray])


def _without(prepared: Prepared, strays: Strays, options: RpcaOptions) -> Prepared:
    numbers, notes = strays.outlying.numbers, [*prepared.notes, *code_notes(prepared)]
    if options.needs_every_row or not len(numbers):
        return replace(prepared, notes=notes)
    notes.append(f"Left stray {named_rows(numbers)} out of the fit; --seek outliers looks for such rows.")
    return replace(prepared, data=prepared.data.without(numbers), notes=notes)


Fit = tuple[Subspace, list[Eigenvalues], dict[str, Floats] | None]


def _settings(options: RpcaOptions, pair_rows: int) -> list[Setting]:
    return [Setting(PHI, options.alpha1, options.beta1), Setting(PSI, options.alpha2, options.beta2, pair_rows)]


def _in_table(prepared: Prepared, directions: Floats, errors: Data) -> Floats:
    """Orthonormal directions of the table, from those of its prediction errors."""
    return in_order(directions @ errors.spectrum.whitener @ prepared.data.spectrum.root)


def _search(prepared: Prepared, options: RpcaOptions, errors: Data | None, alpha: float, hints: Floats) -> Search:
    data = prepared.data
    is_widened = options.seek == "outliers" and not errors
    sample = Sample.with_far_rows(data) if is_widened else Sample.drawn(data, is_series=bool(errors))
    unpredicted = Sample.of(errors.sample.values[: sizes.search_rows(data.p)] @ data.whitener.T) if errors else None
    return Search(data, options, alpha, sample, unpredicted, hints)


def _refined(prepared: Prepared, options: RpcaOptions) -> Fit:
    data, settings = prepared.data, _settings(options, sizes.pair_rows(prepared.data.p))
    phi, psi = (setting.band(data, data.p) for setting in settings)
    psi_values, psi_vectors = algorithm_one.spectrum(data, np.eye(data.p), psi)
    errors = prepared.innovations() if prepared.input.serial else None
    found = find_subspace(_search(prepared, options, errors, phi.alpha, psi_vectors[[0, -1]]))
    spectra = [(phi, np.linalg.eigvalsh(found.profile.phi.matrix)), (psi, psi_values)]
    if errors:  # the bands hold for independent rows
        bands = [setting.band(errors, data.p) for setting in settings]
        spectra = [(band, algorithm_one.spectrum(errors, np.eye(data.p), band)[0]) for band in bands]
    rate = false_alarm_rate(options.level, len(settings))
    pairs = zip(spectra, settings, strict=True)
    return found, [_report(band, values, one.beta or band.threshold(rate)) for (band, values), one in pairs], None


def _published(prepared: Prepared, options: RpcaOptions) -> Fit:
    """Its thresholds need independent rows, so a series is taken by its prediction errors."""
    errors = prepared.innovations() if prepared.input.serial else None
    data = errors or prepared.data
    fit = algorithm_one.reweighted_pca(data, _settings(options, sizes.paper_pair_rows(data.p)), options)
    fit = replace(fit, basis=_in_table(prepared, fit.basis, data))
    found = as_published(_search(prepared, options, errors, fit.estimates[0].band.alpha, fit.basis[:0]), fit)
    phi, psi = (prepared.score_weights(_in_table(prepared, one.outlying, data)) for one in fit.estimates)
    return found, [_report(one.band, one.values, one.beta) for one in fit.estimates], {"phi": phi, "psi": psi}


def _report(band: Band, ascending: Floats, beta: float) -> Eigenvalues:
    return Eigenvalues(band.alpha, band.gaussian_value, beta, ascending[::-1], band.n)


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
    white = (strays.values - data.moments.mean) @ data.whitener.T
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

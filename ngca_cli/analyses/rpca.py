"""`rpca`: how many non-Gaussian directions a table has, which they are, and how sure that is."""

from dataclasses import replace
from typing import Any

import numpy as np

from ngca_cli.analyses.describing import extreme_rows, histogram, leading_columns
from ngca_cli.analyses.prepare import Prepared, prepare
from ngca_cli.analyses.running import Draw, analyse
from ngca_cli.errors import require
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.blocks.sampling import Extremes
from ngca_cli.numerics.linalg import largest_angle, signs, squared_norms
from ngca_cli.numerics.normality import sizes
from ngca_cli.numerics.reweighted import algorithm_one
from ngca_cli.numerics.reweighted.algorithm_one import Setting
from ngca_cli.numerics.reweighted.thresholds import PHI, PSI, Band
from ngca_cli.numerics.significance import shows_direction
from ngca_cli.numerics.subspace.all_rows import Profile, full_axes
from ngca_cli.numerics.subspace.radius import radius_of_unrefined, radius_squared
from ngca_cli.numerics.subspace.search import Search, Subspace, find_subspace
from ngca_cli.options.rpca_options import RpcaOptions
from ngca_cli.results.base import Check, Grouped
from ngca_cli.results.rpca_result import Direction, Eigenvalues, RpcaResult
from ngca_cli.tables.table import Table


def rpca(x: Any, options: RpcaOptions, draw: Draw) -> RpcaResult | Grouped[RpcaResult]:
    """Find the non-Gaussian subspace of `x`. Without `dim`, its dimension is chosen too, and may be 0.

    `method="paper"` is Tan and Vershynin's Algorithm 1, with weight scales `alpha1` (Φ) and `alpha2` (Ψ) and
    thresholds `beta1` and `beta2`. `seek` steers the default search to "clusters" or "outliers".
    """
    dim, method, level = options.dim, options.method, options.level
    alpha1, alpha2, beta1, beta2 = options.alpha1, options.alpha2, options.beta1, options.beta2

    def run(table: Table, groups: int) -> RpcaResult:
        prepared = prepare(table, options, pca=options.pca)
        p = prepared.data.p
        require((dim or 0) <= p, f"--dim {dim} is more than the {p} independent columns of {table.name}; lower it")
        serial = prepared.input.serial
        data = prepared.innovations() if serial else prepared.data
        pair_rows = sizes.paper_pair_rows(p) if method == "paper" else sizes.pair_rows(p)
        settings = [Setting(PHI, alpha1, beta1), Setting(PSI, alpha2, beta2, pair_rows)]
        phi, psi = (setting.band(data, p) for setting in settings)
        psi_values, psi_vectors = algorithm_one.spectrum(data, np.eye(p), psi)
        search = Search.of(data, psi_vectors[[0, -1]], phi.alpha)
        subspaces = None
        if method == "paper":
            fit = algorithm_one.reweighted_pca(data, settings, options)
            found, radius = radius_of_unrefined(search, fit, prepared.data, level)
            estimates = (prepared.score_weights(prepared.own_directions(space, data)) for space in fit.subspaces)
            subspaces = dict(zip(("phi", "psi"), estimates, strict=True))
        else:
            found = find_subspace(search, options)
            radius = radius_squared(found, data, prepared.data, level)
        phi_values = np.linalg.eigvalsh(found.profile.phi.matrix)
        if serial:  # the search ran on prediction errors, but the scores are those of the rows
            axes = full_axes(prepared.own_directions(found.basis, data))
            profile = Profile.along(prepared.data, axes, len(found.basis), phi.alpha)
            found = replace(found, basis=axes[: len(found.basis)], axes=axes, profile=profile)
        basis, directions = _directions(prepared, found)
        return RpcaResult(
            **prepared.common(_notes(prepared, found, options.parameters())),
            parameters=options.parameters(),
            check=_check(found, options.expect_dim, level, groups, given=dim is not None),
            mean=prepared.mean,
            dimension=len(basis),
            basis=prepared.score_weights(basis),
            loadings=prepared.loadings(basis),
            directions=directions,
            remainder_p_value=found.remainder_p_value,
            converged=found.converged,
            radius_squared=radius,
            max_angle_degrees=largest_angle(radius),
            eigenvalues={"phi": _report(phi, phi_values, beta1, level), "psi": _report(psi, psi_values, beta2, level)},
            subspaces=subspaces,
            extreme_rows=extreme_rows(_rescored(found)),
        )

    return analyse(x, options, run, draw)


def _directions(prepared: Prepared, found: Subspace) -> tuple[Floats, list[Direction]]:
    """Strongest first, each signed so that its largest loading is positive."""
    marginals = found.profile.histograms.marginals()
    order = np.argsort([-marginal.squared_distance()[0] for marginal in marginals], kind="stable")
    sign = signs(prepared.loadings(found.basis[order]))
    basis = found.basis[order] * sign[:, None]
    directions = []
    for k, loadings in enumerate(prepared.loadings(basis)):
        law = marginals[order[k]] if sign[k] > 0 else marginals[order[k]].flipped()
        figures = law.distance, found.p_values[k], law.skewness, law.excess_kurtosis
        columns = leading_columns(loadings, prepared.input.columns)
        directions.append(Direction(f"ng{k + 1}", law.shape(), *figures, columns, histogram(law)))
    return basis, directions


def _rescored(found: Subspace) -> Extremes:
    """The profile was taken one small step before the final basis."""
    extremes = found.profile.extremes
    if not len(found.basis):
        return extremes
    return Extremes.of(extremes.rows, squared_norms(extremes.rows.values @ found.axes @ found.basis.T))


def _report(band: Band, ascending: Floats, beta: float | None, level: float) -> Eigenvalues:
    threshold = beta or band.threshold((1 - level) / 2)
    return Eigenvalues(band.alpha, band.gaussian_value, threshold, ascending[::-1], band.n)


def _notes(prepared: Prepared, found: Subspace, parameters: dict[str, Any]) -> list[str]:
    d, alpha = len(found.basis), 1 - parameters["level"]
    notes = prepared.discrete_notes()
    if d and found.remainder_p_value is not None and shows_direction(found.remainder_p_value, d, parameters["level"]):
        limit = (
            "--dim"
            if parameters["dim"]
            else "--seek"
            if parameters["seek"] and d < parameters["max_dim"]
            else "--max-dim"
        )
        notes.append(
            f"The rest is not Gaussian either: {limit} ended the search. These are the strongest directions found, "
            "and the angle of uncertainty, which assumes a Gaussian rest, is only a guide."
        )
    if doubtful := sum(p_value > alpha for p_value in found.p_values):
        notes.append(f"{doubtful} of the {d} directions could be chance: Gaussian data would show as much.")
    if not found.converged:
        notes.append("The refinement had not settled when it stopped, so another --seed may move the directions.")
    return notes


def _check(found: Subspace, expected: int, level: float, groups: int, *, given: bool) -> Check:
    """Too many directions fail only if they stand up to the number of groups."""
    evidence = [p for p in (*found.p_values, found.remainder_p_value) if p is not None]
    seen, firm = (sum(shows_direction(p, before, level, k) for before, p in enumerate(evidence)) for k in (1, groups))
    if not given:
        seen = max(seen, len(found.basis))
        firm = seen if groups == 1 else firm
    dimension = f"{seen}" if seen <= len(found.basis) else f"more than {len(found.basis)}"
    return Check(firm <= expected <= seen, f"the dimension is {dimension}, and {expected} was expected")

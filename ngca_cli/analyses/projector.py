"""`projector_ci`: how far the true principal subspace may be from the computed one, and whether it has moved."""

from dataclasses import replace
from typing import Any

import numpy as np

from ngca_cli.analyses.prepare import Prepared, prepare
from ngca_cli.analyses.reference import Reference, named_columns, open_references, standardized_like
from ngca_cli.analyses.running import Draw, analyse, paths_in
from ngca_cli.errors import require
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.covariance.autoregression import product_inflation
from ngca_cli.numerics.linalg import largest_angle, signs, widest_radius_squared
from ngca_cli.numerics.projectors.confidence import Uncertainty
from ngca_cli.numerics.projectors.coverage import simulate_coverage
from ngca_cli.numerics.projectors.posterior import Prior
from ngca_cli.numerics.projectors.principal import Principal
from ngca_cli.numerics.significance import false_alarm_rate
from ngca_cli.options.projector_options import ProjectorOptions, block_ends, parse_block
from ngca_cli.options.shared import MOST_DRAWS
from ngca_cli.results.base import Check, Grouped
from ngca_cli.results.projector_result import ColumnShare, Cut, Drift, ProjectorResult, block_name
from ngca_cli.tables.table import Table
from ngca_cli.tables.write.targets import check_outputs

_CUTS = 10


def projector_ci(x: Any, options: ProjectorOptions, draw: Draw) -> ProjectorResult | Grouped[ProjectorResult]:
    """A confidence set for the subspace of the principal `components`: (first, last), counted from 1, or one number.

    Without `components`, the best determined leading block is chosen. `reference` is an earlier result, or a
    basis with one row a direction, to test for drift. The posterior's cost does not depend on the row count.
    """
    check_outputs([options.output, options.plot], paths_in(options.reference))
    references = {} if options.reference is None else open_references(options.reference)
    require(None in references or not references or options.by, "--reference holds groups, so it needs --by")
    standardize = standardized_like(references, options.standardize)
    columns = named_columns(references) if options.columns is None else options.columns
    options = replace(options, standardize=standardize, columns=columns)
    asked, method, level, pca = options.block, options.method, options.level, options.pca

    def run(table: Table, groups: int) -> ProjectorResult:
        alpha = false_alarm_rate(level)
        count = options.draws or int(np.clip(20 * (groups if references else 1) / alpha, 2000, MOST_DRAWS))
        least = round((groups if references else 1) / alpha) - 1
        require(count >= least, f"{count:,} draws are too few for this --level; use --draws {least} or more")
        prepared = prepare(table, options, pca=options.pca, pca_on_correlations=standardize)
        data, reduction = prepared.data, prepared.reduction
        principal = Principal.of(data, standardize=standardize and not pca)
        if prepared.input.serial:
            principal = replace(principal, inflation=product_inflation(data, principal.from_white, principal.fourth))
        lost = reduction.lost_variance if reduction and len(reduction.mean) > data.p else 0
        model = Uncertainty(
            principal, range(1), method, level, count, options.seed, Prior(options.prior_g, options.prior_b), lost
        )

        other = references.get(table.group, references.get(None))
        require(other or not references, f"{table.name} is not among the groups of --reference")
        cuts = _cuts(model)
        model = replace(model, block=_choose_block(asked, other, cuts, model))
        block, notes = model.block, []
        if asked is None and other is None:
            chosen = block_name(block_ends(block))
            notes.append(f"Chose {chosen}, the best determined leading block; --components sets another.")

        axes = principal.axes @ reduction.axes if reduction else principal.axes
        basis = axes[block] * signs(axes[block])[:, None]
        separated = principal.is_separated(block, level)
        suggested = None if separated else principal.nearest_separated(block, level)
        widest = widest_radius_squared(len(block), axes.shape[1])
        is_drawn = separated and widest > 0
        radius = min(model.radius_squared(level), widest) if is_drawn else widest
        factor = model.kurtosis_factor() if widest else 1.0
        notes += _assumption_notes(method, factor, data.n) + ([] if standardize else _unit_notes(prepared, axes, block))

        if other and other.saved and not other.saved.separated:
            notes.append("The reference's own block was not separated, so no drift from it can be shown.")
        distances = model.distances if is_drawn else None
        drift = other.drift(prepared.input.columns, basis, distances, alpha) if other else None
        deviations = reduction.scales if reduction else data.spectrum.scales
        return ProjectorResult(
            **prepared.common(notes),
            parameters=options.parameters() | {"draws": count},
            check=_check(separated, largest_angle(radius), options.max_angle, drift, alpha / groups),
            mean=prepared.mean,
            components=block_ends(block),
            scale=deviations if standardize else None,
            basis=basis,
            eigenvalues=principal.values,
            eigenvalue_intervals=principal.eigenvalue_intervals(level),
            separated=separated,
            suggested_components=block_ends(suggested) if suggested else None,
            radius_squared=radius,
            max_angle_degrees=largest_angle(radius),
            expected_distance_squared=float(model.distances.mean()) if is_drawn else widest,
            kurtosis_factor=factor,
            column_shares=_shares(prepared.input.columns, model, axes, separated),
            cuts=cuts,
            drift=drift,
            coverage=list(simulate_coverage(data, model, options.coverage_tables))
            if options.coverage and widest
            else None,
        )

    return analyse(x, options, run, draw)


def _cuts(model: Uncertainty) -> list[Cut]:
    principal, stable = model.principal, model.principal.stable_cuts(model.level)
    shares = np.cumsum(principal.values) / (principal.values.sum() + model.lost_variance)
    cuts = []
    for k in range(1, min(_CUTS + 1, principal.p)):
        angle = largest_angle(replace(model, block=range(k)).first_order_radius_squared()) if k in stable else 90.0
        cuts.append(Cut(k, float(shares[k - 1]), float(principal.gap_p_values[k - 1]), k in stable, angle))
    return cuts


def _choose_block(asked: range | None, other: Reference | None, cuts: list[Cut], model: Uncertainty) -> range:
    if other:
        own = parse_block(other.saved.components) if other.saved else range(len(other.basis))
        asked = asked or own
        require(len(asked) == len(own), f"--reference has {len(own)} directions, and --components {len(asked)}")
    block = asked or range(min(cuts, key=lambda cut: cut.max_angle_degrees).k if cuts else 1)
    p = model.principal.p
    require(block.stop <= p, f"--components goes up to {block.stop}, but there are only {p}; choose from 1-{p}")
    require(
        block.stop < p or not model.lost_variance, f"--pca must be above {block.stop}, to see the gap after the block"
    )
    return block


def _shares(names: list[str], model: Uncertainty, axes: Floats, separated: bool) -> list[ColumnShare]:
    shares = np.sum(axes[model.block] ** 2, axis=0).tolist()
    intervals = model.share_intervals(axes).tolist() if separated else [[0.0, 1.0]] * len(names)
    return [ColumnShare(name, share, *ends) for name, share, ends in zip(names, shares, intervals, strict=True)]


def _assumption_notes(method: str, factor: float, n: int) -> list[str]:
    if method not in ("wishart", "asymptotic") or abs(np.log(max(factor, 1e-9))) < max(0.15, 5 / np.sqrt(n)):
        return []
    return [
        f"--method {method} assumes plenty of rows, and independent scores inside and outside the block. Here its "
        f"radius is too {'small' if factor > 1 else 'large'}, and should be about {np.sqrt(factor):.2f} times this. "
        "The default, --method calibrated, allows for that."
    ]


def _unit_notes(prepared: Prepared, axes: Floats, block: range) -> list[str]:
    deviations = prepared.reduction.deviations if prepared.reduction else prepared.data.spectrum.scales
    for k in range(block.stop if len(deviations) > 1 else 0):
        column = int(np.abs(axes[k]).argmax())
        if axes[k, column] ** 2 > 0.9 and deviations[column] > 3 * np.median(np.delete(deviations, column)):
            return [
                f"Component {k + 1} is {axes[k, column] ** 2:.1%} the column '{prepared.input.columns[column]}', whose "
                "spread dwarfs the others. If the columns are in different units, use --standardize."
            ]
    return []


def _check(separated: bool, angle: float, max_angle: float | None, drift: Drift | None, alpha: float) -> Check:
    if not separated:
        return Check(False, "the block is not separated from its neighbours")
    if drift and drift.p_value <= alpha:
        return Check(False, f"drifted {drift.angle_degrees:.3g}° from the reference (p = {drift.p_value:.2g})")
    if max_angle is not None and angle > max_angle:
        return Check(False, f"the angle of uncertainty, {angle:.3g}°, is above {max_angle:g}°")
    return Check(True, f"separated and known to within {angle:.3g}°" + (", with no drift" if drift else ""))

"""`projector_ci`: how far the true principal subspace may be from the computed one, and whether it has moved."""

from dataclasses import replace
from typing import Any

import numpy as np

from ngca_cli.analyses.components import Components
from ngca_cli.analyses.outlying import dominance_notes, named_rows, without_outliers
from ngca_cli.analyses.prepare import prepare
from ngca_cli.analyses.reference import Reference, open_references, settled_by
from ngca_cli.analyses.running import Draw, analyse, paths_in
from ngca_cli.errors import require
from ngca_cli.numerics.linalg import largest_angle
from ngca_cli.numerics.projectors.confidence import GAUSSIAN_METHODS
from ngca_cli.numerics.projectors.coverage import simulate_coverage
from ngca_cli.numerics.projectors.eigenvalue_gaps import eigenvalue_intervals
from ngca_cli.numerics.significance import false_alarm_rate, is_significant
from ngca_cli.options.projector_options import ProjectorOptions, block_ends
from ngca_cli.results.base import Check, Grouped, Outliers
from ngca_cli.results.projector_result import Achieved, Drift, ProjectorResult, block_name
from ngca_cli.tables.table import Table
from ngca_cli.tables.write.targets import check_outputs

_OWN_COMPONENT, _DWARFING = 0.9, 3  # a column's share of a component, and its spread over the median one's
_MISFIT, _MISFIT_ERRORS = 0.15, 5  # a log kurtosis factor moves a 95% level by a point from here, and is past chance


def projector_ci(x: Any, options: ProjectorOptions, draw: Draw) -> ProjectorResult | Grouped[ProjectorResult]:
    """A confidence set for the subspace of the principal `components`: (first, last), counted from 1, or one number.

    Without `components`, the best determined leading block is chosen. `reference` is an earlier result, or a
    basis with one row a direction, to test for drift. The posterior's cost does not depend on the row count.
    """
    check_outputs([options.output, options.plot], paths_in(options.reference))
    references = {} if options.reference is None else open_references(options.reference)
    require(None in references or not references or options.by, "--reference holds groups, so it needs --by")
    options = replace(settled_by(references, options), draws=options.draw_count)
    least = round(1 / false_alarm_rate(options.level)) - 1
    require(
        options.draw_count >= least,
        f"{options.draws:,} draws are too few for this --level; use --draws {least} or more",
    )

    def run(table: Table, groups: int) -> ProjectorResult:
        reference = references.get(table.group, references.get(None))
        require(reference or not references, f"{table.name} is not among the groups of --reference")
        return _analysed(table, options, reference, groups)

    return analyse(x, options, run, draw)


def _analysed(table: Table, options: ProjectorOptions, reference: Reference | None, groups: int) -> ProjectorResult:
    prepared = prepare(table, options, pca=options.pca, pca_on_correlations=options.standardize)
    prepared, outliers = without_outliers(prepared) if options.robust else (prepared, None)
    block = reference.block(options.block) if reference else options.block
    found = Components.of(prepared, options, block)
    notes = []
    if block is None:
        chosen = block_name(block_ends(found.model.block))
        notes.append(f"Chose {chosen}, the best determined leading block; --components sets another.")
    drift = reference.drift(found) if reference else None
    return _result(found, notes, drift, outliers, _check(found, drift, groups))


def _result(
    found: Components, notes: list[str], drift: Drift | None, outliers: Outliers | None, check: Check
) -> ProjectorResult:
    prepared, model, options = found.prepared, found.model, found.model.options
    suggested = None if found.separated else found.gaps.nearest_separated(model.block, options.level)
    factor = model.kurtosis_factor() if found.widest else 1.0
    dominant = found.dominant_rows()
    notes = [*notes, *_assumption_notes(found, factor), *_row_notes(found, dominant)]
    notes += [] if dominant else _unit_notes(found)
    return ProjectorResult(
        **prepared.common(notes),
        parameters=options.parameters(),
        check=check,
        mean=prepared.mean,
        components=block_ends(model.block),
        scale=(prepared.reduction or prepared.data.spectrum).scales if options.standardize else None,
        basis=found.basis,
        eigenvalues=model.principal.values,
        eigenvalue_intervals=eigenvalue_intervals(model.principal, options.level),
        separated=found.separated,
        suggested_components=block_ends(suggested) if suggested else None,
        radius_squared=found.radius_squared,
        max_angle_degrees=largest_angle(found.radius_squared),
        expected_distance_squared=model.expected_distance_squared() if found.is_drawn else found.widest,
        kurtosis_factor=factor,
        column_shares=found.shares(),
        cuts=found.cuts,
        drift=drift,
        coverage=[Achieved(*one) for one in simulate_coverage(prepared.data, model)]
        if options.coverage and found.widest
        else None,
        loading_intervals=found.loadings(),
        outliers=outliers,
        dominant_rows=dominant,
    )


def _assumption_notes(found: Components, factor: float) -> list[str]:
    options, notes = found.model.options, []
    if options.coverage and found.prepared.input.serial:
        notes.append("--coverage simulates independent rows, so its figures do not describe this time series.")
    is_misfit = abs(np.log(max(factor, 1e-9))) >= max(_MISFIT, _MISFIT_ERRORS / np.sqrt(found.prepared.data.n))
    if options.method in GAUSSIAN_METHODS and is_misfit:
        notes.append(
            f"--method {options.method} assumes plenty of rows, and independent scores inside and outside the block. "
            f"Here its radius is too {'small' if factor > 1 else 'large'}, and should be about {np.sqrt(factor):.2f} "
            "times this. The default, --method calibrated, allows for that."
        )
    return notes


def _unit_notes(found: Components) -> list[str]:
    prepared, shares = found.prepared, found.axes[: found.model.block.stop] ** 2
    deviations = prepared.reduction.deviations if prepared.reduction else prepared.data.spectrum.scales
    if found.model.options.standardize or len(deviations) == 1:
        return []
    for k, column in enumerate(shares.argmax(axis=1)):
        is_own = shares[k, column] > _OWN_COMPONENT
        if is_own and deviations[column] > _DWARFING * np.median(np.delete(deviations, column)):
            return [
                f"Component {k + 1} is {shares[k, column]:.1%} the column '{prepared.input.columns[column]}', whose "
                "spread dwarfs the others. If the columns are in different units, use --standardize."
            ]
    return []


def _row_notes(found: Components, dominant: list[int]) -> list[str]:
    if found.model.options.robust:
        return []
    notes = dominance_notes(found.prepared)
    if dominant and not any("--robust" in note for note in notes):
        notes.append(
            f"The block rests on outlying {named_rows(np.array(dominant))}. Use --robust to fit on the others."
        )
    return notes


def _check(found: Components, drift: Drift | None, groups: int) -> Check:
    options, angle = found.model.options, largest_angle(found.radius_squared)
    if drift is None and not found.separated:
        return Check(False, "the block is not separated from its neighbours")
    if drift and drift.p_value is None:
        return Check(False, f"drift could not be tested: {drift.untested_because}")
    if drift and drift.p_value is not None and is_significant(drift.p_value, options.level, groups):
        return Check(False, f"drifted {drift.angle_degrees:.3g}° from the reference (p = {drift.p_value:.2g})")
    if options.max_angle is not None and angle > options.max_angle:
        return Check(False, f"the angle of uncertainty, {angle:.3g}°, is above {options.max_angle:g}°")
    if not found.separated:
        return Check(True, "no drift, though this table alone does not separate the block")
    return Check(True, f"separated and known to within {angle:.3g}°" + (", with no drift" if drift else ""))

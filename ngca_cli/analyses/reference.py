"""The subspace that a drift check compares with: a saved result or a plain basis."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ngca_cli.analyses.components import Components
from ngca_cli.analyses.outlying import named_rows
from ngca_cli.errors import NgcaError, quoted, require
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.distributions import normal_score
from ngca_cli.numerics.linalg import largest_angle, orthonormal, projector_distance
from ngca_cli.numerics.projectors.invariance import Baseline, distance_p_value, drift_p_value, frame
from ngca_cli.numerics.projectors.principal import Principal
from ngca_cli.numerics.significance import is_significant
from ngca_cli.options.projector_options import ProjectorOptions, parse_block
from ngca_cli.results.base import Grouped, Result
from ngca_cli.results.projector_result import Drift, ProjectorResult
from ngca_cli.results.saving import load
from ngca_cli.tables.opening import open_table

_RESTS_ON = "the reference rests on {} of its table; make it again with --robust"
_VAGUE_DEGREES = 30  # two such angles and the batch's own leave no turn that could be shown
_ONE_ROW = 0.5  # an eigenvalue's relative standard error is about the largest share that one row has in it


@dataclass(frozen=True)
class Reference:
    columns: list[str]
    basis: Floats
    saved: ProjectorResult | None = None

    @property
    def is_unnamed(self) -> bool:
        """Then its columns match by position."""
        return self.saved is None and self.columns == [f"x{k + 1}" for k in range(len(self.columns))]

    def aligned(self, columns: list[str]) -> Floats:
        """Orthonormal rows, in the order of `columns`."""
        if self.is_unnamed and set(columns) != set(self.columns):
            width = self.basis.shape[1]
            require(width == len(columns), f"--reference has {width} unnamed columns, and the table {len(columns)}")
            return orthonormal(self.basis)
        place = {name: k for k, name in enumerate(self.columns)}
        absent, extra = sorted(place.keys() - set(columns)), sorted(set(columns) - place.keys())
        require(not absent, f"--reference needs {quoted(absent)}, which the table lacks or holds constant or dependent")
        require(not extra, f"--reference lacks {quoted(extra)}; leave that out with --exclude")
        return orthonormal(self.basis[:, [place[name] for name in columns]])

    def block(self, asked: range | None) -> range:
        own = parse_block(self.saved.components) if self.saved else range(len(self.basis))
        block = asked or own
        require(len(block) == len(own), f"--reference has {len(own)} directions, and --components {len(block)}")
        return block

    def drift(self, found: Components) -> Drift:
        basis, other = found.basis, self.aligned(found.prepared.input.columns)
        distance = projector_distance(basis, other)
        angle = largest_angle(2 * np.linalg.norm(basis - basis @ other.T @ other, 2) ** 2)
        obstacle = self._obstacle(found)
        if not obstacle:
            p_value = self._p_value(found, other, distance)
            drifted = is_significant(p_value, found.model.options.level)
            if not (drifted and (obstacle := self._suspicion())):
                return Drift(distance, angle, p_value, drifted, self.saved is None)
        return Drift(distance, angle, None, None, self.saved is None, obstacle)

    def _obstacle(self, found: Components) -> str | None:
        saved = self.saved
        if saved and saved.dominant_rows and saved.max_angle_degrees > _VAGUE_DEGREES:
            return _RESTS_ON.format(f"outlying {named_rows(np.array(saved.dominant_rows))}")
        if saved and not saved.separated:
            suggested = saved.suggested_components
            other = f"--components {suggested[0]}-{suggested[1]}" if suggested else "more rows"
            return self._suspicion() or f"the reference's own block is not separated; make it again with {other}"
        if found.model.lost.any() and not found.separated:
            return "with --pca this table needs a gap of its own, and it has none; leave out --pca or add rows"
        return None

    def _suspicion(self) -> str | None:
        """A schema 1 result does not allow for a row that it rests on, but a note or an interval gives it away."""
        saved = self.saved
        if saved is None or saved.dominant_rows is not None:
            return None
        if named := re.search(r"extreme (rows? [\d, ]*\d)", " ".join(saved.notes)):
            return _RESTS_ON.format(f"outlying {named[1]}")
        low, high = saved.eigenvalue_intervals[: saved.components[1]].T
        error = np.log(high / low).max() / (2 * normal_score((1 - saved.parameters["level"]) / 2))
        return _RESTS_ON.format("a wild row") if error > _ONE_ROW + np.sqrt(2 / saved.input.rows_used) else None

    def _p_value(self, found: Components, other: Floats, distance: float) -> float:
        prepared, model, saved = found.prepared, found.model, self.saved
        baseline = (
            Baseline(saved.input.rows_used, saved.expected_distance_squared, saved.eigenvalues) if saved else Baseline()
        )
        if not found.widest:
            return 1.0
        by_distance = distance_p_value(model, distance, baseline) if found.separated else 1.0
        if model.lost.any():  # the reference lies partly outside the working components
            return by_distance
        if len(levers := model.principal.levers):  # one such row would swell the noise until it hid any drift
            with suppress(NgcaError):
                rest = prepared.without(levers)
                prepared = rest if rest.input.columns == prepared.input.columns else prepared
        standardize = model.principal.standardized
        within = other @ prepared.reduction.axes.T if prepared.reduction else other
        axes = frame(prepared.data, within, model.block, standardize=standardize)
        view = Principal.along(prepared.data, axes, standardize=standardize, serial=prepared.input.serial)
        return drift_p_value(view, model.block, baseline, 1.0 if found.dominant_rows() else by_distance)


def _plain_basis(source: Any) -> Reference:
    with open_table(np.atleast_2d(source) if isinstance(source, np.ndarray) else source) as table:
        basis = np.vstack([block.values for block in table.blocks()])
    is_basis = np.isfinite(basis).all() and np.linalg.matrix_rank(basis) == len(basis)
    require(is_basis, "--reference must hold one row for each direction, independent and with no empty cells")
    return Reference(list(table.columns), basis)


def open_references(source: Any) -> dict[str | None, Reference]:
    """By group, under None if there is one for all."""
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".json":
        source = load(source)
    if not isinstance(source, Result):
        return {None: _plain_basis(source)}
    results: dict[Any, Any] = source.groups if isinstance(source, Grouped) else {None: source}
    require(source.command == "projector-ci", f"--reference is a result of {source.command}, not of projector-ci")
    return {key: Reference(saved.input.columns, saved.basis, saved) for key, saved in results.items()}


def settled_by(references: dict[str | None, Reference], options: ProjectorOptions) -> ProjectorOptions:
    """A reference names the columns, so that others do no harm; a saved result also says how it was fitted."""
    names = (name for one in references.values() if not one.is_unnamed for name in one.columns)
    if options.columns is None and (columns := list(dict.fromkeys(names))):
        options = replace(options, columns=columns)
    saved = next((one.saved for one in references.values()), None)
    if saved is None:
        return options
    standardize = saved.scale is not None
    require(standardize or not options.standardize, "--reference was not standardized; leave out --standardize")
    return replace(options, standardize=standardize, robust=options.robust or saved.outliers is not None)

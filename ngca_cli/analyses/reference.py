"""The subspace that a drift check compares with: a saved result or a plain basis."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ngca_cli.errors import quoted, require
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.linalg import largest_angle, orthonormal, projector_distance
from ngca_cli.results.base import Grouped, Result
from ngca_cli.results.projector_result import Drift, ProjectorResult
from ngca_cli.results.saving import load
from ngca_cli.tables.opening import open_table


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

    def drift(self, columns: list[str], basis: Floats, distances: Floats | None, alpha: float) -> Drift:
        """`distances` are draws of this table's own error, or None if its block is not separated."""
        other = self.aligned(columns)
        distance = projector_distance(basis, other)
        p_value = 1.0
        if distances is not None and distances.any() and (self.saved is None or self.saved.separated):
            # Two independent errors add: the reference's widens this table's in proportion to their means.
            both = 1 + (self.saved.expected_distance_squared / distances.mean() if self.saved else 0)
            p_value = float((1 + np.sum(distances * both >= distance)) / (1 + len(distances)))
        sine = np.linalg.norm(basis - basis @ other.T @ other, 2)
        return Drift(distance, largest_angle(2 * sine**2), p_value, p_value <= alpha, self.saved is None)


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


def named_columns(references: dict[str | None, Reference]) -> list[str] | None:
    """The columns to read, so that others in the new table do no harm."""
    names = (name for one in references.values() if not one.is_unnamed for name in one.columns)
    return list(dict.fromkeys(names)) or None


def standardized_like(references: dict[str | None, Reference], asked: bool) -> bool:
    """A saved result settles whether to standardize."""
    saved = next((one.saved for one in references.values()), None)
    if saved is None:
        return asked
    require(saved.scale is not None or not asked, "--reference was not standardized; leave out --standardize")
    return saved.scale is not None

"""From an opened table to data ready for the numerics, and back from their coordinates to the user's columns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ngca_cli.analyses.enough_rows import RowNeed
from ngca_cli.analyses.usable_columns import Columns
from ngca_cli.errors import quoted, remedy, require
from ngca_cli.numerics.blocks.copies import Distinct
from ngca_cli.numerics.blocks.rows import Floats, Ints, Mapped, Rows, Without
from ngca_cli.numerics.covariance.autoregression import Autoregression
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.covariance.reduction import DENSE_COLUMNS, Reduction, reduce
from ngca_cli.numerics.covariance.survey import Survey, discrete_columns, survey
from ngca_cli.numerics.linalg import orthonormal, unit
from ngca_cli.numerics.normality import sizes
from ngca_cli.options.gaussian_options import GaussianOptions
from ngca_cli.options.rpca_options import RpcaOptions
from ngca_cli.options.shared import Analysing, Inferring
from ngca_cli.options.simulate_options import MOST_COLUMNS
from ngca_cli.results.base import Input, SkippedColumn
from ngca_cli.tables.table import Table

ORDER_NOTES = {
    "series": "Rows depend on the rows before them, so they were taken as a time series; --no-serial overrules that.",
    "sorted": "The rows look only sorted or grouped, so they were taken as independent; --serial overrules that.",
}

_LEAST_SAMPLE = 5000  # rows: gives fourth moments to a few percent, and fills a figure
_ROWS_A_COLUMN = 6  # what the robust fit takes
_WIDE_SAMPLE = 2000  # rows that start the subspace iteration, by a Gram matrix that takes a second to decompose


@dataclass(frozen=True)
class Prepared:
    data: Data
    reduction: Reduction | None
    input: Input
    dropped: list[str]  # constant and dependent columns
    notes: list[str]
    all_rows: Rows  # in the working columns, with the copies and outliers that `data` lacks
    steps: "_Steps"
    copies: int = 0

    def without(self, numbers: Ints) -> "Prepared":
        """Prepared afresh from the other rows, on which more columns may be constant or dependent."""
        steps = replace(self.steps, rows=Without(self.steps.rows, numbers))
        rest = steps.prepared(steps.survey(), self.input.rows_used)
        return replace(rest, input=replace(rest.input, serial=self.input.serial), notes=self.notes, copies=self.copies)

    @property
    def mean(self) -> Floats:
        return self.reduction.mean if self.reduction else self.data.moments.mean

    @property
    def working_names(self) -> list[str]:
        return [f"pc{k + 1}" for k in range(self.data.p)] if self.reduction else self.input.columns

    def in_columns(self, weights: Floats) -> Floats:
        """Weights on the working columns as weights on the user's."""
        return weights @ self.reduction.weights if self.reduction else weights

    def own_directions(self, directions: Floats, searched: Data) -> Floats:
        """Orthonormal whitened directions, from those in the `searched` data: this table or its prediction errors."""
        if searched is self.data:
            return directions
        return orthonormal(unit(directions @ searched.spectrum.whitener @ self.data.spectrum.root))

    def score_weights(self, directions: Floats) -> Floats:
        """For whitened unit directions: the weights on the user's columns that give scores of variance 1."""
        return self.in_columns(directions @ self.data.spectrum.whitener)

    def loadings(self, directions: Floats) -> Floats:
        """The correlations of those scores with the user's columns."""
        spectrum, reduction = self.data.spectrum, self.reduction
        covariances = directions @ spectrum.root.T
        if reduction:
            return np.clip(covariances @ reduction.axes * reduction.scales / reduction.deviations, -1, 1)
        return np.clip(covariances / spectrum.scales, -1, 1)

    def innovations(self) -> Data:
        return Autoregression.fit(self.data).innovations(self.data)

    def discrete_notes(self) -> list[str]:
        names = [self.working_names[k] for k in discrete_columns(self.data.sample.values)]
        if not names:
            return []
        return [
            f"{quoted(names)} {'is' if len(names) == 1 else 'are'} discrete or coarsely rounded, which alone can "
            "explain a finding. Use --exclude to look past that."
        ]

    def common(self, notes: list[str]) -> dict[str, Any]:
        return {"input": self.input, "notes": self.notes + notes}


@dataclass(frozen=True)
class _Steps:
    """From some of a table's rows to their `Prepared`."""

    table: Table
    rows: Rows
    options: Analysing
    pca: int | None
    pca_on_correlations: bool
    rows_needed: Callable[[int], int]
    copies: int = 0

    def _surveyed(self, rows: Rows, p: int) -> Survey | None:
        is_wide = self.pca is not None and p > max(DENSE_COLUMNS, self.pca)
        is_searched = isinstance(self.options, GaussianOptions | RpcaOptions)
        size = max(sizes.search_rows(p) if is_searched else _ROWS_A_COLUMN * p, _LEAST_SAMPLE)
        if is_wide and self.pca:
            size = max(min(sizes.SAMPLE_CELLS // p, _WIDE_SAMPLE), 2 * self.pca + 20)
        most, is_inferring = self.table.rows_read - self.copies, isinstance(self.options, Inferring)
        return survey(rows, most, size, self.options.seed, diagonal=is_wide, for_inference=is_inferring)

    def need(self, n: int) -> RowNeed:
        return RowNeed(self.table, self.rows_needed, n, self.copies)

    def survey(self) -> Survey:
        p = len(self.table.columns)
        found = self._surveyed(self.rows, p)
        n = found.moments.count if found else 0
        if n < self.table.rows_read and self.rows is self.table:
            self.table.explain_missing(n)  # refuses columns that are mostly empty
        self.need(n).require(self.pca or p, least=min(p + 1, 3))
        assert found is not None
        return found

    def without_copies(self, found: Survey) -> tuple["_Steps", Survey]:
        if not found.has_copies():
            return self, found
        distinct = Distinct.of(self.rows, found.moments.count)
        steps = replace(self, rows=distinct, copies=distinct.copies)
        return steps, steps.survey()

    def prepared(self, found: Survey, rows_used: int) -> Prepared:
        table, need, reduction = self.table, self.need(found.moments.count), None
        columns = Columns.varying(table.name, self.rows, table.columns, found)
        if self.pca:
            need.require(self.pca)
            data, reduction = self._reduced(columns, self.pca)
            all_rows: Rows = Mapped(columns.picked(table), reduction.scores)
        else:
            need.require(len(columns.places), least=len(columns.places) + 1)
            columns, spectrum = columns.independent()
            need.require(len(columns.places))
            data = Data.of(columns.rows, columns.moments, columns.sample, self.options.seed, spectrum)
            all_rows = columns.picked(table)
        skipped = [SkippedColumn(name, reason) for name, reason in (*table.skipped, *columns.dropped.items())]
        described = Input(table.name, table.rows_read, rows_used, columns.names, skipped, data.p)
        return Prepared(data, reduction, described, list(columns.dropped), [], all_rows, self, self.copies)

    def _reduced(self, columns: Columns, count: int) -> tuple[Data, Reduction]:
        with remedy("lower --pca"):
            reduction = reduce(
                columns.rows, columns.moments, columns.sample.values, count, standardize=self.pca_on_correlations
            )
        rows = Mapped(columns.rows, reduction.scores)
        found = self._surveyed(rows, count)
        assert found is not None
        return Data.of(rows, found.moments, found.sample, self.options.seed), reduction


def prepare(
    table: Table,
    options: Analysing,
    *,
    pca: int | None,
    pca_on_correlations: bool = True,
    rows_needed: Callable[[int], int] = sizes.rows_needed,
) -> Prepared:
    """For an analysis that states probabilities, copies of rows are left out and a time series is recognized."""
    require(
        pca or len(table.columns) <= MOST_COLUMNS,
        f"{table.name} has {len(table.columns):,} number columns, and the limit is {MOST_COLUMNS:,}; "
        "use --pca or --columns",
    )
    steps = _Steps(table, table, options, pca, pca_on_correlations, rows_needed)
    found = steps.survey()
    n = found.moments.count
    notes = [*table.notes, *(table.explain_missing(n) if n < table.rows_read else ())]
    if isinstance(options, Inferring):
        steps, found = steps.without_copies(found)
    prepared = steps.prepared(found, n)
    prepared = replace(prepared, notes=notes + _copy_notes(steps.copies, n) + _reduction_notes(prepared))
    return _in_order(prepared, found, options.serial) if isinstance(options, Inferring) else prepared


def _in_order(prepared: Prepared, found: Survey, serial: bool | None) -> Prepared:
    """A series loses its first row, which has no past, so only a table with a row to spare can be one."""
    data, notes = prepared.data, prepared.notes
    needed = prepared.steps.rows_needed(data.p) + 1
    if serial is None:
        order = found.order()
        serial = order == "series" and data.n >= needed
        notes = [*notes, ORDER_NOTES[order]] if serial or order == "sorted" else notes
    require(not serial or data.n >= needed, f"{prepared.input.name}: --serial needs {needed:,} rows, not {data.n:,}")
    return replace(prepared, input=replace(prepared.input, serial=serial), notes=notes)


def _copy_notes(copies: int, n: int) -> list[str]:
    if not copies:
        return []
    return [
        f"{copies:,} of {n:,} rows are exact copies of earlier rows, far more than the columns' precision explains. "
        f"They add no evidence: each of the {n - copies:,} distinct rows counts once."
    ]


def _reduction_notes(prepared: Prepared) -> list[str]:
    if not (reduction := prepared.reduction):
        return []
    matrix, held = "correlation" if prepared.steps.pca_on_correlations else "covariance", reduction.variances.sum()
    return [
        f"Working in the top {prepared.data.p} principal components of the {matrix} matrix, "
        f"which hold {held / (held + reduction.lost_by_column.sum()):.1%} of its trace."
    ]

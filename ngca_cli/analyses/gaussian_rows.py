"""The rows of `test-gaussian`: each one's robust distance, the column most to blame, and the file of `-o`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ngca_cli.analyses.prepare import Prepared
from ngca_cli.analyses.scoring import column_picker
from ngca_cli.numerics.blocks.rows import Block, Floats, Ints
from ngca_cli.numerics.blocks.sampling import Extremes, joined
from ngca_cli.numerics.covariance.moments import centred_product
from ngca_cli.numerics.covariance.robust import Outlying, RobustFit
from ngca_cli.numerics.linalg import squared_norms
from ngca_cli.options.declaring import PathName
from ngca_cli.results.base import Grouped, Result
from ngca_cli.results.gaussian_result import OutlyingRow
from ngca_cli.tables.source import TableBlock
from ngca_cli.tables.table import Table
from ngca_cli.tables.write.writers import write_rows

_DESCRIBED_ROWS = 10  # what a terminal shows


@dataclass(frozen=True)
class RowJudge:
    """The robust fit in the user's own columns."""

    fit: RobustFit
    centre: Floats
    whitener: Floats
    fitted: Ints  # row numbers
    cutoff: float

    @classmethod
    def of(cls, prepared: Prepared, outlying: Outlying) -> "RowJudge":
        fit, reduction = outlying.fit, prepared.reduction
        centre = reduction.mean + fit.centre @ reduction.axes * reduction.scales if reduction else fit.centre
        fitted = prepared.data.sample.numbers[fit.fitted]
        return cls(fit, centre, prepared.in_columns(fit.whitener), fitted, outlying.cutoff)

    def blame(self, values: Floats) -> tuple[Floats, Ints, Floats]:
        """The squared distances, the cell whose correction would shorten each most, and by how much it is off."""
        y = centred_product(values, self.centre, self.whitener.T)
        norms = np.maximum(np.linalg.norm(self.whitener, axis=0), 1e-300)
        residuals = y @ (self.whitener / norms)
        guilty = np.abs(residuals).argmax(axis=1)
        return squared_norms(y), guilty, residuals[np.arange(len(y)), guilty] / norms[guilty]


def worst_rows(table: Table, prepared: Prepared, judge: RowJudge, farthest: Extremes, count: int) -> list[OutlyingRow]:
    """The first few of `count` outliers, as a reader knows them."""
    rows, names = farthest.rows.take(slice(min(count, _DESCRIBED_ROWS))), prepared.input.columns
    if count and prepared.reduction:
        rows = _as_given(table, rows.numbers, names)
    squares, guilty, errors = judge.blame(rows.values) if count else ((), (), ())
    described = zip(
        rows.numbers.tolist(), squares, rows.values, guilty, errors, table.row_labels(rows.numbers), strict=True
    )
    return [
        OutlyingRow(row, float(np.sqrt(square)), names[k], float(values[k]), float(values[k] - error), labels)
        for row, square, values, k, error, labels in described
    ]


def _as_given(table: Table, numbers: Ints, names: list[str]) -> Block:
    found = joined(table.fold(lambda block: [block.take(np.isin(block.numbers, numbers))]))
    places = {name: k for k, name in enumerate(table.columns)}
    return Block(numbers, found.values[np.searchsorted(found.numbers, numbers)][:, [places[name] for name in names]])


def write_judged(judges: Mapping[str | None, RowJudge], result: Result, table: Table, target: PathName) -> None:
    """`judges` are by the key of the group, which is None without `--by`."""
    from ngca_cli.tables.typed.arrow import Coded

    parts: dict[int, tuple[RowJudge, Result]] = {}
    if isinstance(result, Grouped):
        keys = enumerate(key for key, _ in table.groups())
        parts = {code: (judges[key], result.groups[key]) for code, key in keys if key in result.groups}
    else:
        parts = {0: (judges[None], result)}
    pickers = {code: column_picker(own, table) for code, (_, own) in parts.items()}

    def judged(block: TableBlock) -> dict[str, Any]:
        (distances, p_values), size = np.full((2, len(block.numbers)), np.nan), len(block.numbers)
        flags, columns = np.zeros(size, bool), np.full(size, -1)
        # A row with a gap in any number column was left out of the analysis, so it gets no verdict.
        codes = np.where(np.isnan(block.values).any(axis=1), -1, 0 if block.groups is None else block.groups)
        for code in parts.keys() & np.unique(codes).tolist():
            (judge, _), pick, rows = parts[code], pickers[code], np.flatnonzero(codes == code)
            squares, guilty, _ = judge.blame(pick(block.values[rows]))
            distances[rows], flags[rows] = np.sqrt(squares), np.sqrt(squares) > judge.cutoff
            p_values[rows] = judge.fit.tails(squares, np.isin(block.numbers[rows], judge.fitted))
            columns[rows] = pick(np.arange(len(table.columns), dtype=float)[None])[0, guilty]
        outlier = np.ma.array(flags, mask=columns < 0)
        return {"distance": distances, "p_value": p_values, "outlier": outlier, "column": Coded(columns, table.columns)}

    write_rows(table, target, ["distance", "p_value", "outlier", "column"], judged)

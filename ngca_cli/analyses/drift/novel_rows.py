"""-o: how unlike the baseline each new row is, and in which column."""

from dataclasses import dataclass

import numpy as np

from ngca_cli.analyses.drift.coding import Cells, Coding
from ngca_cli.analyses.drift.pairing import Paired
from ngca_cli.numerics.blocks.rows import Floats, Ints
from ngca_cli.numerics.drift.novelty import Novelty
from ngca_cli.options.declaring import PathName
from ngca_cli.tables.source import TableBlock
from ngca_cli.tables.table import Table

_UNSEEN = 0.001  # rows: the count given to what the baseline never had, so that it outranks any ordinary extreme
_EXACT = 2**53  # up to here a float holds every whole number


@dataclass(frozen=True)
class RowScorer:
    """Fitted on the baseline alone. A surprise is −log₁₀ of the share of its rows that are as unusual."""

    coding: Coding
    cells: Cells  # of the new table
    novelty: Novelty | None
    of_missing: Floats  # the surprise of a missing cell in each column
    of_codes: list[Floats]  # that of each code in each column that holds no numbers
    keys: list[str]  # whole-number identifiers, which were read as data and so are not among the labels

    @classmethod
    def of(cls, paired: Paired) -> "RowScorer":
        coding, cells, columns = paired.coding, paired.cells[1], paired.pair.baseline.sample.values.T
        numbers, rows = len(coding.numbers), columns.shape[1]
        of_codes = []
        for column, size in zip(columns[numbers:], coding.sizes, strict=True):
            counts = np.bincount(column[~np.isnan(column)].astype(int), minlength=size)
            ordered = np.sort(counts)
            of_codes.append(_surprise(np.cumsum(ordered)[np.searchsorted(ordered, counts, "right") - 1], rows))
        novelty = Novelty.of(np.ascontiguousarray(columns[:numbers])) if numbers else None
        samples = {
            name: cells.numbers(paired.drawn[1].sample, name) for name in coding.identifiers if name in cells.places
        }
        keys = [name for name, values in samples.items() if not np.any((values % 1 > 0) | (np.abs(values) > _EXACT))]
        return cls(coding, cells, novelty, _surprise(np.isnan(columns).sum(axis=1), rows), of_codes, keys)

    def scores(self, block: TableBlock) -> tuple[Floats, Ints]:
        columns, numbers = self.coding.coded(self.cells, block).values.T, len(self.coding.numbers)
        surprise = np.where(np.isnan(columns), self.of_missing[:, None], 0.0)
        for into, column, own in zip(surprise[numbers:], columns[numbers:], self.of_codes, strict=True):
            into += np.append(own, 0)[np.nan_to_num(column, nan=len(own)).astype(int)]
        if self.novelty:
            rows, culprits = np.arange(columns.shape[1]), self.novelty.culprits(columns[:numbers])
            surprise[culprits, rows] += self.novelty.wildness(*self.novelty.standardized(columns[:numbers]))
        return surprise.max(axis=0), surprise.argmax(axis=0)


def _surprise(counts: Ints, rows: int) -> Floats:
    surprise: Floats = np.log10(rows / np.maximum(counts, _UNSEEN))
    return surprise


def write_novelty(scorers: dict[str | None, RowScorer], table: Table, target: PathName, *, grouped: bool) -> None:
    """`scorers` holds one for each group that was compared, or one under None."""
    from ngca_cli.tables.typed.arrow import Coded, array_of
    from ngca_cli.tables.write.writers import write_rows

    names = list(dict.fromkeys(name for scorer in scorers.values() for name in scorer.coding.names))
    keys = [name for name in table.columns if any(name in scorer.keys for scorer in scorers.values())]
    keys = [name for name in keys if name not in ("novelty", "column")]
    groups: list[str | None] = [*table.keys] if grouped else [None]

    def scored(block: TableBlock) -> dict[str, Floats | Ints | Coded]:
        novelty, blamed = np.full(len(block.numbers), np.nan), np.full(len(block.numbers), -1)
        codes = np.zeros(len(block.numbers), int) if block.groups is None else block.groups
        for code in np.unique(codes[codes >= 0]).tolist():
            if scorer := scorers.get(groups[code]):
                rows = np.flatnonzero(codes == code)
                labels = None if block.labels is None else block.labels.take(array_of(rows))
                novelty[rows], places = scorer.scores(TableBlock(block.numbers[rows], block.values[rows], labels))
                blamed[rows] = np.array([names.index(name) for name in scorer.coding.names])[places]
        cells = {name: block.values[:, table.columns.index(name)] for name in keys}
        whole = {
            name: np.ma.array(np.nan_to_num(own).astype(np.int64), mask=np.isnan(own)) for name, own in cells.items()
        }
        return {**whole, "novelty": novelty, "column": Coded(blamed, names)}

    write_rows(table, target, [*keys, "novelty", "column"], scored)

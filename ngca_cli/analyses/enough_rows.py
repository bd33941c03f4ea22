"""The error for a table with too few rows, which names what cost it the others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ngca_cli.errors import NgcaError
from ngca_cli.tables.table import Table

_CELLS_EXAMINED = 2_000_000  # for the advice on missing cells
_NAMES_LISTED = 40


@dataclass(frozen=True)
class RowNeed:
    table: Table
    rows_needed: Callable[[int], int]  # for so many columns
    n: int  # the rows that count
    copies: int = 0

    def require(self, p: int, least: int | None = None) -> None:
        needed, n, table = self.rows_needed(p), self.n, self.table
        if n >= (least or needed):
            return
        need = f"{p:,} column{'s need' if p > 1 else ' needs'} at least {needed:,} and it has {n:,}"
        if not self.copies and table.rows_read >= needed and (advice := self._missing_advice()):
            raise NgcaError(
                f"{table.name}: missing cells leave too few of its {table.rows_read:,} rows complete: {need}; {advice}"
            )
        fitting = max((k for k in range(1, min(p, n)) if self.rows_needed(k) <= n), default=0)
        advice = f"use --pca {fitting} or less, or" if fitting else "no --pca can help with so few, so"
        besides = f" besides {self.copies:,} exact copies" if self.copies else ""
        raise NgcaError(f"{table.name} has too few rows: {need}{besides}; {advice} add rows")

    def _missing_advice(self) -> str | None:
        """Leave out, one by one, the column that spoils the nearest to complete rows, until most rows are."""
        names, missing = self.table.columns, self._missing_cells()
        counts = missing.sum(axis=1)
        excluded: list[int] = []
        while len(excluded) < len(names) - 1 and counts.any():
            excluded.append(int(np.argmax(0.5 ** (counts - counts[counts > 0].min()) @ missing)))
            counts, missing[:, excluded[-1]] = counts - missing[:, excluded[-1]], False
            kept = round(np.mean(counts == 0) * self.table.rows_read)
            if kept >= max(self.table.rows_read / 2, self.rows_needed(len(names) - len(excluded))):
                about = "about " * (len(missing) < self.table.rows_read)
                return f"fill the cells in, or keep {about}{kept:,} rows with {_selection(names, excluded)}"
        return "fill the cells in, or leave the emptiest columns out with --exclude" if excluded else None

    def _missing_cells(self) -> np.ndarray:
        parts = []
        for block in self.table.blocks():
            parts.append(np.isnan(block.values))
            if sum(part.size for part in parts) > _CELLS_EXAMINED:
                break
        return np.vstack(parts)


def _selection(names: Sequence[str], excluded: list[int]) -> str:
    """The flag to paste: in a wide table, whichever list is the shorter."""
    is_long = len(excluded) > max(_NAMES_LISTED, len(names) / 2)
    listed = [name for k, name in enumerate(names) if (k in excluded) != is_long]
    more = f" and {len(listed) - _NAMES_LISTED:,} more" * (len(listed) > _NAMES_LISTED)
    return f"{'--columns' if is_long else '--exclude'} {','.join(listed[:_NAMES_LISTED])}{more}"

"""`whiten`: a table with mean 0 and identity covariance."""

from typing import Any

from ngca_cli.analyses.prepare import prepare
from ngca_cli.analyses.running import Draw, analyse
from ngca_cli.errors import quoted
from ngca_cli.numerics.covariance.whitening import whitening_matrix
from ngca_cli.options.whiten_options import WhitenOptions
from ngca_cli.results.base import Check, Grouped
from ngca_cli.results.whiten_result import WhitenResult
from ngca_cli.tables.table import Table


def whiten(x: Any, options: WhitenOptions, draw: Draw) -> WhitenResult | Grouped[WhitenResult]:
    """Find the matrix for which z = matrix · (x − mean) has identity covariance (divisor n − 1).

    `x` is an array, a DataFrame, an Arrow table or a path. Constant and dependent columns are left out.
    """
    method, pca = options.method, options.pca
    on_correlations = method not in ("zca", "pca")

    def run(table: Table, _: int) -> WhitenResult:
        prepared = prepare(
            table, options, pca=options.pca, pca_on_correlations=on_correlations, rows_needed=lambda p: p + 1
        )
        # Principal components are already uncorrelated, so every method only scales them.
        matrix, eigenvalues = whitening_matrix(prepared.data.spectrum, "zca-cor" if pca else method)
        dropped = prepared.dropped
        return WhitenResult(
            **prepared.common([]),
            parameters=options.parameters(),
            check=Check(not dropped, f"constant or dependent: {quoted(dropped)}" if dropped else "full rank"),
            mean=prepared.mean,
            matrix=prepared.in_columns(matrix),
            eigenvalues=prepared.reduction.variances if prepared.reduction else eigenvalues,
            eigenvalues_of="correlation" if on_correlations else "covariance",
        )

    return analyse(x, options, run, draw)

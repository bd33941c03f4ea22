"""`whiten`: a table with mean 0 and identity covariance."""

from typing import Any

from ngca_cli.analyses.outlying import dominance_notes, without_outliers
from ngca_cli.analyses.prepare import Prepared, prepare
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
        prepared, outliers = without_outliers(prepared) if options.robust else (prepared, None)
        # Principal components are already uncorrelated, so every method only scales them.
        matrix, eigenvalues = whitening_matrix(prepared.data.spectrum, "zca-cor" if pca else method)
        return WhitenResult(
            **prepared.common([] if options.robust else dominance_notes(prepared)),
            parameters=options.parameters(),
            check=_full_rank(prepared),
            mean=prepared.mean,
            matrix=prepared.in_columns(matrix),
            eigenvalues=prepared.reduction.variances if prepared.reduction else eigenvalues,
            eigenvalues_of="correlation" if on_correlations else "covariance",
            scale=prepared.reduction.scales if prepared.reduction and on_correlations else None,
            outliers=outliers,
        )

    return analyse(x, options, run, draw)


def _full_rank(prepared: Prepared) -> Check:
    empty = [column.name for column in prepared.input.skipped_columns if column.reason == "empty"]
    kinds = {"empty": empty, "constant or dependent": prepared.dropped}
    faults = [f"{kind}: {quoted(names)}" for kind, names in kinds.items() if names]
    return Check(not faults, "; ".join(faults) or "full rank")

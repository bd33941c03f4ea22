"""`apply`: new rows through a result, to a file or in memory."""

import sys
from typing import Any

import numpy as np

from ngca_cli.analyses.running import paths_in
from ngca_cli.analyses.scoring import write_scores
from ngca_cli.errors import quoted, require
from ngca_cli.numerics.blocks.rows import Block
from ngca_cli.options.declaring import PathName
from ngca_cli.options.reading import Reading
from ngca_cli.results.base import Grouped, LinearResult, Result
from ngca_cli.results.saving import load
from ngca_cli.tables.opening import open_table
from ngca_cli.tables.read_options import ReadOptions
from ngca_cli.tables.write.targets import check_outputs, check_row_format


def apply(result: Result | PathName, x: Any, output: PathName, **keywords: Any) -> list[str]:
    """Write the scores of `x` to `output`, with its other columns carried along. Returns the reader's notes."""
    check_outputs([output], paths_in(result) + paths_in(x))
    check_row_format(output)
    saved = result if isinstance(result, Result) else load(result)
    require(saved.command != "test-gaussian", "a test-gaussian result has no scores; use whiten, rpca or projector-ci")
    reading = ReadOptions.of(
        Reading(**keywords), names=tuple(saved.input.columns), by=saved.parameters.get("by"), carry=True
    )
    with open_table(x, reading) as table:
        if isinstance(saved, Grouped):
            unknown = [key for key, _ in table.groups() if key not in saved.groups | saved.skipped_groups]
            require(not unknown, f"the saved result has no group {quoted(unknown)}; fit it again with those rows")
        write_scores(saved, table, output)
        return list(table.notes)


def transform(result: LinearResult, x: Any) -> Any:
    """What `result.transform(x)` returns."""

    with open_table(x, ReadOptions(names=tuple(result.input.columns))) as table:
        scores = np.empty((table.rows_read, len(result.output_names)), order="F")

        def fill(block: Block) -> None:
            scores[block.numbers[0] - 1 : block.numbers[-1]] = result.scores(block.values)

        list(table.map_blocks(fill, "Scoring"))
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(x, pandas.DataFrame):
        return pandas.DataFrame(scores, index=x.index, columns=result.output_names)
    return scores

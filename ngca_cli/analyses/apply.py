"""`apply`: new rows through a result, or its scores back, to a file or in memory."""

from typing import Any

import numpy as np

from ngca_cli.analyses.running import paths_in
from ngca_cli.analyses.scoring import all_names, group_mappings, mapping_of, write_scores
from ngca_cli.errors import quoted, require
from ngca_cli.numerics.blocks.rows import Block
from ngca_cli.options.declaring import PathName
from ngca_cli.options.reading import Reading
from ngca_cli.results.base import Grouped, LinearResult, Result
from ngca_cli.results.saving import load
from ngca_cli.tables.opening import open_table
from ngca_cli.tables.read_options import ReadOptions
from ngca_cli.tables.typed.objects import of_same_kind
from ngca_cli.tables.write.targets import check_outputs, check_row_format


def apply(result: Result | PathName, x: Any, output: PathName, *, inverse: bool = False, **keywords: Any) -> list[str]:
    """Write the scores of `x` to `output`, with its other columns carried along. Returns the reader's notes.

    With `inverse`, `x` holds scores, and the columns that they explain are written.
    """
    check_outputs([output], paths_in(result) + paths_in(x))
    check_row_format(output)
    saved = result if isinstance(result, Result) else load(result)
    inputs = all_names([mapping.inputs for mapping in group_mappings(saved, inverse).values()])
    by = saved.parameters.get("by")
    reading = ReadOptions.of(Reading(**keywords), names=tuple(inputs), are_scores=inverse, by=by, carry=True)
    with open_table(x, reading) as table:
        if isinstance(saved, Grouped):
            unknown = [key for key in table.keys if key not in saved.groups and key not in saved.skipped_groups]
            require(not unknown, f"the saved result has no group {quoted(unknown)}; fit it again with those rows")
        write_scores(saved, table, output, inverse)
        return list(table.notes)


def transform(result: LinearResult, x: Any, *, inverse: bool = False) -> Any:
    """What `result.transform(x)` returns, or with `inverse`, `result.inverse_transform(x)`."""
    mapping = mapping_of(result, inverse)
    with open_table(x, ReadOptions(names=tuple(mapping.inputs), are_scores=inverse)) as table:
        values = np.empty((table.rows_read, len(mapping.outputs)), order="F")

        def fill(block: Block) -> None:
            mapping.function(block.values, values[block.numbers[0] - 1 : block.numbers[-1]])

        list(table.map_blocks(fill, "Scoring"))
    return of_same_kind(x, values, mapping.outputs)

"""`simulate`: a benchmark table and its truth."""

from typing import Any

import numpy as np

from ngca_cli.errors import require
from ngca_cli.numerics.planted import SIGNALS, Planted, signal_dimension
from ngca_cli.options.simulate_options import SimulateOptions
from ngca_cli.results.base import Check, Input
from ngca_cli.results.simulate_result import SimulateResult
from ngca_cli.tables.write.targets import require_room


def simulate(model: str, **keywords: Any) -> SimulateResult:
    """Write a table of `rows` and `columns` to `output`, if given. The result's `transform` recovers its signal."""
    options = SimulateOptions(**keywords)
    rows, columns, seed, output = options.rows, options.columns, options.seed, options.output
    require(model in SIGNALS, f"MODEL must be one of {', '.join(SIGNALS)}, not {model!r}")
    require(columns >= signal_dimension(model), f"--columns must be at least {signal_dimension(model)} for {model}")
    planted, names = Planted.of(model, columns, seed), [f"x{k + 1}" for k in range(columns)]
    if output is not None:
        from ngca_cli.tables.write.writers import write_matrix  # Arrow is slow to import, and arrays do without it

        require_room(output, rows * columns)
        write_matrix(output, names, planted.blocks(rows))
    return SimulateResult(
        parameters={"model": model} | options.parameters(),
        notes=[],
        input=Input(model, rows, rows, names, [], columns),
        check=Check(True, "nothing to check"),
        mean=np.zeros(columns),
        dimension=signal_dimension(model),
        basis=planted.basis,
        mixing=planted.mixing,
    )

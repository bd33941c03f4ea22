"""The options of `drift`. The docstring is its help."""

from dataclasses import dataclass, field
from typing import Annotated

from ngca_cli.options.declaring import Option, Rule
from ngca_cli.options.shared import Inferring

_SHARE = Rule(lambda share: 0 <= share < 1, "a share of the rows from 0 to below 1, such as 0.05")


@dataclass(frozen=True, kw_only=True)
class DriftOptions(Inferring):
    """Test whether NEW is like BASELINE; if not, say what changed and by how much.

    --check fails if it drifted or, with --tolerance, if a change is credibly larger than that, or a column is gone or
    of another type. -o scores each new row's novelty.

    Example:
      ngca drift sample_data/planted.csv sample_data/planted.parquet --check --tolerance 0.05
    """

    tolerance: Annotated[float | None, Option("The share of rows that --check lets differ.", "SHARE", _SHARE)] = None
    color: None = field(default=None, init=False)  # the figure's colours tell the two tables apart

"""The options of `simulate`."""

from dataclasses import dataclass
from typing import Annotated

from ngca_cli.options.declaring import Option, Options, PathName, whole
from ngca_cli.options.shared import Seed

MOST_COLUMNS = 8192  # also of an analysis without --pca: a p × p matrix of them takes 512 MB

_OUTPUT = Option("Write the table: .csv or .parquet; by default, CSV on stdout.", "FILE", short="-o", recorded=False)


@dataclass(frozen=True, kw_only=True)
class SimulateOptions(Options):
    rows: Annotated[int, Option("How many rows.", "N", whole(1), "-n")] = 1000
    columns: Annotated[int, Option("How many columns.", "P", whole(1, MOST_COLUMNS), "-p")] = 10
    output: Annotated[PathName | None, _OUTPUT] = None
    seed: Seed = 0

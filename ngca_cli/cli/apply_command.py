"""`ngca apply`"""

from typing import Annotated, Any

from typer import Argument, Option

import ngca_cli
from ngca_cli.cli.flags import Inputs, Verbosity, split_off, taking
from ngca_cli.cli.reporting import progress
from ngca_cli.cli.streams import say
from ngca_cli.options.reading import Format


@taking(Format, Verbosity)
def command(
    result: Annotated[str, Argument(metavar="RESULT.json", help="Saved by whiten, rpca or projector-ci with --json.")],
    inputs: Inputs,
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE", help=".csv, .parquet, or - for CSV on stdout.")
    ] = "-",
    inverse: Annotated[bool, Option("--inverse", help="Turn scores back into the columns.")] = False,
    **options: Any,
) -> None:
    """Stream new rows through a saved result, matching columns by name.

    Example:
      ngca rpca sample_data/planted.csv -q --json model.json
      ngca apply model.json sample_data/planted.parquet -o scores.parquet
      ngca apply model.json scores.parquet --inverse -o signal.csv
    """
    quiet = split_off(Verbosity, options).quiet
    with progress(quiet):
        notes = ngca_cli.apply(result, inputs, output, inverse=inverse, **options)
    say([] if quiet else notes, "note: ")

"""`ngca simulate`"""

from typing import Annotated, Any

from typer import Argument, Option

import ngca_cli
from ngca_cli.cli.flags import Verbosity, split_off, taking
from ngca_cli.cli.reporting import progress
from ngca_cli.cli.streams import STANDARD_OUTPUT, write_text
from ngca_cli.options.simulate_options import SimulateOptions
from ngca_cli.tables.write.targets import check_outputs

MODELS = (
    "bimodal, radial-laplace, disc, laplace-uniform, exponential, axes, three-clusters, ring, one-uniform, "
    "four-sources, outliers or gaussian."
)


@taking(SimulateOptions, Verbosity)
def command(
    model: Annotated[str, Argument(metavar="MODEL", help=MODELS)],
    truth: Annotated[str | None, Option("--json", metavar="FILE", help="Write the true subspace as JSON.")] = None,
    **options: Any,
) -> None:
    """Write a table with a known hidden subspace, and that truth.

    Example:
      ngca simulate ring --rows 2000 --columns 20 -o ring.csv --json truth.json
    """
    quiet = split_off(Verbosity, options).quiet
    output = options.pop("output") or (None if truth in STANDARD_OUTPUT else "-")
    check_outputs([output, truth], [])
    with progress(quiet):
        known = ngca_cli.simulate(model, output=output, **options)
    if truth:
        write_text(truth, known.to_json())

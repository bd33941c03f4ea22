"""The options of `test-gaussian`. The docstring is its help."""

from dataclasses import dataclass
from typing import Annotated

from ngca_cli.options.declaring import NOT_NEGATIVE, Option, one_of, whole
from ngca_cli.options.shared import MOST_DRAWS, Inferring, Pca


@dataclass(frozen=True, kw_only=True)
class GaussianOptions(Inferring):
    """Test whether a table is Gaussian; if not, say how, how much, and where.

    --check fails if it is not Gaussian or, with --tolerance, if the effect is credibly larger than that.

    Example:
      ngca test-gaussian sample_data/iris.csv --by species --check --tolerance 0.5
    """

    tests: Annotated[str, Option("'all' adds Mardia, Henze-Zirkler and energy.", "SET", one_of(("default", "all")))] = (
        "default"
    )
    draws: Annotated[int | None, Option("Exact p-values from N simulated tables.", "N", whole(1, MOST_DRAWS))] = None
    tolerance: Annotated[float | None, Option("The effect size that --check allows.", "SD", NOT_NEGATIVE)] = None
    pca: Pca = None

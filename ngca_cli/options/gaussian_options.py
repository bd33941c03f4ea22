"""The options of `test-gaussian`. The docstring is its help."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated

from ngca_cli.options.declaring import NOT_NEGATIVE, Option, Rule, one_of, whole
from ngca_cli.options.shared import MOST_DRAWS, Inferring, Pca

_COUNT_OR_SHARE = Rule(
    lambda limit: re.fullmatch(r"[0-9]+|(100|[0-9]{1,2}|[0-9]{0,2}\.[0-9]+)%", str(limit)),
    "a count such as 12, or a share such as 0.5%",
)


@dataclass(frozen=True, kw_only=True)
class GaussianOptions(Inferring):
    """Test whether a table is Gaussian; if not, say how, how much, and in which rows.

    --check fails if it is not Gaussian or, with --tolerance, if the effect is credibly larger than that. With
    --max-outliers it counts the outlying rows instead. -o writes each row's distance, p-value, flag and column.

    Example:
      ngca test-gaussian sample_data/iris.csv --by species --check --tolerance 0.5
    """

    tests: Annotated[str, Option("'all' adds Mardia, Henze-Zirkler and energy.", "SET", one_of(("default", "all")))] = (
        "default"
    )
    draws: Annotated[int | None, Option("Exact p-values from N simulated tables.", "N", whole(1, MOST_DRAWS))] = None
    tolerance: Annotated[float | None, Option("The effect size that --check allows.", "SD", NOT_NEGATIVE)] = None
    max_outliers: Annotated[
        int | str | None,
        Option("The outliers that --check allows: a count, or a share such as 0.5%.", "N", _COUNT_OR_SHARE),
    ] = None
    pca: Pca = None

    def outliers_allowed(self, rows: int) -> int:
        limit = str(self.max_outliers)
        return int(Fraction(limit[:-1]) * rows / 100) if limit.endswith("%") else int(limit)

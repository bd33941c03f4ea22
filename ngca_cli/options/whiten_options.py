"""The options of `whiten`. The docstring is its help."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from ngca_cli.options.declaring import Option, one_of
from ngca_cli.options.shared import Analysing, Pca, Robust

METHODS = ("zca-cor", "zca", "pca", "pca-cor", "cholesky")


@dataclass(frozen=True)
class WhitenOptions(Analysing):
    """Give a table mean 0 and identity covariance.

    --check fails if a column is empty or constant, or depends on the others.

    Example:
      ngca whiten sample_data/wine.csv -o white.parquet --json white.json
    """

    method: Annotated[str, Option("zca-cor, zca, pca, pca-cor or cholesky.", "NAME", one_of(METHODS))] = "zca-cor"
    _: KW_ONLY
    pca: Pca = None
    robust: Robust = False

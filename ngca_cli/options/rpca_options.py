"""The options of `rpca`. The docstring is its help."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from ngca_cli.errors import require
from ngca_cli.options.declaring import POSITIVE, Option, Rule, one_of, whole
from ngca_cli.options.shared import Inferring, Pca

# Outside these ranges the weights have infinite variance on Gaussian data; at 0 they do nothing.
_ALPHA1 = Rule(lambda alpha: alpha and -0.25 < alpha < 100, "between -0.25 and 100, and not 0")
_ALPHA2 = Rule(lambda alpha: 0 < abs(alpha) < 0.5, "between -0.5 and 0.5, and not 0")
_METHOD = Option("refined, or paper for Algorithm 1 as published.", "NAME", one_of(("refined", "paper")))
_SEEK = Option("Look only for clusters, or only for outliers.", "KIND", one_of(("clusters", "outliers")))


@dataclass(frozen=True)
class RpcaOptions(Inferring):
    """Find the directions in which a table is not Gaussian: groups, skew, edges.

    The default method searches for directions, tests each, and refines them by score matching. Tan and Vershynin's
    Reweighted PCA, as published, is --method paper. --check fails if the dimension is not --expect-dim.

    Example:
      ngca rpca sample_data/planted.csv -o scores.csv
    """

    dim: Annotated[int | None, Option("Find K directions, instead of counting them.", "K", whole(0))] = None
    _: KW_ONLY
    max_dim: Annotated[int, Option("Stop counting at K.", "K", whole(1))] = 10
    method: Annotated[str, _METHOD] = "refined"
    seek: Annotated[str | None, _SEEK] = None
    alpha1: Annotated[float | None, Option("The weight scale of Phi.", "A", _ALPHA1)] = None
    alpha2: Annotated[float | None, Option("The weight scale of Psi.", "A", _ALPHA2)] = None
    beta1: Annotated[float | None, Option("The threshold on Phi's eigenvalues.", "B", POSITIVE)] = None
    beta2: Annotated[float | None, Option("The threshold on Psi's eigenvalues.", "B", POSITIVE)] = None
    expect_dim: Annotated[int, Option("The dimension that --check expects.", "K", whole(0))] = 0
    pca: Pca = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.method == "refined" or not self.seek, "--seek steers the default search; leave out --method paper")
        require(
            self.dim is not None or self.expect_dim <= self.max_dim,
            f"--expect-dim {self.expect_dim} needs a --max-dim at least as large",
        )

    @property
    def needs_every_row(self) -> bool:
        """Otherwise stray rows are left out of the fit."""
        return self.method == "paper" or self.seek == "outliers"

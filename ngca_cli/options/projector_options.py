"""The options of `projector-ci`. The docstring is its help."""

import os
import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Annotated, Any

from ngca_cli.errors import require
from ngca_cli.options.declaring import NOT_NEGATIVE, POSITIVE, Option, Rule, one_of, whole
from ngca_cli.options.shared import MOST_DRAWS, Inferring, Pca, Robust

METHODS = ("calibrated", "wishart", "bootstrap", "asymptotic")
MOST_COVERAGE_TABLES = 100_000
_DRAWS, _DRAWS_BEYOND = 2000, 20  # in all and past the level, at least: they fix a radius to about 2%


def parse_block(components: Any) -> range:
    """Components counted from 0; empty if they are no block."""
    if isinstance(components, str):
        match = re.fullmatch(r"\s*(\d+)\s*(?:[-:–]\s*(\d+)\s*)?", components)
        components = [int(end) for end in match.groups() if end] if match else []
    ends = list(components) if hasattr(components, "__len__") else [components]
    is_block = len(ends) in (1, 2) and all(isinstance(end, Integral) for end in ends) and ends[0] >= 1
    return range(ends[0] - 1, ends[-1]) if is_block else range(0)


def block_ends(block: range) -> list[int]:
    return [block.start + 1, block.stop]


_BLOCK = Rule(parse_block, "a number or a rising range from 1, such as 1-2")
_ANGLE = Rule(lambda angle: 0 < angle <= 90, "in degrees, above 0 and up to 90")


@dataclass(frozen=True)
class ProjectorOptions(Inferring):
    """Bound how far the true PCA subspace may be from the computed one, and test whether it has moved.

    --check fails if the block is not separated, or is less sure than --max-angle. With --reference it needs no gap of
    its own, and fails if the subspace has moved or that could not be tested.

    Example:
      ngca projector-ci sample_data/penguins.csv --exclude year --standardize --components 1-2
    """

    components: Annotated[
        int | str | Sequence[int] | None, Option("The block, such as 1-2; else one is chosen.", "I-J", _BLOCK)
    ] = None
    _: KW_ONLY
    standardize: Annotated[bool, Option("Work on correlations, for mixed units.")] = False
    robust: Robust = False
    method: Annotated[str, Option("calibrated, wishart, bootstrap or asymptotic.", "NAME", one_of(METHODS))] = (
        "calibrated"
    )
    draws: Annotated[
        int | None, Option("From the posterior: 2000, or more at high levels.", "N", whole(19, MOST_DRAWS))
    ] = None
    prior_g: Annotated[float, Option("The prior's scale G, times the identity.", "G", NOT_NEGATIVE)] = 0.0
    prior_b: Annotated[float, Option("The prior's extra degrees of freedom b.", "B", POSITIVE)] = 1.0
    reference: Annotated[Any, Option("Test for drift from a saved result or basis.", "FILE")] = None
    max_angle: Annotated[float | None, Option("The uncertainty that --check allows.", "DEGREES", _ANGLE)] = None
    coverage: Annotated[bool, Option("Simulate each method's coverage at this size.")] = False
    coverage_tables: Annotated[
        int, Option("Tables for each law in that simulation.", "N", whole(10, MOST_COVERAGE_TABLES))
    ] = 200
    pca: Pca = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            not (self.coverage and self.serial),
            "--coverage simulates independent rows, so it cannot be used with --serial",
        )

    @property
    def block(self) -> range | None:
        return None if self.components is None else parse_block(self.components)

    @property
    def draw_count(self) -> int:
        return self.draws or int(min(max(_DRAWS_BEYOND / round(1 - self.level, 12), _DRAWS), MOST_DRAWS))

    def parameters(self) -> dict[str, Any]:
        reference = self.reference
        if reference is not None:
            reference = os.fspath(reference) if isinstance(reference, str | os.PathLike) else type(reference).__name__
        return super().parameters() | {"components": self.block and block_ends(self.block), "reference": reference}

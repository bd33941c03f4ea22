"""Sentences on how a table departs from a Gaussian, and the verdict of its check."""

import numpy as np

from ngca_cli.analyses.describing import leading_columns
from ngca_cli.analyses.outlying import named_rows
from ngca_cli.analyses.prepare import Prepared
from ngca_cli.errors import quoted
from ngca_cli.numerics.covariance.robust import Outlying
from ngca_cli.numerics.distributions import sidak
from ngca_cli.numerics.normality.assessment import Assessment
from ngca_cli.numerics.normality.evidence import SEARCH_NAMES
from ngca_cli.numerics.normality.marginals import Marginal
from ngca_cli.numerics.normality.views import Views
from ngca_cli.options.gaussian_options import GaussianOptions
from ngca_cli.results.base import Check
from ngca_cli.results.gaussian_result import ColumnShape, WorstDirection, blamed_columns
from ngca_cli.results.quoting import p_clause, size_text

_LOCATING = (*SEARCH_NAMES, "outlier", "skew", "phi", "components")
_LOCATING_SHARE = 0.2  # of the false alarms for each of those, as several of them see the same thing
_TWO_GROUPS = 0.79  # of the variance lies between them; two halves of a flat law, or of three even groups, hold 0.75
_PILES_TOLD = 3


def findings(
    prepared: Prepared, assessment: Assessment, worst: WorstDirection, columns: list[ColumnShape], alpha: float
) -> list[str]:
    """For a table that was rejected."""
    p_values, told, is_serial = assessment.p_values, [], prepared.input.serial
    where = " in the prediction errors" * is_serial
    blamed = [column.name for column in blamed_columns(columns, alpha)]
    names = quoted(leading_columns(worst.loadings, prepared.input.columns))
    if blamed or min(p_values[name] for name in _LOCATING) <= _LOCATING_SHARE * alpha:
        shape = "discrete values" if worst.shape == "discrete" else worst.shape
        told.append(f"{shape.capitalize()}{where} along the worst direction, which loads most on {names}.")
        told += _two_groups(assessment.effect.marginal) if shape == "clusters" and not is_serial else []
    if blamed:
        told.append(f"Not Gaussian on {'its' if len(blamed) == 1 else 'their'} own{where}: {quoted(blamed)}.")
    told += _piles(Views.of(prepared.data) if is_serial else assessment.views, prepared.working_names, alpha)
    for tails in ("heavy", "light"):
        if p_values[tails] <= alpha / 2 and worst.shape != "outliers":
            told.append(
                f"The {'prediction errors' if is_serial else 'rows'}' distances from the centre have {tails} tails."
            )
    return told or [f"Slight skew or tails{where}, spread over many directions; the likeliest loads most on {names}."]


def _two_groups(marginal: Marginal) -> list[str]:
    """By the cut that leaves most of the variance between the two sides (Otsu 1979)."""
    below, sums = np.cumsum(marginal.counts)[:-1], np.cumsum(marginal.counts * marginal.points)[:-1]
    between = sums**2 / (below * (marginal.n - below))
    if between.max() < _TWO_GROUPS:
        return []
    smaller, larger = sorted([int(below[between.argmax()]), marginal.n - int(below[between.argmax()])])
    return [f"The rows form two groups, of about {larger:,} and {smaller:,}. If a column tells which, use --by."]


def _piles(views: Views, names: list[str], alpha: float) -> list[str]:
    clear = sorted((pile, k) for k, pile in views.piles.items() if sidak(pile.p_value, 1 / len(names)) <= alpha)
    return [
        f"In '{names[k]}', {pile.share:.1%} of the rows pile up on "
        + (
            f"{pile.value:.7g}, as if imputed."
            if pile.place == "inner"
            else f"its {pile.place} value, {pile.value:.7g}, as if clipped."
        )
        for pile, k in clear[:_PILES_TOLD]
    ]


def outlier_findings(outlying: Outlying) -> list[str]:
    if not (count := len(outlying.numbers)):
        return []
    tail = "the table's own long tail explains" if outlying.fit.yardstick.is_long_tailed else "chance explains"
    return [f"{_outliers(count)}, farther out than {tail}: {named_rows(outlying.numbers)}."]


def _outliers(count: int) -> str:
    return f"{count:,} outlier{'s' * (count != 1)}"


def shape_check(assessment: Assessment, alpha: float, tolerance: float | None) -> Check:
    """By the lower end of the effect's interval at the same level."""
    p_value = assessment.p_values["verdict"]
    if p_value > alpha:
        return Check(True, f"consistent with a Gaussian ({p_clause(p_value)})")
    if tolerance is None:
        return Check(False, f"not Gaussian ({p_clause(p_value)})")
    size, least, _ = assessment.effect.estimate(p_value, alpha)
    if least > tolerance:
        return Check(False, f"not Gaussian, by at least {size_text(least)} sd; the tolerance is {tolerance:g}")
    return Check(True, f"not Gaussian, but the effect of {size_text(size)} sd is not credibly above {tolerance:g}")


def outlier_check(count: int, is_beyond_chance: bool, rows: int, options: GaussianOptions) -> Check:
    allowed = options.outliers_allowed(rows)
    if count > allowed and not is_beyond_chance:
        return Check(True, f"{_outliers(count)}, which chance explains among so many groups")
    return Check(count <= allowed, f"{_outliers(count)} in {rows:,} rows; the limit is {allowed:,}")

"""Outlying rows in the analyses that rest on a covariance: `--robust`, and a warning where it is needed."""

from dataclasses import replace

from ngca_cli.analyses.prepare import Prepared
from ngca_cli.errors import listing
from ngca_cli.numerics.blocks.rows import Ints
from ngca_cli.numerics.covariance import dominance
from ngca_cli.numerics.covariance.robust import Outlying, RobustFit, find_outliers
from ngca_cli.results.base import Outliers


def reported(outlying: Outlying) -> Outliers:
    return Outliers(len(outlying.numbers), outlying.cutoff, outlying.numbers.tolist())


def named_rows(numbers: Ints) -> str:
    return f"row{'s' * (len(numbers) > 1)} {listing(numbers.tolist(), 5)}"


def with_copies(prepared: Prepared, outlying: Outlying) -> Outlying:
    """Repeated rows count once in the fit and its cutoff, but every copy of an outlier is one."""
    if not (prepared.copies and len(outlying.numbers)):
        return outlying
    fit, n = outlying.fit, prepared.data.n
    candidates = prepared.all_rows.fold(lambda block: fit.candidates(block.numbers, fit.squares(block.values), n))
    return fit.beyond(candidates, outlying.cutoff**2)


def without_outliers(prepared: Prepared) -> tuple[Prepared, Outliers]:
    """The regular rows alone, with a note on those left out."""
    outlying = with_copies(prepared, find_outliers(prepared.data))
    if not len(outlying.numbers):
        return prepared, reported(outlying)
    regular = prepared.without(outlying.numbers)
    note = f"Fitted on {regular.data.n:,} rows, without the outlying {named_rows(outlying.numbers)}."
    return replace(regular, notes=[*regular.notes, note, *code_notes(prepared)]), reported(outlying)


def dominance_notes(prepared: Prepared) -> list[str]:
    """A pass over all rows is made only to name those that the sample shows to dominate."""
    data = prepared.data
    if not dominance.may_be_dominated(data):
        return []
    fit, notes = RobustFit.of_sample(data), code_notes(prepared)
    share = dominance.outlying_share(data, fit)
    if share > dominance.DOMINANT_SHARE and len(numbers := with_copies(prepared, find_outliers(data, fit)).numbers):
        notes.append(
            f"Outlying {named_rows(numbers)} dominate{'s' * (len(numbers) == 1)} this answer, with about"
            f" {min(share, 0.99):.0%} of the variance in one direction. Use --robust to fit on the other rows."
        )
    return notes


def code_notes(prepared: Prepared) -> list[str]:
    if prepared.reduction:
        return []
    names = prepared.input.columns
    return [
        f"{code:.15g} recurs in '{names[k]}', far from its other values, so it is likely a missing-value code."
        f" If so, use --missing '{names[k]}={code:.15g}'."
        for k, code in dominance.missing_codes(prepared.data.sample.values)
    ]

"""Which of a table's columns can be analysed: not constant, not dependent on others, and not lost in rounding."""

from dataclasses import dataclass, replace

import numpy as np

from ngca_cli.errors import NgcaError, listing, quoted, require
from ngca_cli.numerics.blocks.rows import Block, Ints, Mapped, Rows
from ngca_cli.numerics.covariance import rank
from ngca_cli.numerics.covariance.moments import Moments, Spectrum
from ngca_cli.numerics.covariance.rounding import rounded_dependents
from ngca_cli.numerics.covariance.survey import Survey
from ngca_cli.numerics.covariance.wild_rows import Bulk, drowned_columns

_WIDEST = 1e70  # and its inverse: fourth powers of a spread must fit in a float


@dataclass(frozen=True)
class Columns:
    """Some of the `source`'s columns."""

    source: Rows
    all_names: tuple[str, ...]
    places: Ints
    moments: Moments
    sample: Block
    dropped: dict[str, str]  # the others, each with the reason

    @classmethod
    def varying(cls, origin: str, source: Rows, names: tuple[str, ...], found: Survey) -> "Columns":
        whole = cls(source, names, np.arange(len(names)), found.moments, found.sample, {})
        deviations, first = found.moments.deviations, found.head[0]
        is_unfit = ~((deviations > 1 / _WIDEST) & (deviations < _WIDEST))
        if is_unfit.any():  # a deviation is 0 too where the squares underflow
            is_unfit &= (deviations != 0) | (found.moments.mean != first) | (found.head != first).any(axis=0)
            unfit = quoted(names[k] for k in np.flatnonzero(is_unfit))
            require(not unfit, f"{origin}: the spread of {unfit} is beyond 1e±70; rescale or use --exclude")
        constant = np.flatnonzero(rank.is_constant(found.moments)).tolist()
        require(
            len(constant) < len(names), f"{origin}: every number column is constant, so there is nothing to analyse"
        )
        varying = whole.without(dict.fromkeys(constant, "constant"))
        varying._refuse_drowned(origin)
        return varying

    @property
    def names(self) -> list[str]:
        return [self.all_names[k] for k in self.places.tolist()]

    @property
    def rows(self) -> Rows:
        return self.picked(self.source)

    def picked(self, source: Rows) -> Rows:
        places = self.places
        return source if len(places) == len(self.all_names) else Mapped(source, lambda values: values[:, places])

    def without(self, reasons: dict[int, str]) -> "Columns":
        if not reasons:
            return self
        names, kept = self.names, np.delete(np.arange(len(self.places)), list(reasons))
        return replace(
            self,
            places=self.places[kept],
            moments=self.moments.of_columns(kept),
            sample=self.sample.holding(self.sample.values[:, kept]),
            dropped=self.dropped | {names[k]: reason for k, reason in sorted(reasons.items())},
        )

    def _refuse_drowned(self, origin: str) -> None:
        drowned = drowned_columns(self.sample.values, self.moments.deviations)
        if len(drowned) > 1 and (wild := Bulk.of(self.sample.values).wild_rows(self.rows).tolist()):
            raise NgcaError(
                f"{origin}: beside row{'s' * (len(wild) > 1)} {listing(wild, 5)}, "
                f"{quoted(self.names[k] for k in drowned)} are lost in rounding; "
                "if those values stand for missing cells, name them with --missing"
            )

    def independent(self) -> tuple["Columns", Spectrum]:
        columns, spectrum = self, Spectrum.of(self.moments)
        if spectrum.values[-1] <= rank.RANK_TOLERANCE:
            # One wild row makes all columns correlate to within rounding, though none depends on the others.
            bulk = Bulk.of(self.sample.values)
            moments = bulk.tamed_moments(self.rows) if bulk.is_swollen(self.moments) else self.moments
            columns, spectrum = self._without_dependent(rank.dependent_columns(moments), "")
        if rounded := rounded_dependents(columns.rows, columns.moments, spectrum, columns.sample.values):
            return columns._without_dependent(rounded, " to the precision of the file")
        return columns, spectrum

    def _without_dependent(self, dependent: dict[int, Ints], how: str) -> tuple["Columns", Spectrum]:
        names = self.names
        rest = self.without(
            {k: f"dependent on {quoted([names[j] for j in others], 3)}{how}" for k, others in dependent.items()}
        )
        return rest, Spectrum.of(rest.moments)

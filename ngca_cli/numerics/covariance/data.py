"""A table made ready for analysis: independent columns, their spectrum, and a random sample."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ngca_cli.numerics.blocks import sampling
from ngca_cli.numerics.blocks.rows import Block, Floats, Held, Ints, Mapped, Rows, Without
from ngca_cli.numerics.covariance.moments import Moments, Spectrum, centred_product
from ngca_cli.numerics.covariance.rank import accurate_spectrum

_LEAST_LEFT = 1e-2  # of the variance in any direction: subtraction then costs two of sixteen digits
_CELLS_WORTH_ROUNDING = 4_000_000  # a pass over fewer takes under 20 ms anyway


@dataclass(frozen=True)
class Data:
    rows: Rows
    moments: Moments
    spectrum: Spectrum
    sample: Block  # in random order; the whole table if that is small
    seed: int

    @classmethod
    def of(cls, rows: Rows, moments: Moments, sample: Block, seed: int, rough: Spectrum | None = None) -> "Data":
        return cls(rows, moments, accurate_spectrum(rows, moments.mean, rough or Spectrum.of(moments)), sample, seed)

    @classmethod
    def held(cls, values: Floats, seed: int = 0) -> "Data":
        rows = Held.of(values)
        return cls.of(rows, Moments.of(values), sampling.shuffled(rows.block, seed), seed)

    def without(self, numbers: Ints, values: Floats | None = None) -> "Data":
        """Given those rows' `values`, their moments are subtracted, unless that would leave mostly rounding error."""
        if not len(numbers):
            return self
        rows, sample = Without(self.rows, numbers), self.sample.without(numbers)
        if self.is_held:
            return Data.of(rows, Moments.of(sample.values), sample, self.seed)
        if values is not None:
            rest = self.moments - Moments.of(values)
            if np.linalg.eigvalsh(self.whitener @ rest.covariance @ self.whitener.T)[0] > _LEAST_LEFT:
                return Data.of(rows, rest, sample, self.seed)
        return Data.of(rows, rows.fold(lambda block: Moments.of(block.values)), sample, self.seed)

    @property
    def n(self) -> int:
        return self.moments.count

    @property
    def p(self) -> int:
        return len(self.moments.mean)

    @property
    def is_held(self) -> bool:
        """Whether the sample is the whole table."""
        return len(self.sample.numbers) == self.n

    @property
    def quickest_rows(self) -> Rows:
        """All rows, for a pass that needs no order."""
        return Held(self.sample) if self.is_held else self.rows

    @cached_property
    def whitener(self) -> Floats:
        """To the rows y that the tests and searches work on, with yᵀy = n I."""
        scaled: Floats = self.spectrum.whitener * np.sqrt(self.n / (self.n - 1))
        return scaled

    @cached_property
    def white_sample(self) -> Floats:
        return self.white_head(len(self.sample.numbers))

    def white_head(self, size: int) -> Floats:
        """The first rows of `white_sample`, which are not kept."""
        return self.white(self.sample.values[:size])

    def white(self, values: Floats) -> Floats:
        return centred_product(values, self.moments.mean, self.whitener.T)

    @property
    def _precision(self) -> type[np.floating[Any]]:
        """Once centred, the rows of a large, well-conditioned table can be rounded to halve the work of a pass."""
        spectrum = self.spectrum
        is_tame = spectrum.values[-1] > 1e-4 * spectrum.values[0] and np.all(np.abs(np.log10(spectrum.scales)) < 15)
        return np.float32 if is_tame and self.n * self.p > _CELLS_WORTH_ROUNDING else np.float64

    def projected(self, weights: Floats) -> Rows:
        """All rows as weights · (x − mean), column by column in memory."""
        mean, rounded = self.moments.mean, weights.T.astype(self._precision)

        def project(values: Floats) -> Floats:
            return centred_product(values, mean, rounded, np.empty((len(values), len(weights)), rounded.dtype, "F"))

        return Mapped(self.quickest_rows, project)

    def standardized(self, scales: Floats) -> Mapped:
        mean, factors = self.moments.mean, (1 / scales).astype(self._precision)

        def standardize(values: Floats) -> Floats:
            centred = np.subtract(values, mean, out=np.empty_like(values, factors.dtype))
            scaled: Floats = np.multiply(centred, factors, out=centred)
            return scaled

        return Mapped(self.quickest_rows, standardize)

    def rng(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, purpose])

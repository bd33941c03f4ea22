"""The pass over all rows: every column and residual counted, and the most surprising rows kept."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ngca_cli.numerics.blocks.rows import Block, Floats, Ints
from ngca_cli.numerics.blocks.sampling import EXTREMES_KEPT, Extremes
from ngca_cli.numerics.drift.novelty import Novelty
from ngca_cli.numerics.drift.probes import by_frequency, recoded
from ngca_cli.numerics.drift.sides import Pair
from ngca_cli.numerics.drift.tally import Tally, cuts_for, ordered


class Counts(NamedTuple):
    below: Ints  # the rows below each cut of each probe, end to end; a missing value is below none
    extremes: Extremes | None


@dataclass(frozen=True)
class Census:
    """What to count. It is fitted on the same share of both tables, so that it stays blind for all their rows."""

    numbers: int
    codings: list[Floats]
    novelty: Novelty | None
    cuts: list[Floats]  # for each column, then for each residual
    floor: float  # a surprise that enough sampled rows reach, so that no row below it is among the extremes

    @classmethod
    def of(cls, pair: Pair) -> "Census":
        numbers, even = pair.numbers, pair.pooled(min(side.share for side in pair.sides))
        codings = list(map(by_frequency, even[numbers:], pair.categories))
        even = recoded(even, codings)
        probes, novelty, floor = list(even), None, 0.0
        if numbers:
            novelty = Novelty.of(even[:numbers])
            z, found = novelty.standardized(even[:numbers])
            probes += list(found)
            floor = np.sort(novelty.wildness(z, found))[-2 * EXTREMES_KEPT :][0]
        return cls(numbers, codings, novelty, [cuts_for(ordered(values), beyond=True) for values in probes], floor)

    def count(self, block: Block) -> Counts:
        columns = recoded(block.values.T, self.codings)
        found, extremes = self._residuals_and_extremes(block, columns) if self.novelty else (np.zeros((0, 0)), None)
        found.sort()
        probes = [*np.sort(columns), *found]
        return Counts(np.concatenate(list(map(np.ndarray.searchsorted, probes, self.cuts))), extremes)

    def _residuals_and_extremes(self, block: Block, columns: Floats) -> tuple[Floats, Extremes]:
        assert self.novelty
        z, found = self.novelty.standardized(columns[: self.numbers])
        far = self.novelty.reaching(z, found, self.floor)
        far[0] = True  # so that each table has a most surprising row
        return found, Extremes.of(block.take(far), self.novelty.wildness(z[:, far], found[:, far]))

    def tallies(self, counts: list[Counts]) -> list[Tally]:
        ends = np.cumsum([len(cuts) for cuts in self.cuts])[:-1]
        return list(map(Tally, self.cuts, np.split(np.array([own.below for own in counts]), ends, axis=1)))

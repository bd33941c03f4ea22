"""The pass over all rows: every column and residual counted, and the most surprising rows kept."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ngca_cli.numerics.blocks.rows import Block, Floats, Ints
from ngca_cli.numerics.blocks.sampling import Extremes
from ngca_cli.numerics.drift.novelty import Novelty
from ngca_cli.numerics.drift.probes import by_frequency, recoded
from ngca_cli.numerics.drift.sides import Pair
from ngca_cli.numerics.drift.tally import Tally, cuts_for, ordered, rows_below


class Counts(NamedTuple):
    below: Ints  # the rows below each cut of each probe, end to end
    extremes: Extremes | None


@dataclass(frozen=True)
class Census:
    """What to count. It is fitted on the same share of both tables, so that it stays blind for all their rows."""

    numbers: int
    codings: list[Floats]
    novelty: Novelty | None
    cuts: list[Floats]  # for each column, then for each residual

    @classmethod
    def of(cls, pair: Pair) -> "Census":
        numbers, even = pair.numbers, pair.pooled(min(side.share for side in pair.sides))
        codings = list(map(by_frequency, even[numbers:], pair.categories))
        even, novelty = recoded(even, codings), Novelty.of(even[:numbers]) if numbers else None
        found = novelty.measure(even[:numbers])[0] if novelty else None
        probes = [*even, *(() if found is None else found)]
        return cls(numbers, codings, novelty, [cuts_for(ordered(values), beyond=True) for values in probes])

    def count(self, block: Block) -> Counts:
        columns, found, extremes = recoded(block.values.T, self.codings), None, None
        if self.novelty:
            found, surprise = self.novelty.measure(columns[: self.numbers])
            extremes = Extremes.of(block, surprise.max(axis=0))
        probes = [*columns, *(() if found is None else found)]
        return Counts(np.concatenate(list(map(rows_below, probes, self.cuts))), extremes)

    def tallies(self, counts: list[Counts]) -> list[Tally]:
        ends = np.cumsum([len(cuts) for cuts in self.cuts])[:-1]
        return list(map(Tally, self.cuts, np.split(np.array([own.below for own in counts]), ends, axis=1)))

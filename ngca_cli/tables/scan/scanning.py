"""One pass over some columns of a table's parts, with the summaries of its blocks merged in order."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from ngca_cli.numerics.blocks.rows import merge
from ngca_cli.numerics.blocks.threads import ordered_map
from ngca_cli.progress import track
from ngca_cli.tables.source import Load, Part, Positions, TableBlock

Summarize = Callable[[Part, TableBlock], Any]
RemoteMap = Callable[[Callable[[Part], Any], Sequence[Part]], Iterator[Any]]


@dataclass(frozen=True)
class Scanner:
    parts: Sequence[Part]
    left_out: Sequence[int] = ()  # rows whose values read as missing
    missing_numbers: Sequence[float] = ()
    remote_map: RemoteMap | None = None

    def loads(self, numeric: Positions, carried: Positions = ()) -> Iterator[tuple[Part, Load]]:
        for part in self.parts:
            for load in part.read(numeric, carried):
                yield part, partial(self._blanked, load) if self.left_out or self.missing_numbers else load

    def block_count(self, width: int) -> int:
        return sum(-(-part.rows // part.block_rows(width)) for part in self.parts)

    def fold(self, numeric: Positions, summarize: Summarize, description: str) -> Any:
        if self.remote_map:
            portable = replace(self, parts=(), remote_map=None)
            summaries = self.remote_map(partial(portable._fold_part, numeric, summarize), self.parts)
            return merge_all(summaries, description, len(self.parts))
        summaries = ordered_map(lambda task: summarize(task[0], task[1]()), self.loads(numeric))
        return merge_all(summaries, description, self.block_count(len(numeric)))

    def _fold_part(self, numeric: Positions, summarize: Summarize, part: Part) -> Any:
        """What a worker of a cluster runs."""
        return reduce(merge, (summarize(part, load()) for _, load in replace(self, parts=[part]).loads(numeric)), None)

    def _blanked(self, load: Load) -> TableBlock:
        block = load()
        blank = np.isin(block.numbers, self.left_out)[:, None]
        if self.missing_numbers:
            blank = blank | np.isin(block.values, self.missing_numbers)
        return block.holding(np.where(blank, np.nan, block.values)) if blank.any() else block


def merge_all(summaries: Iterable[Any], description: str, total: int) -> Any:
    return reduce(merge, track(summaries, description, total) if total > 1 else summaries, None)

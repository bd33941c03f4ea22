"""One pass over some columns of a table's parts, with the summaries of its blocks merged in order."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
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
    own_missing: Mapping[int, Sequence[float]] = field(default_factory=dict)  # by column
    remote_map: RemoteMap | None = None

    def loads(self, numeric: Positions, carried: Positions = ()) -> Iterator[tuple[Part, Load]]:
        for part in self.parts:
            for load in part.read(numeric, carried):
                has_blanks = self.left_out or self.missing_numbers or self.own_missing
                yield part, partial(self._blanked, load, numeric) if has_blanks else load

    def block_count(self, width: int) -> int:
        return sum(-(-part.rows // part.block_rows(width)) for part in self.parts)

    def fold(self, numeric: Positions, summarize: Summarize, description: str, carried: Positions = ()) -> Any:
        if self.remote_map:
            portable = replace(self, parts=(), remote_map=None)
            summaries = self.remote_map(partial(portable._fold_part, numeric, carried, summarize), self.parts)
            return merge_all(summaries, description, len(self.parts))
        summaries = ordered_map(lambda task: summarize(task[0], task[1]()), self.loads(numeric, carried))
        return merge_all(summaries, description, self.block_count(len(numeric) + len(carried)))

    def _fold_part(self, numeric: Positions, carried: Positions, summarize: Summarize, part: Part) -> Any:
        """What a worker of a cluster runs."""
        loads = replace(self, parts=[part]).loads(numeric, carried)
        return reduce(merge, (summarize(part, load()) for _, load in loads), None)

    def _blanked(self, load: Load, numeric: Positions) -> TableBlock:
        block = load()
        blank = np.isin(block.numbers, self.left_out)[:, None] | np.isin(block.values, self.missing_numbers)
        for slot, place in enumerate(numeric if self.own_missing else ()):
            if place in self.own_missing:
                blank[:, slot] |= np.isin(block.values[:, slot], self.own_missing[place])
        return block.holding(np.where(blank, np.nan, block.values)) if blank.any() else block


@contextmanager
def stopping(outcomes: Iterator[Any]) -> Iterator[Iterator[Any]]:
    """After an error, end the threads behind `outcomes` here, not on whichever thread collects them."""
    try:
        yield outcomes
    finally:
        getattr(outcomes, "close", tuple)()


def merge_all(summaries: Iterable[Any], description: str, total: int) -> Any:
    return reduce(merge, track(summaries, description, total) if total > 1 else summaries, None)

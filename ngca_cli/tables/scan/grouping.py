"""--by: each row's group, and the rows sorted by group in one pass, so that a group is read without the others."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats, Ints
from ngca_cli.tables.scan.scratch import Scratch, StoredTexts
from ngca_cli.tables.source import Arrow, Positions, SlicedPart, TableBlock, pick
from ngca_cli.tables.typed.arrow import array_of, as_text, distinct_texts, whole


def group_codes(blocks: Iterable[TableBlock], missing: frozenset[str], left_out: Positions) -> tuple[list[str], Ints]:
    """The keys in order of first appearance, and each row's position among them (−1 for none)."""
    keys: dict[str, int] = {}
    found = []
    for block in blocks:
        texts, cells = distinct_texts(block.labels.column(0))
        cells[np.isin(block.numbers, left_out)] = texts.index("")
        codes = np.full(len(texts), -1, np.int32)
        used, firsts = np.unique(cells, return_index=True)
        for cell in used[np.argsort(firsts)]:
            if (key := texts[cell].strip()) not in missing:
                codes[cell] = keys.setdefault(key, len(keys))
        found.append(codes[cells])
    return list(keys), np.concatenate(found)


@dataclass(kw_only=True)
class GroupPart(SlicedPart):
    """Rows of a scratch file, each of which is its number and then its values."""

    scratch: Scratch
    first: int
    width: int
    texts: StoredTexts

    def _rows(self, low: int, high: int) -> Floats:
        return self.scratch.read_rows(self.first + low, high - low, 1 + self.width)

    def numbers(self, low: int, high: int) -> Ints:
        return self._rows(low, high)[:, 0].astype(np.int64)

    def values(self, low: int, high: int, numeric: Positions) -> Floats:
        return np.ascontiguousarray(pick(self._rows(low, high)[:, 1:], numeric))

    def labels(self, low: int, high: int, carried: Positions) -> Arrow:
        return self.texts.read(low, high)


def sort_into_groups(
    origin: str, blocks: Iterable[TableBlock], codes: Ints, width: int, scratch: Scratch, for_labels: Scratch
) -> Iterator[GroupPart]:
    """Labels that come with the blocks are kept as text."""
    sizes = np.bincount(codes[codes >= 0])
    firsts = np.cumsum(sizes) - sizes
    ends, texts = firsts.copy(), [StoredTexts(for_labels) for _ in sizes]
    for block in blocks:
        groups = codes[block.numbers - 1]
        order = np.argsort(groups, kind="stable")
        rows = np.column_stack([block.numbers, block.values])[order]
        columns = zip(block.labels.column_names, block.labels.columns, strict=True) if block.labels else ()
        labels = {name: whole(as_text(column)).take(array_of(order)) for name, column in columns}
        for group, low, count in zip(*np.unique(groups[order], return_index=True, return_counts=True), strict=True):
            if group >= 0:
                scratch.write_rows(int(ends[group]), rows[low : low + count])
                ends[group] += count
                if labels:
                    texts[group].append({name: cells.slice(low, count) for name, cells in labels.items()})
    for first, size, own in zip(firsts.tolist(), sizes.tolist(), texts, strict=True):
        yield GroupPart(origin=origin, rows=size, scratch=scratch, first=first, width=width, texts=own)

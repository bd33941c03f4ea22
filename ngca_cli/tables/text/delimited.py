"""Text files as a source: parsed once, on all cores, into scratch files that later passes read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa

from ngca_cli.errors import NgcaError
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.blocks.threads import ordered_map
from ngca_cli.progress import track
from ngca_cli.tables.read_options import ReadOptions
from ngca_cli.tables.scan.scanning import stopping
from ngca_cli.tables.scan.scratch import Scratch, StoredTexts
from ngca_cli.tables.source import (
    Arrow,
    Column,
    Positions,
    SlicedPart,
    Source,
    block_rows,
    check_same_columns,
    origin_of,
    pick,
)
from ngca_cli.tables.text.cells import NUMBER, TEXT, Tally
from ngca_cli.tables.text.chunks import Chunk, read_chunks
from ngca_cli.tables.text.dialect import WORDS, Dialect, find_dialect
from ngca_cli.tables.text.header import SETTING_CELLS
from ngca_cli.tables.text.parsing import Parsed, Parser
from ngca_cli.tables.typed.arrow import array_of
from ngca_cli.tables.typed.lists import expand


class _Store:
    """The parsed rows of all files: values as one matrix, and labels as a series of Arrow batches."""

    def __init__(self, columns: Sequence[Column], numeric: Positions, carried: Positions, cleanup: ExitStack) -> None:
        """`numeric` and `carried` are fields."""
        self.rows, self._columns = 0, columns
        order = {own: rank for rank, own in enumerate(numeric)}
        stored = (place for place, column in enumerate(columns) if column.field in order)
        self.slots = {place: slot for slot, place in enumerate(sorted(stored, key=lambda at: order[columns[at].field]))}
        self._kept = set(carried)
        self._values, labels = (cleanup.enter_context(closing(Scratch())) for _ in range(2))
        self._texts = StoredTexts(labels)

    def append(self, parsed: Parsed) -> None:
        self._values.write_rows(self.rows, parsed.values)
        self._texts.append(dict(zip(map(str, sorted(self._kept)), parsed.texts.values(), strict=True)))
        self.rows += len(parsed.values)

    def values(self, low: int, high: int, numeric: Positions) -> Floats:
        return pick(self._values.read_rows(low, high - low, len(self.slots)), [self.slots[place] for place in numeric])

    def labels(self, low: int, high: int, carried: Positions) -> Arrow:
        """The original text of a field that was kept, and otherwise the values."""
        kept = self._kept
        others = [place for place in carried if self._columns[place].field not in kept]
        texts: Arrow = self._texts.read(low, high) if len(others) < len(carried) else None
        values = iter(self.values(low, high, others).T if others else ())
        labels = {}
        for column in (self._columns[place] for place in carried):
            if column.field in kept:
                labels[column.family or column.name] = texts.column(str(column.field))
            else:
                labels[column.name] = array_of(next(values))
        return pa.Table.from_arrays(list(labels.values()), names=list(labels))


@dataclass(kw_only=True)
class _StoredPart(SlicedPart):
    store: _Store

    def block_rows(self, width: int) -> int:
        return block_rows(max(width, len(self.store.slots)))  # whole rows are read, however few columns are wanted

    def values(self, low: int, high: int, numeric: Positions) -> Floats:
        return self.store.values(self.start + low, self.start + high, numeric)

    def labels(self, low: int, high: int, carried: Positions) -> Arrow:
        return self.store.labels(self.start + low, self.start + high, carried)


class DelimitedSource(Source):
    def __init__(self, name: str, paths: Sequence[Path], options: ReadOptions, cleanup: ExitStack) -> None:
        self._paths, self._options, self._cleanup = paths, options, cleanup
        self._dialect, self._chunks = self._open(paths[0])
        self._tallies: dict[int, Tally] = defaultdict(Tally)
        files = tuple(path for path in paths if path != Path("-"))
        super().__init__(name=name, columns=expand(name, self._dialect.columns, self._dialect.lists), files=files)

    def _open(self, path: Path) -> tuple[Dialect, Iterator[Chunk]]:
        options = self._options
        chunks = self._cleanup.enter_context(closing(read_chunks(path, options.encoding, options.skip_rows)))
        dialect, rest = find_dialect(next(chunks), options)
        return dialect, chain(iter([rest]), chunks)

    def head(self, numeric: Positions) -> Floats:
        """With zeros for the elements of lists, which are neither counters nor empty."""
        head = self._dialect.head[:, [self.columns[place].field for place in numeric]]
        return np.where([bool(self.columns[place].family) for place in numeric], 0, head)

    def _roles(self, candidates: Positions, carried: Positions) -> tuple[list[int], list[int], list[int]]:
        """The fields to read as numbers, to watch in case they turn into numbers, and to keep as text."""
        first, fields = self._dialect, list(dict.fromkeys(self.columns[place].field for place in candidates))
        numeric = [own for own in fields if not first.columns[own].label]
        watched = [own for own in fields if first.columns[own].label not in (None, WORDS)]
        kept = {self.columns[place].field for place in carried}
        if self._options.carry:  # any column that does not begin plainly may turn out to be a label
            kept.update(own for own in fields if own not in first.plain)
        else:  # a counter's values name its rows as well as its text, which would take a second parse
            kept -= first.plain.intersection(numeric)
        return numeric, watched, sorted(kept - (first.lists.keys() & numeric))

    def load(self, candidates: Positions, carried: Positions) -> None:
        first, roles = self._dialect, self._roles(candidates, carried)
        names = [column.name for column in first.columns]
        store = _Store(self.columns, roles[0], roles[2], self._cleanup)
        for index, path in enumerate(self._paths):
            dialect, chunks = self._open(path) if index else (first, self._chunks)
            own = {column.name: place for place, column in enumerate(dialect.columns)}
            check_same_columns(origin_of(self._paths[0]), names, origin_of(path), list(own))
            dialect.lists = {own[names[place]]: length for place, length in first.lists.items()}
            dialect.plain -= dialect.lists.keys()
            parser = Parser(dialect, *([own[names[place]] for place in places] for places in roles))
            part = _StoredPart(origin=origin_of(path), rows=0, start=store.rows, origin_start=store.rows, store=store)
            self.parts.append(part)
            self.notes += dialect.notes
            self._parse_file(part, parser, chunks, {own[name]: place for place, name in enumerate(names)})
        for place, tally in self._tallies.items():
            if place in first.plain:
                first.columns[place].problem = tally.fault(names[place], self.locate, unit=NUMBER)
            else:
                tally.judge(first.columns[place], self.locate)
            if problem := first.columns[place].problem:
                first.columns[place].problem = self._hinted(problem, place)
        self.unkept = {at for at, column in enumerate(self.columns) if column.problem and column.field not in roles[2]}

    def _parse_file(self, part: _StoredPart, parser: Parser, chunks: Iterator[Chunk], places: dict[int, int]) -> None:
        """`places` maps this file's fields to the first file's."""
        first, bare_rows, files = next(chunks), 0, 0
        with stopping(ordered_map(parser.parse, chain(iter([first]), chunks))) as pieces:
            for parsed in chain.from_iterable(pieces if first.is_last else track(pieces, f"Parsing {part.origin}")):
                self._append(part, parsed, places)
                bare_rows, files = bare_rows + parsed.bare_rows, files + parsed.ends_file
        if files > 1:
            self.notes.append(
                f"Skipped, and did not number, the repeats of the header in {part.origin}: {files - 1:,}."
            )
        if bare_rows:
            self.notes.append(
                f"Skipped, and did not number, the rows of bare separators in {part.origin}: {bare_rows:,}."
            )

    def _append(self, part: _StoredPart, parsed: Parsed, places: dict[int, int]) -> None:
        store = part.store
        for own, tally in parsed.tallies.items():
            self._tallies[places[own]].include(tally, store.rows)
            if places[own] in self._dialect.plain and not self._options.tolerant:
                self._require_plain(places[own])
        store.append(parsed)
        part.rows += len(parsed.values)
        self.ends += [store.rows] * parsed.ends_file
        for number in range(store.rows - parsed.summary_rows + 1, store.rows + 1):
            self.left_out.append(number)
            self.notes.append(f"Left out {part.locate(number)}: its label says that it sums up the rows above.")

    def _require_plain(self, place: int) -> None:
        """A column that began with plain numbers cannot become a label, so the rest of the file need not be read."""
        if fault := self._tallies[place].fault(self._dialect.columns[place].name, self.locate, unit=NUMBER):
            raise NgcaError(self._hinted(fault, place))

    def _hinted(self, fault: str, place: int) -> str:
        """The odd cell may be a name: of a joined file, or of the real table below a preamble of settings."""
        columns = self._dialect.columns
        if self._tallies[place].firsts.get(TEXT, (0, None))[1] in {column.name for column in columns}:
            return f"{fault.partition('; correct it')[0]}; if files with unlike headers were joined, give them apart"
        return fault + "; pass over a preamble with --skip-rows" * (len(columns) <= SETTING_CELLS)

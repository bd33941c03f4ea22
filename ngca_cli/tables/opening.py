"""Open any source as a table: the one place that decides which columns and rows are data."""

import os
import re
from collections.abc import Container, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from ngca_cli.errors import NgcaError, listing, require
from ngca_cli.tables.files import file_source
from ngca_cli.tables.read_options import ReadOptions
from ngca_cli.tables.scan.scanning import Scanner
from ngca_cli.tables.select.by_content import Counter, confirm_labels, find_totals, is_old_index, suspected_counters
from ngca_cli.tables.select.by_name import Finder, mark_missing
from ngca_cli.tables.source import Positions, Source
from ngca_cli.tables.table import Table
from ngca_cli.tables.text.cells import missing_numbers
from ngca_cli.tables.typed.objects import object_source

NAMING_COLUMNS = 3  # as many as fit beside a row's number in a terminal

_IDENTIFIER = re.compile(r"(?i:(.*[ _.])?(id|date)|(id|date)[ _.].*|index|timestamp)|.*[a-z]I[dD]")


@contextmanager
def open_table(source: Any, options: ReadOptions | None = None) -> Iterator[Table]:
    """`source` is an array, a DataFrame, an Arrow table, a path, a list of paths, a folder, or '-'."""
    options = options or ReadOptions()
    with ExitStack() as cleanup:
        paths = source if isinstance(source, list | tuple) else [source]
        if paths and all(isinstance(path, str | os.PathLike) for path in paths):
            opened = file_source(paths, options, cleanup)
        else:
            require(options.cluster is None, "--cluster needs Parquet files, not a table in memory")
            opened = object_source(source, options)
        yield _build_table(opened, options, cleanup)


def _build_table(source: Source, options: ReadOptions, cleanup: ExitStack) -> Table:
    require(source.columns, f"{source.name} has no columns")
    finder = Finder(source.name, source.columns, source.unmatched if options.tolerant else None)
    mark_missing(source.name, source.columns, options, lenient=options.tolerant)
    by = None if options.by is None else finder.one(options.by, "--by")
    wanted, reasons = _wanted_columns(source, finder, by, options)
    automatic = options.columns is None and options.names is None

    counters, blank, sure = _first_look(source, wanted, automatic, options.names is None)
    doubtful = [place for place in range(len(source.columns)) if place not in sure]
    source.naming = _naming_columns(source, reasons, counters)
    source.load(wanted, doubtful if options.carry else sorted({*source.naming, *([] if by is None else [by])}))
    require(any(part.rows for part in source.parts), f"{source.name} has no rows")
    reasons |= _label_reasons(source, wanted, automatic, options.tolerant)

    own = {place: missing_numbers(one.missing) for place, one in enumerate(source.columns) if one.missing}
    scanner = Scanner(source.parts, source.left_out, missing_numbers(options.missing_texts), own)
    if options.cluster is not None:
        from ngca_cli.tables.scan.cluster import connect

        scanner = replace(scanner, remote_map=cleanup.enter_context(connect(options.cluster)))
    if options.names is None:
        _leave_out_totals(source, scanner, [place for place in wanted if place in sure and place not in reasons])
        counters = {place: counter for place, counter in counters.items() if place not in reasons}
        reasons |= confirm_labels(scanner, counters, [place for place in blank if place not in reasons])

    analysed = [place for place in wanted if place not in reasons]
    # A spreadsheet saves the blank columns beside a table too.
    skipped = {
        place: reason
        for place, reason in sorted(reasons.items())
        if not (reason == "empty" and source.columns[place].unnamed)
    }
    if not options.tolerant:
        _require_columns(source, analysed, skipped)
    if automatic and not source.is_array:
        _note_identifiers(source, analysed)
    return Table(source, scanner, analysed, skipped, by, options, cleanup)


def _wanted_columns(
    source: Source, finder: Finder, by: int | None, options: ReadOptions
) -> tuple[list[int], dict[int, str]]:
    """The columns that the options leave in, and the reason for each of the others."""
    everything = range(len(source.columns))
    reasons = dict.fromkeys(() if options.exclude is None else finder.several(options.exclude, "--exclude"), "excluded")
    if by is not None:
        reasons[by] = "groups"
    if options.names is not None:
        wanted = finder.exactly(options.names, list(reasons), options.are_scores)
    else:
        chosen = everything if options.columns is None else finder.several(options.columns, "--columns")
        wanted = [place for place in chosen if place not in reasons]
        if options.columns is None:
            reasons |= {place: index for place in wanted if (index := source.columns[place].index)}
            wanted = [place for place in wanted if place not in reasons]
    others = set(everything).difference(wanted)
    return wanted, {place: reasons.get(place, "not chosen") for place in others}


def _first_look(
    source: Source, wanted: Positions, automatic: bool, finds_blanks: bool
) -> tuple[dict[int, Counter], list[int], set[int]]:
    """The number columns that the first rows show to be perhaps counters, perhaps empty, and surely data."""
    columns = source.columns
    numeric = [place for place in wanted if not columns[place].label and not columns[place].problem]
    if not numeric or not finds_blanks:
        return {}, [], set(numeric)
    head, counters = source.head(numeric), {}
    blank = [numeric[slot] for slot in np.flatnonzero(np.isnan(head).all(axis=0))]
    if automatic and not source.is_array:
        counters = suspected_counters(head, numeric, columns)
        for place, cells in zip(numeric, head.T, strict=True):
            if place not in counters and is_old_index(columns[place], cells):
                columns[place].index = "row names"
    sure = {place for place in numeric if not (automatic and columns[place].index)}
    return counters, blank, sure.difference(counters, blank)


def _naming_columns(source: Source, reasons: dict[int, str], counters: Container[int]) -> list[int]:
    """The first few labels, and then excluded columns, which are often identifiers."""
    labels = [place for place, one in enumerate(source.columns) if one.label or one.index or place in counters]
    excluded = sorted(place for place, reason in reasons.items() if reason == "excluded")
    plain = (place for place in dict.fromkeys(labels + excluded) if not source.columns[place].family)
    return sorted(islice(plain, NAMING_COLUMNS))


def _label_reasons(source: Source, wanted: Positions, automatic: bool, tolerant: bool) -> dict[int, str]:
    reasons = {}
    for place in wanted:
        column = source.columns[place]
        if column.problem:
            require(tolerant, column.problem)
            reasons[place] = "mixed"
        elif (automatic or (tolerant and column.label)) and (reason := column.index or column.label):
            reasons[place] = reason
        elif column.label:
            raise NgcaError(f"{source.name}, column {column.name!r} cannot be analysed ({column.label}); see --columns")
    return reasons


def _leave_out_totals(source: Source, scanner: Scanner, positions: Positions) -> None:
    ends = sorted({*source.ends, *(part.origin_start for part in source.parts)})
    for number in find_totals(scanner, positions, ends) if positions and not source.is_array else ():
        source.left_out.append(number)
        source.notes.append(f"Left out {source.locate(number)}: it holds the totals of the rows above.")


def _require_columns(source: Source, analysed: Positions, skipped: dict[int, str]) -> None:
    if not analysed:
        found = listing(f"{source.columns[place].name!r} ({reason})" for place, reason in skipped.items())
        options = "--columns, --delimiter and --decimal" if source.files else "--columns"
        raise NgcaError(f"{source.name} has no numeric columns to analyse: {found or 'all are empty'}; see {options}")


def _note_identifiers(source: Source, analysed: Positions) -> None:
    """A name is too little to drop a column for, but enough to ask."""
    names = [name for place in analysed if _IDENTIFIER.fullmatch(name := source.columns[place].name)]
    if names:
        source.notes.append(
            f"Analysed as data: {listing(map(repr, names))}. Leave identifiers and dates out with --exclude."
        )

"""The rows at the end of a text file whose label says that they sum up the others."""

import re

from ngca_cli.tables.text.chunks import Chunk
from ngca_cli.tables.text.splitting import Splitter

MAX_SUMMARY_ROWS = 6  # a total or a mean, and the statistics that a spreadsheet puts below it

_TOTAL = re.compile(r"((grand |column )?totals?|sum|summe|gesamt|totale|totaal|mean|average|avg) ?:?", re.IGNORECASE)
_STATISTIC = re.compile(r"(median|min(imum)?|max(imum)?|sd|std|st\.? ?dev|se|count|n) ?:?", re.IGNORECASE)


def count_summary_rows(chunk: Chunk, splitter: Splitter) -> int:
    """The last rows, from one that a label found nowhere else calls a total or a mean."""
    tail = chunk.tail(4 * MAX_SUMMARY_ROWS)
    rows = [cells for _, cells in tail.records(splitter) if any(map(str.strip, cells))]
    found = 0
    for count, cells in enumerate(reversed(rows[1:][-MAX_SUMMARY_ROWS:]), 1):
        words = [cell for cell in map(str.strip, cells) if cell[:1].isalpha()]
        if any(_TOTAL.fullmatch(word) and chunk.data.count(word.encode()) == words.count(word) for word in words):
            found = count
        elif not any(map(_STATISTIC.fullmatch, words)):
            break
    return found

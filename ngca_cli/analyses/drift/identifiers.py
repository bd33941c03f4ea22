"""Columns that name or date the rows. Their values differ from batch to batch by nature, which is no drift."""

import re
from collections import Counter

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats

_ID = re.compile(r"(?i)(^| )(id|uuid|guid|key|index|idx|rowid|seq|sequence|serial|no|nr|number)$|^id ")
_TIME = re.compile(r"(?i)(^| )(date|time|timestamp|datetime|epoch|ts|dt|at|on|day|created|updated|modified)( |$)")
_DATE = re.compile(
    r"""(19|20)\d\d (-?W\d\d | -?Q[1-4] | [-/]\d\d?([-/]\d.*)?)          # 2024-W07, 2024Q1, 2024-02
    | \d\d?:\d\d(:\d\d.*)?                                               # 10:30
    | .*\b(\d\d?[ -][A-Z][a-z]{2,8} | [A-Z][a-z]{2,8}[ ]\d\d?,) [ -](19|20)\d\d\b.*  # 3 Feb 2024; Feb 3, 2024
    """,
    re.VERBOSE,
)
# The years 1990 to 2100 as yyyymmdd, as yyyymmddhhmmss, and since 1970 in seconds and their thousandths.
_EPOCHS = [(19900101, 21000101), (1.990e13, 2.1e13), *((6.3e8 * 1000**k, 4.1e9 * 1000**k) for k in range(4))]
_FEW = 100  # values of a column named like an identifier, up to which it is taken for a category, as store_id is
_LEAST_ROWS = 10  # chance puts so many rows in order once in 3.6 million times
_SAME_PACE = 10  # times the baseline's steps and span, within which a sequence goes on


def _words(name: str) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).strip()


def _is_key(name: str, old: set[object], now: set[object]) -> bool:
    """Named so, and either with many values or, as a batch's number has, with none in common."""
    return bool(_ID.search(_words(name))) and (len(old) > _FEW or not old & now or len(now - old) > _FEW)


def _goes_on(old: Floats, now: Floats, shares: tuple[float, float]) -> bool:
    """Whether the column only rises, and the new table takes it up later at the same pace."""
    if len(old) < _LEAST_ROWS or len(now) < 2 or min(np.diff(old).min(), np.diff(now).min()) <= 0 or now[0] <= old[0]:
        return False
    pace = (np.ptp(now) / (len(now) - 1) * shares[1]) / (np.ptp(old) / (len(old) - 1) * shares[0])
    # A sorted measurement also only rises, but thins out towards its ends, and starts again in the new table.
    return bool(now[0] >= old[len(old) // 2] and 1 / _SAME_PACE < pace < _SAME_PACE and _is_even(old))


def _is_even(rising: Floats) -> bool:
    """Whether each tenth of the rows spans about a tenth of the range."""
    spans = np.diff(np.quantile(rising, np.linspace(0, 1, 1 + min(10, len(rising) // _LEAST_ROWS))))
    return bool(spans.max() <= 3 * spans.min())


def number_reason(name: str, old: Floats, now: Floats, shares: tuple[float, float]) -> str | None:
    """From the two samples in row order, and the share of its table that each holds."""
    old, now = old[~np.isnan(old)], now[~np.isnan(now)]
    if not len(old):
        return None
    is_rising = len(old) >= _LEAST_ROWS and bool(np.all(old[1:] >= old[:-1])) and old[-1] > old[0]
    is_dated, is_named = (
        any(low <= old.min() and old.max() <= high for low, high in _EPOCHS),
        _TIME.search(_words(name)),
    )
    if (is_named and is_dated) or (is_rising and (is_dated or (is_named and np.all(now >= old[len(old) // 2])))):
        return "timestamps"
    if _ID.search(_words(name)) and np.all(old % 1 == 0) and _is_key(name, set(old.tolist()), set(now.tolist())):
        return "identifiers"
    return "identifiers" if is_rising and _goes_on(old, now, shares) else None


def text_reason(name: str, old: Counter[str], now: Counter[str]) -> str | None:
    """From the counts of the texts in the two samples."""
    if not old:
        return None
    if all(_DATE.fullmatch(text) for text, _ in old.most_common(_LEAST_ROWS)):
        return "timestamps"
    # The share of texts that occur once is the chance that the next is a new one (Good 1953).
    is_unique = 2 * sum(count == 1 for count in old.values()) > old.total()
    return "identifiers" if is_unique or _is_key(name, set(old), set(now)) else None

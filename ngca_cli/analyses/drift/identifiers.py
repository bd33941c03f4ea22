"""Columns that name or date the rows. Their values differ from batch to batch by nature, which is no drift."""

import re
from collections import Counter
from typing import Any

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats

_ID = re.compile(r"(?i)(^| )(id|uuid|guid|rowid)$|^id ")
_ID_OR_MEASURE = re.compile(r"(?i)(^| )(key|index|idx|seq|sequence|serial|no|nr|number)$")  # as in 'heat index'
_PERIOD = re.compile(r"(?i)(^| )(year|quarter|month|week|day|period)$")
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


def _is_unique(counts: Counter[Any]) -> bool:
    """The share of values that occur once is the chance that the next is a new one (Good 1953)."""
    return 2 * sum(count == 1 for count in counts.values()) > counts.total()


def _is_key(name: str, old: Counter[Any], now: Counter[Any]) -> bool:
    """Named so, and with many values or, as a batch's number has, with none in common."""
    if _ID.search(_words(name)):
        return len(old) > _FEW or _is_unique(old) or old.keys().isdisjoint(now)
    return bool(_ID_OR_MEASURE.search(_words(name))) and _is_unique(old)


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


def _tells_time(name: str, old: Floats, now: Floats, is_rising: bool) -> bool:
    is_dated = any(low <= old.min() and old.max() <= high for low, high in _EPOCHS)
    if _PERIOD.search(name) and len(now) and now.min() - old.max() in (0, 1):
        return True
    if _TIME.search(name):
        return is_dated or (is_rising and bool(np.all(now >= old[len(old) // 2])))
    return is_dated and is_rising


def number_reason(name: str, old: Floats, now: Floats, shares: tuple[float, float]) -> str | None:
    """From the two samples in row order, and the share of its table that each holds."""
    old, now = old[~np.isnan(old)], now[~np.isnan(now)]
    if not len(old):
        return None
    is_rising = len(old) >= _LEAST_ROWS and bool(np.all(old[1:] >= old[:-1]) and old[-1] > old[0])
    if _tells_time(_words(name), old, now, is_rising):
        return "timestamps"
    is_named = _ID.search(_words(name)) or _ID_OR_MEASURE.search(_words(name))
    is_key = is_named and np.all(old % 1 == 0) and _is_key(name, Counter(old.tolist()), Counter(now.tolist()))
    return "identifiers" if is_key or (is_rising and _goes_on(old, now, shares)) else None


def text_reason(name: str, old: Counter[str], now: Counter[str]) -> str | None:
    """From the counts of the texts in the two samples."""
    if not old:
        return None
    if all(_DATE.fullmatch(text) for text, _ in old.most_common(_LEAST_ROWS)):
        return "timestamps"
    is_unique = old.total() >= _LEAST_ROWS and _is_unique(old)
    return "identifiers" if is_unique or _is_key(name, old, now) else None

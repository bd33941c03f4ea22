"""How many rows each statistic needs, and how many it takes from a large table.

The shipped calibration depends on these: after a change, run `make calibration`.
"""

import math

SAMPLE_CELLS = 16_000_000  # 128 MB


def fewest_rows(p: float) -> float:
    return p + 3 + 4 / p


def rows_needed(p: int) -> int:
    """To test for Gaussianity at all. `fewest_rows` is the smooth form, where the calibration begins."""
    return max(math.ceil(fewest_rows(p)), 8)


def pair_rows(p: int) -> int:
    """Rows among which all pairs are formed."""
    return 1000 + 2 * p


def paper_pair_rows(p: int) -> int:
    """More, where Ψ must find directions alone and the table is narrow enough for its band to scale as 1/n."""
    return 4000 if p <= 20 else pair_rows(p)


def search_rows(p: int) -> int:
    """Rows on which directions are sought."""
    return max(min(4000 + 40 * p, SAMPLE_CELLS // p), pair_rows(p))


def settled_rows(p: int) -> int:
    """Rows past which the null law of a standardized statistic no longer moves."""
    return search_rows(p) + 1_000_000 // (p + 50)

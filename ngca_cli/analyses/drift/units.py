"""Amounts and shares as a person would write them."""

import numpy as np

_DIGITS = (3, 8)  # the fewest and the most that a change is told with
_LONGEST_TEXT = 50  # letters of a category that a message quotes
_COARSE = 0.2  # the relative difference that two digits can show
_PLAIN = (1e-4, 1e15)  # outside these, a number is written with an exponent


def amount(value: float, digits: int = 4) -> str:
    if value and not _PLAIN[0] <= abs(value) < _PLAIN[1]:
        return f"{value:.{digits}g}"
    decimals = max(digits - 1 - int(np.floor(np.log10(abs(value)))), 0) if value else 0
    text = f"{value + 0.0:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def amounts(before: float, after: float) -> tuple[str, str]:
    """With enough digits to show their difference to a tenth of itself."""
    digits = 2 + np.log10(max(abs(before), abs(after)) / abs(after - before)) if before != after else 0
    first, second = (amount(value, int(np.clip(np.round(digits), *_DIGITS))) for value in (before, after))
    return first, second


def category(text: str) -> str:
    return repr(text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 1] + "…")


def share(part: float) -> str:
    """Only none is 0%, and only all is 100%."""
    if 0.995 <= part < 1:
        return f"{np.floor(part * 1000) / 10}%"
    return (
        f"{100 * part:.0f}%"
        if part >= 0.1
        else f"{np.format_float_positional(100 * part, 2, fractional=False, trim='-')}%"
    )


def shares(before: float, after: float) -> str:
    if abs(after - before) >= _COARSE * max(before, after):
        return f"{share(before)} → {share(after)}"
    return "{}% → {}%".format(*amounts(100 * before, 100 * after))

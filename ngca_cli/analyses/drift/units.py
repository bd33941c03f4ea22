"""Amounts and shares as a person would write them."""

import numpy as np

_PLAIN = (1e-4, 1e12)  # outside these, a number is written with an exponent


def amount(value: float, digits: int = 4) -> str:
    if value and not _PLAIN[0] <= abs(value) < _PLAIN[1]:
        return f"{value:.{digits}g}"
    decimals = max(digits - 1 - int(np.floor(np.log10(abs(value)))), 0) if value else 0
    text = f"{value + 0.0:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def amounts(*values: float) -> list[str]:
    """With as many digits, from three to seven, as it takes to tell them apart."""
    digits = next((k for k in range(3, 8) if len({amount(value, k) for value in values}) == len(set(values))), 3)
    return [amount(value, digits) for value in values]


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
    texts = share(before), share(after)
    return "{} → {}".format(
        *(texts if texts[0] != texts[1] else (f"{one}%" for one in amounts(100 * before, 100 * after)))
    )

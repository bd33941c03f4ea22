"""P-values and effect sizes as text, the same in a check's message and in every report."""

import math

LEAST_VOUCHED = 1e-4  # the strictest level at which docs/accuracy.md counts false alarms


def p_text(p_value: float) -> str:
    """Below what was measured, digits would mislead."""
    if p_value < LEAST_VOUCHED:
        return f"<{LEAST_VOUCHED:g}"
    return f"{p_value:.2g}" if p_value < 0.1 else f"{p_value:.2f}"


def p_clause(p_value: float) -> str:
    text = p_text(p_value)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"


def size_text(size: float) -> str:
    """Three decimals, or as many as two digits need: only 0 reads as 0."""
    return f"{size:.{max(3, 1 - math.floor(math.log10(size)))}f}" if size > 0 else "0"

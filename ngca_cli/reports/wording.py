"""Numbers and names as text, for every report."""


def printable(text: str) -> str:
    """Names come from users' files: control codes must not steer a terminal or break XML."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def p_text(p_value: float) -> str:
    """The calibration's far tail is extrapolated, so its digits would mislead."""
    return "<1e-12" if p_value < 1e-12 else f"{p_value:.2g}" if p_value < 0.1 else f"{p_value:.2f}"


def p_clause(p_value: float) -> str:
    text = p_text(p_value)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(level: float) -> str:
    return f"{100 * level:g}%"


def first_of(shown: int, total: int) -> str:
    return f" ({shown} of {total:,})" if shown < total else ""

"""Numbers and names as text, for every report."""

from ngca_cli.results.quoting import p_clause as p_clause
from ngca_cli.results.quoting import p_text as p_text


def printable(text: str) -> str:
    """Names come from users' files: control codes must not steer a terminal or break XML."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(level: float) -> str:
    return f"{100 * level:g}%"


def first_of(shown: int, total: int) -> str:
    return f" ({shown} of {total:,})" if shown < total else ""

"""The one error that users are meant to see, and lists of names for messages."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class NgcaError(ValueError):
    """Bad input or a bad option. The message is one line that names the cause and the remedy."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise NgcaError(message)


@contextmanager
def remedy(advice: str) -> Iterator[None]:
    """Add advice to an error from a layer that knows no flags."""
    try:
        yield
    except NgcaError as error:
        raise NgcaError(f"{error}; {advice}") from error


def listing(names: Iterable[object], most: int = 6) -> str:
    texts = [str(name) for name in names]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def quoted(names: Iterable[str], most: int = 5) -> str:
    return listing((f"'{name}'" for name in names), most)

"""More rows on one value than the column's rounding explains, as clipping and imputing leave them."""

from typing import NamedTuple

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.distributions import beta_tail

_NEIGHBOURS = 40  # distinct values on each side: 4 ties at an end then count, and a grid that coarsens does not
_UNEVEN_ROUNDING = 2.0  # the excess of ties that is put down to chance and to favourite digits
_FARTHEST_DENSITY = 2.0  # deviations past which a value is taken to be no rarer, since tails may be long


class Pile(NamedTuple):
    p_value: float
    value: float
    share: float  # of the rows
    place: str  # "lowest", "highest" or "inner"


def clearest_pile(ascending: Floats) -> Pile | None:
    """At either end or on the commonest value. None if no two values are equal."""
    starts = np.flatnonzero(np.diff(ascending, prepend=-np.inf) > 0)
    if len(starts) in (1, len(ascending)):
        return None
    counts, last = np.diff(starts, append=len(ascending)), len(starts) - 1
    scores = (ascending[starts] - ascending.mean()) / ascending.std()
    density = np.exp(-np.minimum(scores**2, _FARTHEST_DENSITY**2) / 2)
    places = {0: ("lowest", 1), last: ("highest", 1)}
    inner = 1 + np.argsort(-counts[1:-1])[:2]
    if len(inner) == 2 and counts[inner[0]] > _UNEVEN_ROUNDING * counts[inner[1]]:  # mixed precision heaps on many
        places[int(inner[0])] = ("inner", len(starts))
    return min(
        Pile(min(3 * rivals * _tail(counts - 1, density, k), 1), ascending[starts[k]], counts[k] / counts.sum(), place)
        for k, (place, rivals) in places.items()
    )


def _tail(repeats: np.ndarray, density: Floats, k: int) -> float:
    """The binomial chance that value k takes so many of the repeats around it."""
    near = slice(max(k - _NEIGHBOURS, 0), k + _NEIGHBOURS + 1)
    own, others = repeats[k], repeats[near].sum() - repeats[k]
    rival = max(repeats[j] for j in (k - 1, k + 1) if 0 <= j < len(repeats))  # a narrow mode is no pile
    share = min(_UNEVEN_ROUNDING * max(density[k] / density[near].sum(), rival / max(others + rival, 1)), 1)
    return float(beta_tail(others + 1, own, np.asarray(1 - share))) if own else 1.0

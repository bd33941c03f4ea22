"""The one rule that turns a p-value into a verdict."""

# How `rpca` spends its false alarms, as shares of 1 − level. The first direction gets less than all, as a search on
# the sample is a second chance; a stricter test of later ones keeps the count from overshooting.
_FIRST_SHARE, _LATER_SHARE = 0.75, 0.2


def false_alarm_rate(level: float, comparisons: float = 1) -> float:
    """For each of so many `comparisons` (Bonferroni)."""
    return round(1 - level, 12) / comparisons


def is_significant(p_value: float, level: float, comparisons: float = 1) -> bool:
    return bool(p_value <= false_alarm_rate(level, comparisons))


def direction_rate(found: int, level: float, comparisons: float = 1) -> float:
    """The false-alarm rate for one more direction, after so many are `found`."""
    return (_LATER_SHARE if found else _FIRST_SHARE) * false_alarm_rate(level, comparisons)


def shows_direction(p_value: float, found: int, level: float, comparisons: float = 1) -> bool:
    return bool(p_value <= direction_rate(found, level, comparisons))

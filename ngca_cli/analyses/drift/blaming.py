"""From the significant findings to a short list of changes. One fault moves many probes, and is told once."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ngca_cli.analyses.drift.pairing import Paired
from ngca_cli.analyses.drift.telling import quartiles, tell_column
from ngca_cli.analyses.drift.telling_rows import tell_rows
from ngca_cli.numerics.drift.comparison import Comparison, Finding, compare
from ngca_cli.numerics.drift.verdicts import Gap
from ngca_cli.numerics.significance import is_significant
from ngca_cli.results.drift_result import Change

_OF_ONE_COLUMN = ("number", "offset", "step", "category", "missing")  # the plainest story first
_LARGER = 1.5  # times the size of what is already told of its columns, from which a finding is news
_ALIKE = 0.25  # of the distance between two columns' quartiles, within which each has taken the other's place


@dataclass(frozen=True)
class Blamed:
    change: Change
    columns: list[int]
    finding: Finding
    gap: Gap
    log_p: float


def blame(paired: Paired, comparison: Comparison, level: float, rate: float, seed: int) -> list[Blamed]:
    """The clearest first. `rate` is the chance that any of the lower bounds on the sizes is wrong."""

    def told(within: Comparison, *, alone: bool) -> list[Blamed]:
        found = (one for one in within.findings if is_significant(one.p_value, level))
        return [_told(paired, within, one, rate) for one in found if (one.probe.kind in _OF_ONE_COLUMN) == alone]

    kept, joint = _one_a_column(told(comparison, alone=True)), told(comparison, alone=False)
    changed = {one.columns[0] for one in kept}
    if kept and joint:
        # A changed column moves every probe that it enters, so only what shows without it is another change.
        others = [one for one in joint if changed.isdisjoint(one.columns[:1])]
        joint = [one for one in joint if one.columns[0] in changed]
        joint += told(compare(paired.pair.without(sorted(changed)), seed), alone=False) if others else []
    for one in joint:
        rivals = [other for other in kept if _overlap(one, other)]
        if not rivals or one.change.least_size > _LARGER * max(other.change.size for other in rivals):
            kept.append(one)
    # What is told of a column alone says more than a relation that it broke, however clear that is.
    clearest = {one.columns[0]: one.log_p for one in sorted(kept, key=lambda one: -one.log_p)}
    return _with_swaps(paired, sorted(kept, key=lambda one: clearest[one.columns[0]]))


def _told(paired: Paired, comparison: Comparison, finding: Finding, rate: float) -> Blamed:
    gap, least = finding.verdict.widest(rate * finding.share)
    if finding.probe.kind in _OF_ONE_COLUMN:
        columns, (kind, message) = list(finding.probe.columns), tell_column(paired, finding, gap)
    else:
        kind, columns, message = tell_rows(paired, comparison, finding, gap)
    names = [paired.coding.names[k] for k in columns]
    return Blamed(Change(kind, names, gap.size, least, finding.p_value, message), columns, finding, gap, finding.log_p)


def _overlap(one: Blamed, other: Blamed) -> bool:
    """A group, and rows that are far out, can show in any column."""
    is_diffuse = other.finding.probe.kind not in _OF_ONE_COLUMN and not (
        one.finding.probe.columns and other.finding.probe.columns
    )
    return is_diffuse or not set(one.columns).isdisjoint(other.columns)


def _one_a_column(found: list[Blamed]) -> list[Blamed]:
    """One change for its values and one for its missing cells, with the best evidence and bound of any probe."""
    by_column: dict[tuple[int, bool], list[Blamed]] = {}
    for one in found:
        by_column.setdefault((one.columns[0], one.change.kind == "missing"), []).append(one)
    kept = []
    for same in by_column.values():
        one = min(same, key=lambda one: (_OF_ONE_COLUMN.index(one.finding.probe.kind), -one.gap.totals.sum()))
        least = max(other.change.least_size for other in same)
        change = replace(one.change, p_value=same[0].change.p_value, least_size=least, size=max(one.change.size, least))
        kept.append(replace(one, change=change, log_p=same[0].log_p))
    return kept


def _with_swaps(paired: Paired, kept: list[Blamed]) -> list[Blamed]:
    moved = {k: quartiles(paired, one.finding) for k, one in enumerate(kept) if one.change.kind in ("shift", "spread")}
    for first, second in combinations(moved, 2):
        (old, now), (other_old, other_now) = moved[first], moved[second]
        if max(np.abs(now - other_old).max(), np.abs(other_now - old).max()) < _ALIKE * np.abs(old - other_old).max():
            for k, other in ((first, second), (second, first)):
                change, name = kept[k].change, kept[other].change.columns[0]
                message = f"{change.message}; it looks swapped with {name}"
                kept[k] = replace(
                    kept[k], change=replace(change, kind="swap", columns=[change.columns[0], name], message=message)
                )
    return kept

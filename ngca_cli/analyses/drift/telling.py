"""A finding about one column, told in that column's units. Each function gives the change's kind and its message."""

import numpy as np

from ngca_cli.analyses.drift.pairing import Paired
from ngca_cli.analyses.drift.units import amount, amounts, category, share, shares
from ngca_cli.errors import listing
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.drift.comparison import Finding
from ngca_cli.numerics.drift.verdicts import Gap

_NEARLY = 0.5  # of the best test's log p: a plain shift or spread that has so much is the simpler story
_QUARTILES = np.array([0.25, 0.5, 0.75])


def tell_column(paired: Paired, finding: Finding, gap: Gap) -> tuple[str, str]:
    name, kind = paired.coding.names[finding.probe.columns[0]], finding.probe.kind
    if kind == "missing":
        before, after = finding.verdict.tally.inside(np.array([[1], [-1], [0]]))[:, 0] / gap.totals
        return "missing", f"missing cells in {name}: {shares(before, after)} of rows"
    if kind == "category":
        return _categories(paired, name, gap)
    if kind == "step":
        return "steps", _steps(paired, finding, name, gap)
    return _numbers(paired, finding, name, gap)


def _steps(paired: Paired, finding: Finding, name: str, gap: Gap) -> str:
    medians = amounts(*(float(np.median(half)) for half in paired.halves(paired.columns[finding.probe.columns[0]])))
    steps = amounts(*(float(np.abs(half).mean()) for half in paired.halves(finding.probe.values)))
    moves = f"from row to row {' → '.join(steps)}, median {' → '.join(medians)}"
    return f"mean step of {name} {moves}; {share(gap.size)} of rows"


def quartiles(paired: Paired, finding: Finding) -> Floats:
    """(2, 3). The counts of all rows sharpen a sample's quartiles, where the cuts are close enough to agree with it."""
    tally, found = finding.verdict.tally, []
    for half, below in zip(paired.halves(finding.probe.values), tally.below, strict=True):
        own = np.interp(_QUARTILES * below[-1], below[1:-1], tally.cuts[1:-1])
        if len(half):
            slack = 0 if len(half) == below[-1] else 1.5 / np.sqrt(len(half))  # three standard errors
            own = np.clip(own, *(np.quantile(half, np.clip(_QUARTILES + sign * slack, 0, 1)) for sign in (-1, 1)))
        found.append(own)
    return np.array(found)


def _numbers(paired: Paired, finding: Finding, name: str, gap: Gap) -> tuple[str, str]:
    verdict, (before, after) = finding.verdict, quartiles(paired, finding)
    strong = {test for test, log_p in verdict.log_p.items() if log_p <= _NEARLY * verdict.best}
    is_atom = gap.region.is_one_value and gap.shares[1] > gap.shares[0] and gap.inside[1] > 1
    moves = [amounts(*pair) for pair in zip(before, after, strict=True)]
    if not is_atom and "shift" in strong and moves[1][0] != moves[1][1]:
        return "shift", f"median of {name} {moves[1][0]} → {moves[1][1]}; {share(gap.size)} of rows"
    if not is_atom and "spread" in strong and np.sign(after - before)[::2].prod() < 0:
        old, now = (" to ".join(pair) for pair in zip(moves[0], moves[2], strict=True))
        return "spread", f"middle half of {name} {old} → {now}; {share(gap.size)} of rows"
    return _region(name, gap, finding.probe.values)


def _region(name: str, gap: Gap, values: Floats) -> tuple[str, str]:
    if gap.region.is_one_value and not gap.region.outside:
        return "value", f"{name} is exactly {amount(gap.region.low, 7)} in {shares(*gap.shares)} of rows"
    gap = gap if gap.shares.sum() <= 1 else gap.complement  # the smaller side is the news
    (low, high, outside), parts = gap.region, gap.shares
    is_one_sided = np.isinf(low) or np.isinf(high)
    # A cut just above a value stands for "above" it.
    under = np.nextafter([low, high], -np.inf)
    above, upto = is_past = np.isin(under, values)
    start, end = (amount(cut, 7) for cut in np.where(is_past, under, [low, high]))
    if np.isinf(high):
        where = f"{'above' if above else 'at least'} {start}"
    elif np.isinf(low):
        where = f"{'at most' if upto else 'below'} {end}"
    else:
        where = f"{'outside' if outside else 'between'} {start} {'to' if outside else 'and'} {end}"
    return "tail" if is_one_sided or outside else "shape", f"{name} is {where} in {shares(*parts)} of rows"


def unseen_values(paired: Paired, name: str) -> tuple[str, int, int]:
    """The texts that only the new table has, how many cells hold them, and of how many."""
    old, now, is_whole = paired.text_counts(name)
    unseen = [text for text, _ in now.most_common() if text not in old] if is_whole else []
    return listing(map(category, unseen), 3), sum(now[text] for text in unseen), now.total()


def _categories(paired: Paired, name: str, gap: Gap) -> tuple[str, str]:
    texts, count, total = unseen_values(paired, name)
    if count and count / total >= gap.size / 2:
        return "new-category", f"{name} has values that the baseline lacks: {texts}; {share(count / total)} of rows"
    old, now, _ = paired.text_counts(name)
    parts = {text: (old[text] / old.total(), now[text] / now.total()) for text in sorted(old | now)}
    # Hellinger's difference ranks a share's change about as its evidence does.
    moved = sorted(parts, key=lambda text: -abs(parts[text][1] ** 0.5 - parts[text][0] ** 0.5))[:2]
    return "category", f"shares of {name}: " + ", ".join(f"{category(text)} {shares(*parts[text])}" for text in moved)

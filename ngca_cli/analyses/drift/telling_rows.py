"""A finding about several columns or whole rows, told by the rows behind it."""

from collections import Counter

import numpy as np

from ngca_cli.analyses.drift.pairing import Paired
from ngca_cli.analyses.drift.units import amount, category, shares
from ngca_cli.errors import listing
from ngca_cli.numerics.blocks.rows import Block
from ngca_cli.numerics.drift.comparison import Comparison, Finding
from ngca_cli.numerics.drift.probes import rank_shares
from ngca_cli.numerics.drift.verdicts import Gap

_NAMED = 3  # columns

Told = tuple[str, list[int], str]  # the kind, the columns, the message


def cell_text(paired: Paired, column: int, value: float) -> str:
    coding = paired.coding
    if np.isnan(value):
        return f"no {coding.names[column]}"
    if coding.names[column] in coding.identifiers:
        return f"a value for {coding.names[column]}"
    text = amount(value, 6) if column < len(coding.numbers) else category(coding.text(column, value))
    return f"{coding.names[column]} {text}"


def tell_rows(paired: Paired, comparison: Comparison, finding: Finding, gap: Gap) -> Told:
    if finding.probe.columns:
        return _relation(paired, comparison, finding, gap)
    if finding.probe.kind in ("cluster", "component"):
        return _group(paired, finding, finding.verdict.gaps.get("values", gap))
    return _outliers(paired, comparison, gap)


def _is_signed(gap: Gap, finding: Finding) -> bool:
    return finding.probe.kind == "residual" and bool(np.isinf(gap.region.low) or np.isinf(gap.region.high))


def _outer(gap: Gap, finding: Finding) -> Gap:
    """The region or its complement, whichever holds the values that fit worst."""
    values = finding.probe.values
    worst = np.nanargmax(values if finding.probe.kind == "pair" else np.abs(values))
    if _is_signed(gap, finding):
        return gap if gap.shares[1] > gap.shares[0] else gap.complement
    return gap if gap.region.holds(values[[worst]])[0] else gap.complement


def _relation(paired: Paired, comparison: Comparison, finding: Finding, gap: Gap) -> Told:
    gap, names = _outer(gap, finding), paired.coding.names
    columns = _by_blame(comparison, finding)
    others = listing([names[k] for k in columns[1:]] or ["the other columns"])
    how = "unusual"
    if _is_signed(gap, finding) and columns[0] == finding.probe.columns[0]:
        how = "high" if np.isinf(gap.region.high) else "low"
    message = f"{names[columns[0]]} is {how} for its row's {others} in {shares(*gap.shares)} of rows"
    values, new = finding.probe.values[paired.pair.split :], paired.pair.new.sample
    members = np.flatnonzero(gap.region.holds(values))
    if len(members) and gap.shares[1] > gap.shares[0]:
        row = members[np.argmax(np.abs(values[members] - np.median(values[~np.isnan(values)])))]
        cells = ", ".join(cell_text(paired, k, new.values[row, k]) for k in columns)
        message += f", such as row {new.numbers[row]} ({cells})"
    return "relation", columns, message


def _by_blame(comparison: Comparison, finding: Finding) -> list[int]:
    """A relation breaks on both sides, so each column's evidence is summed over all the probes that are its own."""
    evidence = dict.fromkeys(finding.probe.columns, 0.0)
    for other in comparison.findings:
        if other.probe.columns and other.probe.columns[0] in evidence:
            evidence[other.probe.columns[0]] += other.verdict.best
    return sorted(evidence, key=evidence.__getitem__)


def _group(paired: Paired, finding: Finding, gap: Gap) -> Told:
    gap = gap if gap.shares.sum() <= 1 else gap.complement
    numbers, members = paired.columns[: paired.pair.numbers], gap.region.holds(finding.probe.values)
    leaning = np.abs(np.nan_to_num(rank_shares(numbers)[:, members] - 0.5).mean(axis=1))
    columns = np.argsort(-leaning)[:_NAMED].tolist()
    typical = (np.sort(numbers[k, members])[np.count_nonzero(~np.isnan(numbers[k, members])) // 2] for k in columns)
    cells = ", ".join(map(lambda k, value: cell_text(paired, k, value), columns, typical))
    return "group", columns, f"the group of rows around {cells}: {shares(*gap.shares)} of rows"


def wild_cells(paired: Paired, comparison: Comparison, rows: Block) -> tuple[list[int], str]:
    """The columns most often to blame for these rows, and the first rows with their cells."""
    assert comparison.novelty
    suspects = comparison.novelty.suspects(rows.values.T[: paired.pair.numbers])
    listed = ", ".join(
        f"row {number} ({', '.join(cell_text(paired, k, values[k]) for k in own)})"
        for number, values, own in zip(rows.numbers[:_NAMED], rows.values, suspects, strict=False)
    )
    columns = [k for k, _ in Counter(own[0] for own in suspects).most_common(_NAMED)]
    return list(dict.fromkeys(columns + suspects[0][1:])), listed + " and more" * (len(suspects) > _NAMED)


def _outliers(paired: Paired, comparison: Comparison, gap: Gap) -> Told:
    gap = gap if np.isinf(gap.region.high) or gap.region.outside else gap.complement
    is_new = gap.shares[1] > gap.shares[0]
    extremes = comparison.extremes[int(is_new)]
    count = int(np.clip(gap.inside[int(is_new)], 1, len(extremes.scores)))
    columns, listed = wild_cells(paired, comparison, extremes.rows.take(slice(count)))
    example = f"new {listed}" if is_new else f"the baseline's {listed}"
    return "outliers", columns, f"rows far from the rest: {shares(*gap.shares)} of rows; {example}"

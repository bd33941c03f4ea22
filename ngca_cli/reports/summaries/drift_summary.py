"""What the terminal shows for `drift`."""

from ngca_cli.analyses.drift.units import share
from ngca_cli.reports.layout import SHOWN, Part, line, table
from ngca_cli.reports.wording import counted, first_of, p_clause, p_text
from ngca_cli.results.drift_result import DriftResult


def verdict(result: DriftResult) -> str:
    if not result.drifted:
        return f"No drift shown ({p_clause(result.p_value)})"
    return f"Drifted ({p_clause(result.p_value)}): {counted(len(result.changes), 'change')}"


def summarize(result: DriftResult) -> list[Part]:
    if not result.drifted:
        return [line(f"{verdict(result)}.", "bold green")]
    parts: list[Part] = [line(f"{verdict(result)}, first in {result.changes[0].columns[0]}.", "bold red")]
    if (tolerance := result.parameters["tolerance"]) is not None:
        parts.append(line(f"That is {'within' if result.check else 'beyond'} the tolerance of {share(tolerance)}."))
    rows = (
        [change.kind, share(change.size), share(change.least_size), p_text(change.p_value), change.message]
        for change in result.changes[:SHOWN]
    )
    title = f"Changes{first_of(SHOWN, len(result.changes))}; size is the share of new rows that must differ"
    return parts + table(title, ["kind", ">size", ">at least", ">p-value", "what changed"], rows)

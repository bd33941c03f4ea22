"""All probes of two tables, joined into one p-value.

Every probe and every region is chosen from the pooled rows alone. So if both tables come from one law, the rows in a
region are split between them as by a random permutation, whatever that law is, and Bonferroni's rule joins the tests.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.blocks.sampling import Extremes
from ngca_cli.numerics.drift import far_rows, persistence
from ngca_cli.numerics.drift.census import Census
from ngca_cli.numerics.drift.novelty import Novelty
from ngca_cli.numerics.drift.probes import (
    Probe,
    by_frequency,
    column_probes,
    joint_probes,
    novelty_probes,
    recoded,
    residual_probes,
)
from ngca_cli.numerics.drift.sides import Pair
from ngca_cli.numerics.drift.tally import Tally
from ngca_cli.numerics.drift.verdicts import Plan, Verdict

# For each kind of probe: its share of the false alarms, and how it spends that on its tests. Any weights keep the
# level, and halving one costs about 4% of the shift that it can detect, so these are round numbers by how usual a
# fault is. Only kinds that have something to test take their share.
_PLANS: dict[str, tuple[float, Plan]] = {
    "number": (6, {"shift": 4, "spread": 3, "upper": 2, "lower": 2, "both": 1, "values": 5, "windows": 3}),
    "category": (3, {"values": 4, "upper": 1}),
    "missing": (3, {"values": 1}),
    "residual": (3, {"shift": 1, "spread": 2, "upper": 1, "lower": 1, "both": 2}),
    "pair": (2, {"shift": 1, "upper": 2}),
    "wildness": (2, {"shift": 1, "upper": 4}),
    "far": (2, {"upper": 1}),
    "apart": (20, {"cuts": 1}),
    "cluster": (1, {"values": 1}),
    "component": (0.5, {"shift": 1, "spread": 1, "windows": 1}),
    "step": (2, {"spread": 2, "both": 1, "values": 1}),
    "offset": (2, {}),
}
_SAMPLE_WEIGHT = 0.25  # of a probe of the sample, beside the same probe of all rows
_UNEVEN = 2  # where one table is so much larger, cuts from an equal share of both hardly see the other
_INDEPENDENT = np.ones(2)
_EPISODE = 10  # rows of a series, at least, within which extremes count as one


class Test(NamedTuple):
    probe: Probe
    verdict: Verdict
    weight: float = 1  # among the probes of its kind


@dataclass(frozen=True)
class Finding:
    probe: Probe
    verdict: Verdict
    share: float  # of the false alarms

    @property
    def log_p(self) -> float:
        """Allowing for every other test."""
        return min(self.verdict.best - float(np.log(self.share)), 0.0)

    @property
    def p_value(self) -> float:
        return float(np.exp(self.log_p))


@dataclass(frozen=True)
class Comparison:
    findings: list[Finding]  # the clearest first
    novelty: Novelty | None  # which scored the extremes
    extremes: list[Extremes]  # of the baseline and of the new table; none without numbers
    least_p: float  # what a column would get in which the tables had nothing in common

    @property
    def p_value(self) -> float:
        return self.findings[0].p_value if self.findings else 1.0


def compare(pair: Pair, seed: int) -> Comparison:
    columns, shares = pair.pooled(), [side.share for side in pair.sides]
    coded = recoded(columns, list(map(by_frequency, columns[pair.numbers :], pair.categories)))
    census = Census.of(pair) if min(shares) < 1 else None
    counts = [side.fold(census.count) for side in pair.sides] if census else []
    # A series' sample tells its own correlation, but not that of all rows, so only its extremes are taken from them.
    is_counted = census is not None and not pair.is_series
    probes, novelty = joint_probes(coded, pair.numbers, np.random.default_rng(seed)), None
    is_uneven = max(shares) > _UNEVEN * min(shares)
    if pair.is_series:
        # Clusters form around episodes, and so do a grid's cells if one table is sampled more densely.
        probes = (probe for probe in probes if probe.kind != "cluster" and not (is_uneven and probe.kind == "pair"))
    if is_uneven or not is_counted:
        novelty = Novelty.of(coded[: pair.numbers]) if pair.numbers else None
        cells = novelty_probes(novelty, coded[: pair.numbers]) if novelty else ()
        probes = chain(column_probes(coded, pair.numbers), cells, probes, _step_probes(pair))
    tests = [_sample_test(pair, probe, _SAMPLE_WEIGHT if is_counted else 1) for probe in probes]
    tests += _offset_tests(pair, tests)
    if census and is_counted:
        tests += _census_tests(pair, census, census.tallies(counts), columns)
    extremes = [own.extremes for own in counts if own.extremes] or _sample_extremes(pair, tests)
    tests += _far_tests(pair, extremes, tests)
    findings = sorted(_weighted([test for test in tests if test.verdict.log_p]), key=lambda finding: finding.log_p)
    return Comparison(findings, census.novelty if census else novelty, extremes, _least_p(pair, findings))


def _sample_test(pair: Pair, probe: Probe, weight: float) -> Test:
    tally = (Tally.of_flags if probe.kind == "missing" else Tally.of)(probe.values, pair.split)
    return _test(probe, tally, persistence.inflation(pair, probe.values))._replace(weight=weight)


def _sample_extremes(pair: Pair, tests: list[Test]) -> list[Extremes]:
    scores = (test.probe.values for test in tests if test.probe.kind == "wildness")
    return [
        Extremes.of(side.sample, own)
        for both in scores
        for side, own in zip(pair.sides, np.split(both, [pair.split]), strict=True)
    ]


def _test(probe: Probe, tally: Tally, inflation: Floats = _INDEPENDENT) -> Test:
    return Test(probe, Verdict.of(tally, _PLANS[probe.kind][1], inflation))


def _weighted(tests: list[Test]) -> list[Finding]:
    totals: Counter[str] = Counter()
    for test in tests:
        totals.update({test.probe.kind: test.weight})
    whole = sum(_PLANS[kind][0] for kind in totals)
    return [
        Finding(probe, verdict, _PLANS[probe.kind][0] / whole * weight / totals[probe.kind])
        for probe, verdict, weight in tests
    ]


def _least_p(pair: Pair, findings: list[Finding]) -> float:
    rows = np.arange(pair.split + len(pair.new.keys), dtype=float)
    apart = Verdict.of(Tally.of(rows + (rows >= pair.split), pair.split), _PLANS["number"][1], _INDEPENDENT)
    share = min((one.share for one in findings if one.probe.kind in ("number", "category")), default=1)
    return float(np.exp(apart.best) / share)


def _step_probes(pair: Pair) -> Iterator[Probe]:
    """However slowly a series moves, its steps are many, and show a new unit or a stuck sensor."""
    if all(side.is_series for side in pair.sides):
        steps = np.vstack([side.steps for side in pair.sides]).T
        yield from (Probe("step", column, (k,)) for k, column in enumerate(steps))


def _offset_tests(pair: Pair, tests: list[Test]) -> list[Test]:
    found = []
    for probe, verdict, _ in tests if pair.is_series else ():
        if probe.kind == "number":
            old, now = np.split(probe.values, [pair.split])
            log_p = persistence.log_offset_tail(old, now, pair.new.rows / pair.baseline.rows)
            found.append(
                Test(replace(probe, kind="offset"), Verdict(verdict.tally, _INDEPENDENT, {"shift": log_p}, {}))
            )
    return found


def _census_tests(pair: Pair, census: Census, tallies: list[Tally], columns: Floats) -> list[Test]:
    """Each probe keeps its values in the sample, from which a change is described."""
    rows = np.array([side.rows for side in pair.sides])
    probes = list(column_probes(recoded(columns, census.codings), pair.numbers))
    own, missing = probes[::2], probes[1::2]
    if census.novelty:
        own += residual_probes(census.novelty.standardized(columns[: pair.numbers])[1], census.novelty.weights)
    tests = [_test(probe, tally) for probe, tally in zip(own, tallies, strict=True)]
    return tests + [
        _test(probe, Tally.of_counts(rows - tally.totals, rows)) for probe, tally in zip(missing, tallies, strict=False)
    ]


def _far_tests(pair: Pair, extremes: list[Extremes], tests: list[Test]) -> list[Test]:
    if not extremes:
        return []
    gaps = np.zeros(2)
    if pair.is_series:
        inflation = next(test.verdict.inflation for test in tests if test.probe.kind == "wildness")
        gaps = np.maximum(1 + (inflation - 1) / [side.share for side in pair.sides], _EPISODE)
    scores, known = list(map(far_rows.episodes, extremes, gaps)), far_rows.known_scores(extremes)
    totals = np.array([side.rows for side in pair.sides])
    cuts = {"apart": far_rows.lowest_leap(known), "far": known[1:]}
    return [_test(Probe(kind, np.zeros(0)), far_rows.tally_beyond(scores, cuts[kind], totals)) for kind in cuts]

"""Count the non-Gaussian directions: propose, refine, and test what is left.

Directions that are beyond doubt in the sample are taken one after another. Then the frame is refined, and a
calibrated test decides whether the rest holds one more.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.linalg import in_order, unit
from ngca_cli.numerics.significance import is_significant, shows_direction
from ngca_cli.numerics.subspace import candidates
from ngca_cli.numerics.subspace.all_rows import Settled, settle
from ngca_cli.numerics.subspace.candidates import Candidate
from ngca_cli.numerics.subspace.dependence import dependences
from ngca_cli.numerics.subspace.leading import Viewed, dithered
from ngca_cli.numerics.subspace.sample import Rest, Sample
from ngca_cli.options.rpca_options import RpcaOptions
from ngca_cli.progress import track

_CROWD = 10  # directions; a table with more is taken to be non-Gaussian everywhere
# Proposals are second chances beside the calibrated test, so each gets one part in so many of the false alarms.
_PEAK_PARTS, _PLAIN_PARTS, _STEERED_PARTS = 30, 12, 5
_STEERED_SEARCHES = 4  # the calibrated test cannot be steered, so these stand in for it
_ROWS_TO_SEARCH = 50  # a column; in fewer, a search misses light-tailed signals and a Gaussian rest proves little
_GLANCE_ROWS, _GLANCE_ROWS_A_COLUMN = 1000, 15  # about a third of the sample
_OVERWHELMING = 1e-6  # a p-value, too small to spend any false alarms
_EASY_ROWS = 100  # a column; in fewer, one search misses a light-tailed signal about one time in ten


@dataclass(frozen=True)
class Remainder:
    candidate: Candidate
    shared_tails: float | None


@dataclass(frozen=True)
class Count:
    frame: Floats
    p_values: list[float]  # of the step that found each direction
    settled: Settled | None  # None where the directions were too many to refine
    remainder: Remainder | None


@dataclass
class Search:
    data: Data
    options: RpcaOptions
    alpha: float  # the weight scale of the Φ that is reported
    sample: Sample
    errors: Sample | None  # of a series: its one-step prediction errors, which are independent
    hints: Floats  # directions worth a climb
    plain: Floats = field(init=False)
    glance: Sample | None = field(init=False)  # a part of the sample, for as long as that shows directions at once
    rng: np.random.Generator = field(init=False)

    def __post_init__(self) -> None:
        self.rng, size = self.data.rng(1), _GLANCE_ROWS + _GLANCE_ROWS_A_COLUMN * self.data.p
        is_long = len(self.sample.y) > 2 * size and not self.options.seek
        self.glance = self.sample.head(size) if is_long else None
        self.plain = self.hints[:0] if self.options.seek else candidates.plain_directions(self.data, self.sample)

    @property
    def asked(self) -> int:
        """The most directions to report."""
        return self.options.max_dim if self.options.dim is None else self.options.dim

    @property
    def has_few_rows(self) -> bool:
        return len(self.sample.y) < _ROWS_TO_SEARCH * self.data.p

    @cached_property
    def viewed(self) -> Viewed:
        spectrum, y = self.data.spectrum, self.sample.y
        to_columns = (spectrum.root / spectrum.scales[:, None] @ self.sample.from_table).T
        return Viewed(y, dithered(y, to_columns, self.data.rng(6)), to_columns)

    def _rest(self, sample: Sample, frame: Floats) -> Rest:
        return sample.rest(frame, keep_tails=self.options.seek == "outliers")

    def _hints(self, sample: Sample, frame: Floats, rest: Rest) -> Floats:
        if not len(frame):
            return self.hints
        return np.vstack([self.hints, rest.lifted(dependences(sample.scores(frame[-1:]).T, rest.y)[0])])

    def is_clear(self, candidate: Candidate) -> bool:
        parts = _STEERED_PARTS if self.options.seek else _PLAIN_PARTS if candidate.is_plain else _PEAK_PARTS
        return is_significant(candidate.p_value, self.options.level, parts)

    def propose(self, frame: Floats) -> Candidate:
        """On a series the rows come first; where their dependence leaves doubt, the prediction errors decide."""
        found, seek = [], self.options.seek
        for sample in filter(None, (self.glance, self.sample, self.errors)):
            rest = self._rest(sample, frame)
            hints = self._hints(sample, frame, rest)
            if seek:
                found.append(candidates.search_fully(rest, hints, self.rng, seek, _STEERED_SEARCHES))
            else:
                found.append(candidates.climb_quickly(rest, hints, self.plain))
            if sample is self.glance and found[-1].p_value > _OVERWHELMING:
                self.glance, found = None, []
            elif self.is_clear(found[-1]):
                break
        return min(found, key=lambda candidate: candidate.p_value)

    def test_rest(self, frame: Floats, settled: Settled | None = None) -> Remainder:
        """Whether the rest is Gaussian, but for shared tails; and, if the frame is `settled`, unrelated to it."""
        sample = self.errors or self.sample
        rest = self._rest(sample, frame)
        sums = rest.sums
        if settled and settled.profile.rest and not self.errors and rest.shared_tails is None:
            axes, sums = settled.axes[len(frame) :], settled.profile.rest
            rest = replace(rest, y=sample.along(axes), to_table=axes, from_table=axes.T)
        candidate = candidates.examine(rest, sums, self.rng, self.options.seek)
        if settled and len(frame) and not self.errors:
            z = sample.along(settled.axes[: len(frame)])
            candidate = candidates.with_dependence(candidate, z, rest)
        return Remainder(candidate, rest.shared_tails)

    def search_again(self, frame: Floats) -> Candidate:
        rest = self._rest(self.sample, frame)
        return candidates.search_fully(rest, self._hints(self.sample, frame, rest), self.rng, None)

    def extended(self, frame: Floats, candidate: Candidate) -> Floats:
        self.hints = np.vstack([self.hints[:2], candidate.runners_up])
        return in_order(np.vstack([unit(frame), candidate.direction]))


def count_directions(search: Search) -> Count:
    options, p = search.options, search.data.p
    asked = search.asked
    limit = min(p, asked if options.seek else max(asked, _CROWD) + 1)
    frame: Floats = np.zeros((0, p))
    p_values: list[float] = []
    plain: list[int] = []
    while True:
        doubtful = []
        for _ in track(range(len(frame), limit), "Searching", limit - len(frame)):
            proposal = search.propose(frame)
            if not search.is_clear(proposal):
                doubtful.append(proposal)
                break
            if proposal.is_plain and search.has_few_rows:
                plain.append(len(frame))
            frame, p_values = search.extended(frame, proposal), [*p_values, proposal.p_value]
        if len(frame) == limit and not options.seek:
            return Count(frame, p_values, None, None)
        settled = settle(search.data, search.sample, frame, search.alpha, plain)
        frame = settled.basis
        remainder = search.test_rest(frame, settled) if len(frame) < p else None
        following = _following(search, frame, remainder.candidate, doubtful) if remainder and doubtful else None
        if following is None:
            return Count(frame, p_values, settled, remainder)
        frame, p_values = search.extended(frame, following), [*p_values, following.p_value]


def _following(search: Search, frame: Floats, tested: Candidate, doubtful: list[Candidate]) -> Candidate | None:
    """One more direction, if the test shows one or the dimension asked for needs it."""
    options, (n, p) = search.options, search.sample.y.shape
    choices = [tested] if not options.seek or (options.seek == "outliers" and tested.is_one_row) else []
    if choices and shows_direction(tested.p_value, len(frame), options.level):
        return tested
    if not options.seek and n < _EASY_ROWS * p:
        doubtful = [*doubtful, search.search_again(frame)]
        if search.is_clear(doubtful[-1]):
            return doubtful[-1]
    return min(choices + doubtful, key=lambda one: one.p_value) if len(frame) < (options.dim or 0) else None

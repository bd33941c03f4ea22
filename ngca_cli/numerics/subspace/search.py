"""The default route to the non-Gaussian subspace: propose, climb, test, refine.

Directions that are beyond doubt in the sample are taken one after another. Then the frame is refined, and a
calibrated test on all rows decides whether the rest holds one more.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ngca_cli.numerics.blocks.rows import Block, Floats
from ngca_cli.numerics.blocks.sampling import Extremes
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.covariance.moments import whitened
from ngca_cli.numerics.linalg import complement, orthonormal, squared_norms, unit
from ngca_cli.numerics.normality import pursuit, sizes
from ngca_cli.numerics.normality.calibration import Null
from ngca_cli.numerics.normality.evidence import RowSums
from ngca_cli.numerics.significance import direction_rate
from ngca_cli.numerics.subspace.all_rows import Polished, Profile, full_axes, polish
from ngca_cli.numerics.subspace.candidates import Candidate, best_peak, examine, with_dependence
from ngca_cli.numerics.subspace.dependence import dependences
from ngca_cli.numerics.subspace.newton import Refined, held_out_error, information, refine
from ngca_cli.options.rpca_options import RpcaOptions
from ngca_cli.progress import track

_SAMPLE_SHARES = 0.02, 0.05  # of 1 − level, for the first direction and for later ones
_STEERED_SEARCHES = 4
_CLEARLY_MORE = 0.5  # in log information, which varies by about 0.2 between near-identical frames
_MOST_RIVALLED = 4  # directions; among more, one swap changes little


@dataclass(frozen=True)
class Subspace:
    """In the coordinates of `Data.whitener`."""

    basis: Floats  # orthonormal rows
    p_values: list[float]  # ascending; the k-th tests whether there are fewer than k directions
    remainder_p_value: float | None
    error: Callable[[], Floats]  # covariance of the basis's error along any one outside direction; can be costly
    converged: bool
    axes: Floats  # the orthonormal rows, a basis and then its complement, in which `profile` was taken
    profile: Profile


def _search_rows(data: Data) -> Floats:
    """The random sample. If it is far from white, wild rows hold the variance, and each gets its fair weight."""
    y = data.white_sample[: sizes.search_rows(data.p)]
    chance, variances = np.sqrt(data.p / len(y)), np.linalg.eigvalsh(y.T @ y / len(y))
    if len(y) == data.n or 0.8 * (1 - chance) ** 2 < variances[0] <= variances[-1] < 1.25 * (1 + chance) ** 2:
        return y
    far = data.projected(data.whitener).fold(lambda block: Extremes.of(block, squared_norms(block.values)))
    wild = far.rows.take(far.scores > len(y) / 10 + 3 * data.p)
    return np.vstack([y[~np.isin(data.sample.numbers[: len(y)], wild.numbers)], wild.values * np.sqrt(len(y) / data.n)])


@dataclass(frozen=True)
class Search:
    """One table's sample, whitened on its own, and the ways to work on it. Frames are in the table's coordinates."""

    data: Data
    y: Floats
    centre: Floats
    to_table: Floats  # takes directions from the sample's coordinates to the table's
    hints: Floats  # directions worth a climb, one a row
    alpha: float  # the weight scale of the Φ in the profile
    rng: np.random.Generator

    @classmethod
    def of(cls, data: Data, hints: Floats, alpha: float) -> "Search":
        rows = _search_rows(data)
        y, matrix = whitened(rows)
        return cls(data, y, rows.mean(axis=0), matrix, hints, alpha, data.rng(1))

    @property
    def is_whole(self) -> bool:
        return self.data.n <= sizes.search_rows(self.data.p)

    def _to_sample(self, frame: Floats) -> Floats:
        return unit(np.linalg.solve(self.to_table, frame.T).T)

    def propose(self, frame: Floats, seek: str | None) -> Candidate:
        """The best next direction in the sample, from more proposals than the calibrated test has."""
        frame = self._to_sample(frame)
        rest = complement(frame)
        y = (self.y @ rest.T).astype(np.float32)
        sums = RowSums.of(Block(np.arange(len(y)), y), by_column=False)
        edges = np.linalg.eigh(sums.phi.matrix)[1].T[[0, 1 % len(rest), -1, -2 % len(rest)]]
        dependent = dependences(self.y @ frame[-1:].T, y)[0]
        proposals = np.vstack([edges, sums.skew_vector, sums.extremes.rows.values[:4], self.hints @ rest.T, dependent])
        searches = [pursuit.search(y, proposals, self.rng, seek) for _ in range(_STEERED_SEARCHES if seek else 1)]
        found = best_peak(pursuit.Peaks.joined(searches, axis=1).best(1), Null(*y.shape))
        return Candidate(found.p_value, unit(found.direction @ rest @ self.to_table))

    def refine(self, frame: Floats) -> Refined | None:
        if not len(frame):
            return None
        refined = refine(self.y, self._to_sample(frame))
        frame = refined.frame @ self.to_table
        # The score knows its edges in the sample's own units, to better than those differ from the table's.
        score = replace(refined.score, scales=np.linalg.norm(frame, axis=1), offsets=frame @ self.centre)
        return replace(refined, frame=unit(frame), score=score)

    def _own_p_values(self, frame: Floats) -> list[float]:
        """A direction can come out of refinement far clearer than it went in. The search's null law bounds any."""
        starts = np.tile(self._to_sample(frame), (len(pursuit.FREQUENCIES), 1, 1))
        directions, contrasts = pursuit.climb(self.y, starts, 0)
        null = Null(*self.y.shape)
        return [
            best_peak(pursuit.Peaks(directions[:, [k]], contrasts[:, [k]]), null).p_value for k in range(len(frame))
        ]

    def settle(self, refined: Refined | None, p_values: list[float]) -> tuple[Subspace, Candidate | None]:
        """Finish the frame on all rows, and test what is left."""
        data = self.data
        frame = refined.frame if refined else np.zeros((0, data.p))
        d = len(frame)
        if refined and not self.is_whole:
            done = polish(data, refined, self.alpha)
        else:
            axes = full_axes(frame)
            error = (lambda: held_out_error(refined)) if refined else lambda: np.zeros((0, 0))
            done = Polished(
                frame, error, not refined or refined.converged, axes, Profile.along(data, axes, d, self.alpha)
            )
        candidate = None
        if done.profile.rest:
            sample = data.white_sample[: sizes.search_rows(data.p)] @ done.axes.T
            candidate = examine(done.profile.rest, sample[:, d:], self.rng)
            if d:
                candidate = with_dependence(candidate, sample[:, :d], whitened(sample[:, d:])[0])
            candidate = candidate.lifted(done.axes[d:])
        remainder = candidate.p_value if candidate else None
        p_values = list(map(min, sorted(p_values), sorted(self._own_p_values(done.frame)))) if d else []
        return Subspace(orthonormal(done.frame), p_values, remainder, *done[1:]), candidate

    def rival(self, refined: Refined) -> Refined | None:
        """Where more is non-Gaussian than fits, there is no one true subspace, and skew easily wins a greedy step.

        Nearly every real table has some skew, and clusters say more. So the last direction gives way to the
        best symmetric split, unless it holds clearly more information.
        """
        challenger = self.propose(refined.frame[:-1], "clusters")
        if challenger.p_value > 0.01 or abs(challenger.direction @ refined.frame[-1]) > 0.95:
            return None
        frame = np.vstack([refined.frame[:-1], challenger.direction])
        before, after = (self._to_sample(one) @ self.y.T for one in (refined.frame, frame))
        is_close = information(after) > information(before) - _CLEARLY_MORE
        return replace(refined, frame=frame, held_out=after) if is_close else None


def find_subspace(search: Search, options: RpcaOptions) -> Subspace:
    dim, max_dim, seek, level = options.dim, options.max_dim, options.seek, options.level
    p = search.data.p
    most = min(max_dim, p) if dim is None else dim
    frame, p_values = np.zeros((0, p)), []
    while True:
        doubtful = []
        for _ in track(range(len(frame), most), "Searching", most - len(frame)):
            proposal = search.propose(frame, seek)
            share = 0.2 if seek else _SAMPLE_SHARES[len(frame) > 0]
            if proposal.p_value > share * (1 - level):
                doubtful.append(proposal)
                break
            frame = np.vstack([frame, proposal.direction])
            p_values.append(proposal.p_value)
        refined = search.refine(frame)
        subspace, candidate = search.settle(refined, p_values)
        allowed = direction_rate(len(frame), level)
        if len(frame) == most or not candidate:
            is_crowded = candidate and candidate.p_value <= allowed and search.is_whole and not seek
            rival = search.rival(refined) if refined and is_crowded and 1 < most <= _MOST_RIVALLED else None
            return search.settle(rival, p_values)[0] if rival else subspace
        choices = [candidate] if not seek or (seek == "outliers" and candidate.is_one_row) else []
        if dim is None and all(option.p_value > allowed for option in choices):
            return subspace
        best = min(choices + doubtful, key=lambda option: option.p_value)
        frame = np.vstack([subspace.basis, best.direction])
        p_values.append(best.p_value)

"""Confidence intervals for medians, which assume only that the figures are independent.

Each figure lies below the true median as often as a coin shows heads. So the chance that the
k-th lowest and the k-th highest enclose it is binomial, whatever the shape of the noise.
"""

import enum
import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

# A scenario is judged twice at most, so the interval that is shown holds 95% of the time.
MISS_CHANCE = 0.05 / 2
FEWEST_FIGURES = math.ceil(math.log2(2 / MISS_CHANCE))


class Verdict(enum.Enum):
    """From best to worst."""

    MET = "met"
    CANNOT_TELL = "cannot tell"
    MISSED = "**missed**"


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=[*Verdict].index)


@dataclass(frozen=True)
class Interval:
    """An end that the figures cannot give is infinite."""

    middle: float
    low: float
    high: float

    def at_most(self, limit: float) -> Verdict:
        if self.high <= limit:
            return Verdict.MET
        return Verdict.MISSED if self.low > limit else Verdict.CANNOT_TELL

    def at_least(self, limit: float) -> Verdict:
        return Interval(-self.middle, -self.high, -self.low).at_most(-limit)

    def under(self, limit: float) -> Verdict:
        return self.at_most(math.nextafter(limit, -math.inf))


def rank_of_ends(count: int) -> int:
    """The largest k that keeps to MISS_CHANCE. 0 if even the whole range does not."""
    rank, ways_to_miss = 0, 2
    while ways_to_miss / 2**count <= MISS_CHANCE:
        rank += 1
        ways_to_miss += 2 * math.comb(count, rank)
    return rank


def of_median(figures: Sequence[float]) -> Interval:
    rank = rank_of_ends(len(figures))
    padded = [-math.inf, *sorted(figures), math.inf]
    return Interval(statistics.median(figures), padded[rank], padded[-1 - rank])


def of_difference(own: Sequence[float], other: Sequence[float]) -> Interval:
    """The figures pair up by round."""
    return of_median([a - b for a, b in zip(own, other, strict=True)])


def of_ratio(own: Sequence[float], other: Sequence[float]) -> Interval:
    """The figures pair up by round.

    Noise can take a cost to zero or below, and a ratio to that means nothing. Such a round is
    taken to lie beyond whichever end is sought, so it can only widen the interval.
    """
    ratios = [a / b for a, b in zip(own, other, strict=True) if b > 0]
    unknown = len(own) - len(ratios)
    return Interval(
        statistics.median(ratios) if ratios else math.nan,
        of_median(ratios + [-math.inf] * unknown).low,
        of_median(ratios + [math.inf] * unknown).high,
    )

"""The benchmark's statistics, verdicts and use of its time. Nothing here is timed."""

import itertools
import math
import random

import intervals
import pytest
import turns
from intervals import Interval, Verdict
from results import HEADING, Measure, Slowdown, show
from turns import Progress, Scenario

# Each has a median of 0.
NOISES = {
    "normal": lambda dice: dice.gauss(0, 1),
    "skewed": lambda dice: dice.expovariate(1) - math.log(2),
    "with outliers": lambda dice: dice.gauss(0, 1) * dice.choice([1, 1, 1, 100]),
}


def covers(interval, truth):
    return interval.low <= truth <= interval.high


def filled(measure, **figures):
    for who, values in figures.items():
        for value in values:
            measure.add(who, value)
    return measure


@pytest.mark.parametrize("count", range(1, 15))
def test_an_interval_is_the_narrowest_that_misses_rarely_enough(count):
    """Tries every way in which the figures can fall below and above the median."""
    rank = intervals.rank_of_ends(count)
    falls = [*itertools.product((-1, 1), repeat=count)]
    misses = sum(not covers(intervals.of_median(signs), 0) for signs in falls)
    narrower_misses = sum(min(signs.count(-1), signs.count(1)) <= rank for signs in falls)
    assert misses / len(falls) <= 0.025 < narrower_misses / len(falls)
    assert (rank > 0) == (count >= intervals.FEWEST_FIGURES)


def test_the_ranks_of_many_figures_agree_with_the_normal_approximation():
    for count in (100, 2000):
        expected = (count + 1 - 2.2414 * math.sqrt(count)) / 2
        assert abs(intervals.rank_of_ends(count) - expected) <= 1


@pytest.mark.parametrize("noise", NOISES.values(), ids=NOISES)
def test_a_ratio_is_covered_though_the_machine_drifts_and_the_peer_dips_below_zero(noise):
    dice, covered = random.Random(1), 0
    for _ in range(1000):
        speeds = [1 + round / 10 for round in range(30)]
        peer = [speed * dice.gauss(3, 2) for speed in speeds]
        own = [0.4 * cost + noise(dice) for cost in peer]
        covered += covers(intervals.of_ratio(own, peer), 0.4)
    assert covered >= 975


def test_rounds_with_no_ratio_count_against_both_ends():
    assert intervals.of_ratio([1] * 7, [4] * 7) == Interval(0.25, 0.25, 0.25)
    assert intervals.of_ratio([1] * 7, [4] * 6 + [-4]) == Interval(0.25, -math.inf, math.inf)
    assert intervals.of_ratio([1] * 7, [0] * 7).at_most(0.4) is Verdict.CANNOT_TELL


@pytest.mark.parametrize(
    ("limit", "at_most", "at_least", "under"),
    [
        (0.9, Verdict.MISSED, Verdict.MET, Verdict.MISSED),
        (1, Verdict.CANNOT_TELL, Verdict.MET, Verdict.MISSED),
        (2.5, Verdict.CANNOT_TELL, Verdict.CANNOT_TELL, Verdict.CANNOT_TELL),
        (3, Verdict.MET, Verdict.CANNOT_TELL, Verdict.CANNOT_TELL),
        (3.1, Verdict.MET, Verdict.MISSED, Verdict.MET),
    ],
)
def test_only_a_whole_interval_meets_or_misses(limit, at_most, at_least, under):
    interval = Interval(2, 1, 3)
    found = interval.at_most(limit), interval.at_least(limit), interval.under(limit)
    assert found == (at_most, at_least, under)


def test_a_row_pairs_figures_by_round():
    drift = [1, 2, 3, 4, 5, 6, 7]
    added = filled(
        Measure("A call, ns", 0.4, "peer"),
        weft=[30 * speed for speed in drift],
        peer=[100 * speed for speed in drift],
    )
    assert added.cells() == [
        "A call, ns",
        "120 (30 to 210)",
        "peer 400 (100 to 700)",
        "0.300 (0.300 to 0.300) of peer",
        "0.4 or less",
        "met",
    ]


def test_too_few_rounds_cannot_tell_however_clear_they_look():
    cells = filled(Measure("Memory", 100), weft=[1] * 6).cells()
    assert (cells[1], cells[-1]) == ("1.00 (?)", "cannot tell")


def test_ends_are_rounded_outwards():
    assert show(Interval(0.39, 0.3809, 0.4001)) == "0.390 (0.380 to 0.401)"


@pytest.mark.parametrize(
    ("weft", "rival", "verdict"),
    [
        ([2] * 7, [5] * 7, Verdict.MET),
        ([4] * 7, [5] * 7, Verdict.MISSED),
        ([2] * 7, [1] * 7, Verdict.MISSED),
        ([2] * 7, [5] * 6 + [1], Verdict.CANNOT_TELL),
        ([2] * 6 + [4], [1] * 7, Verdict.MISSED),
    ],
)
def test_a_slowdown_must_meet_its_limit_and_beat_its_rival(weft, rival, verdict):
    slower = filled(Slowdown("Slower", 3, rivals=("rival",)), weft=weft, rival=rival)
    assert slower.verdict() is verdict


def drawing(draw, limit=0):
    def scenario(_):
        measure = Measure("Drawn", limit)
        while True:
            measure.add("weft", draw())
            yield [measure]

    return Progress(Scenario("drawn", scenario), scenario(None))


def play(everyone, extra_rounds):
    left = itertools.count(extra_rounds, -1)
    turns.do_rounds(everyone)
    turns.spend_rest(everyone, lambda: next(left) > 0)


def test_the_time_that_is_left_goes_to_rows_that_cannot_tell():
    met, missed = drawing(lambda: -1), drawing(lambda: 1)
    near = drawing(itertools.cycle([-1, 1]).__next__)
    play([met, missed, near], 20)
    assert (met.done, missed.done, near.done) == (7, 7, 27)


def test_two_looks_together_are_wrong_under_one_time_in_twenty():
    """The truth is just at the target, so any clear verdict is luck."""
    dice, clear = random.Random(2), 0
    for _ in range(500):
        one = drawing(lambda: dice.gauss(0, 1))
        play([one], 10)
        clear += not one.is_undecided()
    assert 0 < clear <= 25


@pytest.mark.parametrize("error", [SystemExit("bench: lost some"), OSError("lost some")])
@pytest.mark.parametrize("good_rounds", [0, 3])
def test_a_failure_ends_only_its_own_scenario(error, good_rounds, capsys):
    figures = [-1] * good_rounds

    def draw():
        if not figures:
            raise error
        return figures.pop()

    broken, sound = drawing(draw), drawing(lambda: -1)
    play([broken, sound], 5)
    [failed], [met] = broken.rows(), sound.rows()
    assert failed.endswith(f"| **failed** in round {good_rounds + 1} |")
    assert ("-1.00" in failed) == bool(good_rounds)
    assert met.endswith("| met |")
    assert {line.count("|") for line in [*HEADING.splitlines(), failed, met]} == {7}
    assert "lost some" in capsys.readouterr().err

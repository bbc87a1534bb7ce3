"""Collects each round's figures, judges them, and makes the rows of the table."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import intervals
from intervals import Interval, Verdict

COLUMNS = ["Measure", "weft", "Others", "Compared", "Target", "Verdict"]


def table_line(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


HEADING = table_line(*COLUMNS) + "\n" + "|---" * len(COLUMNS) + "|"


def show(interval: Interval) -> str:
    """To three digits. The ends are rounded outwards, so that they agree with the verdict."""
    size = abs(interval.middle)
    digits = 0 if size >= 100 else 1 if size >= 10 else 2 if size >= 1 else 3
    middle = "?" if math.isnan(size) else f"{interval.middle:.{digits}f}"
    if math.isinf(interval.low) or math.isinf(interval.high):
        return f"{middle} (?)"
    scale = 10**digits
    low = math.floor(round(interval.low * scale, 6)) / scale
    high = math.ceil(round(interval.high * scale, 6)) / scale
    return f"{middle} ({low:.{digits}f} to {high:.{digits}f})"


def show_each(figures: Mapping[str, list[float]]) -> str:
    return ", ".join(
        f"{name} {show(intervals.of_median(figures[name]))}" for name in sorted(figures)
    )


@dataclass
class Measure:
    """A row. With a `peer`, weft's figure is judged as a share of that one's in the same round.

    The `limit` is the most that meets the target, or with `at_least` the least.
    """

    title: str
    limit: float | None = None
    peer: str | None = None
    at_least: bool = False
    figures: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    parts: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))  # of weft's

    def add(self, who: str, value: float) -> None:
        """Once for each run of a tracer. The intervals take the figures to be independent."""
        self.figures[who].append(value)

    def judged(self) -> Interval:
        if self.peer:
            return intervals.of_ratio(self.figures["weft"], self.figures[self.peer])
        return intervals.of_median(self.figures["weft"])

    def verdict(self) -> Verdict | None:
        if self.limit is None:
            return None
        judged = self.judged()
        return judged.at_least(self.limit) if self.at_least else judged.at_most(self.limit)

    def comparison(self) -> str:
        return f"{show(self.judged())} of {self.peer}" if self.peer else ""

    def target(self) -> str:
        if self.limit is None:
            return ""
        return f"{self.limit:g} or {'more' if self.at_least else 'less'}"

    def cells(self) -> list[str]:
        own = show(intervals.of_median(self.figures["weft"]))
        others = {who: values for who, values in self.figures.items() if who != "weft"}
        verdict = self.verdict()
        return [
            self.title,
            f"{own}: {show_each(self.parts)}" if self.parts else own,
            show_each(others),
            self.comparison(),
            self.target(),
            verdict.value if verdict else "",
        ]


@dataclass
class Slowdown(Measure):
    """weft must slow the job less than each rival does, and keep to the limit if there is one."""

    rivals: tuple[str, ...] = ("Perfetto", "perf")

    def lag_behind(self, rival: str) -> Interval:
        return intervals.of_difference(self.figures["weft"], self.figures[rival])

    def verdict(self) -> Verdict:
        verdicts = [self.lag_behind(rival).under(0) for rival in self.rivals]
        return intervals.worst([super().verdict() or Verdict.MET, *verdicts])

    def comparison(self) -> str:
        return ", ".join(f"weft − {rival} {show(self.lag_behind(rival))}" for rival in self.rivals)

    def target(self) -> str:
        rivals = "under " + " and ".join(self.rivals)
        return rivals if self.limit is None else f"{super().target()}, and {rivals}"


# A scenario is a generator that does one round for each step, and yields its rows.
Rounds = Iterator[list[Measure]]

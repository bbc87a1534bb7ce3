"""Collects each round's figures, and prints medians with their spread."""

import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field


def summary(values: list[float]) -> str:
    """The median, and the quartiles."""
    low, middle, high = statistics.quantiles(
        values * 2 if len(values) < 2 else values, method="inclusive"
    )
    digits = 0 if abs(middle) >= 100 else 1 if abs(middle) >= 10 else 2
    return f"{middle:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


@dataclass
class Measure:
    """With a `peer`, weft's figure is judged as a share of that one's in the same round.

    The `limit` is the most that meets the target, or with `at_least` the least.
    """

    title: str
    limit: float
    peer: str | None = None
    at_least: bool = False
    figures: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    def add(self, who: str, value: float) -> None:
        self.figures[who].append(value)

    def row(self) -> str:
        own = self.figures["weft"]
        judged = (
            [a / b for a, b in zip(own, self.figures[self.peer], strict=True)] if self.peer else own
        )
        others = ", ".join(
            f"{who} {summary(values)}"
            for who, values in sorted(self.figures.items())
            if who != "weft"
        )
        ratio = f"{summary(judged)} of {self.peer}" if self.peer else ""
        middle = statistics.median(judged)
        is_met = middle >= self.limit if self.at_least else middle <= self.limit
        verdict = "met" if is_met else "**missed**"
        return (
            f"| {self.title} | {summary(own)} | {others} | {ratio} | {self.limit:g} | {verdict} |"
        )


@dataclass
class Slowdown(Measure):
    """weft must slow the job less than each peer, and less than the limit."""

    def row(self) -> str:
        peers = {who: values for who, values in self.figures.items() if who != "weft"}
        least = min(self.limit, *(statistics.median(peers[who]) for who in ("Perfetto", "perf")))
        others = ", ".join(f"{who} {summary(values)}" for who, values in sorted(peers.items()))
        target = "under both peers" + (f", and {self.limit:g}" if self.limit < 100 else "")
        verdict = "met" if statistics.median(self.figures["weft"]) < least else "**missed**"
        return f"| {self.title} | {summary(self.figures['weft'])} | {others} | | {target} | {verdict} |"


# A scenario is a generator that does one round for each step, and yields its rows.
Rounds = Iterator[list[Measure]]
HEADING = "| Measure | weft | Others | Ratio | At most | |\n|---|---|---|---|---|---|"

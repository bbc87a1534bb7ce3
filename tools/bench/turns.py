"""Decides which scenario does a round next. Taking turns spreads each over the whole run."""

import copy
import signal
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from intervals import FEWEST_FIGURES, Verdict
from results import COLUMNS, Measure, Rounds, table_line

LONGEST_ROUND_SECONDS = 900  # a first round may install PyTorch


@dataclass(frozen=True)
class Scenario:
    name: str  # several may share one
    play: Callable[[Path], Rounds]
    first_rounds: int = FEWEST_FIGURES  # before it is first judged
    weight: float = 1  # its share of the time that is left, if it cannot tell by then


def give_up(*_: object) -> None:
    raise SystemExit(f"bench: a round took over {LONGEST_ROUND_SECONDS} s")


@dataclass
class Progress:
    scenario: Scenario
    rounds: Rounds
    measures: list[Measure] = field(default_factory=list)
    done: int = 0
    seconds: float = 0
    has_failed: bool = False

    def do_round(self) -> None:
        """A failure ends only this scenario. The copy keeps a broken round out of its rows."""
        start = time.monotonic()
        signal.signal(signal.SIGALRM, give_up)
        signal.alarm(LONGEST_ROUND_SECONDS)
        try:
            self.measures = copy.deepcopy(next(self.rounds))
            self.done += 1
            took = time.monotonic() - start
            print(f"{self.label()}: round {self.done} took {took:.1f} s", file=sys.stderr)
        except SystemExit as refusal:
            self.fail(str(refusal))
        except Exception:
            self.fail(traceback.format_exc())
        finally:
            signal.alarm(0)
            self.seconds += time.monotonic() - start

    def fail(self, reason: str) -> None:
        self.has_failed = True
        print(f"{self.label()} failed in round {self.done + 1}:\n{reason}", file=sys.stderr)

    def label(self) -> str:
        return self.scenario.play.__name__

    def is_undecided(self) -> bool:
        return any(measure.verdict() is Verdict.CANNOT_TELL for measure in self.measures)

    def rows(self) -> list[str]:
        """After a failure they keep the figures of the rounds before it, and lose the verdict."""
        rows = [measure.cells() for measure in self.measures]
        if self.has_failed:
            rows = rows or [[f"`{self.label()}`", *[""] * (len(COLUMNS) - 1)]]
            rows = [[*cells[:-1], f"**failed** in round {self.done + 1}"] for cells in rows]
        return [table_line(*cells) for cells in rows]


def do_rounds(everyone: Sequence[Progress], rounds: int | None = None) -> None:
    """That many of each, or else its own `first_rounds`."""

    def share_done(one: Progress) -> float:
        return one.done / (rounds or one.scenario.first_rounds)

    while waiting := [one for one in everyone if not one.has_failed and share_done(one) < 1]:
        min(waiting, key=share_done).do_round()


def spend_rest(everyone: Sequence[Progress], has_time: Callable[[], bool]) -> None:
    """Gives the time to those that cannot tell yet.

    They are not judged again until it is up. Stopping at the first clear interval would find
    one by chance sooner or later.
    """
    undecided = [one for one in everyone if not one.has_failed and one.is_undecided()]
    seconds_before = {id(one): one.seconds for one in undecided}

    def share_had(one: Progress) -> float:
        return (one.seconds - seconds_before[id(one)]) / one.scenario.weight

    while has_time() and (waiting := [one for one in undecided if not one.has_failed]):
        min(waiting, key=share_had).do_round()

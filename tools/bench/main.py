"""Runs the scenarios, and prints the table of docs/performance.md."""

import argparse
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

import call_scenarios
import checks
import event_scenarios
import job_scenarios
import kernel_scenarios
import large_host_scenarios
import reading_scenarios
import results
import stack_scenarios
import turns
from intervals import FEWEST_FIGURES
from turns import Progress, Scenario

RECORDERS = ["traced", "traced_probes", "perfetto", "perf", "redis-benchmark", "strace"]
WITHOUT_RECORDERS = {"report", "why", "many_files", "python", "torch", "large_host", "kernel"}
ALL_MINUTES, MINUTES_FOR_A_NAME = 33, 3
# In the order of the table.
SCENARIOS = [
    Scenario("syscalls", event_scenarios.syscalls, first_rounds=13, weight=3),
    Scenario("syscalls", event_scenarios.syscall_costs),
    Scenario("reads", event_scenarios.reads),
    Scenario("reads", event_scenarios.read_costs),
    Scenario("switches", event_scenarios.switches, first_rounds=13, weight=4),
    Scenario("switches", event_scenarios.switch_costs, weight=2),
    Scenario("stack_switches", event_scenarios.stack_switches),
    Scenario("python", stack_scenarios.python),
    Scenario("python", stack_scenarios.py_spy),
    Scenario("torch", stack_scenarios.torch),
    Scenario("untraced", event_scenarios.untraced),
    Scenario("functions", event_scenarios.functions),
    Scenario("functions", event_scenarios.copying_functions),
    Scenario("kernel", kernel_scenarios.kernel),
    Scenario("sleepers", job_scenarios.sleepers),
    Scenario("startup", job_scenarios.startup),
    Scenario("redis", job_scenarios.redis_waits, weight=4),
    Scenario("redis", job_scenarios.redis_syscalls),
    Scenario("redis", job_scenarios.redis_node),
    Scenario("build", job_scenarios.build, weight=0.5),
    Scenario("large_host", large_host_scenarios.large_host),
    Scenario("report", reading_scenarios.report),
    Scenario("why", reading_scenarios.why),
    Scenario("printing", call_scenarios.printing),
    Scenario("many_files", call_scenarios.many_files),
]


def parse_options() -> argparse.Namespace:
    names = [*dict.fromkeys(scenario.name for scenario in SCENARIOS)]
    parser = argparse.ArgumentParser(prog="make bench BENCH=", description=__doc__)
    effort = parser.add_mutually_exclusive_group()
    effort.add_argument(
        "--rounds", type=int, help=f"do exactly this many; an interval needs {FEWEST_FIGURES}"
    )
    effort.add_argument(
        "--minutes",
        type=float,
        help="rows that cannot tell get more rounds until the run has taken this long "
        f"(default: {ALL_MINUTES}, or {MINUTES_FOR_A_NAME} for each name)",
    )
    parser.add_argument("names", nargs="*", help=", ".join(names))
    options = parser.parse_args()
    if unknown := set(options.names) - set(names):
        parser.error(f"there is no scenario {unknown.pop()}")
    if options.rounds is not None and options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    if options.minutes is None:
        options.minutes = min(MINUTES_FOR_A_NAME * len(options.names) or ALL_MINUTES, ALL_MINUTES)
    options.names = options.names or names
    return options


def play(everyone: list[Progress], options: argparse.Namespace) -> None:
    end: float = time.monotonic() + 60 * options.minutes
    turns.do_rounds(everyone, options.rounds)
    if not options.rounds:
        turns.spend_rest(everyone, lambda: time.monotonic() < end)


def main() -> None:
    options = parse_options()
    needed = [checks.JUDGE, *([] if set(options.names) <= WITHOUT_RECORDERS else RECORDERS)]
    if missing := [name for name in needed if not shutil.which(name)]:
        sys.exit(f"bench: {', '.join(missing)} must be on PATH; see docs/performance.md")
    # SIGINT stops the tracers, and a background job would pass it on as ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="weft-bench-", dir="/var/tmp") as top:
        everyone = [
            Progress(scenario, scenario.play(Path(tempfile.mkdtemp(dir=top))))
            for scenario in SCENARIOS
            if scenario.name in options.names
        ]
        try:
            play(everyone, options)
        except KeyboardInterrupt:
            sys.exit("bench: interrupted, so the table has only the rounds that were done")
        finally:
            print(results.HEADING, *(row for one in everyone for row in one.rows()), sep="\n")
    if failed := [one.label() for one in everyone if one.has_failed]:
        sys.exit(f"bench: failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()

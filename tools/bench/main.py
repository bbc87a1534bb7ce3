"""Runs the scenarios, and prints the table of docs/performance.md."""

import argparse
import itertools
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import call_scenarios
import checks
import large_host_scenarios
import reading_scenarios
import results
import scenarios
import stack_scenarios

RECORDERS = ["traced", "traced_probes", "perfetto", "perf", "redis-benchmark", "strace"]
WITHOUT_RECORDERS = {"report", "why", "many_files", "python", "torch"}
SCENARIOS = {
    one.__name__: one
    for one in (
        scenarios.syscalls,
        call_scenarios.reads,
        scenarios.switches,
        stack_scenarios.stack_switches,
        stack_scenarios.python,
        stack_scenarios.torch,
        scenarios.untraced,
        scenarios.functions,
        scenarios.startup,
        scenarios.redis,
        scenarios.build,
        large_host_scenarios.large_host,
        reading_scenarios.report,
        reading_scenarios.why,
        call_scenarios.printing,
        call_scenarios.many_files,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench BENCH=", description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("names", nargs="*", help=", ".join(SCENARIOS))
    options = parser.parse_args()
    if unknown := set(options.names) - set(SCENARIOS):
        parser.error(f"there is no scenario {unknown.pop()}")
    is_alone = options.names and set(options.names) <= WITHOUT_RECORDERS
    needed = [checks.JUDGE] if is_alone else [checks.JUDGE, *RECORDERS]
    if missing := [name for name in needed if not shutil.which(name)]:
        sys.exit(f"bench: {', '.join(missing)} must be on PATH; see docs/performance.md")
    # SIGINT stops the tracers, and a background job would pass it on as ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    print(results.HEADING, flush=True)
    for name in options.names or SCENARIOS:
        with tempfile.TemporaryDirectory(prefix="weft-bench-", dir="/var/tmp") as folder:
            *_, measures = itertools.islice(SCENARIOS[name](Path(folder)), options.rounds)
        print("\n".join(measure.row() for measure in measures), flush=True)


if __name__ == "__main__":
    main()

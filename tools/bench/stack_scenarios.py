"""What --stacks costs."""

import re
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import checks
import python_job
from results import Measure, Rounds
from scenarios import (
    JOB_CPU,
    SHORT_ROUND_TRIPS,
    SHORT_RUNS,
    TRACER_CPU,
    Run,
    ask_for_time,
    in_any_order,
    run_loop,
    running,
    traced,
)
from tracers import SAMPLE_HZ, WEFT, Request, installed, spawn, wait_until

ATTACHES = 12  # in a round, since what they must show is smaller than their noise


def stack_switches(folder: Path) -> Rounds:
    added = Measure("Added to a context switch with `--stacks`, ns", 1.0, "Perfetto")
    while True:
        times: dict[str, list[float]] = {who: [] for who in ("no tracer", "weft", "Perfetto")}
        for _ in range(SHORT_RUNS):
            for who in in_any_order([*times]):
                run = run_loop(who, folder, "ping-pong", SHORT_ROUND_TRIPS, stacks=True)
                times[who].append(run.added / 2)
        for who, runs in times.items():
            added.add(who, statistics.median(runs))
        yield [added]


def least_samples(stretch_seconds: float) -> int:
    return int(0.75 * SAMPLE_HZ * python_job.STRETCHES * stretch_seconds)


def percent_slower(pairs: Iterable[tuple[float, float]]) -> float:
    return statistics.median(100 * (took / untraced - 1) for took, untraced in pairs)


def python(folder: Path) -> Rounds:
    slower = Measure("A CPU-bound Python job with `--stacks`, % slower", 2)
    at_first = Measure("The same in the first 250 ms, while weft reads symbols", 2)
    beside = Measure("The same, beside `py-spy record --native`", 1, "py-spy")
    function = python_job.add_up_orders.__name__
    query = checks.samples_in(function)
    with running(["/usr/bin/python3", python_job.__file__], JOB_CPU) as job:
        request = Request(folder, job.pid, cpu=TRACER_CPU, stacks_with=function)
        while True:
            runs: dict[str, list[Run]] = defaultdict(list)
            # py-spy's cost is far above the noise, and makes its runs long.
            for who in in_any_order(["no tracer", "floor", "weft"] * ATTACHES + ["py-spy"]):
                runs[who].append(
                    traced(who, request, lambda: ask_for_time(job), query, least_samples, passes=2)
                )
            for who in ("no tracer", "floor", "weft"):
                slower.add(who, percent_slower((run.traced, run.untraced) for run in runs[who]))
                at_first.add(who, percent_slower((run.first, run.untraced) for run in runs[who]))
            for who in ("weft", "py-spy"):
                beside.add(who, percent_slower((run.traced, run.untraced) for run in runs[who]))
            yield [slower, beside, at_first]


def peak_mib(pid: int) -> float:
    """Of the process alone, where `time` would give its largest child's. 0 once it has exited."""
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(peak[1]) / 1024 if peak else 0


def torch(folder: Path) -> Rounds:
    late = Measure("`import torch` with `--stacks`: its end to a complete file, s", 1)
    memory = Measure("The recorder's peak memory for that, MiB", 200)
    trace, pid_file = folder / "trace", folder / "pid"
    script = '"$0" -c "import torch" && date +%s.%N'
    command = ["sh", "-c", script, str(installed("torch") / "bin/python")]
    options = ["--stacks", "--user", "root", "-o", trace, "--pid-file", pid_file]
    subprocess.run(command, check=True, capture_output=True)
    while True:
        weft, peak = spawn([WEFT, "record", *options, "--", *command]), 0.0
        wait_until(pid_file.exists, "weft")
        while pid_file.exists() and weft.poll() is None:
            peak = max(peak, peak_mib(weft.pid))
            time.sleep(0.005)
        completed = time.time()
        ended, said = weft.communicate()
        if weft.returncode:
            raise SystemExit(f"bench: {said}")
        held, lost = checks.ask(trace, checks.samples_in("_find_and_load"), checks.LOSS)
        if held < SAMPLE_HZ / 4 or lost:
            raise SystemExit(f"bench: weft has {held} samples of imports, or lost some\n{said}")
        late.add("weft", completed - float(ended))
        memory.add("weft", peak)
        yield [late, memory]

"""What --stacks costs."""

import contextlib
import re
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import checks
import python_job
from checks import Evidence
from results import Measure, Rounds
from timing import JOB_CPU, TRACER_CPU, Job, Pass, ask_for_times, line_ups, running, traced
from tracers import SAMPLE_HZ, WEFT, Request, cpu_ns_of, installed, spawn, wait_until


@contextlib.contextmanager
def started_python(folder: Path) -> Iterator[Job]:
    function = python_job.add_up_orders.__name__
    with running(["/usr/bin/python3", python_job.__file__], JOB_CPU) as python:

        def run() -> Pass:
            before = cpu_ns_of(python.pid)
            [seconds] = ask_for_times(python)
            return Pass(seconds, int(0.75 * SAMPLE_HZ * (cpu_ns_of(python.pid) - before) / 1e9))

        request = Request(folder, python.pid, cpu=TRACER_CPU, stacks_with=function)
        yield Job(request, run, Evidence(checks.samples_in(function)))


def percents_slower(who: str, job: Job) -> list[float]:
    """In the first pass and in the second."""
    run = traced(who, job)
    return [100 * (seconds / run.untraced - 1) for seconds in run.traced]


def python(folder: Path) -> Rounds:
    slower = Measure("A CPU-bound Python job with `--stacks`, % slower", 2)
    at_first = Measure("The same in the first 250 ms, while weft reads symbols", 2)
    for line_up in line_ups(["weft"], ["no tracer", "floor"]):
        with started_python(folder) as job:
            for who in line_up:
                first, second = percents_slower(who, job)
                at_first.add(who, first)
                slower.add(who, second)
        yield [slower, at_first]


def py_spy(folder: Path) -> Rounds:
    """Its cost is far above the noise, and makes its runs long."""
    slower = Measure("The same job, beside `py-spy record --native`", 1, "py-spy")
    for line_up in line_ups(["weft", "py-spy"]):
        with started_python(folder) as job:
            for who in line_up:
                slower.add(who, traced(who, job, passes=1).percent_slower)
        yield [slower]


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

"""What is measured. Each scenario is a generator that does one round for each step."""

import contextlib
import itertools
import os
import random
import shutil
import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import checks
from results import Measure, Rounds, Slowdown
from tracers import (
    BUILD,
    ROOT,
    SCHED,
    SYSCALLS,
    WEFT,
    Cost,
    Floor,
    Perf,
    Perfetto,
    PySpy,
    Request,
    Tracer,
    Weft,
    spawn,
)

TRACERS = {"no tracer": Tracer, "floor": Floor, "weft": Weft, "Perfetto": Perfetto, "perf": Perf}
PROFILERS = {"py-spy": PySpy}
TRACER_CPU, JOB_CPU = sorted(os.sched_getaffinity(0))[:2]
CALLS, ROUND_TRIPS, PROBED_CALLS, REQUESTS = 1_000_000, 200_000, 40_000, 60_000
# The machine's speed drifts by as much as a tracer adds to a switch, and less within a short run.
SHORT_RUNS, SHORT_ROUND_TRIPS = 8, 20_000
BUILDS = 4  # in a round, since what they must show is smaller than their noise


def in_any_order(names: Sequence[str]) -> list[str]:
    return random.sample(names, len(names))


@contextlib.contextmanager
def running(words: Sequence[object], cpu: int | None = None) -> Iterator["subprocess.Popen[str]"]:
    process = spawn(words, cpu)
    try:
        yield process
    finally:
        process.kill()
        process.communicate()


@dataclass
class Run:
    traced: float
    untraced: float
    cost: Cost
    first: float  # of the traced passes; `traced` is the last

    @property
    def added(self) -> float:
        return self.traced - self.untraced


def traced(
    who: str,
    request: Request,
    job: Callable[[], float],
    query: str,
    least: int | Callable[[float], int],
    passes: int = 1,
) -> Run:
    """A machine's speed drifts, so the job is also timed just before and just after.

    The query must count `least` events, which may depend on the job's traced time.
    """
    before = job()
    with contextlib.closing((TRACERS | PROFILERS)[who](request)) as tracer:
        tracer.start()
        if isinstance(tracer, Weft) and tracer.hooks_syscalls() != request.has_syscalls:
            raise SystemExit("bench: weft must hook syscalls only when they are recorded")
        times = [job() for _ in range(passes)]
        cost = tracer.stop()
    after = job()
    checks.require(tracer, cost, query, least(sum(times)) if callable(least) else least)
    return Run(times[-1], (before + after) / 2, cost, times[0])


def ask_for_time(job: "subprocess.Popen[str]") -> float:
    """The job does its work once for each line, and times itself."""
    assert job.stdin and job.stdout
    job.stdin.write("\n")
    job.stdin.flush()
    return float(job.stdout.readline())


def run_loop(
    who: str, folder: Path, mode: str, count: int, pid: int | None = None, stacks: bool = False
) -> Run:
    """Nanoseconds for each pass. With `pid`, that is traced and the loop is not."""
    program = Path(shutil.copy(BUILD / "tools/bench/loop", folder))
    with running([program, mode, count], JOB_CPU) as loop:
        request = Request(folder, pid or loop.pid, cpu=TRACER_CPU)
        query, least = checks.slices("sys_getppid"), 0 if pid else count
        if mode == "ping-pong":
            request.pid, query, least = None, checks.switches_to("loop"), 2 * count - 2
            if stacks:
                request.pid, request.pid_syscalls, request.stacks_with = loop.pid, False, "main"
        elif mode == "read":
            query = checks.slices("sys_read")
        elif mode != "getppid":
            request.function, query = (program, mode), checks.slices(mode)
        return traced(who, request, lambda: ask_for_time(loop) / count, query, least)


def syscalls(folder: Path) -> Rounds:
    added = Measure("Added to a syscall, ns", 0.5, "Perfetto")
    cpu = Measure("Collector CPU for a million syscalls, ms", 0.2, "Perfetto")
    size = Measure("File bytes for a syscall", 0.8, "Perfetto")
    stop = Measure("Stop to a complete file, ms", 0.2, "Perfetto")
    memory = Measure("Memory besides the ring buffers, MiB", 48)
    while True:
        for who in in_any_order([*TRACERS]):
            run = run_loop(who, folder, "getppid", CALLS)
            added.add(who, run.added)
            if run.cost.file_bytes:
                cpu.add(who, run.cost.cpu_ns / CALLS)
                size.add(who, run.cost.file_bytes / CALLS)
                stop.add(who, run.cost.stop_ns / 1e6)
            if who == "weft":
                memory.add(who, run.cost.memory_bytes / 2**20)
        yield [added, cpu, size, stop, memory]


def untraced(folder: Path) -> Rounds:
    added = Measure("Added to an untraced process's syscall, ns", 1.2, "floor")
    with running(["sleep", "infinity"]) as idle:
        while True:
            for who in in_any_order([*TRACERS]):
                added.add(who, run_loop(who, folder, "getppid", 2 * CALLS, idle.pid).added)
            yield [added]


def switches(folder: Path) -> Rounds:
    added = Measure("Added to a context switch, ns", 0.6, "Perfetto")
    cpu = Measure("Collector CPU for a million switches, ms", 0.2, "Perfetto")
    size = Measure("File bytes for a switch and its wake-up", 1.25, "Perfetto")
    while True:
        times: dict[str, list[float]] = {who: [] for who in TRACERS}
        for who in in_any_order(["weft", "Perfetto", "perf"]):
            run = run_loop(who, folder, "ping-pong", ROUND_TRIPS)
            times[who].append(run.added / 2)
            cpu.add(who, run.cost.cpu_ns / 2 / ROUND_TRIPS)
            size.add(who, run.cost.file_bytes / 2 / ROUND_TRIPS)
        for _ in range(SHORT_RUNS):
            for who in in_any_order(["no tracer", "floor", "weft", "Perfetto"]):
                times[who].append(run_loop(who, folder, "ping-pong", SHORT_ROUND_TRIPS).added / 2)
        for who, runs in times.items():
            added.add(who, statistics.median(runs))
        yield [added, cpu, size]


def functions(folder: Path) -> Rounds:
    measures = {
        "leaf": Measure("Added to a probed function that makes no calls, ns", 1.1, "floor"),
        "caller": Measure("The same, if it calls another in its file", 1.1, "floor"),
        "library_user": Measure("The same, if it calls a library", 1.1, "floor"),
    }
    while True:
        for mode, added in measures.items():
            for who in in_any_order(["floor", "weft"]):
                added.add(who, run_loop(who, folder, mode, PROBED_CALLS).added)
        yield [*measures.values()]


def seconds_of(*words: object) -> float:
    start = time.monotonic()
    subprocess.run([str(word) for word in words], check=True, capture_output=True)
    return time.monotonic() - start


def startup(folder: Path) -> Rounds:
    took = Measure("A whole run around `true`, ms", 0.25, "perf")
    commands = {
        "weft": [str(WEFT), "record"],
        "perf": ["perf", "record", "-e", ",".join(SCHED + SYSCALLS)],
    }
    while True:
        for who in in_any_order([*commands]):
            took.add(who, 1000 * seconds_of(*commands[who], "-o", folder / "trace", "--", "true"))
        yield [took]


def slowdowns(
    measure: Measure, request: Request, job: Callable[[], float], query: str, least: int
) -> Rounds:
    while True:
        for who in in_any_order([*TRACERS]):
            run = traced(who, request, job, query, least)
            measure.add(who, 100 * run.added / run.untraced)
        yield [measure]


def redis(folder: Path) -> Rounds:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    client = [
        "taskset",
        "-c",
        TRACER_CPU,
        "redis-benchmark",
        "-h",
        "127.0.0.1",
        "-p",
        port,
        "-t",
        "set",
        "-q",
    ]
    # The server is this program under another name; its own package would start a service.
    program = shutil.copy("/usr/bin/redis-check-rdb", folder / "redis-server")
    with running([program, "--bind", "127.0.0.1", "--port", port, "--save", ""], JOB_CPU) as server:
        assert server.stdout and any("Ready to accept" in line for line in server.stdout)
        requests = {
            "the server's": Request(folder, server.pid),
            "the whole node's": Request(folder, node_syscalls=True),
        }
        rounds = [
            slowdowns(
                Slowdown(f"redis-benchmark, with {whose} syscalls, % slower", 100),
                request,
                lambda: seconds_of(*client, "-n", REQUESTS),
                checks.slices("sys_write"),
                REQUESTS,
            )
            for whose, request in requests.items()
        ]
        for server_only, whole_node in zip(*rounds, strict=True):
            yield server_only + whole_node


def build(folder: Path) -> Rounds:
    sources = sorted(ROOT.glob("user/live/stitch/*.c"))
    flags = f"CFLAGS=-O2 -D_GNU_SOURCE -I{ROOT}/user -I{ROOT}/bpf -I{ROOT}/include"
    make = [
        "taskset",
        "-c",
        f"{TRACER_CPU},{JOB_CPU}",
        "make",
        "-B",
        "-j2",
        "-C",
        folder,
        f"VPATH={sources[0].parent}",
        flags,
    ]
    runs = slowdowns(
        Slowdown("A parallel C build, the whole node, % slower", 2),
        Request(folder),
        lambda: seconds_of(*make, *(f"{source.stem}.o" for source in sources)),
        checks.switches_to("cc1"),
        len(sources),
    )
    yield from itertools.islice(runs, BUILDS - 1, None, BUILDS)

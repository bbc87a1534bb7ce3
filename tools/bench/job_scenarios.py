"""What a recording costs whole jobs: the shortest, an idle one, a server and a build."""

import contextlib
import re
import shutil
import socket
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import checks
from checks import Evidence
from loops import LOOP
from results import Measure, Rounds, Slowdown
from timing import (
    JOB_CPU,
    TRACER_CPU,
    TRACERS,
    Job,
    Pass,
    ask_for_times,
    attached,
    line_ups,
    running,
    seconds_of,
    traced,
)
from tracers import ROOT, SCHED, SYSCALLS, WEFT, Cost, Request, Weft

SLEEPERS = 2_000
SETTLING_SECONDS, SLEEPING_SECONDS = 1, 3
REQUESTS = 15_000  # in a pass
SOURCES = 10  # in a build


def time_true(who: str, request: Request) -> float:
    trace = Weft(request).output
    trace.unlink(missing_ok=True)
    if who == "weft":
        seconds = seconds_of(WEFT, "record", "-o", trace, "--", "true")
        checks.require(Weft(request), Cost(), Evidence(checks.slices("sys_exit_group")), 1)
        return seconds
    if who == "perf":
        events = ",".join(SCHED + SYSCALLS)
        return seconds_of("perf", "record", "-e", events, "-o", trace, "--", "true")
    start = time.monotonic()
    with attached(who, request):
        seconds_of("true")
    return time.monotonic() - start


def startup(folder: Path) -> Rounds:
    took = Measure("A whole run around `true`, ms", 150)
    for line_up in line_ups(["weft"], ["no tracer", "floor", "perf"]):
        for who in line_up:
            took.add(who, 1000 * time_true(who, Request(folder, node_syscalls=True)))
        yield [took]


def sleepers(folder: Path) -> Rounds:
    """Nothing happens and only CPU time counts, so the tracers can all watch at once."""
    cpu = Measure(f"Collector CPU for {SLEEPERS:,} sleeping processes, % of a core", 2)
    program = Path(shutil.copy(LOOP, folder / "weft-sleeper"))
    evidence = Evidence(checks.processes_named(program.name))
    counts = {"weft": SLEEPERS, "weft on one process": 1, "Perfetto": SLEEPERS, "perf": SLEEPERS}
    while True:
        with contextlib.ExitStack() as stack:
            parents = {
                count: stack.enter_context(running([program, "sleepers", count]))
                for count in (SLEEPERS, 1)
            }
            tracers = {}
            for number, (name, count) in enumerate(counts.items()):
                # Perfetto follows no children of a pid, so it takes the node's switches.
                pid = None if name == "Perfetto" else parents[count].pid
                request = Request(folder / str(number), pid)
                request.folder.mkdir(exist_ok=True)
                tracers[name] = stack.enter_context(attached(name.split()[0], request))
            for parent in parents.values():
                ask_for_times(parent)
            time.sleep(SETTLING_SECONDS)
            start, before = time.monotonic_ns(), [one.cpu_ns() for one in tracers.values()]
            time.sleep(SLEEPING_SECONDS)
            for (name, tracer), then in zip(tracers.items(), before, strict=True):
                cpu.add(name, 100 * (tracer.cpu_ns() - then) / (time.monotonic_ns() - start))
            for name, tracer in tracers.items():
                checks.require(tracer, tracer.stop(), evidence, counts[name])
            # At the end of its input a parent waits for its children, which a kill would not.
            for parent in parents.values():
                parent.communicate()
        yield [cpu]


def slowdowns(
    measure: Slowdown,
    start: Callable[[], contextlib.AbstractContextManager[Job]],
    passes: int = 2,
) -> Rounds:
    """A pass is timed as a whole, since the collector takes its turns on the job's CPUs."""
    judged = ["weft", *measure.rivals]
    for line_up in line_ups(judged, [who for who in TRACERS if who not in judged]):
        with start() as job:
            for who in line_up:
                measure.add(who, traced(who, job, passes).percent_slower)
        yield [measure]


@contextlib.contextmanager
def redis_server(folder: Path) -> Iterator[tuple[int, Callable[[], float]]]:
    """Its pid, and what times one run of redis-benchmark against it."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    client = ["taskset", "-c", TRACER_CPU, "redis-benchmark", "-h", "127.0.0.1", "-p", port]
    # The server is this program under another name; its own package would start a service.
    program = shutil.copy("/usr/bin/redis-check-rdb", folder / "redis-server")
    with running([program, "--bind", "127.0.0.1", "--port", port, "--save", ""], JOB_CPU) as server:
        if not server.stdout or not any("Ready to accept" in line for line in server.stdout):
            raise SystemExit("bench: the redis server did not start")
        seconds_of(*client, "-t", "set", "-q", "-n", REQUESTS // 10)  # to warm both up
        yield server.pid, lambda: seconds_of(*client, "-t", "set", "-q", "-n", REQUESTS)


def switches_of(tid: int) -> int:
    status = Path(f"/proc/{tid}/status").read_text()
    return sum(map(int, re.findall(r"ctxt_switches:\s*(\d+)", status)))


@contextlib.contextmanager
def redis_without_syscalls(folder: Path) -> Iterator[Job]:
    with redis_server(folder) as (pid, benchmark):

        def run() -> Pass:
            before = switches_of(pid)
            seconds = benchmark()
            # The kernel counts switches out, and the first may end a turn that began untraced.
            return Pass(seconds, switches_of(pid) - before - 1)

        evidence = Evidence(checks.switches_to_thread(pid), ("redis-server", "socket"))
        yield Job(Request(folder, pid, pid_syscalls=False), run, evidence)


@contextlib.contextmanager
def redis_with_syscalls(folder: Path, of_node: bool) -> Iterator[Job]:
    with redis_server(folder) as (pid, benchmark):
        request = Request(folder, node_syscalls=True) if of_node else Request(folder, pid)
        evidence = Evidence(checks.slices("sys_write"))
        yield Job(request, lambda: Pass(benchmark(), REQUESTS), evidence)


def redis_waits(folder: Path) -> Rounds:
    title = "redis-benchmark, with the server's waits named and `--syscalls none`, % slower"
    slower = Slowdown(title, 3, rivals=("Perfetto",))
    return slowdowns(slower, lambda: redis_without_syscalls(folder))


def redis_syscalls(folder: Path) -> Rounds:
    slower = Slowdown("The same, with the server's syscalls")
    return slowdowns(slower, lambda: redis_with_syscalls(folder, of_node=False), passes=1)


def redis_node(folder: Path) -> Rounds:
    slower = Slowdown("The same, with the whole node's syscalls")
    return slowdowns(slower, lambda: redis_with_syscalls(folder, of_node=True), passes=1)


def build(folder: Path) -> Rounds:
    sources = sorted(ROOT.glob("user/base/*.c"))[:SOURCES]
    flags = f"CFLAGS=-O2 -D_GNU_SOURCE -I{ROOT}/user"
    make = ["taskset", "-c", f"{TRACER_CPU},{JOB_CPU}", "make", "-B", "-j2", "-C", folder, flags]
    make += [f"VPATH={sources[0].parent}", *(f"{source.stem}.o" for source in sources)]
    job = Job(
        Request(folder),
        lambda: Pass(seconds_of(*make), len(sources)),
        Evidence(checks.switches_to("cc1")),
    )
    slower = Slowdown("A parallel C build, the whole node, % slower", 2)
    return slowdowns(slower, lambda: contextlib.nullcontext(job), passes=1)

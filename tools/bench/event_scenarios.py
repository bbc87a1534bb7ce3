"""What one syscall, switch or probed call costs the job, and what a million cost the collector."""

import dataclasses
import platform
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

import loops
from loops import Loop
from results import Measure, Rounds
from timing import Run, line_ups, running

CALLS, ROUND_TRIPS = 1_000_000, 200_000
BESIDE = ("no tracer", "floor", "timed floor", "perf")


def added_time(folder: Path, loop: Loop, added: Measure, beside: Sequence[str] = BESIDE) -> Rounds:
    """Short attaches, since the machine's speed drifts by as much as a tracer adds."""
    assert added.peer
    for line_up in line_ups(["weft", added.peer], beside):
        for who in line_up:
            added.add(who, loop.time(who, folder).added)
        yield [added]


class LongRuns:
    """One stretch that is long enough for a collector's start and end to matter little."""

    def __init__(self, loop: Loop, count: int, cpu: Measure, size: Measure) -> None:
        self.loop = dataclasses.replace(loop, count=count, stretches=1)
        self.cpu, self.size = cpu, size
        # It shows a cost that comes too seldom for the median of short stretches.
        self.mean = Measure(
            f"The same, as the mean of {self.loop.stretch_events:,} in a row", peer="Perfetto"
        )
        self.measures = [self.mean, cpu, size]

    def time(self, who: str, folder: Path) -> Run:
        run = self.loop.time(who, folder, passes=1)
        self.mean.add(who, run.added)
        self.cpu.add(who, run.cost.cpu_ns / self.loop.stretch_events)
        self.size.add(who, run.cost.file_bytes / self.loop.stretch_events)
        return run

    def rounds(self, folder: Path, beside: Sequence[str] = ()) -> Rounds:
        for line_up in line_ups(["weft", "Perfetto"], beside):
            for who in line_up:
                self.time(who, folder)
            yield self.measures


def syscalls(folder: Path) -> Rounds:
    return added_time(folder, loops.GETPPID, Measure("Added to a syscall, ns", 0.4, "Perfetto"))


def syscall_costs(folder: Path) -> Rounds:
    cpu = Measure("Collector CPU for a million syscalls, ms", 0.2, "Perfetto")
    size = Measure("File bytes for a syscall", 0.8, "Perfetto")
    stop = Measure("Stop to a complete file, ms", 0.2, "Perfetto")
    memory = Measure("Memory besides the ring buffers, MiB", 48)
    runs = LongRuns(loops.GETPPID, CALLS, cpu, size)
    for line_up in line_ups(["weft", "Perfetto"], ["perf"]):
        for who in line_up:
            cost = runs.time(who, folder).cost
            stop.add(who, cost.stop_ns / 1e6)
            if who == "weft":
                memory.add(who, cost.memory_bytes / 2**20)
        yield [*runs.measures, stop, memory]


def reads(folder: Path) -> Rounds:
    added = Measure("Added to a read, whose file is named, ns", 0.5, "Perfetto")
    return added_time(folder, loops.READ, added, ["floor", "timed floor"])


def read_costs(folder: Path) -> Rounds:
    cpu = Measure("Collector CPU for a million reads, ms", 0.2, "Perfetto")
    size = Measure("File bytes for a read", 0.8, "Perfetto")
    return LongRuns(loops.READ, CALLS, cpu, size).rounds(folder)


def switches(folder: Path) -> Rounds:
    added = Measure("Added to a context switch, whose wait is named, ns", 0.4, "Perfetto")
    return added_time(folder, loops.PING_PONG, added)


def switch_costs(folder: Path) -> Rounds:
    cpu = Measure("Collector CPU for a million switches, ms", 0.4, "Perfetto")
    size = Measure("File bytes for a switch and its wake-up", 1.25, "Perfetto")
    return LongRuns(loops.PING_PONG, ROUND_TRIPS, cpu, size).rounds(folder, ["perf"])


def stack_switches(folder: Path) -> Rounds:
    added = Measure("Added to a context switch with `--stacks`, ns", 1.0, "Perfetto")
    return added_time(folder, loops.PING_PONG_WITH_STACKS, added, ["no tracer"])


def untraced(folder: Path) -> Rounds:
    added = Measure("Added to an untraced process's syscall, ns", 1.2, "floor")
    for line_up in line_ups(["weft", "floor"], ["no tracer", "Perfetto", "perf"]):
        with running(["sleep", "infinity"]) as idle:
            loop = dataclasses.replace(loops.GETPPID, instead=idle.pid)
            for who in line_up:
                added.add(who, loop.time(who, folder).added)
        yield [added]


def functions(folder: Path) -> Rounds:
    measures = {
        "leaf": Measure("Added to a probed function that makes no calls, ns", 1.1, "floor"),
        "caller": Measure("The same, if it calls another in its file", 1.1, "floor"),
        "library_user": Measure("The same, if it calls a library", 1.1, "floor"),
    }
    for line_up in line_ups(["weft", "floor"]):
        for mode, added in measures.items():
            loop = dataclasses.replace(loops.CHEAPEST_FUNCTION, mode=mode)
            for who in line_up:
                added.add(who, loop.time(who, folder).added)
        yield [*measures.values()]


def require_code(loop: Loop, pattern: str) -> None:
    """Another compiler may have made something else of the function."""
    command = ["objdump", f"--disassemble={loop.mode}", "--no-show-raw-insn", str(loop.program)]
    listing = subprocess.check_output(command, text=True)
    code = "\n".join(re.findall(r"^ +[0-9a-f]+:\t(.*)", listing, re.M))
    if not re.match(pattern, code, re.S):
        raise SystemExit(f"bench: {loop.mode} does not match {pattern}:\n{code}")


def copying_functions(folder: Path) -> Rounds:
    """The cheapest probe is weft's on an instruction that the kernel emulates, with its return."""
    while platform.machine() != "x86_64":
        yield []
    peer, cheapest = "the cheapest probe", loops.CHEAPEST_FUNCTION
    pushing, bare = (
        dataclasses.replace(cheapest, mode=mode, program=loops.LOOP_WITH_ENDBR)
        for mode in ("copier", "bare_copier")
    )
    require_code(cheapest, r"push|call")
    require_code(pushing, r"endbr64\s+push.*call[^\n]*<memcpy@")
    require_code(bare, r"endbr64\s+(?!push)\w.*call[^\n]*<memcpy@")
    measures = {
        pushing: Measure("The same, if it starts with `endbr64` and calls `memcpy`", 1.5, peer),
        bare: Measure("The same, if no `push` follows the `endbr64`", 1.5, peer),
    }
    for line_up in line_ups(["weft", peer], ["floor"]):
        for loop, added in measures.items():
            for who in line_up:
                run = cheapest.time("weft", folder) if who == peer else loop.time(who, folder)
                added.add(who, run.added)
        yield [*measures.values()]

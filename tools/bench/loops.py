"""The jobs of loop.c, each of which makes one kind of event as fast as it can."""

import contextlib
import shutil
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import checks
from checks import Evidence
from timing import JOB_CPU, TRACER_CPU, Job, Pass, Run, ask_for_times, running, traced
from tracers import BUILD, Request

LOOP = BUILD / "tools/bench/loop"
LOOP_WITH_ENDBR = BUILD / "tools/bench/loop_with_endbr"
SYSCALL_OF = {"getppid": "sys_getppid", "read": "sys_read"}


@dataclass(frozen=True)
class Loop:
    """A pass's time is that of an event in its median stretch, in ns.

    A stretch takes a few ms: long enough to hold what a tracer does now and then, such as waking
    its reader, and short enough that a pause of the machine spoils few.
    """

    mode: str
    count: int  # in a stretch
    stretches: int = 7
    program: Path = LOOP
    has_stacks: bool = False
    instead: int | None = None  # a process that is traced in place of the loop

    @property
    def stretch_events(self) -> int:
        return self.count * (2 if self.mode == "ping-pong" else 1)

    def plan(self, copy: Path, pid: int) -> tuple[Request, Evidence]:
        request = Request(copy.parent, self.instead or pid, cpu=TRACER_CPU)
        if self.mode in SYSCALL_OF:
            return request, Evidence(checks.slices(SYSCALL_OF[self.mode]))
        if self.mode != "ping-pong":
            request.function = copy, self.mode
            return request, Evidence(checks.finished_slices(self.mode))
        if self.has_stacks:
            request.pid_syscalls, request.stacks_with = False, "main"
        else:
            request.pid = None
        return request, Evidence(checks.switches_to(copy.name), (copy.name, "pipe"))

    @contextlib.contextmanager
    def started(self, folder: Path) -> Iterator[Job]:
        """A probe traps every process that maps its file, so the program is a copy."""
        copy = Path(shutil.copy(self.program, folder / "weft-loop"))
        events = 0 if self.instead else self.stretch_events * self.stretches
        if self.mode == "ping-pong":
            events -= 2  # The first round trip may find both players on their way.
        with running([copy, self.mode, self.count, self.stretches], JOB_CPU) as loop:

            def run() -> Pass:
                return Pass(statistics.median(ask_for_times(loop)) / self.stretch_events, events)

            request, evidence = self.plan(copy, loop.pid)
            yield Job(request, run, evidence)

    def time(self, who: str, folder: Path, passes: int = 2) -> Run:
        with self.started(folder) as job:
            return traced(who, job, passes)


GETPPID = Loop("getppid", 10_000)
READ = Loop("read", 10_000)
PING_PONG = Loop("ping-pong", 1_500)
PING_PONG_WITH_STACKS = Loop("ping-pong", 1_500, has_stacks=True)
CHEAPEST_FUNCTION = Loop("caller", 1_000)

"""Makes sure that a trace holds the events that its tracer was timed on."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tracers import WEFT, Cost, Floor, Perf, Perfetto, PySpy, Tracer, Weft

JUDGE = "trace_processor_shell"
LOSS = "select count(*) from stats where severity = 'data_loss' and value > 0"


@dataclass(frozen=True)
class Evidence:
    query: str  # counts the job's events
    waits: tuple[str, str] | None = None  # a thread's name, and the kind that weft must give them


def ask(trace: Path, *queries: str) -> list[int]:
    """One number for each query."""
    sql = "select " + ", ".join(f"({query}) as c{n}" for n, query in enumerate(queries))
    done = subprocess.run([JUDGE, "-Q", sql, trace], capture_output=True, text=True, check=True)
    return [int(cell) for cell in done.stdout.split()[-1].split(",")]


def slices(name: str) -> str:
    return f"select count(*) from slice where name = '{name}'"


def finished_slices(name: str) -> str:
    unfinished = "extract_arg(arg_set_id, 'debug.unfinished')"
    return f"{slices(name)} and dur > 0 and {unfinished} is null"


def switches_to(program: str) -> str:
    return f"select count(*) from sched join thread using (utid) where name = '{program}'"


def switches_to_thread(tid: int) -> str:
    return f"select count(*) from sched join thread using (utid) where tid = {tid}"


def processes_named(program: str) -> str:
    return f"select count(*) from thread where name = '{program}'"


def samples_in(function: str) -> str:
    return f"""with recursive inside(id) as (
        select site.id from stack_profile_callsite site
        join stack_profile_frame frame on frame_id = frame.id where name glob '{function}*'
        union select site.id from stack_profile_callsite site join inside on parent_id = inside.id)
        select count(*) from perf_sample where callsite_id in inside"""


def require_plain_hooks(tracer: Tracer) -> None:
    """Of a tracer that is attached, and has just been timed."""
    if not isinstance(tracer, Weft | Floor):
        return
    programs = tracer.programs()
    if any(program.runs for program in programs):
        raise SystemExit("bench: something has the kernel count BPF run times, which slows them")
    if isinstance(tracer, Weft):
        names = " ".join(program.name for program in programs)
        if "on_switch" not in names or ("on_syscall_e" in names) != tracer.request.has_syscalls:
            raise SystemExit(f"bench: weft must hook syscalls only when they are recorded: {names}")


def require_named_waits(trace: Path, thread: str, kind: str) -> None:
    """Most must be of that kind. A few are for the job's next order, or for a timer."""
    report = json.loads(subprocess.check_output([WEFT, "report", "--json", trace]))
    waits = [
        wait
        for wait in report["waits"]
        if wait["kind"] != "cpu" and any(waiter["name"] == thread for waiter in wait["threads"])
    ]
    named = sum(wait["count"] for wait in waits if wait["kind"] == kind)
    total = sum(wait["count"] for wait in waits)
    if 2 * named <= total:
        raise SystemExit(f"bench: weft names a {kind} for {named} of {thread}'s {total} waits")


def require(tracer: Tracer, cost: Cost, evidence: Evidence, least: int) -> None:
    """perf's file is not Perfetto's, so for it the count of samples is its own."""
    if isinstance(tracer, Weft | Perfetto):
        function = tracer.request.stacks_with if isinstance(tracer, Weft) else None
        sampled = samples_in(function) if function else "select 1"
        held, lost, in_function = ask(tracer.output, evidence.query, LOSS, sampled)
        if not in_function:
            raise SystemExit(f"bench: weft has no sample in {function}\n{cost.said}")
    elif isinstance(tracer, Perf):
        samples = re.search(r"\((\d+) samples\)", cost.said)
        held, lost = int(samples[1]) if samples else 0, "lost" in cost.said
    elif isinstance(tracer, PySpy):
        # It may fall behind its rate, which only makes it look cheaper.
        held, least, lost = tracer.output.read_text().count(f";{tracer.request.stacks_with} "), 1, 0
    else:
        return
    if held < least or lost:
        fault = "lost events" if lost else f"has {held} of {least} events"
        raise SystemExit(f"bench: {type(tracer).__name__} {fault}\n{cost.said}")
    if isinstance(tracer, Weft) and evidence.waits:
        require_named_waits(tracer.output, *evidence.waits)
    # Or the kernel would write it to disk during a later run.
    tracer.output.unlink()

"""Each tracer, started on a job before it runs and stopped after."""

import contextlib
import functools
import os
import re
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
WEFT = BUILD / "weft"
RUN_TIMES = BUILD / "tools/bench/run_times"
SCHED = ["sched:sched_switch", "sched:sched_waking"]
RING_BUFFER = 27  # BPF_MAP_TYPE_RINGBUF
SAMPLE_HZ = 499  # weft's default
SYSCALLS = ["raw_syscalls:sys_enter", "raw_syscalls:sys_exit"]


@dataclass
class Request:
    """Scheduling is always recorded. With a pid, so are its syscalls; without, it is the node."""

    folder: Path
    pid: int | None = None
    function: tuple[Path, str] | None = None
    cpu: int | None = None  # for the tracer's own processes
    node_syscalls: bool = False
    pid_syscalls: bool = True
    stacks_with: str | None = None  # a function that the samples must show

    @property
    def has_syscalls(self) -> bool:
        return bool(self.pid and self.pid_syscalls) or self.node_syscalls


@dataclass
class Cost:
    cpu_ns: float = 0
    stop_ns: float = 0
    file_bytes: int = 0
    memory_bytes: int = 0
    said: str = ""


@dataclass
class Program:
    """A BPF program. The numbers grow only while somebody has the kernel count them."""

    name: str
    runs: int
    run_ns: int

    def since(self, earlier: "Program") -> "Program":
        return Program(self.name, self.runs - earlier.runs, self.run_ns - earlier.run_ns)


def spawn(words: Sequence[object], cpu: int | None = None) -> "subprocess.Popen[str]":
    pinned = [] if cpu is None else ["taskset", "-c", cpu]
    pipe = subprocess.PIPE
    return subprocess.Popen(
        [str(word) for word in [*pinned, *words]], stdin=pipe, stdout=pipe, stderr=pipe, text=True
    )


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 30
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit(f"bench: gave up waiting for {what}")
        time.sleep(0.005)


@functools.cache
def installed(name: str) -> Path:
    return Path(subprocess.check_output([ROOT / "tools/pythons", name], text=True).strip())


def cpu_ns_of(pid: int) -> int:
    """Of all its threads, also those that have ended."""
    return time.clock_gettime_ns(~pid << 3 | 2)


@dataclass
class Tracer:
    """As it stands, no tracer at all."""

    request: Request
    processes: list["subprocess.Popen[str]"] = field(default_factory=list)  # the last one records
    cpu_at_start: float = 0

    @property
    def output(self) -> Path:
        return self.request.folder / "trace"

    def launch(self) -> None:
        pass

    def memory_bytes(self) -> int:
        return 0

    def add(self, *words: object) -> "subprocess.Popen[str]":
        self.processes.append(spawn(words, self.request.cpu))
        return self.processes[-1]

    def cpu_ns(self) -> int:
        return sum(cpu_ns_of(process.pid) for process in self.processes)

    def descriptors(self) -> Iterator[dict[str, int]]:
        """The numbers in each one's fdinfo. weft opens and closes files meanwhile."""
        for path in Path(f"/proc/{self.processes[-1].pid}/fdinfo").iterdir():
            with contextlib.suppress(FileNotFoundError):
                pairs = re.findall(r"(\w+):\s*(\d+)", path.read_text())
                yield {key: int(value) for key, value in pairs}

    def programs(self) -> list[Program]:
        """Those that it holds, in the order in which they were loaded."""
        ids = sorted({facts["prog_id"] for facts in self.descriptors() if "prog_id" in facts})
        lines = subprocess.check_output([RUN_TIMES, *map(str, ids)], text=True).splitlines()
        return [Program(name, int(runs), int(ns)) for name, runs, ns in map(str.split, lines)]

    def start(self) -> None:
        self.output.unlink(missing_ok=True)
        self.launch()
        self.cpu_at_start = self.cpu_ns()

    def is_complete(self) -> bool:
        flags = os.WEXITED | os.WNOHANG | os.WNOWAIT
        return os.waitid(os.P_PID, self.processes[-1].pid, flags) is not None

    def stop(self) -> Cost:
        if not self.processes:
            return Cost()
        cost = Cost(memory_bytes=self.memory_bytes())
        asked = time.monotonic_ns()
        os.kill(self.processes[-1].pid, signal.SIGINT)
        while not self.is_complete():
            time.sleep(0.001)
        cost.stop_ns = time.monotonic_ns() - asked
        cost.cpu_ns = self.cpu_ns() - self.cpu_at_start
        cost.said = self.processes.pop().communicate()[1]
        cost.file_bytes = self.output.stat().st_size if self.output.exists() else 0
        return cost

    def close(self) -> None:
        for process in reversed(self.processes):
            process.terminate()
            try:
                process.communicate(timeout=30)
            except subprocess.TimeoutExpired:
                process.kill()
                process.communicate()


class Floor(Tracer):
    programs_file = "floor.bpf.o"

    def launch(self) -> None:
        request = self.request
        events: list[object] = ["sched,syscalls" if request.has_syscalls else "sched"]
        if request.function:
            events = ["probe", *request.function]
        elif request.stacks_with:
            events = ["timer", SAMPLE_HZ]
        floor = self.add(
            BUILD / "tools/bench/floor", BUILD / "tools/bench" / self.programs_file, *events
        )
        if not floor.stdout or floor.stdout.readline() != "ready\n":
            raise SystemExit(f"bench: {floor.communicate()[1]}")


class TimedFloor(Floor):
    programs_file = "timed_floor.bpf.o"


class Weft(Tracer):
    def launch(self) -> None:
        request = self.request
        target = ["-p", request.pid] if request.pid else ["-a", "--no-cmdline"]
        target += ["--syscalls", "all"] * request.node_syscalls
        target += ["--syscalls", "none"] * (not request.pid_syscalls)
        target += ["--stacks"] * bool(request.stacks_with)
        probes = ["-f", "{}:{}".format(*request.function)] if request.function else []
        self.add(
            WEFT,
            "record",
            *target,
            *probes,
            "-o",
            self.output,
            "--pid-file",
            request.folder / "pid",
        )
        wait_until(self.output.exists, "weft")

    def is_complete(self) -> bool:
        return not (self.request.folder / "pid").exists() or super().is_complete()

    def memory_bytes(self) -> int:
        """Its resident pages and its BPF maps, without the ring buffers."""
        process = Path(f"/proc/{self.processes[-1].pid}")
        areas = re.findall(
            r"^[0-9a-f]+-(.*)\n(?:[A-Z].*\n)*?Rss: +(\d+)", (process / "smaps").read_text(), re.M
        )
        total = sum(int(kib) * 1024 for name, kib in areas if "bpf-map" not in name)
        maps = (facts for facts in self.descriptors() if "map_type" in facts)
        return total + sum(facts["memlock"] for facts in maps if facts["map_type"] != RING_BUFFER)


class Perfetto(Tracer):
    """ftrace with compact_sched, deflated into a file as it goes, with room to lose nothing."""

    def launch(self) -> None:
        request = self.request
        for role in ("PRODUCER", "CONSUMER"):
            socket = request.folder / role
            socket.unlink(missing_ok=True)
            os.environ[f"PERFETTO_{role}_SOCK_NAME"] = str(socket)
        self.add("traced")
        wait_until(socket.exists, "traced")
        self.add("traced_probes")
        events = [*SCHED, *(SYSCALLS if request.has_syscalls else [])]
        config = request.folder / "config"
        config.write_text(f"""
            buffers {{ size_kb: 524288 }} write_into_file: true file_write_period_ms: 1000
            compression_type: COMPRESSION_TYPE_DEFLATE
            data_sources {{ config {{ name: "linux.ftrace" ftrace_config {{
                {" ".join(f'ftrace_events: "{name.replace(":", "/")}"' for name in events)}
                {f"tids_to_trace: {request.pid}" if request.pid and request.has_syscalls else ""}
                compact_sched {{ enabled: true }} buffer_size_kb: 131072 disable_generic_events: true
            }} }} }}""")
        self.add("perfetto", "--txt", "-c", config, "-o", self.output)
        tracing = Path("/sys/kernel/tracing")
        wait_until(
            lambda: (
                "sched_waking" in (tracing / "set_event").read_text()
                and (tracing / "tracing_on").read_text() == "1\n"
            ),
            "Perfetto's recorder",
        )
        time.sleep(0.2)


class Perf(Tracer):
    def launch(self) -> None:
        request = self.request
        events = [*SCHED, *(SYSCALLS if request.has_syscalls else [])]
        target = ["-p", request.pid] if request.pid else ["-a"]
        perf = self.add(
            "perf",
            "record",
            "-e",
            ",".join(events),
            *target,
            "-m",
            "64M",
            "-D",
            "-1",
            "--control",
            "fd:0,1",
            "-o",
            self.output,
        )
        assert perf.stdin and perf.stdout
        perf.stdin.write("enable\n")
        perf.stdin.flush()
        if not perf.stdout.readline():
            raise SystemExit(f"bench: {perf.communicate()[1]}")


class PySpy(Tracer):
    def launch(self) -> None:
        options = ["--native", "--rate", SAMPLE_HZ, "--format", "raw", "-o", self.output]
        spy = self.add(
            installed("py-spy") / "bin/py-spy", "record", *options, "-p", self.request.pid
        )
        if not spy.stdout or not any("Sampling" in line for line in spy.stdout):
            raise SystemExit(f"bench: {spy.communicate()[1]}")

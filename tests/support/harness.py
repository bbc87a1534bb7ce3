"""Runs weft and the workloads, and reads what weft wrote."""

import contextlib
import json
import os
import re
import subprocess
import time
from collections import Counter
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from signal import SIGSTOP

import judge
from skips import skippable

BUILD = judge.ROOT / "build"
WEFT = Path(os.environ.get("WEFT", BUILD / "weft"))
TIMEOUT = 300

SYNC_MARKER = bytes.fromhex("82477a76b28d42ba81dc33326d57a079")
THREAD_SLICES = """slice join thread_track on track_id = thread_track.id
    and slice.category is not 'wait' join thread using (utid)"""
# Each callsite's stack, outermost first.
WITH_STACK = """with recursive stack(id, text) as (
    select site.id, name from stack_profile_callsite site
    join stack_profile_frame frame on frame_id = frame.id where parent_id is null
    union all select site.id, text || ';' || name from stack
    join stack_profile_callsite site on parent_id = stack.id
    join stack_profile_frame frame on frame_id = frame.id)"""
STACKS = f"""{WITH_STACK}
    select text, count(*) from perf_sample join stack on callsite_id = stack.id group by 1"""


def workload(name):
    return BUILD / "tests/programs/workloads" / name


def arg(name):
    """SQL for a slice's argument."""
    return f"extract_arg(slice.arg_set_id, 'debug.{name}')"


def run(*command, **options):
    words = [word if isinstance(word, bytes) else str(word) for word in command]
    options = {"capture_output": True, "text": True, "errors": "replace"} | options
    return subprocess.run(words, timeout=TIMEOUT, **options)


def wait_until(condition, what):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)


@dataclass
class Event:
    ts: int
    kind: str
    tid: int
    fields: dict

    def __getitem__(self, key):
        return self.fields[key]


class Trace:
    def __init__(self, path, done=None):
        self.path = path
        self.stdout = done.stdout if done else ""
        self.stderr = done.stderr if done else ""

    def ask(self, *queries, allow=()):
        """One list of rows for each query. Perfetto must report no problem beyond `allow`.

        Without Perfetto this skips, so a test with other assertions asks inside `skippable`.
        """
        problems, *answers = judge.ask(self.path, [judge.PROBLEMS, *queries])
        problems = [row for row in problems if row[0] not in allow]
        if problems != [("ftrace_cpu_has_data_loss", 1)] or not self.lost_only_one_stack():
            assert problems == []
        return answers

    def lost_only_one_stack(self):
        """Some kernels now and then report neither the wake-up nor the switch that ends a block."""
        [lost] = judge.ask(
            self.path,
            [
                """select key, sum(int_value) from slice join args using (arg_set_id)
                where name = 'Lost events' and int_value > 0 group by key"""
            ],
        )
        return lost == [("debug.samples", 1)]

    def rows(self, sql, **options):
        return self.ask(sql, **options)[0]

    def value(self, sql, **options):
        [(value,)] = self.rows(sql, **options)
        return value

    def dump(self):
        done = run(BUILD / "sanitized/tests/e2e/dump_trace", self.path)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def events(self, *kinds):
        """As weft's own reader gives them."""
        events = []
        for line in self.dump().split("\n")[:-1]:
            ts, kind, tid, *pairs = line.split("\t")
            if not kinds or kind in kinds:
                fields = (pair.split("=", 1) for pair in pairs)
                events.append(Event(int(ts), kind, int(tid), {k: judge.cell(v) for k, v in fields}))
        return events

    def untied_events(self):
        """For comparing traces. Events that share a nanosecond are on different tracks, and their
        order depends on where the chunks begin."""
        header, *events, end, damage = self.events()
        ties = (tied for _, tied in groupby(events, lambda e: e.ts))
        untied = (e for tied in ties for e in sorted(tied, key=lambda e: (e.kind, e.tid, e["cpu"])))
        return [header, *untied, end, damage]

    def begins(self, name):
        return [event for event in self.events("begin") if event["name"] == name]

    def count(self, name, **options):
        """How many slices weft's own reader finds with this name. Perfetto must agree."""
        begin = rf"^\d+\tbegin\t.*?\tflow=-?\d+\tname={re.escape(name)}(?:\t|$)"
        count = sum(1 for _ in re.finditer(begin, self.dump(), re.M))
        with skippable():
            sql = f"select count(*) from slice where name = '{name}'"
            assert self.value(sql, **options) == count
        return count

    def stacks(self):
        """How often weft's own reader finds each stack on a CPU. Perfetto must agree."""
        samples = [e for e in self.events("sample") if not (e["blocked"] or e["woke"])]
        stacks = Counter(event["stack"][:-1] for event in samples if event["stack"])
        with skippable():
            assert dict(self.rows(STACKS)) == stacks
        return stacks

    def frames(self):
        """The functions in all stacks, as weft's own reader gives them."""
        return {name for event in self.events("sample") for name in event["stack"].split(";")[:-1]}

    def reported(self, table):
        """The count of each of the report's "syscalls" or "spans"."""
        return {row["name"]: row["count"] for row in self.report()[table]}

    def report(self, *options):
        """The JSON report, whose parts must add up everywhere."""
        done = run(BUILD / "sanitized/weft", "report", self.path, "--json", *options)
        assert done.returncode == 0, done.stderr
        report = json.loads(done.stdout)
        totals = {
            "commands": "thread_ns",
            "processes": "thread_ns",
            "phases": "thread_ns",
            "threads": "wall_ns",
            "spans": "total_ns",
        }
        for rows, total in totals.items():
            assert all(sum(row["time_ns"].values()) == row[total] < 2**62 for row in report[rows])
        for rows in ("commands", "processes", "threads"):
            assert sum(row[totals[rows]] for row in report[rows]) == report["thread_ns"]
        return report

    def why(self, *options):
        """The JSON of `weft why`, whose paths must tile their subjects and add up to its tables."""
        answer = json.loads(weft("why", self.path, "--json", *options).stdout)
        by_part = Counter()
        for subject in answer["subjects"]:
            now = subject["start_ns"]
            for segment in subject["path"]:
                assert segment["start_ns"] == now and segment["duration_ns"] > 0
                now += segment["duration_ns"]
                by_part[segment["part"]] += segment["duration_ns"]
            assert now == subject["start_ns"] + subject["duration_ns"]
        assert by_part == Counter(answer["time_ns"]) and by_part.total() == answer["total_ns"]
        if all(segment["tid"] for row in answer["subjects"] for segment in row["path"]):
            for rows in ("threads", "processes", "programs"):
                assert sum(row["path_ns"] for row in answer[rows]) == answer["total_ns"]
        return answer

    def is_complete(self):
        return len(self.events("recording_end")) == 1

    def printed_loss(self, kind):
        match = re.search(rf"lost [\d,]+ events \([^)]*?([\d,]+) {kind}\b", self.stderr)
        return int(match[1].replace(",", "")) if match else 0

    def output_rows(self):
        return [tuple(map(judge.cell, line.split())) for line in self.stdout.splitlines()]


class Lab:
    """One test's folder and processes."""

    def __init__(self, folder):
        self.folder = folder
        self.path = folder / "test.pftrace"
        self.processes = []

    def record(self, *args, prefix=(), status=0, **options):
        done = run(*prefix, WEFT, "record", "-o", self.path, *args, cwd=self.folder, **options)
        assert done.returncode == status, done.stderr
        return Trace(self.path, done)

    def parts(self):
        return [Trace(path) for path in sorted(self.folder.glob("test.????.pftrace"))]

    def merge(self, *args, name="merged.pftrace", command="merge"):
        path = self.folder / name
        return Trace(path, weft(command, *args, "-o", path, cwd=self.folder))

    def convert(self, *args, name="piece.pftrace"):
        return self.merge(*args, name=name, command="convert")

    def write(self, name, content):
        path = self.folder / name
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def build(self, source, *flags, name=None):
        """Compiles a program into the folder, where no other process can be trapped by its probes."""
        source = judge.ROOT / "tests/programs/probed" / source
        program = self.folder / (name or source.stem)
        compiler = {
            ".c": ["gcc", "-O2", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror"],
            ".cc": ["g++", "-O2", "-Wall", "-Wextra", "-Werror"],
            ".go": ["go", "build"],
            ".rs": ["rustc", "-O"],
        }[source.suffix]
        done = run(*compiler, *flags, "-o", program, source)
        assert done.returncode == 0, done.stderr
        return program

    def spawn(self, *command, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        options = pipes | {"text": True, "cwd": self.folder, "start_new_session": True} | options
        self.processes.append(subprocess.Popen([str(word) for word in command], **options))
        return self.processes[-1]

    def spawn_ready(self, *command):
        process = self.spawn(*command)
        assert process.stdout.readline() == "ready\n"
        return process

    def start(self, *args, prefix=(), **options):
        """Returns weft's process once it is recording into self.path."""
        pid_file = self.folder / f"weft{len(self.processes)}.pid"
        command = [*prefix, WEFT, "record", "-o", self.path, "--pid-file", pid_file, *args]
        weft = self.spawn(*command, **options)
        in_parts = any(str(word).startswith(("--rotate", "--flight")) for word in args)
        wait_until(
            lambda: (
                weft.poll() is not None
                or (pid_file.exists() and pid_file.read_text() and (in_parts or self.path.exists()))
            ),
            "recording to begin",
        )
        return weft

    def finish(self, weft, signal=None, status=0):
        if signal:
            weft.send_signal(signal)
        stdout, stderr = weft.communicate(timeout=TIMEOUT)
        assert weft.returncode == status, stderr
        return Trace(self.path, subprocess.CompletedProcess([], status, stdout, stderr))

    def close(self):
        """Each process leads a group of its own, which takes its descendants along."""
        for process in self.processes:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, 9)
            process.wait()


def without_hidden_switches(text):
    """Some kernels hide a switch now and then, so any recording may warn of that."""
    return re.sub(r".* hidden by the kernel, .*\n", "", text)


def by_name(rows):
    return {row["name"]: row for row in rows}


def go(process):
    """Lets a waiting workload do its work, and returns when it waits again."""
    process.stdin.write("\n")
    process.stdin.flush()
    assert process.stdout.readline() == "ready\n"


def read_each(pid, folder, read):
    """A process's threads and descriptors may go between being listed and being read."""
    values = []
    for entry in Path(f"/proc/{pid}/{folder}").iterdir():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            values.append(read(entry))
    return values


def thread_files(pid, name):
    return read_each(pid, "task", lambda task: (task / name).read_text())


def thread_states(pid):
    return [stat.rsplit(")", 1)[1].split()[0] for stat in thread_files(pid, "stat")]


def open_files(pid):
    return read_each(pid, "fd", os.readlink)


def weft(*args, status=0, **options):
    """Any subcommand but record, under the sanitizers."""
    done = run(BUILD / "sanitized/weft", *args, **options)
    assert done.returncode == status and "Sanitizer" not in done.stderr, done.stderr
    return done


def freeze(weft):
    weft.send_signal(SIGSTOP)
    wait_until(lambda: set(thread_states(weft.pid)) == {"T"}, "weft to stop")

"""Python's frames, judged by py-spy, by Python's own tracebacks and by what was planted."""

import json
import re
import shutil
import struct
import sys
from collections import Counter
from pathlib import Path

import judge
import pytest
import pythons
from harness import WEFT, run, thread_states, wait_until, weft
from skips import skippable

every_python = pytest.mark.parametrize("version", pythons.VERSIONS)

SPIN = """
import time
def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(300):
            pass
"""

SPLIT = """
def heavy(): spin(0.0093)
def light(): spin(0.0031)
for _ in range(40):
    heavy()
    light()
"""

HANGS = """
import os, sys, threading
class Queue:
    def take(self, event):
        return (
            event.wait()
        )
def numbers(event):
    yield Queue().take(event)
def work(event):
    sorted([1], key=lambda _: sum(numbers(event)))
event = threading.Event()
threading.Thread(target=work, args=(event,)).start()
def main():
    os.write(1, b"ready\\n")
    os.read(0, 1)
    event.set()
main()
"""

# Each block has a length of its own in its traceback's place, so they are told apart by order.
TRACEBACKS = """
import asyncio, contextlib, json, select, sys
seen = []
def here():
    frame, frames = sys._getframe(1), []
    while frame:
        frames.append([frame.f_code.co_name, frame.f_code.co_filename, frame.f_lineno])
        frame = frame.f_back
    seen.append(frames[::-1])
    select.select([], [], [], 0.004)
def größe_测试_𝒳𠀀(): here()
class Made:
    def __init__(self):
        here()
    @property
    def value(self):
        return [here()
                for _ in range(2)]
@contextlib.contextmanager
def managed():
    try:
        yield here()
    finally:
        here()
async def coroutine():
    await asyncio.sleep(0)
    here()
def recurse(depth):
    return list(map(recurse, [depth - 1])) if depth else here()
größe_测试_𝒳𠀀()
for _ in range(3):
    Made().value
with contextlib.suppress(KeyError), managed():
    raise KeyError(
        here(),
    )
asyncio.run(coroutine())
recurse(100)
far = "def far():\\n for i in range(2):\\n  x = (" + "i + " * 200 + "\\n" * 300 + "i)\\n  here()\\nfar()"
exec(compile(far, "/" + "deep/" * 20 + "dé.py", "exec"))
for number in range(10, 40):
    source = "\\n" * (number % 3) + f"def made_{number}(): here()\\nmade_{number}()"
    names = {"here": here}
    exec(compile(source, f"made_{number}.py", "exec"), names)
    names.clear()
print(json.dumps(seen))
"""


def python_frames(sample):
    """Function, file and line, outermost first."""
    frames = zip(sample["stack"].split(";"), sample["places"].split(";"), strict=True)
    matches = ((name, re.fullmatch(r"(.*):(\d+)p", place)) for name, place in frames)
    return [[name, place[1], int(place[2])] for name, place in matches if place]


def python_names(sample):
    return [name for name, _, _ in python_frames(sample)]


def running(trace):
    return [e for e in trace.events("sample") if not e["blocked"] and not e["woke"]]


def blocked(trace):
    return sorted((e for e in trace.events("sample") if e["blocked"]), key=lambda e: e["at"])


def record(lab, python, script, *options, prefix=()):
    path = lab.write("job.py", script)
    return lab.record("--stacks", "--syscalls", "none", *options, "--", *prefix, python, path)


@every_python
def test_a_planted_split(lab, version):
    trace = record(lab, pythons.interpreter(version), SPIN + SPLIT, "-F", 3000)
    stacks = Counter(";".join(python_names(sample)) for sample in running(trace))
    heavy, light = stacks["<module>;heavy;spin"], stacks["<module>;light;spin"]
    assert abs(heavy / (heavy + light) - 0.75) < 0.05
    assert heavy + light > 0.7 * stacks.total() > 500
    assert "cannot read" not in trace.stderr


@every_python
def test_blocked_threads_are_as_py_spy_sees_them(lab, version):
    target = lab.spawn_ready(pythons.interpreter(version), lab.write("job.py", HANGS))
    wait_until(lambda: thread_states(target.pid) == ["S", "S"], "both threads to block")
    stuck = json.loads(run(WEFT, "stuck", "-p", target.pid, "--json").stdout)["stuck"]
    at_one_look = {
        row["tid"]: [
            [f["function"], f["file"], f["line"]]
            for f in row["stack"][::-1]
            if f["module"] == "[python]"
        ]
        for row in stuck
        if row["pid"] == target.pid
    }
    assert [frame[0] for frame in at_one_look[target.pid]] == ["<module>", "main"]
    # The collector reads a thread that stays blocked.
    attached = lab.record("--stacks", "-p", target.pid, "-d", "50ms")
    assert {sample.tid: python_frames(sample) for sample in blocked(attached)} == at_one_look
    if version.endswith("t"):
        pytest.skip("py-spy cannot read a free-threaded build")
    dump = run(pythons.py_spy(), "dump", "--json", "--nonblocking", "-p", target.pid)
    assert dump.returncode == 0, dump.stderr
    judged = [
        [[f["name"], f["filename"], f["line"]] for f in t["frames"][::-1]]
        for t in json.loads(dump.stdout)
    ]
    assert sorted(at_one_look.values()) == sorted(judged)

    # The kernel reads one that blocks while weft records.
    recorder = lab.start("--stacks", "--", pythons.interpreter(version), lab.folder / "job.py")
    assert recorder.stdout.readline() == "ready\n"
    run("sleep", 0.1)
    taken = [python_frames(sample) for sample in blocked(lab.finish(recorder))]
    assert all(frames in taken for frames in judged)


@every_python
@pytest.mark.parametrize("mode", ["--stacks", "--stacks=fp"])
def test_frames_and_lines_are_those_of_tracebacks(lab, version, mode):
    trace = record(lab, pythons.interpreter(version), TRACEBACKS, mode, "-F", 1)
    taken = [python_frames(sample) for sample in blocked(trace) if "select" in sample["stack"]]
    assert [frames[:-1] for frames in taken if frames[-1][0] == "here"] == json.loads(trace.stdout)


@every_python
def test_native_frames_lie_between(lab, version):
    script = f"""{SPIN}
import ctypes
def compare(a, b):
    spin(0.1)
    return 0
def sort():
    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), 2, 4, callback)
sort()
"""
    trace = record(lab, pythons.interpreter(version), script)
    stacks = [sample["stack"] for sample in running(trace) if ";spin;" in sample["stack"]]
    whole = r"_start;.*;<module>;sort;.*ffi_call.*qsort.*;compare;spin;"
    assert sum(bool(re.match(whole, stack)) for stack in stacks) > 0.9 * len(stacks) > 20
    assert not any("_PyEval_EvalFrameDefault" in stack.partition("spin")[0] for stack in stacks)


@every_python
def test_a_generator_has_its_callers_or_is_marked(lab, version):
    script = "def add(): return sum(x * x for x in range(3000000))\nadd()"
    samples = running(record(lab, pythons.interpreter(version), script, "-F", 5000))
    inside = [
        sample
        for sample in samples
        if ["<genexpr>", str(lab.folder / "job.py"), 1] in python_frames(sample)
    ]
    whole = [
        sample for sample in inside if python_names(sample) == ["<module>", "add", "<genexpr>"]
    ]
    assert len(whole) > 0.75 * len(inside) > 30
    assert all(sample in whole or sample["stack"].startswith("[truncated];") for sample in inside)


def test_rare_paths_of_a_stripped_old_interpreter(lab):
    """They lie outside the evaluator's symbol, and these operators lead there."""
    original = Path(pythons.interpreter("3.9"))
    assert run("strip", "-o", lab.folder / "python3.9", original).returncode == 0
    script = f"""{SPIN}
import ctypes
class Rare:
    def __matmul__(self, _): spin(0.05)
    __imatmul__ = __ipow__ = __matmul__
def compare(*_):
    Rare() @ 1
    x = Rare(); x @= 1
    x = Rare(); x **= 1
    return 0
ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), 2, 4, ctypes.CFUNCTYPE(ctypes.c_int)(compare))
"""
    home = (
        "env",
        f"PYTHONHOME={original.parents[1]}",
        f"LD_LIBRARY_PATH={original.parents[1]}/lib",
    )
    trace = record(lab, lab.folder / "python3.9", script, prefix=home)
    stacks = [sample["stack"] for sample in running(trace) if ";spin;" in sample["stack"]]
    whole = "_start;.*;<module>;.*qsort.*;compare;__matmul__;spin;"
    assert sum(bool(re.match(whole, stack)) for stack in stacks) > 0.9 * len(stacks) > 20


@pytest.mark.parametrize("linking", ["shared", "static", "stripped"])
def test_an_embedded_interpreter(lab, linking):
    name = f"python3.{sys.version_info.minor}"
    libraries = (
        [f"-l{name}"] if linking == "shared" else [f"-l:lib{name}.a", "-lexpat", "-lz", "-lm"]
    )
    flags = {"shared": [], "static": ["-static"], "stripped": ["-static", "-s"]}[linking]
    source = judge.ROOT / "tests/programs/probed/embeds_python.c"
    program = lab.folder / "host"
    done = run("gcc", "-O2", f"-I/usr/include/{name}", *flags, "-o", program, source, *libraries)
    assert done.returncode == 0, done.stderr
    script = SPIN + "def inner(): spin(0.1)\ndef outer(): host(inner)\nouter()"
    samples = running(lab.record("--stacks", "--", program, script))
    stacks = [
        s["stack"] for s in samples if python_names(s) == ["<module>", "outer", "inner", "spin"]
    ]
    whole = ".*main;run_script;.*<module>;outer;.*host_callback;.*inner;spin;"
    if linking == "stripped":
        whole = r"(\[host\];)+<module>;(\[host\];)?outer;(\[host\];)+inner;spin;"
    assert sum(bool(re.match(whole, stack)) for stack in stacks) > 0.9 * len(stacks) > 20


def test_forked_workers_of_a_virtual_environment_in_a_container(lab):
    assert (
        run(
            sys.executable, "-m", "venv", "--without-pip", "--copies", lab.folder / "venv"
        ).returncode
        == 0
    )
    script = f"""{SPIN}
import multiprocessing
def work(): spin(0.06)
workers = [multiprocessing.get_context("fork").Process(target=work) for _ in range(3)]
[worker.start() for worker in workers]
[worker.join() for worker in workers]
"""
    container = ("unshare", "--pid", "--fork", "--mount-proc")
    trace = record(lab, lab.folder / "venv/bin/python", script, prefix=container)
    workers = Counter(
        s["pid"] for s in running(trace) if python_names(s)[-3:] == ["run", "work", "spin"]
    )
    assert len(workers) == 3 and min(workers.values()) > 10


def test_processes_that_last_a_few_milliseconds(lab):
    script = lab.write("job.py", SPIN + "def brief(): spin(0.005)\nbrief()")
    loop = f"for i in $(seq 12); do {sys.executable} -S -E {script}; done"
    samples = running(lab.record("--stacks", "-F", 3000, "--", "sh", "-c", loop))
    assert (
        len({s["pid"] for s in samples if python_names(s) == ["<module>", "brief", "spin"]}) == 12
    )


def test_an_unknown_interpreter_gets_native_frames_and_one_line(lab):
    future = shutil.copy(sys.executable, lab.folder / "python3")
    symbol = re.search(r"(\w+) \w Py_Version", run("nm", "-D", future).stdout)
    segments = re.findall(r"LOAD +(\w+) (\w+)", run("readelf", "-lW", future).stdout)
    offset, start = max(
        ((int(o, 16), int(a, 16)) for o, a in segments if int(a, 16) <= int(symbol[1], 16))
    )
    with open(future, "r+b") as file:
        file.seek(int(symbol[1], 16) - start + offset)
        file.write(struct.pack("<I", 0x036300F0))
    trace = record(lab, future, SPIN + "spin(0.2)")
    [line] = [line for line in trace.stderr.splitlines() if "Python" in line]
    assert f"{future} is Python 3.99" in line and "native frames" in line
    samples = running(trace)
    assert not any(python_frames(sample) for sample in samples)
    assert sum("_PyEval_EvalFrameDefault" in sample["stack"] for sample in samples) > 40


def test_recursion_beyond_the_limit_keeps_the_innermost_frames(lab):
    script = SPIN + "def down(n): down(n - 1) if n else spin(0.05)\ndown(900)"
    stacks = [
        s["stack"] for s in running(record(lab, sys.executable, script)) if ";spin;" in s["stack"]
    ]
    assert stacks and all(re.match(r"\[truncated\];(down;){300,}spin;", stack) for stack in stacks)


def test_methods_of_one_name_are_told_apart(lab):
    script = """
class Encoder:
    def forward(self): sum(range(6000000))
class Decoder:
    def forward(self): sum(range(2000000))
Encoder().forward()
Decoder().forward()
"""
    trace = lab.convert(record(lab, sys.executable, script, "-F", 2000).path)
    rows = [row for row in trace.report()["functions"] if row["name"] == "forward"]
    assert {row["qualified_name"]: row["line"] for row in rows} == {
        "Encoder.forward": 3,
        "Decoder.forward": 5,
    }
    assert re.search(r"Encoder\.forward +job\.py:3", weft("report", trace.path).stdout)


def test_the_slow_worker_of_a_pytorch_data_loader(lab):
    script = f"""{SPIN}
import torch
def slow_decode():
    end = time.thread_time() + 0.1
    while time.thread_time() < end:
        sum(range(20000))
class Images(torch.utils.data.Dataset):
    def __len__(self): return 60
    def __getitem__(self, index):
        if torch.utils.data.get_worker_info().id == 1:
            slow_decode()
        return torch.ones(64)
for batch in torch.utils.data.DataLoader(Images(), batch_size=4, num_workers=2):
    batch.sum()
"""
    trace = lab.record("--stacks", "--", pythons.torch_python(), lab.write("train.py", script))
    opening = weft("report", trace.path).stdout.splitlines()[:15]
    assert any(re.search(r"pt_data_worker.* in slow_decode \(train.py:", line) for line in opening)
    assert trace.report()["functions"][0]["name"] == "slow_decode"


def test_source_files_are_withheld_with_the_command_line(lab):
    script = lab.write("secret_job.py", SPIN + "spin(0.05)")
    options = ("--stacks", "--no-cmdline", "--compress", "none")
    trace = lab.record(*options, "--", sys.executable, script)
    assert "spin" in trace.frames() and b"secret_job" not in trace.path.read_bytes()


def test_perfetto_shows_each_line(lab):
    script = SPIN + "def twice():\n    spin(0.05)\n    spin(0.05)\ntwice()"
    trace = record(lab, sys.executable, script)
    ours = {tuple(f) for sample in running(trace) for f in python_frames(sample) if f[0] == "twice"}
    assert len(ours) >= 2 and trace.stacks()
    with skippable():
        judge.require_shell()
        lines = (
            "select name, source_file, line_number from stack_profile_symbol where name = 'twice'"
        )
        assert ours <= set(trace.rows(lines))

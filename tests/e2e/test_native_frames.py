"""Stacks of compiled code, with gdb as the judge."""

import json
import os
import re
import shutil
import signal
from pathlib import Path
from typing import NamedTuple

import judge
import pytest
from harness import WEFT, freeze, go, open_files, run, thread_states, wait_until

SOURCES = judge.ROOT / "tests/programs/probed"


class Frame(NamedTuple):
    function: str
    file: str
    line: int
    is_inlined: bool


def do(*command, **options):
    if not shutil.which(command[0]):
        judge.missing(command[0])
    done = run(*command, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def park(lab, *command):
    target = lab.spawn_ready(*command)
    wait_until(lambda: set(thread_states(target.pid)) == {"S"}, "its threads to park")
    return target.pid


def user_frames(sample):
    columns = (sample[key].split(";")[:-1] for key in ("stack", "modules", "places"))
    for function, module, place in zip(*columns, strict=True):
        file, line, letter = re.fullmatch(r"(.*):(\d+)(i?)", place).groups()
        if not module.startswith("[kernel]"):
            yield Frame(function, file and os.path.normpath(file), int(line), letter == "i")


def by_weft(lab, pid, *options):
    trace = lab.record("-p", pid, "-d", "20ms", "--syscalls", "none", *options or ["--stacks"])
    return {e.tid: list(user_frames(e)) for e in trace.events("sample") if e["blocked"]}


def by_gdb(program, pid):
    script = judge.ROOT / "tests/support/gdb_frames.py"
    quiet = ["-nx", "-batch", "-iex", "set auto-load off", "-iex", "set exec-file-mismatch off"]
    threads = json.loads(
        do("gdb", *quiet, program, "-p", pid, "-x", script).split("\n\n")[-1].split("\n")[0]
    )
    return {int(tid): [Frame(*frame) for frame in frames] for tid, frames in threads.items()}


def comparable(frames):
    """Libraries have several names for a function, and paths that gdb completes in its own way."""
    names = [frame.function for frame in frames]
    # gdb goes on past a goroutine's root.
    for frame in frames[names.index("runtime.goexit") if "runtime.goexit" in names else 0 :]:
        if frame.file.startswith(str(SOURCES)):
            # Rust's newer symbols put a method's type in brackets.
            yield frame._replace(function=re.sub(r"^<(.*)>::", r"\1::", frame.function))
        else:
            yield frame._replace(function="", file=Path(frame.file).name)


def assert_as_gdb(lab, program, threads, unstripped=None):
    """Returns the names in the stacks of the threads that are in the program's own code."""
    pid = park(lab, program)
    found, expected = by_weft(lab, pid), by_gdb(unstripped or program, pid)
    tids = [
        tid
        for tid in sorted(expected)
        if any(f.file.startswith(str(SOURCES)) for f in expected[tid])
    ]
    assert len(tids) == threads
    for tid in tids:
        assert list(comparable(found[tid])) == list(comparable(expected[tid]))
        assert any(f.is_inlined and f.file.startswith(str(SOURCES)) for f in found[tid])
    return [";".join(frame.function for frame in found[tid]) for tid in tids]


def split_off_debug_file(program, *options):
    """Returns a whole copy, for gdb."""
    whole = shutil.copy(program, f"{program}.whole")
    do("objcopy", "--only-keep-debug", *options, program, f"{program}.debug")
    do("objcopy", "-S", f"--add-gnu-debuglink={program}.debug", program)
    return whole


@pytest.mark.parametrize("flags", ["-g", "-gdwarf-4 -static -gz=zlib-gnu", "-g -flto"])
def test_c(lab, flags):
    stacks = assert_as_gdb(lab, lab.build("parked.c", *flags.split()), 3)
    assert re.match("_start;.*;main;(descend;)+choose_size;with_array;count_and_park;", stacks[0])
    assert "__restore_rt;on_signal;count_and_park;park;" in stacks[2]


def test_c_from_clang(lab):
    program = lab.folder / "parked"
    do("clang", "-O2", "-g", "-o", program, SOURCES / "parked.c")
    assert_as_gdb(lab, program, 3)


def test_debug_frame_in_a_compressed_debug_file(lab):
    program = lab.build("parked.c", "-g", "-fno-asynchronous-unwind-tables")
    assert_as_gdb(lab, program, 3, split_off_debug_file(program, "--compress-debug-sections=zstd"))


def test_cxx_with_dwarf_that_dwz_has_shared_out(lab):
    program = lab.build("parked.cc", "-g")
    do("dwz", "-m", "shared", program, shutil.copy(program, lab.folder / "twin"), cwd=lab.folder)
    for stack in assert_as_gdb(lab, program, 2):
        assert (
            "Cart<int>::pay;shop::Cart<int>::wait;shop::queue;(anonymous namespace)::park;" in stack
        )


@pytest.mark.parametrize("flags", [[], ["-Csymbol-mangling-version=v0"]])
def test_rust(lab, flags):
    for stack in assert_as_gdb(lab, lab.build("parked.rs", "-g", *flags), 2):
        assert ".llvm." not in stack and "_ZN" not in stack and "_RN" not in stack


def test_stripped_go(lab):
    program = lab.build("parked.go")
    whole = shutil.copy(program, lab.folder / "whole")
    do("strip", program)
    for stack in assert_as_gdb(lab, program, 2, whole):
        assert re.match(r"runtime.goexit;.*main.visit;main.\(\*cart\).pay;.*wait;main.park;", stack)


def test_a_stripped_go_program_is_probed_as_a_whole_one(lab):
    counts = []
    for flags in ([], ["-ldflags=-s -w"]):
        program = lab.build("deep.go", *flags, name=f"deep{len(flags)}")
        trace = lab.record("--syscalls", "none", "-f", "main.serve@arg1,ret", "--", program)
        assert not [end for end in trace.events("end") if end.fields.get("unfinished")]
        counts.append(len(trace.begins("main.serve")))
    assert counts[0] == counts[1] > 0


def test_mini_debug_info(lab):
    program, names = lab.build("parked.c"), lab.folder / "names"
    do("objcopy", "--only-keep-debug", program, names)
    do("xz", names)
    do("objcopy", "-S", f"--add-section=.gnu_debugdata={names}.xz", program)
    pid = park(lab, program)
    assert {"main", "descend", "with_array"} <= {f.function for f in by_weft(lab, pid)[pid]}
    assert do(WEFT, "probes", program, "with_array").endswith(" with_array\n")


def test_no_cmdline_leaves_out_source_files(lab):
    pid = park(lab, lab.build("parked.c", "-g"))
    frames = by_weft(lab, pid, "--stacks", "--no-cmdline", "--compress", "none")[pid]
    assert Frame("park", "", 0, True) in frames
    assert b"parked.c" not in lab.path.read_bytes()


@pytest.mark.parametrize(
    ("flags", "depth", "mode", "is_truncated"),
    [
        ("-O2", 10000, "--stacks", True),
        ("-fno-asynchronous-unwind-tables", 2, "--stacks", True),
        ("-O0 -fno-asynchronous-unwind-tables", 2, "--stacks", False),
    ],
)
def test_a_stack_is_truncated_only_short_of_its_root(lab, flags, depth, mode, is_truncated):
    pid = park(lab, lab.build("parked.c", *flags.split()), depth)
    assert by_weft(lab, pid, mode)[pid][0].function == ("[truncated]" if is_truncated else "_start")


def test_programs_that_ended_in_a_chroot_have_names(lab):
    """weft is stopped while they run, so it hears of their files only after they have gone."""
    jail = lab.folder / "jail"
    jail.mkdir()
    shutil.copy(lab.build("profile.c", "-static", "-Dspin=jailed"), jail / "tool")
    shutil.copy(lab.build("parked.c", "-static"), jail / "resident")
    script = "chroot jail /resident & read x; chroot jail /tool 60 0; kill $!; wait; echo ready"
    weft = lab.start("--stacks", "--", "sh", "-c", script)
    assert weft.stdout.readline() == "ready\n"
    wait_until(lambda: str(jail) in open_files(weft.pid), "weft to see the chroot")
    freeze(weft)
    go(weft)
    assert "jailed" in lab.finish(weft, signal.SIGCONT).frames()

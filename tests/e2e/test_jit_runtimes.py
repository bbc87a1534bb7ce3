"""A real OpenJDK and a real Node."""

import shutil
import signal
from collections import Counter
from pathlib import Path

import judge
import pytest
from harness import open_files, run, thread_states, wait_until, weft
from jit import OWN_TMP, UNKNOWN, leaves

PROGRAMS = judge.ROOT / "tests/programs/probed"
SCRIPT = PROGRAMS / "shop.js"
STACKS = ["--stacks", "--syscalls", "none"]
FRAME_POINTERS = "-XX:+PreserveFramePointer"
MAP_AT_EXIT = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit"]
ROUNDS, FOR_EVER = 1200, 10**9
ADVICE = "frames have no name"


@pytest.fixture(scope="module")
def java(tmp_path_factory):
    """Gives the command for some options. `total` is not inlined, so it has frames of its own."""
    folder = tmp_path_factory.mktemp("java")
    assert run("javac", "-d", folder, PROGRAMS / "Shop.java").returncode == 0
    code = (folder / "Shop.class").read_bytes()

    def command(lab, rounds, *options):
        lab.write("Shop.class", code)
        return ["java", "-XX:-Inline", "-XX:-UsePerfData", *options, "Shop", rounds]

    return command


def assert_hot(trace, function, place):
    generated = Counter(leaf[1:] for leaf in leaves(trace) if leaf[2] in ("[jit]@", f"{UNKNOWN}@"))
    hot = generated[function, "[jit]@", place]
    assert hot > 20 and hot > 0.7 * generated.total(), generated
    assert ADVICE not in trace.stderr


def test_a_launched_jvm_is_named_by_its_map_at_exit(lab, java):
    trace = lab.record(*STACKS, "--", *OWN_TMP, *java(lab, ROUNDS, FRAME_POINTERS, *MAP_AT_EXIT))
    assert_hot(trace, "Shop.total", ":0j")
    [sample, *_] = [e for e in trace.events("sample") if e["stack"].endswith("Shop.total;")]
    frames = dict(zip(sample["stack"].split(";"), sample["places"].split(";"), strict=True))
    assert frames["Interpreter"] == ":0" and "JavaMain" in frames


def test_a_jvm_that_is_interrupted_with_weft_is_named(lab, java):
    command = java(lab, FOR_EVER, FRAME_POINTERS, *MAP_AT_EXIT)
    recorder = lab.start(*STACKS, "--", *OWN_TMP, *command)
    assert recorder.stdout.readline() == "ready\n"
    wait_until(lambda: "/tmp" in open_files(recorder.pid), "weft to hold its /tmp")
    trace = lab.finish(recorder, signal.SIGTERM, status=128 + signal.SIGTERM)
    assert "Shop.total" in trace.frames()


def test_an_attached_jvm_is_named_by_jcmd(lab, java):
    target = lab.spawn_ready(*java(lab, FOR_EVER, FRAME_POINTERS))
    recorder = lab.start(*STACKS, "-p", target.pid)
    try:
        for _ in range(2):
            assert run("jcmd", target.pid, "Compiler.perfmap").returncode == 0
        trace = lab.finish(recorder, signal.SIGINT)
    finally:
        target.terminate()
        target.wait()
        Path(f"/tmp/perf-{target.pid}.map").unlink(missing_ok=True)
    assert_hot(trace, "Shop.total", ":0j")


@pytest.mark.parametrize("flag", ["--perf-basic-prof", "--perf-prof"])
def test_a_launched_node_is_named(lab, flag):
    node = ["node", flag, "--interpreted-frames-native-stack", "--no-turbo-inlining"]
    script = shutil.copy(SCRIPT, lab.folder)  # The checkout may be in /tmp.
    trace = lab.record(*STACKS, "--", *OWN_TMP, *node, script, ROUNDS)
    assert_hot(trace, "total", f"{script}:2j")
    assert any(stack.endswith("checkOut;total") for stack in trace.stacks())


def test_an_attached_node_is_named_without_its_files(lab):
    node = ["node", "--perf-basic-prof", "--no-turbo-inlining"]
    target = lab.spawn_ready(*OWN_TMP, *node, shutil.copy(SCRIPT, lab.folder), FOR_EVER)
    trace = lab.record(*STACKS, "--no-cmdline", "-p", target.pid, "-d", "700ms")
    assert_hot(trace, "total", ":2j")
    assert "shop.js" not in trace.dump()


def test_stuck_names_where_node_is_blocked(lab):
    script = """function doze() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0); }
        require("fs").writeSync(1, "ready\\n"); doze();"""
    flags = ["--perf-basic-prof", "--interpreted-frames-native-stack"]
    target = lab.spawn_ready(*OWN_TMP, "node", *flags, lab.write("doze.js", script))
    wait_until(lambda: set(thread_states(target.pid)) == {"S"}, "node to block")
    assert "doze" in weft("stuck", "-p", target.pid).stdout.replace("doze.js", "")


def test_each_runtime_without_names_gets_its_flags_once(lab, java):
    jvm = " ".join(map(str, java(lab, ROUNDS // 3)))
    node = f"node {SCRIPT} {ROUNDS // 3}"
    trace = lab.record(*STACKS, "--", "sh", "-c", f"{jvm} & {node} & {node}; wait")
    of_java, of_node = [line for line in trace.stderr.splitlines() if ADVICE in line]
    assert all(word in of_java for word in [FRAME_POINTERS, *MAP_AT_EXIT, "Compiler.perfmap"])
    assert "--perf-basic-prof" in of_node

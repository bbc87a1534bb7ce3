"""Each wait has its resource, its holder and what ended it, however the trace was made."""

import json
import re
import signal
import sys
import time
from pathlib import Path

import pytest
from harness import WEFT, arg, by_name, thread_files, wait_until, weft, workload
from planted_waits import KIND_OF, assert_held, assert_named, longest_wait_of, planted
from pytest import approx
from skips import skippable

WAIT_SLICES = f"""select thread.name, slice.name, {arg("kind")}, {arg("ended_by")}, dur
    from slice join thread_track on track_id = thread_track.id join thread using (utid)
    where category = 'wait' order by dur"""


@pytest.mark.parametrize(
    "options", [[], ["--syscalls", "none"], ["--min-duration", "20ms", "--stacks"]]
)
def test_every_kind_is_named(lab, options):
    trace = lab.record(*options, "--", workload("blockers"))
    assert_named(trace, planted(trace.stdout))
    assert_held(trace)


def test_in_a_pid_namespace(lab):
    trace = lab.record(
        "--syscalls", "none", "--", "unshare", "-mpf", "--mount-proc", workload("blockers")
    )
    assert_named(trace, planted(trace.stdout))
    report = trace.report()
    tids = {row["name"]: row["tid"] for row in report["threads"]}
    holders = {e.tid: e["holder"] for e in trace.events("switch") if "holder" in e.fields}
    assert holders[tids["mutex"]] == tids["mutex-end"]


def test_no_cmdline_leaves_out_paths_and_addresses(lab):
    trace = lab.record("-a", "--no-cmdline", "--compress", "none", "--", workload("blockers"))
    names, report = planted(trace.stdout), trace.report()
    for scene in ("flock", "fifo", "opening", "tcp", "udp", "unix", "accept", "epoll", "poll"):
        row, _ = longest_wait_of(report, scene)
        assert row["kind"] == KIND_OF[scene]
        assert re.fullmatch(r"(file|pipe|socket):\[\d+\]", row["name"])
        assert row["ended_by"][0]["name"] == f"{scene}-end"
    assert longest_wait_of(report, "mutex")[0]["name"] == names["mutex"]
    content = trace.path.read_bytes()
    assert bytes(lab.folder) not in content and b"127.0.0.1" not in content


def test_threads_that_were_blocked_before_the_attach(lab):
    target = lab.spawn_ready(workload("blockers"), "attach")
    recorder = lab.start("-p", target.pid, "--syscalls", "none")
    stdout, _ = target.communicate("\n")
    trace = lab.finish(recorder)
    assert_named(trace, planted(stdout), without_spans=True)
    assert_held(trace)


def test_the_timeline_has_a_slice_for_each_long_wait(lab):
    trace = lab.record("--syscalls", "none", "--", workload("blockers"))
    names, report = planted(trace.stdout), trace.report()
    exported = json.loads(lab.convert(trace.path, name="out.json").path.read_text())
    begins = {e["name"] for e in exported["traceEvents"] if e.get("cat") == "wait"}
    assert set(names.values()) <= begins
    with skippable():
        longest = {thread: rest for thread, *rest in trace.rows(WAIT_SLICES)}
        for scene, name in names.items():
            row, wait_ns = longest_wait_of(report, scene)
            waker = row["ended_by"][0]
            ended_by = f"{waker['name']} {waker['tid']}"
            assert longest[scene] == [name, KIND_OF[scene], ended_by, approx(wait_ns, abs=1000)]


def test_a_cut_and_a_merge_keep_the_names(lab):
    trace = lab.record("--", workload("blockers"))
    report = trace.report()
    last_start = by_name(report["threads"])["join"]["start_ns"] - report["start_ns"]
    middle = f"{last_start + 5_000_000}ns"
    first = lab.convert(trace.path, "--to", middle, name="first.pftrace")
    second = lab.convert(trace.path, "--from", middle, name="second.pftrace")
    names = planted(trace.stdout)
    assert_named(second, names)
    assert_named(lab.merge(first.path, second.path), names)
    stuck = by_name(first.report()["stuck"])
    assert (stuck["mutex"]["resource"], stuck["mutex"]["holder"]) == ("ledger", "mutex-end")
    assert stuck["condition"]["idle"] and not stuck["span"]["idle"]


def test_a_descriptor_that_is_reused_or_renamed_gets_its_new_name(lab):
    script = """
import os, threading, time
def wait_on(name):
    fd = os.open(name, os.O_RDWR)
    threading.Timer(0.02, os.write, (fd, b"x")).start()
    os.read(fd, 1)
    time.sleep(0.01)
    os.close(fd)
for name in ("first", "sec\\x1b[31mond"):
    os.mkfifo(name)
    wait_on(name)
    os.unlink(name)
deep = "/".join(["d"] * 60)
os.makedirs(deep)
os.mkfifo("before")
wait_on("before")
os.rename("before", "after")
wait_on("after")
os.rename("after", deep + "/end")
wait_on(deep + "/end")
"""
    trace = lab.record("--", sys.executable, "-c", script)
    counts = {row["name"]: row["count"] for row in trace.report()["waits"] if row["kind"] == "pipe"}
    [deep] = [name for name in counts if name.endswith("/end")]
    assert re.fullmatch(r"\.\.\.(/d){40,}/end", deep)
    shallow = [f"{lab.folder}/{name}" for name in ("first", "sec\x1b[31mond", "before", "after")]
    assert counts == dict.fromkeys([*shallow, deep], 1)
    assert "\x1b" not in weft("report", trace.path).stdout


def test_a_wake_up_through_veth_names_the_sender(lab):
    talk = lab.write(
        "talk.py",
        """
import os, socket, subprocess, time
listener = socket.create_server(("", 7000))
server = "import socket, time; s = socket.create_connection(('10.0.0.1', 7000)); "
server += "open('/proc/self/comm', 'w').write('far'); time.sleep(0.1); s.send(b'x'); s.recv(1)"
setup = "read go; ip addr add 10.0.0.2/24 dev far; ip link set far up; exec /usr/bin/python3 -c \\"$0\\""
far = subprocess.Popen(["unshare", "-n", "sh", "-ec", setup, server], stdin=subprocess.PIPE)
while os.readlink(f"/proc/{far.pid}/ns/net") == os.readlink("/proc/self/ns/net"):
    time.sleep(0.01)
subprocess.run(f"ip link add near type veth peer name far netns {far.pid}; "
    "ip addr add 10.0.0.1/24 dev near; ip link set near up", shell=True, check=True)
far.stdin.write(b"\\n")
far.stdin.flush()
connection, peer = listener.accept()
connection.recv(1)
print("%s:%d" % peer)
""",
    )
    trace = lab.record("--syscalls", "none", "--", "unshare", "-n", sys.executable, talk)
    row = by_name(trace.report()["waits"])[trace.stdout.strip()]
    assert (row["kind"], row["ended_by"][0]["name"]) == ("socket", "far")


def test_timeouts_are_the_timers(lab):
    script = """
import select, socket, struct, threading, time
time.sleep(0.03)
near, far = socket.socketpair()
near.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", 0, 30000))
try:
    near.recv(1)
except BlockingIOError:
    select.epoll().poll(0.03)
"""
    waits = lab.record("--", sys.executable, "-c", script).report()["waits"]
    ends = {row["kind"]: row["ended_by"][0]["name"] for row in waits if row["max_ns"] > 25e6}
    assert {kind: ends[kind] for kind in ("timer", "socket", "unknown")} == dict.fromkeys(
        ("timer", "socket", "unknown"), "(timer)"
    )


def test_a_phase_has_the_idle_time_that_a_poll_turns_out_to_be(lab):
    script = """
import select, socket, subprocess, sys, threading, time
listener = socket.create_server(("127.0.0.1", 0))
client = socket.create_connection(listener.getsockname())
accepted, _ = listener.accept()
waiter = threading.Thread(target=select.select, args=([listener, client], [], []))
waiter.start()
time.sleep(0.1)
subprocess.run([sys.argv[1], "mark", "begin", "late"])
time.sleep(0.1)
accepted.send(b"x")
waiter.join()
"""
    report = lab.record("--", sys.executable, "-c", script, WEFT).report()
    assert report["time_ns"]["input"] > 0.2e9
    assert report["idle_ns"] == by_name(report["phases"])["late"]["idle_ns"] == 0


def is_deadlocked(pid):
    calls = thread_files(pid, "syscall")
    return len(calls) == 4 and len({call.split()[0] for call in calls}) == 1


def test_a_deadlock_is_a_ring_even_if_it_is_killed(lab):
    target = lab.spawn_ready(workload("mutex_ring"))
    recorder = lab.start("-p", target.pid)
    target.stdin.write("\n")
    target.stdin.flush()
    ring = [int(word) for word in target.stdout.readline().split()]
    wait_until(lambda: is_deadlocked(target.pid), "the deadlock")
    alive = lab.finish(recorder, signal.SIGINT)
    report = alive.report()
    assert report["deadlocks"] == [ring]
    stuck = {
        row["tid"]: (row["kind"], row["resource"], row["holder_tid"]) for row in report["stuck"]
    }
    assert [stuck[tid][::2] for tid in ring] == [("mutex", tid) for tid in ring[1:] + ring[:1]]
    assert re.fullmatch(r"forks\+0x\w+", stuck[ring[0]][1]) and stuck[ring[2]][1] == "forks"
    text = weft("report", alive.path).stdout
    assert "Deadlock of 3 threads:" in text.split("All threads")[0] and "Still stuck" in text
    first = alive.path.rename(lab.folder / "first.pftrace")
    time.sleep(0.3)
    later = lab.record("-p", target.pid, "-d", "10ms").report()
    began = {row["tid"]: row["since_ns"] for row in report["stuck"]}
    for row in later["stuck"]:
        assert (
            row["began_earlier"] and began[row["tid"]] - 1e6 < row["since_ns"] < later["start_ns"]
        )
    merged = lab.merge("--host", "other", first, lab.record("--", "true").path)
    assert merged.report()["deadlocks"] == [ring] and "--host" in merged.stderr
    recorder = lab.start("-p", target.pid)
    target.kill()
    report = lab.finish(recorder).report()
    assert report["deadlocks"] == [ring] and report["stuck"] == []


def test_a_flock_that_was_passed_on_is_no_deadlock(lab):
    script = """
import fcntl, subprocess
with open("lock", "w") as lock:
    fcntl.flock(lock, fcntl.LOCK_EX)
    subprocess.Popen(["cat"], pass_fds=[lock.fileno()])
print("ready", flush=True)
subprocess.run(["flock", "lock", "true"])
"""
    taker = lab.spawn_ready(sys.executable, "-c", script)
    waiting = rf"->.*:{(lab.folder / 'lock').stat().st_ino} "
    wait_until(lambda: re.search(waiting, Path("/proc/locks").read_text()), "the waiter")
    report = lab.record("-p", taker.pid, "-d", "10ms").report()
    assert report["deadlocks"] == [] and by_name(report["stuck"])["flock"]["holder_tid"] is None
    taker.communicate("")
    assert taker.returncode == 0


def test_a_lock_that_changed_hands_has_its_new_holder(lab):
    lock = lab.write("lock", "")
    hold = ["flock", "-F", lock, "sh", "-c", "echo ready; read line"]
    first = lab.spawn_ready(*hold)
    waiters = [lab.spawn(*hold) for _ in range(3)]
    wait_until(
        lambda: (
            len(re.findall(rf"->.*:{lock.stat().st_ino} ", Path("/proc/locks").read_text())) == 3
        ),
        "the waiters",
    )
    recorder = lab.start("-p", ",".join(str(waiter.pid) for waiter in waiters))
    before = lab.finish(recorder, signal.SIGINT).report()
    assert [row["holder_tid"] for row in before["stuck"]] == [first.pid] * 3
    recorder = lab.start("-p", ",".join(str(waiter.pid) for waiter in waiters))
    first.communicate("\n")
    pattern = rf"^\d+: +(->)? *FLOCK +ADVISORY +WRITE (\d+) \S+:{lock.stat().st_ino} "

    def locks():
        return re.findall(pattern, Path("/proc/locks").read_text(), re.M)

    wait_until(lambda: sorted(arrow for arrow, _ in locks()) == ["", "->", "->"], "a new holder")
    [holder] = [int(pid) for arrow, pid in locks() if not arrow]
    stuck = lab.finish(recorder, signal.SIGINT).report()["stuck"]
    assert [row["holder_tid"] for row in stuck if row["kind"] == "file_lock"] == [holder] * 2

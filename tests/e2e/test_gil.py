"""Waits for Python's GIL, and who held it meanwhile."""

import json
import re
import signal
import time
from collections import Counter

import pytest
import pythons
from harness import WEFT, by_name, run, thread_states, wait_until, weft
from paths import MS, on_path
from python_scenes import PRELUDE

every_gil = pytest.mark.parametrize("version", pythons.VERSIONS)
IN_PID_NAMESPACE = ["unshare", "--pid", "--fork", "--kill-child"]

# Calls through PyDLL keep the GIL, and those through CDLL let it go.
HELPERS = """
import os, sys
keeping_gil = ctypes.PyDLL(None)

def spin(until):
    while not until:
        pass
"""

# `waiter` wakes from its sleep, and waits for the GIL for as long as `hog` keeps it.
ONE_HOG = """
def hog():
    start("waiter", time.sleep, 0.05)
    keeping_gil.usleep(400_000)
    time.sleep(0.05)

start("hog", hog).join()
"""


def python(version, script):
    options = ["-X", "gil=1"] if version.endswith("t") else []
    return [pythons.interpreter(version), *options, "-c", PRELUDE + HELPERS + script]


def the_gil(report):
    [row] = [row for row in report["waits"] if row["kind"] == "gil"]
    assert row["name"] == "GIL" and not row["idle"] and not row["parked_ns"]
    return row


def held_ns(row):
    """A new thread has its creator's name at first, so two may share one."""
    held = Counter()
    for credit in row["ended_by"]:
        held[credit["name"]] += credit["wait_ns"]
    return held


def shares(row):
    return Counter({name: ns / row["total_ns"] for name, ns in held_ns(row).items()})


def check_one_hog(report):
    gil, threads = the_gil(report), by_name(report["threads"])
    assert held_ns(gil)["hog"] > 200 * MS
    assert gil["ended_by"][0]["tid"] == threads["hog"]["tid"]
    assert threads["waiter"]["tid"] in [row["tid"] for row in gil["threads"][:2]]
    assert gil["max_ns"] > 20 * MS, "its timeouts do not end a wait"
    assert threads["waiter"]["woken_by"][0]["name"] == "hog"


@every_gil
def test_three_busy_threads_wait_for_each_other(lab, version):
    """The GIL is unfair, so all go on until each has had 200 ms, while the other two waited."""
    script = """
def work():
    compute(0.2)
    served.append(1)
    while len(served) < 3:
        pass

start("bystander", os.read, os.pipe()[0], 1)
served = []
threads = [start(text, work) for text in ("one", "two", "three")]
for thread in threads:
    thread.join()
"""
    trace = lab.record("--", *python(version, script))
    report = trace.report()
    gil, threads = the_gil(report), by_name(report["threads"])
    busy = ("one", "two", "three")
    assert gil["total_ns"] > 600 * MS
    held = shares(gil)
    assert min(held_ns(gil)[name] for name in busy) > 100 * MS
    assert sum(held[name] for name in busy) > 0.5
    assert held["bystander"] < 0.05 and "(timer)" not in held
    waited = by_name(gil["threads"])
    assert all(waited[name]["wait_ns"] > 0.9 * threads[name]["time_ns"]["lock"] for name in busy)
    # The GIL's mutexes and second condition would show as parts of this, like a few other locks.
    others = [row for row in report["waits"] if row["name"].startswith("_PyRuntime")]
    assert sum(row["count"] for row in others) < 5
    first = gil["ended_by"][0]
    text = weft("report", trace.path).stdout
    assert re.search(rf"\n  gil +GIL .* {first['name']} {first['tid']}, \.\.\.\n", text)


@every_gil
def test_long_calls_into_c_get_the_blame(lab, version):
    script = """
def job():
    mark(8, "job")
    begun.set()
    spin(done)
    mark(9, "job")

sys.setswitchinterval(0.002)
done, begun = [], threading.Event()
threads = [start("job", job)]
begun.wait()
threads.append(start("rival", spin, done))
name("hog")
for _ in range(5):
    sum(range(5_000_000))
done.append(1)
for thread in threads:
    thread.join()
"""
    trace = lab.record("--marks", "targets", "--", *python(version, script))
    assert "for the GIL, which was held most by hog" in weft("report", trace.path).stdout
    held = shares(the_gil(trace.report()))
    assert held["hog"] > 0.5 and held["hog"] > 2 * (held["rival"] + held["job"])
    answer = trace.why("--span", "job")
    [gil] = [row for row in answer["resources"] if row["kind"] == "gil"]
    assert gil["held_ns"] > 0.9 * gil["path_ns"]
    assert on_path(answer, "hog") > 0.5 * gil["held_ns"]


@every_gil
def test_a_holder_that_sleeps_in_a_forked_child_in_a_pid_namespace(lab, version):
    script = "if os.fork():\n    os.wait()\n    sys.exit()\n" + ONE_HOG
    check_one_hog(lab.record("--", *IN_PID_NAMESPACE, *python(version, script)).report())


def test_a_holder_among_many_threads(lab):
    script = "for _ in range(300):\n    start('pool', time.sleep, 99)\n" + ONE_HOG
    assert held_ns(the_gil(lab.record("--", *python("debian", script)).report()))["hog"] > 200 * MS


def test_an_embedded_interpreter(lab):
    script = lab.write("script.py", PRELUDE + HELPERS + ONE_HOG)
    report = lab.record("--", "gdb", "-nx", "-batch", "-x", script).report()
    check_one_hog(report)


def test_a_thread_that_gets_the_stack_of_an_earlier_holder(lab):
    script = """
def hog():
    waiter = start("waiter", time.sleep, 0.02)
    keeping_gil.usleep(200_000)
    waiter.join()

for text in ("first", "second"):
    start(text, hog).join()
    time.sleep(0.05)
"""
    held = shares(the_gil(lab.record("--", *python("debian", script)).report()))
    assert held["first"] > 0.25 and held["second"] > 0.25


@every_gil
def test_a_thread_that_was_waiting_before_weft_looked(lab, version):
    """With this switch interval the waiter never wakes, so no switch tells of its wait."""
    script = """
def waiter():
    os.read(0, 1)

sys.setswitchinterval(1000)
start("waiter", waiter)
time.sleep(0.1)
name("hog")
keeping_gil.write(1, b"ready\\n", 6)
keeping_gil.pause()
"""
    process = lab.spawn_ready(*IN_PID_NAMESPACE, *python(version, script))
    process.stdin.write("\n")
    process.stdin.flush()

    def look():
        rows = json.loads(run(WEFT, "stuck", "--json", "-p", process.pid).stdout)["stuck"]
        return by_name(rows)

    wait_until(lambda: look().get("waiter", {}).get("kind") == "gil", "the wait for the GIL")
    rows = look()
    hog = rows["hog"]["tid"]
    assert rows["waiter"]["holder_tid"] == hog and set(thread_states(hog)) == {"S"}
    assert f"waits for the GIL, held by hog {hog}" in run(WEFT, "stuck", "-p", hog).stdout

    recorder = lab.start("-p", hog)
    time.sleep(0.1)
    report = lab.finish(recorder, signal.SIGINT).report()
    stuck = by_name(report["stuck"])["waiter"]
    assert (stuck["kind"], stuck["holder_tid"]) == ("gil", hog)
    assert shares(the_gil(report)) == {"hog": pytest.approx(1, abs=0.01)}


def test_a_condition_that_only_looks_like_the_gil(lab):
    report = lab.record("--", lab.build("gil_lookalike.c")).report()
    assert by_name(report["waits"])["channel+0x20"]["kind"] == "condition"
    assert not [row for row in report["waits"] if row["kind"] == "gil"]


def test_interpreters_with_gils_of_their_own(lab):
    without_daemons = (PRELUDE + HELPERS + ONE_HOG).replace(", daemon=True", "")
    script = f"""
from concurrent import interpreters
other = start("other", interpreters.create().exec, {without_daemons!r})
{ONE_HOG.replace('"hog"', '"main hog"')}
other.join()
"""
    waits = lab.record("--", *python("3.14", script)).report()["waits"]
    holders = [held_ns(row) for row in waits if row["kind"] == "gil" and row["total_ns"] > 200 * MS]
    assert sorted(held.most_common(1)[0][0] for held in holders) == ["hog", "main hog"]

"""`weft stuck` on planted hangs. gdb and /proc are the judges.

Every pipe and lock here has its holders among relatives, so that nothing else is searched. The
wider search is tested in tests/kernels.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import judge
import pytest
from harness import WEFT, run, thread_states, wait_until, workload


def stuck(*args, status=0, prefix=()):
    done = run(*prefix, WEFT, "stuck", *args)
    assert done.returncode == status, done.stderr
    return done


def ask(*pids, options=()):
    """The JSON answer, and its waiting threads by tid."""
    answer = json.loads(stuck("-p", ",".join(map(str, pids)), "--json", *options).stdout)
    assert answer["version"] == 1 and not answer["searched_all"]
    return answer, {row["tid"]: row for row in answer["stuck"]}


def wait_for_sleep(tid, function):
    wchan = Path(f"/proc/{tid}/wchan")
    wait_until(lambda: re.search(function, wchan.read_text()), f"{tid} to sleep in {function}")


FUTEX, LOCK, PIPE, CHILD, PAUSE = "futex", "lock|setlk", "pipe", "do_wait", "pause"


def plant(lab, scene, program=None, **sleeps):
    """Returns the process and its actors' ids, once each sleeps in that kernel function."""
    process = lab.spawn(program or workload("hangs"), scene)
    ids = {role: int(tid) for role, tid in (process.stdout.readline().split() for _ in sleeps)}
    for role, function in sleeps.items():
        if function:
            wait_for_sleep(ids[role], function)
    return process, ids


def children(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def only_child(pid):
    wait_until(lambda: children(pid), "a child")
    return children(pid)[0]


def functions(row):
    return [frame["function"] for frame in row["stack"]]


def holders(row):
    return {holder["pid"] for holder in row["holders"]}


def switches(tid):
    return re.findall(r"ctxt_switches:\s*(\d+)", Path(f"/proc/{tid}/status").read_text())


def test_three_mutexes_are_a_deadlock_as_gdb_sees_it(lab):
    if not shutil.which("gdb"):
        judge.missing("gdb")
    process, ids = plant(lab, "mutexes", first=FUTEX, second=FUTEX, third=FUTEX)
    before = [switches(tid) for tid in ids.values()]
    answer, rows = ask(process.pid)
    text = stuck("-p", process.pid).stdout
    assert [switches(tid) for tid in ids.values()] == before
    assert answer["deadlocks"] == [[ids["first"], ids["second"], ids["third"]]]

    wanted = {"first": "ledger", "second": "journal", "third": "accounts"}
    asks = [f'printf "{name}=%d\\n", {name}.__data.__owner' for name in wanted.values()]
    asks = [word for line in [*asks, "thread apply all bt"] for word in ("-ex", line)]
    gdb = run("gdb", "-nx", "-batch", "-iex", "set debug-file-directory", "-p", process.pid, *asks)
    owners = {name: int(tid) for name, tid in re.findall(r"^(\w+)=(\d+)$", gdb.stdout, re.M)}
    traces = dict(re.findall(r"^Thread \d+ .*?LWP (\d+).*\n((?:#.*\n)+)", gdb.stdout, re.M))
    assert text.startswith("Deadlock of 3 threads:\n")
    for role, mutex in wanted.items():
        row = rows[ids[role]]
        assert (row["kind"], row["resource"], row["holder_tid"]) == ("mutex", mutex, owners[mutex])
        assert "take_both" in functions(row) and " take_both " in traces[str(ids[role])]
        line = rf"{role} {ids[role]} waits for the mutex {mutex}, held by \w+ {owners[mutex]}\n"
        assert re.search(line + r" +in pthread_mutex_lock\b.* < take_both", text)


def test_a_wait_is_never_called_older_than_it_is(lab):
    earliest = time.clock_gettime_ns(time.CLOCK_BOOTTIME)
    process, ids = plant(lab, "mutexes", first=FUTEX, second=FUTEX, third=FUTEX)

    def says_how_long():
        return "for at least " in stuck("-p", process.pid).stdout

    wait_until(says_how_long, "a second of waiting")
    _, rows = ask(process.pid)
    latest = time.clock_gettime_ns(time.CLOCK_BOOTTIME) - 10**9
    starts = [rows[tid]["since_ns"] for tid in (process.pid, *ids.values())]
    assert earliest < min(starts) < latest


def test_a_ring_with_a_timeout_is_no_deadlock(lab):
    process, ids = plant(lab, "timed", first=FUTEX, second=FUTEX, third=FUTEX)
    answer, _ = ask(process.pid)
    assert answer["deadlocks"] == [] and answer["possible_deadlocks"] == [sorted(ids.values())]


@pytest.mark.parametrize(
    "scene, kind, sleep",
    [("flocks", "file_lock", LOCK), ("ranges", "file_lock", LOCK), ("shared", "mutex", FUTEX)],
)
def test_a_ring_is_followed_out_of_the_targets(lab, scene, kind, sleep):
    _, ids = plant(lab, scene, parent=sleep, child=sleep)
    answer, rows = ask(ids["child"])
    parent, child = rows[ids["parent"]], rows[ids["child"]]
    assert answer["deadlocks"] == [sorted(ids.values())]
    assert (child["kind"], child["holder_tid"], child["target"]) == (kind, ids["parent"], True)
    assert (parent["kind"], parent["holder_tid"], parent["target"]) == (kind, ids["child"], False)
    assert "main" in functions(parent)


def test_a_lock_that_another_thread_could_release_is_no_deadlock(lab):
    process, ids = plant(lab, "spare-thread", parent=LOCK, child=LOCK, spare=PAUSE)
    answer, rows = ask(process.pid)
    assert answer["deadlocks"] == answer["possible_deadlocks"] == []
    assert rows[ids["parent"]]["holder_tid"] == ids["child"]


def test_a_parent_that_does_not_read_its_childs_pipe(lab):
    process, ids = plant(lab, "pipe", parent=CHILD, child=PIPE)
    answer, rows = ask(process.pid)
    child = rows[ids["child"]]
    assert answer["deadlocks"] == [sorted(ids.values())]
    assert child["resource"] == os.readlink(f"/proc/{process.pid}/fd/3")
    assert (child["part"], holders(child)) == ("output", {process.pid})
    assert "flood" in functions(child)


def test_a_pipe_with_a_second_reader_is_no_deadlock(lab):
    process, ids = plant(lab, "spare-reader", parent=CHILD, child=PIPE, spare=PAUSE)
    answer, rows = ask(process.pid)
    assert answer["deadlocks"] == answer["possible_deadlocks"] == []
    assert holders(rows[ids["child"]]) == {ids["parent"], ids["spare"]}


def test_a_full_pipe_names_its_reader_and_what_that_does(lab):
    writer = lab.spawn("yes")
    reader = lab.spawn("sleep", 1000, stdin=writer.stdout)
    writer.stdout.close()
    wait_for_sleep(writer.pid, PIPE)
    wait_for_sleep(reader.pid, "sleep")
    pipe = os.readlink(f"/proc/{reader.pid}/fd/0")
    text = stuck("-p", writer.pid).stdout
    assert text.splitlines()[0] == (
        f"yes {writer.pid} waits for room in the full {pipe}, whose other end is held by "
        f"sleep {reader.pid}, which waits for the end of a sleep"
    )
    assert f"Outside the targets, sleep {reader.pid} (sleep 1000):" in text


def test_a_flock_whose_taker_has_exited_and_whose_holder_is_stopped(lab):
    holder = lab.spawn_ready("sh", "-c", "exec 9>secret; flock 9; echo ready; read line")
    waiter = lab.spawn("flock", "secret", "true")
    wait_for_sleep(waiter.pid, LOCK)
    holder.send_signal(signal.SIGSTOP)
    wait_until(lambda: thread_states(holder.pid) == ["T"], "the holder to stop")
    [taker] = re.findall(
        r"FLOCK +\w+ +WRITE (\d+)", Path(f"/proc/{holder.pid}/fdinfo/9").read_text()
    )
    assert int(taker) != holder.pid
    assert stuck("-p", waiter.pid).stdout.splitlines()[0] == (
        f"flock {waiter.pid} waits for a lock on {lab.folder}/secret, held by sh {holder.pid}, "
        "which is stopped by a signal"
    )
    answer, rows = ask(waiter.pid, options=["--no-cmdline"])
    assert "secret" not in str(answer) and holders(rows[waiter.pid]) == {holder.pid}
    assert thread_states(holder.pid) == ["T"]


def test_a_pool_is_one_line_and_names_stay_text(lab):
    program = shutil.copy(workload("hangs"), lab.folder / "\x1b[2Jpool")
    process, _ = plant(lab, "pool", program, spinner=None)
    wait_until(lambda: thread_states(process.pid).count("S") == 300, "the pool to rest")
    text = stuck("-p", process.pid).stdout
    running, pool, stack, *_, totals = text.splitlines()
    assert running == f"spinner {process.pid} is running"
    assert re.match(r"300 threads of .*\\x1b\[2Jpool.* wait for the condition work_arrived", pool)
    assert "await_work" in stack and "300 waiting, 1 running" in totals and "\x1b" not in text


def test_a_lost_owner_and_an_uninterruptible_wait(lab):
    lost, ids = plant(lab, "lost-owner", leaver=None, parent=FUTEX)
    vfork, _ = plant(lab, "vfork", parent=None)
    wait_until(lambda: thread_states(vfork.pid) == ["D"], "the vfork")
    _, rows = ask(lost.pid, vfork.pid)
    assert (rows[lost.pid]["holder_tid"], rows[lost.pid]["lost_owner"]) == (None, ids["leaver"])
    assert rows[vfork.pid]["state"] == "uninterruptible"
    assert rows[vfork.pid]["kernel_function"] == Path(f"/proc/{vfork.pid}/wchan").read_text()


def test_memory_that_never_arrives_does_not_hold_weft(lab):
    target = lab.spawn_ready(lab.build("awkward.c"), "fault", 2)
    tids = {int(task.name) for task in Path(f"/proc/{target.pid}/task").iterdir()}
    _, rows = ask(target.pid)
    assert set(rows) >= tids - {target.pid} != set()


def test_rings_in_pid_namespaces_have_wefts_ids(lab):
    rings, targets = [], []
    for scene, sleeps in [("shared", (FUTEX, FUTEX)), ("pipe", (CHILD, PIPE))]:
        command = ["unshare", "--pid", "--fork", workload("hangs"), scene]
        process = lab.spawn(*command)
        assert {process.stdout.readline() for _ in sleeps} == {"parent 1\n", "child 2\n"}
        parent = only_child(process.pid)
        ring = [parent, only_child(parent)]
        for tid, function in zip(ring, sleeps, strict=True):
            wait_for_sleep(tid, function)
        rings.append(sorted(ring))
        targets.append(process.pid)
    assert sorted(ask(*targets)[0]["deadlocks"]) == sorted(rings)


def test_a_cgroup(lab):
    roots = run("findmnt", "-n", "-t", "cgroup2", "-o", "TARGET").stdout.split()
    if not roots:
        judge.missing("cgroup v2")
    _, ids = plant(lab, "flocks", parent=LOCK, child=LOCK)
    group = Path(roots[0]) / lab.folder.name
    group.mkdir()
    try:
        (group / "cgroup.procs").write_text(str(ids["parent"]))
        answer = json.loads(stuck("--cgroup", group, "--json").stdout)
    finally:
        lab.close()
        wait_until(lambda: "populated 0" in (group / "cgroup.events").read_text(), "its end")
        group.rmdir()
    targets = {row["tid"]: row["target"] for row in answer["stuck"]}
    assert targets == {ids["parent"]: True, ids["child"]: False}
    assert answer["deadlocks"] == [sorted(ids.values())]


def test_refusals_are_one_clear_line(lab):
    gone = lab.spawn("true", stdin=subprocess.DEVNULL)
    gone.wait()
    powerless = ["setpriv", "--bounding-set", "-all", "--inh-caps", "-all"]
    for done, words in [
        (stuck("-p", gone.pid, status=1), f"no such process: {gone.pid}"),
        (stuck("--cgroup", lab.folder.name, status=1), "cgroup"),
        (stuck("-p", os.getpid(), status=1, prefix=powerless), "stuck needs privileges"),
        (stuck(status=2), "needs a target"),
        (stuck(gone.pid, status=2), "-p PID"),
        (stuck("-p", gone.pid, "--cgroup", "x", status=2), "only one of"),
    ]:
        assert words in done.stderr and done.stderr.count("\n") == 1 and not done.stdout

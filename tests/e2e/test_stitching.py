"""Every call lands on the right thread of the right process."""

import os
import re
import signal
from collections import Counter

import pytest
from harness import THREAD_SLICES, WEFT, Trace, go, run, workload
from skips import skippable

FAMILY = f"""select thread.name, tid, process.pid, parent.pid, count(*) from {THREAD_SLICES}
    join process using (upid) join process parent on process.parent_upid = parent.upid
    where slice.name = 'sys_getppid' group by utid"""
NAMELESS = """select count(*) from thread where utid in (select utid from sched) and tid != 0
    and (upid is null or name is null)"""


def family_of(trace):
    """What FAMILY asks, from weft's own reader."""
    threads = {event.tid: event for event in trace.events("thread")}
    parents = {event.tid: event["ppid"] for event in trace.events("process")}
    calls = Counter(begin.tid for begin in trace.begins("sys_getppid"))
    return [
        (thread["name"], tid, thread["pid"], parents[thread["pid"]], calls[tid])
        for tid, thread in threads.items()
        if calls[tid]
    ]


def assert_family(trace, members=None):
    """The root's parent is weft or the test, which the workload does not report."""
    expected = [row for row in trace.output_rows() if members is None or row[0] in members]
    root = next(row[2] for row in expected if row[0] == "root")
    assert len(expected) == (len(members) if members else 7)

    def as_printed(rows):
        return sorted((*row[:3], 0 if row[2] == root else row[3], row[4]) for row in rows)

    assert as_printed(family_of(trace)) == sorted(expected)
    with skippable():
        found, [(nameless,)] = trace.ask(FAMILY, NAMELESS)
        assert as_printed(found) == sorted(expected)
        assert nameless == 0


@pytest.mark.parametrize("codec", ["zstd", "zstd:9", "deflate", "none"])
def test_family_is_exact_in_every_codec(lab, codec):
    assert_family(lab.record("--compress", codec, "--", workload("family")))


def test_family_without_scheduling(lab):
    trace = lab.record("--sched", "none", "--", workload("family"))
    assert_family(trace)
    assert trace.events("switch", "waking") == []
    with skippable():
        assert (
            trace.ask("select count(*) from sched", "select count(*) from thread_state")
            == [[(0,)]] * 2
        )


def test_no_inherit_keeps_threads_and_drops_children(lab):
    trace = lab.record("--no-inherit", "--", workload("family"))
    assert_family(trace, members={"root", "first", "second"})


def test_attaching_follows_future_threads_and_children(lab):
    family = lab.spawn_ready(workload("family"), "wait")
    weft = lab.start("-p", family.pid)
    output, _ = family.communicate("\n")
    trace = lab.finish(weft)
    trace.stdout = output
    assert_family(trace)


def test_attaching_takes_existing_children_and_several_pids(lab):
    shell = lab.spawn_ready("sh", "-c", f"{workload('burst')} getppid 11 wait; :")
    other = lab.spawn_ready(workload("burst"), "getppid", 22, "wait")
    bystander = lab.spawn_ready(workload("burst"), "getppid", 33, "wait")
    weft = lab.start("-p", f"{shell.pid},{other.pid}")
    for process in (shell, other, bystander):
        go(process)
    trace = lab.finish(weft, signal.SIGINT)
    assert sorted(Counter(begin.tid for begin in trace.begins("sys_getppid")).values()) == [11, 22]
    with skippable():
        rows = trace.rows(
            f"""select cmdline, count(*) from {THREAD_SLICES} join process using (upid)
            where slice.name = 'sys_getppid' group by upid order by 2"""
        )
        assert rows == [(f"{workload('burst')} getppid {n} wait", n) for n in (11, 22)]


def test_command_is_traced_from_its_exec(lab):
    trace = lab.record("--user", "nobody", "--", "true", "a b", "", "c")
    assert trace.events("begin")[0]["name"] == "sys_execve"
    with skippable():
        first, processes = trace.ask(
            f"select slice.name from {THREAD_SLICES} order by ts limit 1",
            "select name, cmdline, uid, end_ts > 0 from process where name is not null",
        )
        assert first == [("sys_execve",)]
        assert processes == [("true", "true a b  c", 65534, 1)]


def test_exec_from_a_second_thread(lab):
    count = 11000
    trace = lab.record("--syscalls", "getppid,execve", "--", workload("exec_chain"), count)
    [(pid,)] = trace.output_rows()
    assert trace.reported("syscalls") == {"getppid": count + 1, "execve": count + 1}
    with skippable():
        marks, execs, threads, processes = trace.ask(
            f"select tid, count(*) from {THREAD_SLICES} where slice.name = 'sys_getppid' group by utid",
            "select count(*), min(dur) >= 0, max(depth) from slice where name = 'sys_execve'",
            f"""select count(*), count(thread.end_ts) from thread join process using (upid)
            where pid = {pid}""",
            f"select cmdline from process where pid = {pid}",
        )
        assert marks == [(pid, count + 1)]
        assert execs == [(count + 1, 1, 0)]
        assert threads == [(count + 1, count + 1)]
        assert processes == [(f"{workload('exec_chain')} 0",)]


def test_an_orphan_that_execs_stays_one_process(lab):
    script = "(sh -c 'sleep 0.2; exec sleep 0.01' &); sleep 0.6"
    rows = lab.record("--", "sh", "-c", script).rows(
        """select parent.name, (select count(*) from process same where same.pid = child.pid)
        from process child join process parent on child.parent_upid = parent.upid
        where child.cmdline = 'sleep 0.01'"""
    )
    assert rows == [("sh", 1)]


def test_attaching_while_workers_come_and_go(lab):
    churn = lab.spawn_ready(workload("churn"))
    trace = lab.record("-p", churn.pid, "-d", "500ms")
    assert churn.poll() is None
    with skippable():
        names, [(strays,)] = trace.ask(
            f"""select thread.name, count(*) from thread join process using (upid)
            where pid = {churn.pid} and thread.end_ts is not null group by 1""",
            f"""select count(*) from thread left join process using (upid) where tid != 0
            and utid in (select utid from sched) and (pid is not {churn.pid} or thread.name is null)""",
        )
        assert [name for name, _ in names] == ["worker"] and names[0][1] > 20
        assert strays == 0


def test_a_reused_pid_is_a_new_process(lab):
    """A PID namespace of our own lets the next pid be chosen."""
    child = f"echo 99 >/proc/sys/kernel/ns_last_pid; {workload('burst')} getppid $n"
    trace = lab.record(
        "--",
        "sh",
        "-c",
        f"for n in 1 2 3; do {child}; done; :",
        prefix=["unshare", "-pf", "--mount-proc"],
    )
    rows = trace.rows(
        f"""select pid, substr(cmdline, -1), count(*) from {THREAD_SLICES} join process using (upid)
        where slice.name = 'sys_getppid' and process.name glob '*burst' group by upid"""
    )
    assert rows == [(100, n, n) for n in (1, 2, 3)]


def test_outside_a_pid_namespace_both_ids_are_recorded(lab):
    trace = lab.record("--", "unshare", "-pf", "--mount-proc", workload("family"))
    threads = {event["name"]: event for event in trace.events("thread")}
    expected = {}
    for name, inner_tid, _, _, count in trace.output_rows():
        assert threads[name]["nested"] == inner_tid != threads[name].tid
        expected[name] = (threads[name].tid, count)
    assert expected.items() <= {row[0]: (row[1], row[4]) for row in family_of(trace)}.items()
    with skippable():
        assert expected.items() <= {row[0]: (row[1], row[4]) for row in trace.rows(FAMILY)}.items()


@pytest.mark.parametrize("flags", [["--mount-proc"], []])
def test_inside_a_pid_namespace_ids_are_its_own(lab, flags):
    trace = lab.record("--", workload("family"), prefix=["unshare", "-pf", *flags])
    assert_family(trace)
    assert all(event["kernel_tid"] > event.tid for event in trace.events("thread"))


def test_inside_a_pid_namespace_p_takes_its_pids_and_a_sees_no_others(lab):
    script = f"""sleep 60 & echo $!; sleep 0.2
        {WEFT} record -o {lab.path} -p $! -d 0.1 && {WEFT} record -o node -a -d 0.1"""
    done = run("unshare", "-pf", "--mount-proc", "sh", "-c", script, cwd=lab.folder)
    assert done.returncode == 0, done.stderr
    with skippable():
        sleeping = f"select tid, cmdline, slice.name from {THREAD_SLICES} join process using (upid)"
        assert Trace(lab.path).rows(sleeping) == [
            (int(done.stdout), "sleep 60", "sys_clock_nanosleep")
        ]
        names = Trace(lab.folder / "node").rows("select name from process where pid > 0")
        assert {os.path.basename(name) for (name,) in names} == {"sh", "sleep", "weft"}


@pytest.mark.parametrize("offset", [1000000, -5])
def test_inside_a_time_namespace_times_are_its_own(lab, offset):
    prefix = ["unshare", "-T", "-f", f"--boottime={offset}", "--monotonic=777"]
    trace = lab.record("--", "cat", "/proc/uptime", prefix=prefix)
    uptime = trace.output_rows()[0][0] * 1e9
    calls = trace.events("begin")
    assert calls[0].ts - 1e7 <= uptime <= calls[-1].ts
    with skippable():
        [(first, last, lost)] = trace.rows(
            f"select min(ts), max(ts), count(distinct slice.name) < 5 from {THREAD_SLICES}"
        )
        assert first - 1e7 <= uptime <= last and not lost


def test_any_bytes_in_names_give_a_valid_trace(lab):
    (lab.folder / "path").write_text("/no")
    lab.path = lab.folder / "# tracer"
    trace = lab.record(
        "--", "sh", "-c", f"exec {workload('odd_calls')} path", b"\xff# tracer\nTRACE:\n"
    )
    names = {
        bytes.fromhex(name[1:]).decode()
        for (name,) in trace.rows("select 'x' || hex(name) from thread")
    }
    assert {"bad\\xff\\xfe\n\x1b[1m", "€€€€.\\xe2\\x82"} <= names


def test_no_cmdline_leaves_out_arguments_and_paths(lab):
    args = ["--compress", "none", "--", "ls", "-d", lab.folder]
    assert lab.folder.name.encode() in lab.record(*args).path.read_bytes()
    trace = lab.record("--no-cmdline", *args)
    assert not re.search(rb"weft-test-|/lib|/bin", trace.path.read_bytes())
    with skippable():
        assert trace.rows("select cmdline from process where name is not null") == [("ls",)]


def test_the_environment_and_the_bytes_read_are_never_recorded(lab):
    env = os.environ | {"KEY": "hunter2"}
    trace = lab.record("--compress", "none", "--", "sh", "-c", "env | cat", env=env)
    assert "hunter2" in trace.stdout
    assert b"hunter2" not in trace.path.read_bytes()

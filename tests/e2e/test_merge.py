"""Several hosts, and several recordings of one."""

import json
import shutil
import signal
from collections import Counter

import judge
import pytest
from harness import THREAD_SLICES, WEFT, Trace, by_name, go, run, weft, workload
from skips import skippable

OVERLAPS = """select count(*) from (select ts, lag(ts + dur) over (partition by utid order by ts) as before
    from sched join thread using (utid) where tid != 0) where ts < before"""
CALLS = f"""select thread.name, count(*) from {THREAD_SLICES} where slice.name = 'sys_getppid'
    group by utid order by 1"""

# Each rank gets its own name, pids and boot clock, as on a machine of its own.
AS_HOST = """rank=$OMPI_COMM_WORLD_RANK
exec unshare -upfT --mount-proc --boottime $((rank * 5000)) --monotonic $((rank * 700)) \
    sh -c 'hostname node$0 && exec "$@"' $rank "$@"
"""


def run_mpi(lab, ranks, *wrapper):
    mpirun = shutil.which("mpirun") or judge.missing("Open MPI")
    source, job = judge.ROOT / "tests/programs/barrier.c", lab.folder / "barrier"
    built = run(
        "mpicc", "-Wall", "-Wextra", "-Werror", "-I", judge.ROOT / "include", source, "-o", job
    )
    assert built.returncode == 0, built.stderr
    (lab.folder / "run").mkdir()
    settings = {
        "btl": "self,tcp",
        "btl_tcp_if_include": "lo",
        "oob_tcp_if_include": "lo",
        "mpi_yield_when_idle": "1",
    }
    options = [word for pair in settings.items() for word in ("--mca", *pair)]
    done = run(
        *(
            mpirun,
            "--allow-run-as-root",
            "--oversubscribe",
            *options,
            "-x",
            "PMIX_MCA_gds=hash",
            "-np",
            ranks,
            *wrapper,
        ),
        *(WEFT, "record", "--marks", "targets", "--syscalls", "clock_nanosleep"),
        *("-o", "run/%h.%r.pftrace", "--", job),
        cwd=lab.folder,
    )
    assert done.returncode == 0, done.stderr
    shutil.copy(next((lab.folder / "run").iterdir()), lab.folder / "run/x.pftrace.old")
    return lab.merge("run/")


def barriers(trace):
    """For each barrier, when each rank entered and left it."""
    ranks = {}
    sql = f"select utid, ts, ts + dur from {THREAD_SLICES} where slice.name = 'barrier' order by ts"
    for utid, *times in trace.rows(sql):
        ranks.setdefault(utid, []).append(times)
    return list(zip(*ranks.values(), strict=True))


def assert_ranks_meet(passes):
    assert len(passes) == 100 and {len(ranks) for ranks in passes} == {3}
    for ranks in passes:
        assert max(entered for entered, _ in ranks) < min(left for _, left in ranks)
    assert (
        min(max(left for _, left in ranks) - min(left for _, left in ranks) for ranks in passes)
        < 1e6
    )


def test_three_ranks_on_three_hosts(lab):
    trace = run_mpi(lab, 3, "sh", "-c", AS_HOST, "sh")
    starts = sorted(Trace(path).events("header")[0].ts for path in lab.folder.glob("run/*.pftrace"))
    assert starts[1] - starts[0] > 4000e9 < starts[2] - starts[1]
    again = lab.merge(trace.path, name="again.pftrace")
    assert trace.reported("spans")["barrier"] == again.reported("spans")["barrier"] == 300
    with skippable():
        passes = barriers(trace)
        assert_ranks_meet(passes)
        assert barriers(again) == passes
        pids, cpus, tracks, overlaps = trace.ask(
            "select count(distinct pid), count(*) from process where name glob '*/barrier'",
            "select count(distinct coalesce(machine_id, 0)) from sched join thread using (utid) where tid != 0",
            """select distinct track.name from slice join track on track_id = track.id
            where slice.name = 'solve' order by 1""",
            OVERLAPS,
        )
        assert (pids, cpus, overlaps) == ([(1, 3)], [(3,)], [(0,)])
        assert tracks == [(f"Phases [node{n}]",) for n in range(3)]

    report = trace.report()
    solve = {row["host"]: row["duration_ns"] for row in report["phases"]}
    assert len(report["phases"]) == 3 and all(
        solve[f"node{n}"] >= 150e6 * (n + 1) for n in range(3)
    )
    [total] = report["phase_totals"]
    assert (total["slowest_host"], total["duration_ns"], total["hosts"]) == (
        "node2",
        solve["node2"],
        3,
    )
    assert sum(row["thread_ns"] for row in report["hosts"]) == report["thread_ns"]
    assert (
        trace.report("--host", "node1")["thread_ns"]
        == by_name(report["hosts"])["node1"]["thread_ns"]
    )
    assert "slowest host" in weft("report", trace.path).stdout
    compared = json.loads(weft("compare", trace.path, "--vs", trace.path, "--json").stdout)
    assert by_name(compared["phases"])["solve"]["new"]["slowest_host"] == "node2"
    assert {row["host"] for row in compared["host_phases"]} == set(solve)


def test_two_ranks_on_one_host(lab):
    trace = run_mpi(lab, 2)
    apart = [Trace(path) for path in lab.folder.glob("run/*.pftrace")]
    assert trace.reported("spans")["barrier"] == 200
    with skippable():
        on_cpu = "select count(*) from sched join thread using (utid) where tid != 0"
        assert trace.value(on_cpu) == sum(rank.value(on_cpu) for rank in apart)
        assert [len(ranks) for ranks in barriers(trace)] == [2] * 100
        assert trace.value("select count(*) from slice where name = 'solve'") == 2
        assert trace.value(OVERLAPS) == 0
    report = trace.report()
    assert len(report["hosts"]) == 1 and len(report["phases"]) == 2
    [total], alone = report["phase_totals"], trace.report("--phase", "solve")
    assert (total["duration_ns"], total["time_ns"]) == (alone["duration_ns"], alone["time_ns"])
    with skippable():
        assert total["total_ns"] == trace.value("select sum(dur) from slice where name = 'solve'")
    readings = [e for e in trace.events("metrics") if e["group"] == 0 and e["device"] == ""]
    assert all(a["end"] <= b["begin"] for a, b in zip(readings, readings[1:], strict=False))


@pytest.mark.parametrize("outer", [[], ["-a", "--no-cmdline"]], ids=["same target", "whole node"])
def test_what_two_recordings_saw_counts_once(lab, outer):
    family = lab.spawn_ready(workload("family"), "wait")
    first = lab.start(*(outer or ["-p", family.pid]))
    first_path, lab.path = lab.path, lab.folder / "second.pftrace"
    second = lab.start("-p", family.pid)
    family.communicate("\n")
    alone = lab.finish(second)
    lab.finish(first, signal.SIGINT if outer else None)
    merged = lab.merge(first_path, alone.path)
    calls = [
        Counter(begin.tid for begin in trace.begins("sys_getppid")) for trace in (merged, alone)
    ]
    assert calls[0] == calls[1] and len(calls[0]) == 7
    with skippable():
        tids = ",".join(str(row["tid"]) for row in alone.report()["threads"])
        # A parent can reap its child between the two recordings' looks at the child's last switch.
        states = f"""select tid, replace(state, 'Z', 'X'), count(*)
            from thread_state join thread using (utid)
            where tid in ({tids}) and tid != {family.pid} group by 1, 2"""
        assert merged.ask(CALLS, states, OVERLAPS) == alone.ask(CALLS, states, OVERLAPS)
        assert len(alone.rows(CALLS)) == 7


def test_the_same_file_twice_gives_it_once(lab):
    trace = lab.record("--", workload("family"))
    kinds = Counter(event.kind for event in trace.events())
    assert Counter(event.kind for event in lab.merge(trace.path, trace.path).events()) == kinds


def test_stacks_of_a_thread_that_two_recordings_sampled_come_from_one(lab):
    program = lab.build("profile.c")
    target = lab.spawn("sh", "-c", f"read go; exec {program} 300 0")
    recorders = {}
    for name in ("first", "second"):
        lab.path = lab.folder / f"{name}.pftrace"
        recorders[lab.path] = lab.start("-p", target.pid, "--stacks", "-F", 499)
    target.communicate("\n")
    inputs = [lab.finish(recorder) for lab.path, recorder in recorders.items()]
    traces = (*inputs, lab.merge(*recorders))
    *own, merged = counts = [
        sum(not event["blocked"] for event in trace.events("sample")) for trace in traces
    ]
    assert merged in own and merged > 100
    with skippable():
        assert [trace.value("select count(*) from perf_sample") for trace in traces] == counts


def test_recordings_one_after_another_do_not_count_the_time_between(lab):
    burst = lab.spawn_ready(workload("burst"), "getppid", 50, "wait")
    first = lab.record("-p", burst.pid, "-d", "100ms")
    lab.path = lab.folder / "second.pftrace"
    recorder = lab.start("-p", burst.pid)
    go(burst)
    second = lab.finish(recorder, signal.SIGINT)
    merged = lab.merge(first.path, second.path)
    [thread] = merged.report()["threads"]
    assert thread["wall_ns"] == pytest.approx(
        first.report()["thread_ns"] + second.report()["thread_ns"], abs=1e5
    )
    assert merged.reported("syscalls")["getppid"] == 50
    with skippable():
        assert merged.rows(CALLS) == [("burst", 50)]


def test_shift_moves_the_next_input(lab):
    call = "select ts from slice where name = 'sys_getppid' order by ts"
    first = lab.record("--", workload("burst"), "getppid", 1)
    lab.path = lab.folder / "second.pftrace"
    second = lab.record(
        "--", workload("burst"), "getppid", 1, prefix=["unshare", "-pf", "--mount-proc"]
    )
    merged = lab.merge(first.path, "--shift", "-1.5s", second.path)
    [early], [late] = first.begins("sys_getppid"), second.begins("sys_getppid")
    shifted = [begin.ts for begin in merged.begins("sys_getppid")]
    assert shifted == pytest.approx(sorted([early.ts, late.ts - 1_500_000_000]), abs=1e5)
    with skippable():
        expected = sorted([first.value(call), second.value(call) - 1_500_000_000])
        assert [ts for (ts,) in merged.rows(call)] == pytest.approx(expected, abs=1e5)
    names = [row["name"] for row in merged.report()["hosts"]]
    assert names[1] == names[0] + "#2"


def test_a_torn_input_gives_what_it_has(lab):
    whole = lab.record("--", workload("burst"), "getppid", 100_000).path.read_bytes()
    torn = lab.write("torn.pftrace", whole[: len(whole) * 2 // 3])
    merged = lab.merge(torn, lab.record("--", "true").path)
    assert "torn.pftrace was cut short" in merged.stderr
    assert merged.reported("syscalls")["getppid"] == Trace(torn).reported("syscalls")["getppid"] > 0
    with skippable():
        assert merged.rows(CALLS) == Trace(torn).rows(CALLS) != []
    assert not merged.report()["complete"]

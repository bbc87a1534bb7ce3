"""The static binary on each machine in KERNELS. `scenarios` records; Perfetto judges out here."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import judge
import machines
import pytest
import source_checks
from harness import THREAD_SLICES, WITH_STACK, Trace, arg, by_name, weft
from planted_waits import assert_held, assert_named, planted
from skips import skippable

ANYWHERE = """machine tree switches marks functions goroutines slow_calls dwarf_stacks fp_stacks
    hang named_waits loss contention held_contention odd_returns deep_returns left_calls under_filter
    arguments waker_stacks"""
GUEST_ONLY = "cgroup sources pressure reused_tids hotplug python_stacks"

MACHINES = machines.chosen(os.environ.get("KERNELS", "all").split())
GUESTS = [machine for machine in MACHINES if isinstance(machine, machines.Guest)]
# An emulated CPU takes seconds to load the programs, so CI has one guest do this.
STUCK_GUESTS = [g for g in GUESTS if g.name == "5.10" or not g.in_ci]
# Newer kernels agree with stat about overlayfs, and sid has its modules in another package.
OVERLAY_GUESTS = [g for g in GUESTS if g.suite != "sid" and (g.name == "5.10" or not g.in_ci)]
# It matters most on 6.1, whose modules have BTF and which lacks types that the programs name.
CAPABILITY_GUESTS = [g for g in GUESTS if not g.in_ci]
BIG_GUESTS = [replace(g, name="8-cpus", cpus=8) for g in GUESTS if g.name == "6.12"]

STACKS = f"""{WITH_STACK}
    select text, cpu, count(*) from perf_sample join stack on callsite_id = stack.id group by 1, 2"""
# The kernel's own count of a task's switches was read between these two.
SWITCHES_AT_GETRUSAGE = f"""select tid,
    (select count(*) from sched where utid = thread.utid and ts + dur <= slice.ts),
    (select count(*) from sched where utid = thread.utid and ts + dur <= slice.ts + slice.dur)
    from {THREAD_SLICES} where slice.name = 'sys_getrusage' and thread.name = 'ping_pong'"""


def on(these):
    """A test for none of the chosen machines is left out, since a skip would be warned of."""
    if not these:
        return lambda _test: None
    return pytest.mark.parametrize("machine", these, ids=[machine.name for machine in these])


def scenarios_for(machine):
    if machine in BIG_GUESTS:
        return ["many_cpus"]
    extras = {
        "deadlocks": STUCK_GUESTS,
        "overlay": OVERLAY_GUESTS,
        "capabilities": CAPABILITY_GUESTS,
        **dict.fromkeys(GUEST_ONLY.split(), GUESTS),
    }
    return ANYWHERE.split() + [name for name, guests in extras.items() if machine in guests]


@pytest.fixture(scope="module")
def runs(request):
    """Machines run side by side, once each. Their files are kept if a test fails."""
    if os.geteuid() != 0:
        judge.missing("root")
    wanted = {
        item.callspec.params.get("machine")
        for item in request.session.items
        if hasattr(item, "callspec")
    }
    folder = Path(tempfile.mkdtemp(prefix="weft-kernels-", dir="/var/tmp"))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        started = {
            machine: pool.submit(machine.run, scenarios_for(machine), folder / machine.name)
            for machine in MACHINES + BIG_GUESTS
            if machine in wanted
        }
        # Niceness is a thread's own, so judging takes only the time that the machines leave.
        niceness = os.getpriority(os.PRIO_PROCESS, 0)
        os.nice(15)
        yield started
        with contextlib.suppress(PermissionError):
            os.setpriority(os.PRIO_PROCESS, 0, niceness)
        pool.shutdown(cancel_futures=True)
    if request.session.testsfailed:
        print(f"\nThe traces and consoles are in {folder}")
    else:
        shutil.rmtree(folder)


@pytest.fixture
def results(runs, machine):
    if error := runs[machine].exception():
        raise error.with_traceback(None)
    return runs[machine].result()


@pytest.fixture
def trace_of(results, machine):
    def trace_of(scenario):
        status, stdout, stderr = (
            (results / f"{scenario}.{kind}").read_text() for kind in ("status", "out", "err")
        )
        assert status == "0\n", stderr
        assert scenario in ("machine", "loss", "deep_returns") or " 0 lost" in stderr
        assert "left out by the kernel" not in stderr
        assert machine not in GUESTS or "hidden by the kernel" not in stderr
        done = subprocess.CompletedProcess([], 0, stdout, stderr)
        return Trace(results / f"{scenario}.pftrace", done)

    return trace_of


def lacks(trace_of, feature):
    """What `weft doctor` said on that machine."""
    [verdict] = re.findall(rf"^  (ok|absent) +{feature}", trace_of("machine").stdout, re.M)
    return verdict == "absent"


def samples_with(stacks, pattern):
    return sum(count for stack, _, count in stacks if re.search(pattern, stack))


def blocked_stacks(trace):
    return [event["stack"] for event in trace.events("sample") if event["blocked"]]


def assert_switches_are_the_kernels(trace, bounds):
    printed = dict(trace.output_rows())
    assert {tid for tid, _, _ in bounds} == set(printed)
    for tid, before, after in bounds:
        assert printed[tid] >= 900 and before <= printed[tid] <= after


@on(MACHINES)
def test_doctor_accepts_the_listed_kernel(machine, trace_of):
    output = trace_of("machine").stdout
    release, architecture = output.split()[:2]
    assert machine.linux == "newest" or re.match(rf"{re.escape(machine.linux)}\b", release)
    assert machines.ARCHITECTURES[architecture] == machine.architecture
    assert "weft can record here" in output


@on(GUESTS)
def test_the_manual_says_what_a_kernel_lacks(machine, trace_of):
    page = (judge.ROOT / "docs/kernels.md").read_text()
    rows = re.findall(r"^\| ([a-z][^|]+) \| (`[^|]+) \| [^|]+ \|$", page, re.M)
    absent = set(re.findall(r"^  absent +(.*)", trace_of("machine").stdout, re.M))
    listed = {feature for feature, names in rows if f"`{machine.name}`" in names}
    assert absent - {"CPU frequency, for -a"} == listed


@on(GUESTS + BIG_GUESTS)
def test_the_kernel_has_no_complaint(results):
    log = (results / "kernel.log").read_text(errors="replace")
    assert "Linux version" in log
    assert re.findall(r".*(?:WARNING:|BUG:|Oops|Call [Tt]race|detected stall).*", log) == []
    assert (results / "tainted").read_text() == "0\n"


@on(MACHINES)
def test_arguments_are_decoded(trace_of):
    text = weft("print", trace_of("arguments").path).stdout
    for call in (
        r'openat\(AT_FDCWD, "\.", O_RDONLY\|O_CLOEXEC\|O_DIRECTORY\) = 3</.*/decoded>',
        r"write\(4</.*/decoded/first>, \.\.\., 11\) = 11",
        r'renameat2\(3<.*>, "first", AT_FDCWD, "second", RENAME_NOREPLACE\) = 0',
        r"connect\(\d+<TCP>, 127\.0\.0\.1:\d+\) = -1 ECONNREFUSED",
        r"accept4\(.*, (127\.0\.0\.1:\d+), SOCK_NONBLOCK\) = \d+<TCP:\1>",
        r"pipe2\(\[\d+<pipe:\[\d+\]>, ",
    ):
        assert re.search(call, text), call


@on(MACHINES)
def test_syscalls_of_threads_children_and_execs(machine, trace_of):
    trace = trace_of("tree")
    printed = trace.output_rows()
    assert len(printed) == 7
    with skippable():
        family, [chain], paths, unusual, compat = trace.ask(
            f"""select thread.name, tid, pid, (select pid from process p where upid = process.parent_upid),
            count(*) from {THREAD_SLICES} join process using (upid)
            where slice.name = 'sys_getppid' and process.name glob '*family' group by utid""",
            f"""select sum(slice.name = 'sys_getppid'), count(distinct upid) from {THREAD_SLICES}
            where thread.name = 'exec_chain'""",
            f"""select name, replace({arg("path")}, char(10), '|'), {arg("errno")}
            from slice where {arg("path")} glob '/no/such/*' order by ts""",
            f"""select name, {arg("size")} from slice where {arg("fd")} = 55 and name = 'sys_read'
            or name in ('sys_mseal', 'sys_9999') order by ts""",
            f"""select {arg("abi")}, name, {arg("errno")} from slice
            where {arg("abi")} = 'i386' or {arg("path")} = '/absent' order by ts""",
        )
        # The root's parent is the shell, for which the workload prints 0.
        pids = {row[2] for row in printed}
        seen = [(*ids, parent if parent in pids else 0, count) for *ids, parent, count in family]
        assert sorted(seen) == sorted(printed)
        assert chain == (11, 1)
        assert paths == [
            ("sys_openat", '/no/such/\\xff|"file', "ENOENT"),
            ("sys_newfstatat", "/no/such/stat", "ENOENT"),
            ("sys_execve", "/no/such/exec", "ENOENT"),
            ("sys_openat", "/no/such/page", "ENOENT"),
        ]
        assert unusual == [("sys_mseal", 0), ("sys_9999", None), ("sys_read", 11)]
        assert (
            compat
            == {
                "amd64": [("i386", "sys_getpid", None), ("i386", "sys_close", "EBADF")],
                "arm64": [("arm", "sys_statx", "ENOENT")],
            }[machine.architecture]
        )


@on(MACHINES)
def test_switches_waits_and_wakers(results, trace_of):
    trace = trace_of("switches")
    with skippable():
        bounds, wakers = trace.ask(
            SWITCHES_AT_GETRUSAGE,
            """select thread.name, waker.name, irq_context from (select utid, max(dur), ts + dur as end
            from thread_state where state = 'S' group by utid) longest join thread using (utid)
            join thread_state woken on woken.utid = thread.utid and woken.ts = longest.end
            left join thread waker on waker.utid = woken.waker_utid
            where thread.name in ('input', 'lock', 'sleep') order by 1""",
        )
        assert len(bounds) == 4
        assert_switches_are_the_kernels(trace, bounds)
        assert wakers[:2] == [("input", "waits", 0), ("lock", "waits", 0)]
        # Without that, the timer may seem to be an untraced task, for which Perfetto has no context.
        assert bool(wakers[2][2]) == (not lacks(trace_of, "telling wake-ups"))
    report = trace.report()
    assert json.loads((results / "report.json").read_text()) == report
    waited = {thread["name"]: thread["time_ns"] for thread in report["threads"]}
    for name in ("input", "output", "lock", "lock-file", "child", "sleep", "sleep-poll", "other"):
        waits = {k: ns for k, ns in waited[name].items() if k not in ("running", "runnable")}
        assert max(waits, key=waits.get) == name.split("-")[0]


@on(MACHINES)
def test_marks(trace_of):
    slices, counter, [(flows,)] = trace_of("marks").ask(
        """select name from slice where (dur > 0 or name = 'checkpoint')
        and ifnull(category, '') not in ('process', 'overview', 'metrics') order by ts, depth""",
        "select value from counter join counter_track t on track_id = t.id where name = 'queue'",
        "select count(*) from flow",
    )
    assert [name for (name,) in slices] == [
        *("Recording", "all", "run", "outer", "inner"),
        *("reshard", "waiting for input", "producing output", "checkpoint"),
    ]
    assert counter == [(2.5,)] and flows == 4


@on(MACHINES)
def test_functions_and_usdt(trace_of):
    trace = trace_of("functions")
    may_be_unread = lacks(trace_of, "reading strings")
    assert ("shows as ?" in trace.stderr) == may_be_unread
    with skippable():
        nesting, [values], [(relayed,)], orders, ticks, [(unfinished,)] = trace.ask(
            """select parent.name, child.name, count(*) from slice child
            join slice parent on child.parent_id = parent.id group by 1, 2 order by 1, 2""",
            f"""select count(*), count(distinct track_id), sum({arg("n")}), sum({arg("ret")})
            from slice where name = 'work' and {arg("arg3")} = -5""",
            f"select {arg('ret')} from slice where name = 'relay'",
            f"select {arg('n')}, {arg('item')} from slice where name = 'shop:order__start' order by 1",
            f"select {arg('arg1')}, {arg('arg2')}, {arg('arg3')} from slice where name = 'shop:tick'",
            f"select count({arg('unfinished')}) from slice where category = 'function'",
        )
        assert nesting == [
            ("descend", "descend", 19),
            ("relay", "work", 1),
            ("shop:order__start", "sys_getppid", 5),
            ("work", "sys_getppid", 601),
        ]
        assert values == (600, 2, 89700, 179400) and relayed == 42 and unfinished == 0
        assert ticks == [(42, -7, -1)]
        assert [n for n, _ in orders] == list(range(5))
        assert {item for _, item in orders} <= ({"book", "?"} if may_be_unread else {"book"})


@on(MACHINES)
def test_go_functions(trace_of):
    trace = trace_of("goroutines")
    assert trace.stdout == "9999\n"
    with skippable():
        rows = trace.rows(
            f"select {arg('arg1')}, {arg('ret')}, dur >= 2e7 from slice where name = 'main.serve'"
        )
        assert sorted(rows) == [(n, n + 100, 1) for n in range(20)]


@on(MACHINES)
def test_min_duration(trace_of):
    rows = trace_of("slow_calls").rows(
        f"""select name, depth, {arg("arg1")}, dur >= 6e8 from slice
        where name in ('nap', 'sys_clock_nanosleep') order by ts"""
    )
    assert rows == [("nap", 0, 600000, 1), ("sys_clock_nanosleep", 1, time.CLOCK_REALTIME, 1)]


@on(MACHINES)
def test_dwarf_stacks(trace_of):
    trace = trace_of("dwarf_stacks")
    with skippable():
        stacks = trace.rows(STACKS)
        heavy, light = (
            samples_with(stacks, f"^_start;.*;main;{f};spin") for f in ("heavy", "light")
        )
        assert heavy > light > 0 and heavy + light > 0.9 * samples_with(stacks, "spin") > 20
    dozes = [stack for stack in blocked_stacks(trace) if ";doze;" in stack]
    assert len(dozes) == 1 and re.search("main;doze;usleep;.*do_nanosleep;.*schedule;", dozes[0])


@on(MACHINES)
def test_frame_pointer_stacks(machine, trace_of):
    trace = trace_of("fp_stacks")
    with skippable():
        stacks = trace.rows(STACKS)
        # On arm64 a leaf makes no frame, so the caller of spin is missed.
        whole = samples_with(
            stacks, "main;(heavy;|light;)spin" if machine.architecture == "amd64" else "main;spin"
        )
        assert whole > 0.9 * samples_with(stacks, "spin") > 20
    assert sum("do_nanosleep" in stack for stack in blocked_stacks(trace)) == 1


@on(MACHINES)
def test_stacks_of_blocks_and_wakers(trace_of):
    trace = trace_of("waker_stacks")
    naps = [stack for stack in blocked_stacks(trace) if ";nap;" in stack]
    assert len(naps) >= 4 and all(re.match("_start;.*main;(descend;){17}nap;", s) for s in naps)
    wakers = [event["stack"] for event in trace.events("sample") if event["woke"]]
    if lacks(trace_of, "telling wake-ups"):
        assert wakers == []
    else:
        assert sum(";main;post_letter;" in stack for stack in wakers) == 1


@on(GUESTS)
def test_python_stacks(trace_of):
    samples = trace_of("python_stacks").events("sample")
    assert sum(";<module>;main;spin;" in sample["stack"] for sample in samples) > 5
    [nap] = [
        sample
        for sample in samples
        if sample["blocked"] and re.search(";nap;.*nanosleep", sample["stack"])
    ]
    assert ";<module>;main;<lambda>;nap;" in nap["stack"]
    assert "<string>:12p;<string>:11p;<string>:11p;<string>:8p;" in nap["places"]


@on(GUESTS)
def test_the_holder_of_the_gil(trace_of):
    gil = by_name(trace_of("python_stacks").report()["waits"])["GIL"]
    assert gil["ended_by"][0]["tid"] == gil["pid"] != gil["threads"][0]["tid"]


@on(CAPABILITY_GUESTS)
def test_two_capabilities_are_enough_except_for_debians_perf_events(trace_of):
    trace = trace_of("capabilities")
    assert trace.count("sys_getppid") == 10
    assert "perf_event_paranoid" in trace.stdout


@on(OVERLAY_GUESTS)
def test_a_program_copied_up_on_overlayfs_has_names(trace_of):
    assert {"main", "spin"} <= trace_of("overlay").frames()


@on(STUCK_GUESTS)
def test_stuck_finds_the_deadlocks_and_no_more(results):
    assert (results / "deadlocks.status").read_text() == "0\n", (
        results / "deadlocks.err"
    ).read_text()
    ids = {
        path.stem: {role: int(tid) for role, tid in map(str.split, path.read_text().splitlines())}
        for path in results.glob("*.ids")
    }
    orphan = ids.pop("orphan-reader")
    one, everything = (
        json.loads((results / f"stuck-{n}.json").read_text()) for n in ("orphan", "all")
    )
    assert sorted(map(sorted, everything["deadlocks"])) == sorted(
        sorted(ring.values()) for ring in ids.values()
    )
    assert one["searched_all"] and one["deadlocks"] == one["possible_deadlocks"] == []
    [writer] = [row for row in one["stuck"] if row["tid"] == orphan["child"]]
    assert {holder["pid"] for holder in writer["holders"]} == {orphan["parent"], orphan["spare"]}
    assert "flood" in [frame["function"] for frame in writer["stack"]]


@on(MACHINES)
def test_attaching_to_a_hang(trace_of):
    trace = trace_of("hang")
    with skippable():
        rows = trace.rows(
            f"""select thread.name, slice.name, {arg("fd")}, {arg("size")}, {arg("path")}
            from {THREAD_SLICES} where dur = -1 order by 1"""
        )
        assert rows == [
            ("futex", "sys_futex", None, None, None),
            ("nanosleep", "sys_nanosleep", None, None, None),
            ("openat", "sys_openat", None, None, "fifo"),
            ("ppoll", "sys_ppoll", None, None, None),
            ("read", "sys_read", 77, 123, None),
        ]
    assert sum(bool(re.search("block.*;syscall;.*sys_", s)) for s in blocked_stacks(trace)) == 5


@on(MACHINES)
def test_recorded_plus_lost_equals_issued(trace_of):
    trace = trace_of("loss")
    [(recorded,)], [(lost,)] = trace.ask(
        "select count(*) from slice where name = 'sys_pwrite64'",
        f"select total({arg('syscalls')}) from slice where name = 'Lost events'",
        allow=["ftrace_cpu_has_data_loss"],
    )
    assert recorded + lost == 20000 and trace.printed_loss("syscalls") == lost


@on([guest for guest in GUESTS if guest.options])
def test_the_guest_preempts_as_it_was_told(machine, results):
    mode = machine.options.removeprefix("preempt=")
    assert f"Dynamic Preempt: {mode}" in (results / "kernel.log").read_text(errors="replace")


def counts_by_worker(trace, condition):
    return trace.rows(
        f"select thread.name, count(*) from {THREAD_SLICES} where dur > 0 and {condition} group by 1"
    )


def each_worker(count):
    return [(f"worker{number}", count) for number in range(4)]


# A record that another task's had overwritten would not agree with its thread.
OWN_TURN = f"""slice.name = 'turn' and {arg("ret")} / 1000000 = {arg("worker")}
    and thread.name = 'worker' || {arg("worker")}"""


@on(MACHINES)
def test_exact_counts_on_a_contended_cpu(trace_of):
    trace = trace_of("contention")
    assert counts_by_worker(trace, "slice.name = 'sys_getppid'") == each_worker(10000)
    assert counts_by_worker(trace, f"{arg('path')} = thread.name") == each_worker(1000)
    assert counts_by_worker(trace, f"{OWN_TURN} and {arg('name')} = thread.name") == each_worker(
        1000
    )
    phases, children = trace.ask(
        "select name, count(*) from slice where category = 'phase' and dur > 0 group by 1",
        "select count(*) from process where cmdline = 'child' and start_ts < end_ts",
    )
    assert phases == each_worker(1000) and children == [(80,)]


@on(MACHINES)
def test_exact_counts_of_held_calls_on_a_contended_cpu(trace_of):
    trace = trace_of("held_contention")
    assert counts_by_worker(trace, "slice.name = 'sys_getppid'") == each_worker(10000)
    assert counts_by_worker(trace, OWN_TURN) == each_worker(1000)


@on(MACHINES)
def test_refused_calls_and_resumed_waits(trace_of):
    trace = trace_of("odd_returns")
    with skippable():
        refused = f"select count(*) from slice where {arg('path')} = '/refused' and {arg('errno')} = 'EACCES'"
        assert trace.value(refused) == 100
    threads = by_name(trace.report()["threads"])
    for name in ("input", "lock", "lock-bitset", "sleep", "sleep-left", "sleep-poll"):
        assert threads[name]["time_ns"][name.split("-")[0]] > 4e8, name


@on(MACHINES)
def test_calls_past_the_depth_of_return_probes_are_counted(trace_of):
    report = trace_of("deep_returns").report()
    assert by_name(report["spans"])["dispatch"]["count"] == 64 and report["lost"]["probes"] == 6


@on(MACHINES)
def test_held_calls_that_a_thread_exits_from(trace_of):
    assert (
        trace_of("left_calls").value("select count(*) from slice where name = 'nest' and dur > 2e8")
        == 3
    )


@on(MACHINES)
def test_no_return_probe_is_chosen_where_seccomp_may_kill_for_it(machine, trace_of):
    ends = trace_of("under_filter").rows(
        f"select {arg('unfinished')} from slice where name = 'dispatch'"
    )
    may_kill = machine.architecture == "amd64" and machine.linux in ("5.10", "6.1")
    assert ends == [("left by a tail call" if may_kill else None,)] * 5


@on(GUESTS)
def test_a_cgroup_and_a_user_from_the_files_in_etc(trace_of):
    trace = trace_of("cgroup")
    assert trace.stdout == "uid=1000(guest) gid=1000(guest) groups=50(staff),1000(guest)\n"
    with skippable():
        assert trace.value("select count(*) from slice where name = 'sys_pwrite64'") == 700


@on(GUESTS)
def test_a_reused_tid_is_a_new_thread(trace_of):
    rows = trace_of("reused_tids").rows(
        """select thread.name, tid, upid, count(slice.id) from thread
        left join thread_track using (utid) left join slice on track_id = thread_track.id
        where thread.name glob 'child*' group by utid"""
    )
    names, tids, processes, counts = zip(*rows, strict=True)
    assert sorted(zip(names, counts, strict=True)) == sorted(
        (f"child{n}", n % 7) for n in range(2000)
    )
    assert len(set(tids)) < 400 and len(set(processes)) == 2000


@on(GUESTS)
def test_a_cpu_that_comes_online_is_followed(trace_of):
    """It comes and goes twice. Each time, a burst and then a profile run on it."""
    bursts, cpus, sampled, stacks, irqs = trace_of("hotplug").ask(
        f"""select count(*) from {THREAD_SLICES} where slice.name = 'sys_getppid'
        and thread.name = 'burst' group by utid order by min(ts)""",
        """select cpu from (select cpu, max(ts) from sched join thread using (utid)
        where name = 'burst' group by utid) order by 1""",
        """select count(distinct utid) from perf_sample join thread using (utid)
        where name = 'profile' and cpu = 1""",
        STACKS,
        "select count(*) > 0 from slice where category = 'irq' and dur > 0",
    )
    assert bursts == [(1000,), (10,), (1000,), (10,)] and cpus == [(0,), (0,), (1,), (1,)]
    assert sampled == [(2,)] and irqs == [(1,)]
    assert {cpu for stack, cpu, _ in stacks if "main;heavy;spin" in stack} == {1}


@on(BIG_GUESTS)
def test_several_threads_in_each_stage_give_one_trace(trace_of):
    trace = trace_of("many_cpus")
    with skippable():
        bounds, stages, calls, [(overlaps,)] = trace.ask(
            SWITCHES_AT_GETRUSAGE,
            """select name, count(distinct utid) from sched join thread using (utid)
            where name glob 'weft-*' group by 1""",
            f"""select slice.name, (select cpu from sched where utid = thread.utid and ts <= slice.ts
            order by ts desc limit 1), count(*) from {THREAD_SLICES}
            where thread.name = 'ping_pong' and {arg("size")} = 1 group by 1, 2""",
            """select count(*) from (select ts, lag(ts + dur) over (partition by utid order by ts) end
            from sched join thread using (utid) where tid != 0) where ts < end""",
        )
        assert {"weft-order", "weft-stitch", "weft-follow"} <= dict(stages).keys()
        assert dict(stages)["weft-drain"] == 2 and len(bounds) == 16 and overlaps == 0
        assert_switches_are_the_kernels(trace, bounds)
        assert calls == [
            (name, cpu, 2000) for name in ("sys_read", "sys_write") for cpu in range(8)
        ]
    times = [event.ts for event in trace.events()[:-1]]
    assert times == sorted(times)


@on(MACHINES)
def test_each_wait_is_named(trace_of):
    trace = trace_of("named_waits")
    assert_named(trace, planted(trace.stdout))
    assert_held(trace)


@on(MACHINES)
def test_the_path_follows_only_wakers_that_the_kernel_can_tell(trace_of):
    trace = trace_of("named_waits")
    is_blind = lacks(trace_of, "telling wake-ups")
    threads = {row["name"]: row["tid"] for row in trace.report()["threads"]}
    for scene, is_followed in (("mutex", True), ("pipe", True), ("condition", not is_blind)):
        answer = trace.why("--tid", threads[scene])
        assert (f"{scene}-end" in [row["name"] for row in answer["threads"]]) == is_followed
        assert any("cannot tell" in warning for warning in answer["warnings"]) == is_blind


@on(GUESTS)
def test_waits_for_the_disk_for_memory_and_for_a_quota(trace_of):
    trace = trace_of("pressure")
    report = trace.report()
    waits = {(row["kind"], row["name"]): row for row in report["waits"]}
    for kind, thread in [("page_fault", "mapped"), ("file", "dd"), ("writeback", "dd")]:
        assert thread in by_name(waits[kind, "/dev/nvme0n1"]["threads"])
    assert "(disk)" in by_name(waits["page_fault", "/dev/nvme0n1"]["ended_by"])
    assert "dd" in by_name(waits["reclaim", "memory"]["threads"])
    throttled_ns = dict(trace.output_rows())["throttled_usec"] * 1000
    assert waits["quota", "/rationed"]["total_ns"] == pytest.approx(throttled_ns, rel=0.1)


@on(GUESTS)
def test_disk_reclaim_and_tcp_agree_with_the_kernels_counters(trace_of, results):
    source_checks.check_guest(trace_of("sources"), results)

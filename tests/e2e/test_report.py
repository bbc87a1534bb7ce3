import os
import re
import shutil
import signal

import pytest
from harness import WEFT, Trace, by_name, run, without_hidden_switches, workload
from pytest import approx
from skips import skippable

pytestmark = pytest.mark.quiet

MIB = 1 << 20


@pytest.mark.parametrize("options", [[], ["--syscalls", "none"], ["-a", "--no-cmdline"]])
def test_the_wait_split_and_the_main_waker(lab, options):
    """Each figure is held to the workload's own clocks, so a slow machine moves both."""
    trace = lab.record(*options, "--", workload("partners"))
    report = trace.report()
    waiter = by_name(report["threads"])["waiter"]
    time, span = waiter["time_ns"], by_name(report["spans"])["exchange"]["time_ns"]
    for part, took in trace.output_rows():
        assert time[part] == approx(took, rel=0.1)
        assert span[part] == (0 if part == "sleep" else approx(took, rel=0.1))
    misplaced = time["runnable"] if report["left_out"]["hidden_switches"] else 0
    assert 0.9e8 - misplaced <= time["running"] <= 1.1e8 + time["runnable"] + stolen_ns(trace)
    assert waiter["woken_by"][0]["name"] == "partner"
    assert waiter["woken_by"][0]["wait_ns"] == approx(time["input"] + time["output"], rel=0.05)


def stolen_ns(trace):
    """A hypervisor's time counts as running here, but not on the thread's own clock."""
    return sum(e["value4"] for e in trace.events("metrics") if (e["group"], e["device"]) == (0, ""))


def test_phase_keeps_only_its_own_time(lab):
    trace = lab.record("--", workload("partners"))
    report = trace.report("--phase", "alone")
    time = by_name(report["threads"])["waiter"]["time_ns"]
    assert time["input"] == time["output"] == 0 and time["sleep"] >= 1.4e8
    assert report["duration_ns"] == report["phases"][0]["duration_ns"] == sum(time.values())
    assert report["time_ns"] == trace.report()["phases"][0]["time_ns"] and report["spans"] == []
    missing = run(WEFT, "report", trace.path, "--phase", "along")
    assert missing.returncode == 1 and "no phase named 'along'" in missing.stderr


def test_running_and_runnable_agree_with_perfetto(lab):
    script = f"{workload('ping_pong')} 5000 2 & {workload('partners')} & {workload('family')}; wait"
    trace = lab.record("--", "sh", "-c", script)
    ours = {row["tid"]: row["time_ns"] for row in trace.report()["threads"]}
    assert len(ours) > 12
    with skippable():
        theirs = trace.rows(
            """select tid, sum(dur * (state = 'Running')), sum(dur * (state in ('R', 'R+')))
            from thread_state join thread using (utid) where dur > 0 group by utid"""
        )
        assert len(theirs) == len(ours) > 12
        for tid, running, runnable in theirs:
            assert (ours[tid]["running"], ours[tid]["runnable"]) == approx(
                (running, runnable), abs=10
            )


def test_syscalls_commands_and_slowest_agree_with_perfetto(lab):
    script = "for i in 1 2 3 4 5; do cat /no/such 2>/dev/null; done; sleep 0.2"
    trace = lab.record("--", "sh", "-c", script)
    report = trace.report()
    with skippable():
        calls, [slowest] = trace.ask(
            """select substr(name, 5), count(*), count(extract_arg(arg_set_id, 'debug.errno')), sum(dur), max(dur)
            from slice where name glob 'sys_*' group by 1 order by 1""",
            "select ts, max(dur) from slice where name glob 'sys_*'",
        )
        fields = ("name", "count", "errors", "total_ns", "max_ns")
        assert sorted(tuple(row[field] for field in fields) for row in report["syscalls"]) == calls
        first = report["slowest"]["syscalls"][0]
        assert (first["start_ns"], first["duration_ns"]) == slowest
    assert by_name(report["commands"])["cat"]["count"] == 5
    [phase] = report["phases"]
    assert phase["duration_ns"] == report["duration_ns"] and report["run_queue"]["count"] > 5


def test_operations(lab):
    trace = lab.record("--", workload("marked"))
    [operation] = trace.report()["operations"]
    assert (operation["name"], operation["count"]) == ("reshard", 1)
    assert operation["input_wait_ns"] >= 30e6 and operation["output_wait_ns"] >= 20e6
    with skippable():
        parts = trace.rows("select dur from slice where category glob 'operation_*' order by ts")
        assert [(operation["input_wait_ns"],), (operation["output_wait_ns"],)] == parts
        assert operation["input_p50_ns"] == parts[0][0]


@pytest.mark.parametrize(
    "options", [[], ["--sched", "none", "--syscalls", "none", "--interval", "1m"]]
)
def test_each_phase_gets_its_own_figures(lab, options):
    os.sync()
    trace = lab.record(*options, "--", workload("resources"), "file")
    phases = by_name(trace.report()["phases"])
    for owner, amount, figure in [
        ("network", 200 * MIB, lambda phase: phase["net"]["lo"]["rx_bytes"]),
        ("disk", 128 * MIB, lambda phase: phase["disk_write_bytes"]),
        ("pages", 100000, lambda phase: phase["minor_faults"]),
    ]:
        for name, phase in phases.items():
            assert figure(phase) == approx(amount if name == owner else 0, abs=0.05 * amount), name
    # The figure is the peak of weft's readings, of which only the one at the end is certain.
    seen = {name: (at_end, peak) for name, at_end, peak in trace.output_rows()}
    for name in ("network", "pages"):
        at_end, peak = seen[name]
        assert at_end - 40 * MIB <= phases[name]["memory_used_bytes"] <= peak + 40 * MIB, name


def test_node_figures_agree_with_sar(lab):
    """sar's one interval and the phase both cover all of the work, and little else."""
    os.sync()
    work = f"{workload('resources')} file; timeout 1 sh -c 'while :; do :; done'"
    sadc = next(
        path
        for path in ("/usr/lib/sysstat/sadc", "/usr/libexec/sysstat/sadc")
        if os.path.exists(path)
    )
    mark = f"{sadc} -S DISK 1 1 sa; {WEFT} mark"
    trace = lab.record(
        "--syscalls", "none", "--", "sh", "-c", f"{mark} begin all; {work}; {mark} end all"
    )
    phase = by_name(trace.report()["phases"])["all"]
    seconds = phase["duration_ns"] / 1e9

    def sar(option, column, device=None):
        lines = run(
            "sar",
            "-f",
            lab.folder / "sa",
            *option.split(),
            env={"LC_ALL": "C", "PATH": os.environ["PATH"]},
        ).stdout.splitlines()
        heading = next(line.split() for line in lines if column in line)
        rows = [line.split() for line in lines if line.startswith("Average") and column not in line]
        return sum(float(row[heading.index(column)]) for row in rows if device in (None, row[1]))

    assert phase["cpu_percent"] == approx(
        100 - sum(sar("-u", name) for name in ("%idle", "%iowait", "%steal")), abs=3
    )
    assert phase["net"]["lo"]["tx_bytes"] == approx(
        sar("-n DEV", "txkB/s", "lo") * 1024 * seconds, rel=0.05
    )
    assert phase["disk_write_bytes"] == approx(sar("-B", "pgpgout/s") * 1024 * seconds, rel=0.05)
    assert phase["minor_faults"] == approx(sar("-B", "fault/s") * seconds, rel=0.05)


def test_metrics_are_counter_tracks(lab):
    rows = lab.record("--interval", "20ms", "--", workload("resources"), "file").rows(
        "select name, max(value) from counter join counter_track on track_id = counter_track.id group by 1"
    )
    peaks = dict(rows)
    assert "Memory dirty (B)" in peaks
    assert any(re.fullmatch(r"Node CPU \d+ system \(%\)", name) for name in peaks)
    assert peaks["Network lo sent (B/s)"] > MIB and peaks["Targets RSS (B)"] > 390e6
    assert peaks["Targets disk write (B/s)"] > MIB and 0 < peaks["CPU system (%)"] <= 100
    for gauge in ("write (B/s)", "write IOPS (/s)", "write latency (ms)"):
        assert any(
            re.fullmatch(rf"Disk \S+ {re.escape(gauge)}", name) and peak for name, peak in rows
        )


def test_loss_comes_first_and_the_parts_still_add_up(lab):
    trace = lab.record("--buffer-size", "4K", "--", workload("ping_pong"), 100000, 1)
    report = trace.report()
    assert report["lost"]["sched"] == trace.printed_loss("sched") > 0
    assert report["time_ns"]["other"] > 0
    assert re.match(r"WARNING: [\d,]+ events were lost", run(WEFT, "report", trace.path).stdout)


def test_a_torn_trace_gives_its_whole_chunks_without_root(lab):
    trace = lab.record("--compress", "deflate", "--", workload("burst"), "getppid", 100000)
    os.truncate(trace.path, trace.path.stat().st_size // 2)
    report = trace.report()
    expected = trace.count("sys_getppid")
    assert (
        by_name(report["syscalls"])["getppid"]["count"] == expected > 0 and not report["complete"]
    )
    lab.folder.chmod(0o755)
    trace.path.chmod(0o644)
    done = run("setpriv", "--reuid", 54321, shutil.copy(WEFT, lab.folder), "report", trace.path)
    assert done.returncode == 0 and done.stdout.startswith("WARNING: the trace is cut short")


def test_a_hang_shows_as_unfinished(lab):
    os.mkfifo(lab.folder / "fifo")
    stuck = lab.spawn_ready(workload("stuck"), "fifo")
    report = lab.finish(lab.start("-p", stuck.pid), signal.SIGINT).report()
    assert by_name(report["syscalls"])["futex"]["unfinished"] == 1


def test_the_busiest_thread_follows_the_critical_path(lab):
    script = f"sleep 0.5 & sleep 0.5 & {lab.build('profile.c')} 200 20; wait"
    text = run(WEFT, "report", lab.record("--", "sh", "-c", script).path).stdout
    assert "Its critical path" in without_hidden_switches(text).splitlines()[1]
    assert "or not:\nThe busiest, profile" in text


def test_names_cannot_command_the_terminal(lab):
    (lab.folder / "path").write_text("/no")
    script = f"{WEFT} mark begin '\x1b]0;x\x07\u009b\u202e'; {workload('odd_calls')} path"
    text = run(WEFT, "report", lab.record("--", "sh", "-c", script).path).stdout
    assert (
        "\\x1b]0;x\\x07\\xc2\\x9b\\xe2\\x80\\xae" in text and "bad\\xff\\xfe\\x0a\\x1b[1m" in text
    )
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", text)


def test_bad_input_is_named(lab):
    trace = lab.record("--", "true").path
    for args, status, message in [
        ([], 2, "needs a trace"),
        ([trace, trace], 2, "one trace"),
        (["/no/such"], 1, "No such file"),
        (["/etc/passwd"], 1, "is not a weft or Perfetto trace"),
        ([trace, "--html", trace], 1, "holds a trace"),
        ([trace, "--html", "/no/such/page"], 1, "cannot write"),
    ]:
        done = run(WEFT, "report", *args)
        assert done.returncode == status and message in done.stderr
    assert Trace(trace).is_complete()
    assert run("sh", "-c", f"{WEFT} report {trace} --json >/dev/full").returncode == 1


def test_memory_is_level_over_ten_times_the_trace(lab):
    def peak_kib(count):
        script = f"{workload('brood')} {count}; {workload('burst')} getppid {count * 100}"
        trace = lab.record("--", "sh", "-c", script)
        done = run(
            "/usr/bin/time",
            "-f",
            "%M",
            WEFT,
            "report",
            trace.path,
            "--json",
            "--html",
            lab.folder / "page",
        )
        assert (
            done.stdout.count('"ppid"') > count and (lab.folder / "page").stat().st_size < 2 * MIB
        )
        return int(done.stderr)

    assert peak_kib(20000) < 1.25 * peak_kib(2000)

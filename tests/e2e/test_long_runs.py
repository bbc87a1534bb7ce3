"""Rotation and the flight recorder."""

import signal
import time

import pytest
from harness import (
    THREAD_SLICES,
    WEFT,
    arg,
    by_name,
    freeze,
    go,
    read_each,
    run,
    wait_until,
    workload,
)
from skips import skippable

CALLS = "select count(*) from slice where name = 'sys_getppid'"
LENGTH = "select dur from slice where name = 'Recording'"


def test_parts_open_alone_and_merge_into_every_event_once(lab):
    script = f"""{WEFT} mark begin all; mkfifo gate; cat gate &
        {workload("burst")} getppid 400000; {workload("family")}; echo >gate; wait; {WEFT} mark end all"""
    lab.record("--rotate-size", "100K", "--", "sh", "-c", script)
    parts = lab.parts()
    assert len(parts) >= 3 and not lab.path.exists()
    assert all(part.path.stat().st_size < 300 * 1024 for part in parts)
    with skippable():
        calls, waiting, phases, clocks = parts[1].ask(
            f"select distinct thread.name from {THREAD_SLICES} where slice.name = 'sys_getppid'",
            f"""select process.cmdline, {arg("path")}, {arg("began")} from {THREAD_SLICES}
                join process using (upid) where slice.name = 'sys_openat' and dur = -1""",
            "select name from slice where category = 'phase'",
            "select count(*) > 0 from clock_snapshot where clock_name = 'REALTIME'",
        )
        assert (calls, phases, clocks) == ([("burst",)], [("all",)], [(1,)])
        assert waiting == [("cat gate", "gate", "before this piece")]
    reports = [part.report() for part in parts]
    assert all(report["complete"] for report in reports)
    merged = lab.merge(*reversed([part.path for part in parts]))
    whole = merged.report()
    assert by_name(whole["syscalls"])["getppid"]["count"] == 404_901
    with skippable():
        assert merged.ask(CALLS, f"select count({arg('began')}) from slice") == [
            [(404_901,)],
            [(0,)],
        ]
    assert whole["run_queue"]["count"] == sum(report["run_queue"]["count"] for report in reports)
    assert [(row["name"], row["unfinished"]) for row in whole["phases"]] == [("all", False)]


def test_time_rotates_an_idle_recording_and_keep_drops_the_oldest(lab):
    burst = lab.spawn_ready(workload("burst"), "getppid", 1, "wait")
    weft = lab.start("-p", burst.pid, "--rotate-time", "100ms", "--keep", 2)
    wait_until(lambda: any(part.path.name >= "test.0005" for part in lab.parts()), "five parts")
    lab.finish(weft, signal.SIGINT)
    assert len(lab.parts()) == 2 == len(list(lab.folder.iterdir()))
    with skippable():
        assert lab.parts()[0].rows(f"select thread.name, slice.name from {THREAD_SLICES}") == [
            ("burst", "sys_read")
        ]


def test_an_earlier_runs_parts_all_become_old(lab):
    lab.record("--rotate-time", "100ms", "--", "sleep", "0.8")
    earlier = [part.path.name for part in lab.parts()]
    bystander = lab.write("test.0002.pftrace.notes", "mine")
    lab.record("--rotate-time", "1h", "--", "true")
    assert len(earlier) > 2 and len(lab.parts()) == 1 and bystander.exists()
    assert sorted(path.stem for path in lab.folder.glob("*.old")) == earlier


@pytest.mark.parametrize("mode", ["--rotate-size 200K", "--flight 1h --trigger wait4=1ms"])
def test_a_file_that_fails_on_a_full_disk_displaces_no_whole_one(lab, mode):
    (lab.folder / "small").mkdir()
    job = f"{workload('burst')} getppid 100000"
    ask = "sleep 2; " if "flight" in mode else ""
    script = f"""mount -t tmpfs -o size=330k none small
        {WEFT} record {mode} --keep 1 -o small/test -- sh -c '{job}; {ask}{job}; {job}; {job}'
        echo $?; cp small/* ."""
    done = run("unshare", "-m", "sh", "-c", script, cwd=lab.folder)
    assert done.stdout == "125\n" and "No space left on device" in done.stderr
    whole, failed = lab.parts()
    assert whole.is_complete() and whole.count("sys_getppid") > 0 and not failed.is_complete()


def test_a_part_that_ends_in_a_gap_says_so(lab):
    burst = lab.spawn_ready(workload("burst"), "getppid", 50_000, "wait")
    weft = lab.start("-p", burst.pid, "--rotate-time", "100ms", "--buffer-size", "16K")
    freeze(weft)
    go(burst)
    time.sleep(0.3)
    weft.send_signal(signal.SIGCONT)
    wait_until(lambda: any(part.report()["has_uncounted_loss"] for part in lab.parts()), "it")
    lost = lab.finish(weft, signal.SIGINT).printed_loss("syscalls")
    whole = lab.merge(*(part.path for part in lab.parts())).report()
    assert whole["lost"]["syscalls"] == lost > 0 and not whole["has_uncounted_loss"]


def test_late_begins_stay_whole_across_parts(lab):
    lab.record(
        "--rotate-time",
        "200ms",
        "--min-duration",
        "50ms",
        "--",
        "sh",
        "-c",
        "sleep 0.7; sleep 1.5; sleep 0.7",
    )
    assert len(lab.parts()) > 3
    sleeps = "select dur from slice where name = 'sys_clock_nanosleep' order by ts"
    merged = lab.merge(*(part.path for part in lab.parts()))
    assert merged.reported("syscalls")["clock_nanosleep"] == 3
    with skippable():
        durations = [dur for (dur,) in merged.rows(sleeps)]
        assert all(
            dur >= least for dur, least in zip(durations, (0.7e9, 1.5e9, 0.7e9), strict=True)
        )


def test_a_missing_part_is_a_gap_and_not_a_long_slice(lab):
    lab.record("--rotate-time", "100ms", "--", "sleep", "1.5")
    first, *_, last, _ = lab.parts()
    ends = f"select {arg('unfinished')} from slice where name = 'sys_clock_nanosleep' order by ts"
    assert lab.merge(first.path, last.path).rows(ends)[0] == ("the recording ended",)


def test_a_signal_dumps_the_last_stretch_and_recording_goes_on(lab):
    script = (
        f"{workload('burst')} getppid 7; echo ready; read x; {workload('burst')} getppid 30 wait"
    )
    weft = lab.start("--flight", "1s", "--", "sh", "-c", script)
    assert weft.stdout.readline() == "ready\n"
    time.sleep(1.2)
    assert lab.parts() == []
    weft.send_signal(signal.SIGUSR1)
    wait_until(lab.parts, "the dump")
    go(weft)
    go(weft)
    lab.finish(weft)
    asked, last = lab.parts()
    assert asked.is_complete()
    with skippable():
        assert asked.ask(CALLS, f"select thread.name, slice.name from {THREAD_SLICES}") == [
            [(0,)],
            [("sh", "sys_read")],
        ]
        assert asked.value(LENGTH) >= 1e9
    assert last.count("sys_getppid") == lab.merge(asked.path, last.path).count("sys_getppid") == 30


@pytest.mark.parametrize(
    ("options", "name"),
    [
        (["--trigger", "clock_nanosleep=200ms"], "sys_clock_nanosleep"),
        (["--trigger", "sys_clock_*=200ms", "--min-duration", "1ms"], "sys_clock_nanosleep"),
        (["--trigger", "slow phase=200ms"], "slow phase"),
        (["--trigger", "doze=200ms", "-f", "./profile:doze"], "doze"),
    ],
)
def test_a_trigger_fires_on_what_never_returns(lab, options, name):
    script = f"sleep 0.01; {WEFT} mark begin 'slow phase'; exec {lab.build('profile.c')} 0 900000"
    weft = lab.start("--flight", "2s", *options, "--", "sh", "-c", script)
    wait_until(lab.parts, "the dump")
    said = lab.finish(weft, signal.SIGTERM, status=143).stderr
    assert f"{name} had lasted 200 ms" in said and len(lab.parts()) == 2
    with skippable():
        open_for = f"select (select end_ts from trace_bounds) - ts from slice where name = '{name}' and dur = -1"
        assert lab.parts()[0].value(open_for) >= 0.7e9


def test_a_dump_does_not_wait_until_its_cause_is_pushed_out(lab):
    script = f"sleep 0.1; sleep 1.3; sleep 0.33; {workload('burst')} getppid 1500000"
    options = ["--flight", "1h", "--flight-size", "1M", "--trigger", "clock_nanosleep=50ms"]
    lab.record(*options, "--", "sh", "-c", script)
    slow = f"""select distinct process.cmdline from {THREAD_SLICES} join process using (upid)
        where slice.name = 'sys_clock_nanosleep'"""
    assert ("sleep 0.33",) in lab.parts()[1].rows(slow, allow=["ftrace_cpu_has_data_loss"])


def test_a_trigger_that_is_not_reached_stays_quiet(lab):
    options = ["--flight", "5s", "--trigger", "clock_nanosleep=1m", "--trigger", "typo=1ms"]
    said = lab.record(*options, "--", "sleep", "0.3").stderr
    assert len(lab.parts()) == 1 and "the end of the recording" in said
    assert "named 'typo'" in said and "named 'clock" not in said


def test_the_flight_recorders_memory_is_bounded(lab):
    burst = lab.spawn_ready(workload("burst"), "getppid", 1_500_000, "wait")
    weft = lab.start("-p", burst.pid, "--flight", "1h", "--flight-size", "1M")
    go(burst)
    assert any("raise --flight-size" in line for line in weft.stderr)
    files = read_each(weft.pid, "fd", lambda fd: (str(fd.readlink()), fd.stat().st_size))
    held = sum(size for name, size in files if "weft-flight" in name)
    lab.finish(weft, signal.SIGINT)
    assert 0 < held < 2 * 2**20
    assert 0 < by_name(lab.parts()[0].report()["syscalls"])["getppid"]["count"] < 1_500_000


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--keep 3", "--keep needs"),
        ("--trigger a=1s", "need --flight"),
        ("--flight 1s --trigger a", "NAME=TIME"),
        ("--flight 1s --rotate-time 1s", "nothing to rotate"),
        ("--rotate-size 1K", "under 64"),
        ("--flight 1s -o -", "need a name"),
        ("--rotate-time 1s -o ./", "not only a folder"),
        ("--flight 1s -o none/t", "none/t.0001.pftrace"),
    ],
)
def test_wrong_options_are_refused_before_the_command_runs(lab, words, cause):
    assert cause in lab.record(*words.split(), "--", "touch", "ran", status=125).stderr
    assert list(lab.folder.iterdir()) == []

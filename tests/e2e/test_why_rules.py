"""Where the path goes at the end of each kind of wait."""

import signal

import judge
import pytest
from harness import by_name, freeze, go, workload
from paths import MS, on_path, opening, record_scene
from pytest import approx

NO_TIME = {"time_ns": {"running": 0}}


@pytest.mark.parametrize("scene", ["join", "data", "pair"])
def test_the_last_arrival_takes_the_whole_path(lab, scene):
    answer = record_scene(lab, scene).why("--span", "job")
    assert on_path(answer, "cause") >= 300 * MS and on_path(answer, "chains") < 50 * MS


def test_a_mutex_is_followed_only_while_it_is_waited_for(lab):
    answer = record_scene(lab, "heartbeat").why("--span", "job")
    assert (
        0
        < on_path(answer, "heartbeat")
        <= on_path(answer, "ledger", "resources", "mutex")
        < 50 * MS
    )
    assert on_path(answer, "cause") > 250 * MS


def test_so_is_room_in_a_buffer(lab):
    answer = record_scene(lab, "room").why("--span", "job")
    assert on_path(answer, "chains") >= 200 * MS
    assert on_path(answer, "cause") == approx(100 * MS, rel=0.3)


def test_a_busy_server_is_followed_only_back_to_the_request(lab):
    answer = record_scene(lab, "reply").why("--span", "job")
    client, server = answer["threads"]
    assert (client["name"], server["name"]) == ("cause", "server") and client["path_ns"] >= 300 * MS
    assert server["queued_ns"] == approx(server["path_ns"]) and client["queued_ns"] == 0


@pytest.mark.parametrize("syscalls", ["all", "none"])
def test_a_thread_that_an_exit_kills_is_not_what_the_exit_waited_for(lab, syscalls):
    job = [workload("chains"), "compute", 100, 5000]
    for command in (job, ["sh", "-c", '"$@"; true', "sh", *job]):
        answer = lab.record("--syscalls", syscalls, "--", *command).why()
        assert on_path(answer, "cause") >= 100 * MS
        assert by_name(answer["threads"]).get("bystander", NO_TIME)["time_ns"]["running"] < 10 * MS


CRITICAL_PATH = """include perfetto module sched.thread_executing_span;
    select tid, sum(path.dur) from _thread_executing_span_critical_path(
        (select utid from thread where tid = {tid}), {start_ns}, {duration_ns}) path
    join thread using (utid) group by tid"""


@pytest.mark.parametrize("scene", ["futexes", "pipes", "forks"])
def test_perfetto_agrees_where_the_definitions_coincide(lab, scene):
    # Perfetto knows a thread only from its first wake-up or its birth, so a shell gives it one.
    # It follows a waker only from the waiter's block, so no thread may preempt its waker.
    job = f"{workload('chains')} {scene} 300 400; true"
    trace = lab.record("--", "chrt", "--fifo", "1", "sh", "-c", job)
    answer = trace.why("--span", "job")
    include, query = CRITICAL_PATH.format(**answer["subjects"][0]).split(";")
    theirs = dict(judge.ask(trace.path, [include, query])[1])
    ours = {row["tid"]: row["path_ns"] for row in answer["threads"]}
    assert len(ours) > 1 and ours == approx(theirs, rel=0.02)


def test_a_thread_that_preempts_its_waker_keeps_its_own_time(lab):
    trace = lab.record("--", "taskset", "-c", "0", workload("chains"), "pipes", 300, 400)
    threads = by_name(trace.why("--span", "job")["threads"])
    # A hop that is done before its waker has blocked leaves no edge.
    assert threads["cause"]["time_ns"]["running"] >= 0.9 * 300 * MS
    assert threads["chains"]["time_ns"]["running"] >= 0.9 * 400 * MS


def test_an_untraced_waker_is_named_with_the_option_that_includes_it(lab):
    reader = lab.spawn_ready(workload("burst"), "getppid", 1, "wait")
    recorder = lab.start("-p", reader.pid)
    lab.spawn("sleep", "0.3").wait()
    go(reader)
    trace = lab.finish(recorder, signal.SIGINT)
    text = opening(trace)
    assert "which is not traced; `weft record -a` or `-p" in text and "has no COMMAND" in text
    longest = max(trace.why()["subjects"][0]["path"], key=lambda segment: segment["duration_ns"])
    assert (longest["tid"], longest["kind"]) == (reader.pid, "pipe") and longest["ended_by"]["pid"]


def test_a_wait_that_outlasts_the_recording_follows_its_holder(lab):
    job = lab.spawn("sh", "-c", "echo ready; sleep 60; true")
    job.stdout.readline()
    answer = lab.record("-p", job.pid, "-d", "200ms").why("--tid", job.pid)
    assert answer["subjects"][0]["unfinished"]
    assert on_path(answer, "sleep") > 0.8 * answer["total_ns"]


def test_time_in_a_gap_is_unknown(lab):
    target = lab.spawn_ready(workload("burst"), "getppid", 300000, "wait")
    recorder = lab.start("-p", target.pid, "--buffer-size", "64K")
    freeze(recorder)
    go(target)
    recorder.send_signal(signal.SIGCONT)
    trace = lab.finish(recorder, signal.SIGINT)
    answer = trace.why("--tid", target.pid)
    assert on_path(answer, "lost events", "resources", "unknown") > 0
    assert any("events were lost" in warning for warning in answer["warnings"])

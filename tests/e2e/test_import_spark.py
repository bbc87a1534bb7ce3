"""Spark's event log. The fixture is from a local job of two queries, without settings and plans."""

import json
import re
import time

import judge
from harness import arg, by_name, run, workload
from skips import skippable

LOG = (judge.ROOT / "tests/fixtures/spark-events.jsonl").read_text()
EVENTS = [json.loads(line) for line in LOG.splitlines()]
TASKS = [event for event in EVENTS if event["Event"] == "SparkListenerTaskEnd"]


def test_tasks_stages_jobs_and_queries(lab):
    trace = lab.merge(lab.write("events", LOG))
    figures = (
        f"sum({arg('shuffle_write_bytes')}), sum({arg('gc_ms')}), sum({arg('disk_spilled_bytes')})"
    )
    counts, tasks, stages, tracks = trace.ask(
        "select category, count(*) from slice where category is not null group by 1",
        f"select sum(dur), {figures} from slice where category = 'task'",
        f"select {figures} from slice where category = 'stage'",
        "select distinct track.name, depth from slice join track on track_id = track.id where category = 'task'",
    )
    assert dict(counts) == {"query": 2, "job": 4, "stage": 4, "task": len(TASKS), "phase": 6}
    written = sum(
        task["Task Metrics"]["Shuffle Write Metrics"]["Shuffle Bytes Written"] for task in TASKS
    )
    collecting = sum(task["Task Metrics"]["JVM GC Time"] for task in TASKS)
    busy = sum(
        task["Task Info"]["Finish Time"] - task["Task Info"]["Launch Time"] for task in TASKS
    )
    assert (
        tasks == [(busy * 10**6, written, collecting, 0)] and stages == [tasks[0][1:]] and written
    )
    assert tracks == [("Executor driver on localhost", 0)]


def test_a_log_in_progress_leaves_its_work_open(lab):
    trace = lab.merge(lab.write("events.inprogress", LOG[: LOG.index("SparkListenerTaskEnd") + 99]))
    assert "cut short" in trace.stderr
    with skippable():
        assert {row[0] for row in trace.rows("select category from slice where dur = -1")} >= {
            "query",
            "task",
        }


def test_a_query_gets_the_figures_of_its_time(lab):
    trace = lab.record("--interval", "10ms", "--", workload("resources"), "file")
    [clocks, *_] = trace.events("clocks")
    disk = by_name(trace.report()["phases"])["disk"]
    begin = (disk["start_ns"] - clocks["boot"] + clocks["realtime"]) // 10**6 - 20
    start, end = [event["time"] for event in EVENTS if "time" in event][:2]
    assert abs(begin / 1000 - time.time()) < 600

    def retime(match):
        return str(
            begin + (int(match[0]) - start) * (disk["duration_ns"] // 10**6 + 40) // (end - start)
        )

    merged = lab.merge(trace.path, lab.write("events", re.sub(r"(?<=:)1\d{12}\b", retime, LOG)))
    query = by_name(merged.report()["phases"])["query 0: write"]
    assert query["disk_write_bytes"] >= 0.95 * disk["disk_write_bytes"] > 0
    assert query["has_metrics"] and query["thread_ns"] > 0


def lines(events):
    return "".join(json.dumps(event) + "\n" for event in events)


WORK = "select category, name, ts, dur from slice where category is not null order by 1, 2, 3, 4"


def write_parts(lab, count):
    """Gives their names, in the order in which a shell would list them."""
    (lab.folder / "eventlog_v2_app-1").mkdir()
    for index in range(count):
        share = EVENTS[len(EVENTS) * index // count : len(EVENTS) * (index + 1) // count]
        part = lab.write(f"eventlog_v2_app-1/events_{index + 1}_app-1", lines(share))
        assert index % 2 or run("zstd", "-q", "--rm", part, "-o", f"{part}.zstd").returncode == 0
    lab.write(f"eventlog_v2_app-1/events_{count + 1}_app-1.zstd", "")
    lab.write("eventlog_v2_app-1/appstatus_app-1.inprogress", "")
    return sorted(lab.folder.glob("eventlog_v2_app-1/*"))


def test_the_parts_of_a_rolling_log_are_one_log(lab):
    whole = lab.merge(lab.write("events", LOG), name="whole.pftrace")
    parts = write_parts(lab, 12)
    joined = lab.merge(*parts, name="joined.pftrace")
    # A part may have been unpacked beside itself, and compaction may not have deleted its sources.
    assert (
        run(
            "zstd",
            "-qdk",
            "eventlog_v2_app-1/events_5_app-1.zstd",
            "-o",
            "eventlog_v2_app-1/events_5_app-1",
            cwd=lab.folder,
        ).returncode
        == 0
    )
    lab.write("eventlog_v2_app-1/events_3_app-1.compact", lines(EVENTS[: len(EVENTS) * 3 // 12]))
    merged = lab.merge("eventlog_v2_app-1")
    with skippable():
        assert joined.rows(WORK) == whole.rows(WORK) == merged.rows(WORK)
    assert "compacted away: 1" in merged.stderr and "missing" not in merged.stderr
    (lab.folder / "eventlog_v2_app-1/events_8_app-1").unlink()
    assert "missing from the rolling log: 1" in lab.merge("eventlog_v2_app-1").stderr


def test_each_attempt_appears_once_after_an_executor_fails(lab):
    def stage(event, attempt, start, end=None):
        info = {"Stage ID": 0, "Stage Attempt ID": attempt, "Submission Time": start}
        return {
            "Event": f"SparkListenerStage{event}",
            "Stage Info": info | {"Completion Time": end},
        }

    def task(event, number, attempt, start, end=0, reason=None, **more):
        return more | {
            "Event": f"SparkListenerTask{event}",
            "Stage ID": 0,
            "Stage Attempt ID": attempt,
            "Task End Reason": {"Reason": reason},
            "Task Info": {"Task ID": number, "Launch Time": start, "Finish Time": end},
        }

    measured = {"Task Metrics": {"JVM GC Time": 5}}
    log = [
        stage("Submitted", 0, 100),
        task("End", 0, 0, 110, 120, "Success", **measured),
        task("Start", 0, 0, 110),
        task("End", 1, 0, 110, 130, "ExecutorLostFailure"),
        task("End", 0, 0, 110, 120, "Resubmitted", **measured),
        stage("Completed", 0, 100, 140),
        stage("Submitted", 1, 150),
        task("End", 2, 0, 110, 160, "TaskKilled", **measured),
        task("End", 3, 1, 155, 170, "Success", **measured),
        stage("Completed", 1, 150, 180),
    ]
    tasks, stages = lab.merge(lab.write("events", lines(log))).ask(
        f"select {arg('task')}, {arg('outcome')}, {arg('gc_ms')} from slice where category = 'task' order by 1",
        f"select dur / 1000000, {arg('gc_ms')} from slice where category = 'stage' order by ts",
    )
    assert tasks == [
        (0, "Success", 5),
        (1, "ExecutorLostFailure", None),
        (2, "TaskKilled", 5),
        (3, "Success", 5),
    ]
    assert stages == [(40, 5), (30, 5)]

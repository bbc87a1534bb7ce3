"""Spark's event log. The fixture is from a local job of two queries, without settings and plans."""

import json
import re
import time

import judge
from harness import arg, by_name, workload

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

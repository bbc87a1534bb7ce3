"""The path across hosts, their clocks, and stragglers among ranks."""

import json
import re
import statistics
from itertools import pairwise

import judge
import pytest
from harness import WEFT, run, weft, workload
from hosts import record_hosts
from paths import MS, of_kind, opening
from pytest import approx

# Each rank's sleep and CPU time in a step. Rank 1 is the busiest, and rank 2 the straggler.
WORK = [(5, 0), (0, 20), (100, 0)]
STEPS = 5
JOBS = [[workload("lockstep"), rank, "10.0.0.1", *work] for rank, work in enumerate(WORK)]


def on_host(subject, host):
    return sum(row["duration_ns"] for row in subject["path"] if row["host"] == host)


def assert_crosses(answer):
    steps = [subject for subject in answer["subjects"] if subject["host"] == "node0"]
    assert len(steps) == STEPS
    assert sum(on_host(step, "node2") for step in steps) >= 0.9 * STEPS * 95 * MS
    assert sum(on_host(step, "node1") for step in steps) == 0
    assert 0 < answer["network_ns"] == of_kind(answer, "network") < 0.05 * answer["total_ns"]


def assert_straggler(answer, name, **identity):
    [shared] = [row for row in answer["stragglers"] if row["name"] == name]
    last, *others = shared["ranks"]
    assert {key: last[key] for key in identity} == identity
    assert (shared["rounds"], last["came_last"]) == (STEPS, STEPS)
    assert last["others_waited_ns"] == approx(STEPS * (95 + 80) / 2 * MS, rel=0.2)
    assert [rank["came_last"] for rank in others] == [0, 0]
    assert shared["causes"][0]["part"] == "sleep"


def arrivals_before_departures(trace):
    sent, early = {}, 0
    for event in trace.events("source"):
        if event["track"] == "messages":
            byte = event["stream"], event["offset"]
            early += event["name"] == "received" and byte not in sent
            sent[byte] = True
    assert sent
    return early


@pytest.mark.quiet
def test_the_path_crosses_to_a_straggler_whatever_the_clocks_say(lab):
    first, second, third = record_hosts(lab, JOBS, "--events", "tcp", "--no-cmdline")
    merged = lab.merge(first, second, third)
    answer = merged.why("--phase", "step")
    assert_crosses(answer)
    assert_straggler(answer, "step", host="node2", rank=None)
    assert "In step, node2 came last in 5 of 5 rounds" in opening(merged)
    assert {row["name"] for row in answer["resources"]} >= {"node2 to node0", "node0 to node1"}

    skewed = lab.merge(
        first, "--shift", "-3s", second, "--shift", "40ms", third, name="skewed.pftrace"
    )
    assert re.search(r"node1 was moved (3.00|2.99) s later.* error left is at most", skewed.stderr)
    assert re.search(r"node2 was moved (39|40).\d ms earlier", skewed.stderr)
    assert arrivals_before_departures(skewed) == 0
    answer = skewed.why("--phase", "step")
    assert_crosses(answer)
    assert len(answer["links"]) == 4
    errors = {link["from"]: link["clock_error_ns"] for link in answer["links"]}
    starts = [
        {row["name"]: row["start_ns"] for row in t.report()["hosts"]} for t in (merged, skewed)
    ]
    for host in ("node1", "node2"):
        true, fitted = (start[host] - start["node0"] for start in starts)
        assert abs(true - fitted) <= errors[host] + 20000 < 10 * MS
    assert "clocks agree within" in opening(skewed)

    drawn = lab.merge(skewed.path, "--phase", "step", command="why", name="drawn.pftrace")
    hops = sum(
        (a["host"], a["tid"]) != (b["host"], b["tid"])
        for subject in answer["subjects"]
        for a, b in pairwise(subject["path"])
    )
    assert drawn.value("select count(*) from flow") == hops >= STEPS


@pytest.mark.quiet
def test_without_tcp_events_it_stays_on_its_host_and_says_so(lab):
    merged = lab.merge(*record_hosts(lab, JOBS))
    answer = merged.why("--phase", "step")
    for subject in answer["subjects"]:
        assert on_host(subject, subject["host"]) == subject["duration_ns"]
    assert answer["network_ns"] == 0 and of_kind(answer, "socket") > STEPS * 150 * MS
    assert any("--events tcp" in note for note in answer["notes"])
    assert_straggler(answer, "step", host="node2")


ON_LOOPBACK = ["unshare", "-n", "sh", "-ec", 'ip link set lo up; exec "$@"', "sh"]


def lockstep(rank):
    return f"{workload('lockstep')} {rank} 127.0.0.1 {WORK[rank][0]} {WORK[rank][1]}"


@pytest.mark.parametrize("variable", ["OMPI_COMM_WORLD_RANK", "SLURM_PROCID"])
@pytest.mark.quiet
def test_ranks_that_share_a_host_and_a_recording(lab, variable):
    script = "".join(f"{variable}={rank} SECRET=hush {lockstep(rank)} & " for rank in range(3))
    trace = lab.record(
        "--no-cmdline", "--compress", "none", "--", *ON_LOOPBACK, "sh", "-c", f"{script} wait"
    )
    assert b"hush" not in trace.path.read_bytes()
    for name in ("step", "work", "barrier"):
        assert_straggler(trace.why(), name, rank=2)
    for span in ("work", "barrier"):
        answer = trace.why("--span", span)
        assert_straggler(answer, span, rank=2)
    assert answer["processes"][0]["rank"] == 2
    assert re.search(
        r"In step, rank 2 came last in 5 of 5 rounds.*\n  lockstep \d+ sleeping", opening(trace)
    )


@pytest.mark.quiet
def test_ranks_that_share_a_host_and_record_themselves(lab):
    recorder = f"{WEFT} record --marks targets -o %r.pftrace --"
    script = "".join(f"PMI_RANK={rank} {recorder} {lockstep(rank)} & " for rank in range(3))
    assert run(*ON_LOOPBACK, "sh", "-c", f"{script} wait", cwd=lab.folder).returncode == 0
    answer = lab.merge("0.pftrace", "1.pftrace", "2.pftrace").why()
    assert [subject["name"] for subject in answer["subjects"]] == ["lockstep"] * 3
    assert_straggler(answer, "step", rank=2)


def test_a_spark_stage_names_its_skewed_task(lab):
    log = (judge.ROOT / "tests/fixtures/spark-events.jsonl").read_text()
    events = [json.loads(line) for line in log.splitlines()]
    tasks = [e for e in events if e["Event"] == "SparkListenerTaskEnd" and e["Stage ID"] == 0]
    skewed = tasks[-1]
    skewed["Task Info"]["Finish Time"] += 60000
    skewed["Task Metrics"]["JVM GC Time"] = 41000
    skewed["Task Metrics"]["Shuffle Read Metrics"]["Fetch Wait Time"] = 7000
    lengths = [(t["Task Info"]["Finish Time"] - t["Task Info"]["Launch Time"]) * MS for t in tasks]
    trace = lab.merge(lab.write("events", "".join(json.dumps(e) + "\n" for e in events)))
    [stage] = trace.why("--phase", "stage 0*")["stages"]
    assert stage == {
        "stage": 0,
        "tasks": len(tasks),
        "median_ns": statistics.median(lengths),
        "max_ns": max(lengths),
        "task": skewed["Task Info"]["Task ID"],
        "executor": "driver on localhost",
        "gc_ns": 41000 * MS,
        "shuffle_fetch_wait_ns": 7000 * MS,
        "shuffle_write_ns": skewed["Task Metrics"]["Shuffle Write Metrics"]["Shuffle Write Time"],
        "shuffle_read_bytes": 0,
    }
    text = weft("why", trace.path).stdout
    assert f"In stage 0, task {stage['task']} took" in text and "GC 41.0 s" in text
    assert len(trace.why()["stages"]) == 4

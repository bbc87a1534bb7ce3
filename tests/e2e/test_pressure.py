"""Waits for the machine: its disks, its memory and its CPUs."""

import os
from pathlib import Path

import pytest
from cgroups import cgroup, inside, rationed, throttled_time, under_quota
from harness import by_name, run, weft, workload
from pytest import approx

SPIN = "i=0; while [ $i -lt 40000 ]; do i=$((i + 1)); done"


def waits_of(report, kind):
    return by_name(row for row in report["waits"] if row["kind"] == kind)


@pytest.mark.quiet
def test_throttled_time_agrees_with_the_cgroup(lab):
    with rationed() as group:
        trace = lab.record("--", *under_quota(group, SPIN))
        throttled_ns = throttled_time(group)
    report = trace.report()
    [thread] = report["threads"]
    assert thread["throttled_ns"] == approx(throttled_ns, rel=0.1) and throttled_ns > 0.1e9
    assert waits_of(report, "quota")[f"/{group.name}"]["total_ns"] == thread["throttled_ns"]
    assert report["slowest"]["run_queue"][0]["throttled"]
    opening = weft("report", trace.path).stdout.split("All threads")[0]
    assert f"The CPU quota of /{group.name} throttled" in opening


@pytest.mark.quiet
def test_untraced_work_is_blamed_only_for_what_it_held(lab):
    rivals = lab.record("--", "taskset", "-c", "0", "sh", "-c", f"({SPIN}) & {SPIN}; wait").report()
    blamed = waits_of(rivals, "cpu").get("untraced work", {"total_ns": 0})
    assert blamed["total_ns"] < rivals["time_ns"]["runnable"] - 0.5 * rivals["time_ns"]["running"]
    lab.spawn("taskset", "-c", "0", "sh", "-c", "while :; do :; done")
    trace = lab.record("--", "taskset", "-c", "0", "sh", "-c", SPIN)
    report = trace.report()
    blamed = waits_of(report, "cpu")["untraced work"]
    assert blamed["total_ns"] == approx(report["time_ns"]["runnable"], rel=0.1)
    assert "CPUs that untraced work held" in weft("report", trace.path).stdout


def test_a_slow_data_file_and_its_page_faults(lab):
    data = lab.write("data", os.urandom(1 << 20))
    run("sync", data)
    trace = lab.record("--syscalls", "none", "--", workload("mapped"), data)
    report, slept = trace.report(), dict(trace.output_rows())
    faults, reads = waits_of(report, "page_fault")[str(data)], waits_of(report, "file")[str(data)]
    assert faults["count"] == slept["faults"] and faults["threads"][0]["name"] == "mapped"
    assert reads["count"] == slept["calls"] and reads["threads"][0]["name"] == "mapped"
    assert faults["ended_by"][0]["name"] == "(disk)" and "(disk)" in by_name(reads["ended_by"])


def test_dirty_throttling(lab):
    image = lab.write("image", b"")
    os.truncate(image, 64 << 20)
    device = run("losetup", "--find", "--show", image).stdout.strip()
    limits = Path("/sys/block") / Path(device).name / "bdi"
    before = {name: (limits / name).read_text() for name in ("strict_limit", "max_ratio")}
    try:
        (limits / "strict_limit").write_text("1")
        (limits / "max_ratio").write_text("0")
        trace = lab.record("--", "dd", "if=/dev/zero", f"of={device}", "bs=64k", "count=4")
    finally:
        for name, value in before.items():
            (limits / name).write_text(value)
        run("losetup", "--detach", device)
    assert waits_of(trace.report(), "writeback")[device]["threads"][0]["name"] == "dd"


def test_direct_reclaim(lab):
    with cgroup("memory", {"memory.limit_in_bytes": "8M"}, {"memory.high": "8M"}) as group:
        trace = lab.record("--", *inside(group, "exec dd if=/dev/zero of=data bs=1M count=64"))
    assert waits_of(trace.report(), "reclaim")["memory"]["threads"][0]["name"] == "dd"

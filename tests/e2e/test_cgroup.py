import signal
from collections import Counter
from pathlib import Path

import judge
import pytest
from harness import THREAD_SLICES, WEFT, Trace, go, run, wait_until, workload
from skips import skippable

COUNTS = f"""select cmdline, count(*) from {THREAD_SLICES} join process using (upid)
    where slice.name = 'sys_getppid' group by upid order by 2"""


@pytest.fixture
def group(lab):
    roots = run("findmnt", "-n", "-t", "cgroup2", "-o", "TARGET").stdout.split()
    if not roots:
        judge.missing("cgroup v2")
    group = Path(roots[0]) / lab.folder.name
    folders = [group / "target/below", group / "target", group / "outside", group]
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
    yield group
    lab.close()
    wait_until(lambda: "populated 0" in (group / "cgroup.events").read_text(), "an empty cgroup")
    for folder in folders:
        folder.rmdir()


def burst_in(lab, folder, count):
    process = lab.spawn_ready(workload("burst"), "getppid", count, "wait")
    (folder / "cgroup.procs").write_text(str(process.pid))
    return process


@pytest.mark.parametrize("options", [[], ["--sched", "none"]])
def test_members_are_traced_while_they_are_members(lab, group, options):
    member = burst_in(lab, group / "target", 10)
    below = burst_in(lab, group / "target/below", 20)
    joins = burst_in(lab, group / "outside", 30)
    leaves = burst_in(lab, group / "target", 40)
    stranger = burst_in(lab, group / "outside", 50)
    weft = lab.start("--cgroup", group / "target", *options)
    (group / "target/cgroup.procs").write_text(str(joins.pid))
    (group / "outside/cgroup.procs").write_text(str(leaves.pid))
    for process in (member, below, joins, leaves, stranger):
        go(process)
    trace = lab.finish(weft, signal.SIGINT)
    calls = Counter(begin.tid for begin in trace.begins("sys_getppid"))
    assert calls == {member.pid: 10, below.pid: 20, joins.pid: 30}
    with skippable():
        rows = trace.rows(COUNTS)
        assert rows == [(f"{workload('burst')} getppid {n} wait", n) for n in (10, 20, 30)]


def test_recording_ends_when_the_cgroup_empties(lab, group):
    family = lab.spawn_ready(workload("family"), "wait")
    (group / "target/cgroup.procs").write_text(str(family.pid))
    weft = lab.start("--cgroup", f"/{group.name}/target")
    family.communicate()
    trace = lab.finish(weft)
    assert trace.reported("syscalls")["getppid"] == 4900
    with skippable():
        assert sum(count for _, count in trace.rows(COUNTS)) == 4900


def test_a_path_to_probe_resolves_in_the_cgroups_container(lab, group):
    program = lab.build("calls.c")
    (lab.folder / "inside").mkdir()
    script = f"mount -t tmpfs none inside; cp {program} inside/app; exec inside/app wait"
    target = lab.spawn_ready("unshare", "-m", "sh", "-ec", script)
    program.rename(lab.folder / "inside/app")
    (group / "target/below/cgroup.procs").write_text(str(target.pid))
    weft = lab.start("--cgroup", group / "target", "-f", f"{lab.folder}/inside/app:work")
    target.communicate()
    assert lab.finish(weft).count("work") == 600


def test_command_joins_a_cgroup_that_it_is_not_in(lab, group):
    member = burst_in(lab, group / "target", 10)
    # Each move makes weft look at every task's cgroup again.
    script = f"""echo $$ >{group}/target/cgroup.procs; echo $$ >{group}/outside/cgroup.procs
        sleep 0.2; {workload("family")}; true"""
    options = ["--cgroup", group / "target", "--with-command", "--user", "root"]
    trace = lab.record(*options, "--", "sh", "-c", script)
    assert member.pid in {row["pid"] for row in trace.report()["processes"]}
    # The shell asks for its parent too.
    assert trace.reported("syscalls")["getppid"] - 4900 in (0, 1)


def test_the_advice_for_a_version_1_group_works(lab):
    roots = run("findmnt", "-n", "-t", "cgroup", "-O", "pids", "-o", "TARGET").stdout.split()
    if not roots:
        pytest.skip("no cgroup v1 hierarchy is mounted")
    group = Path(roots[0]) / f"{lab.folder.name} it's"
    (group / "below").mkdir(parents=True)
    try:
        members = {burst_in(lab, folder, 1).pid for folder in (group, group / "below")}
        for path in (f"/{group.name}", group):
            advice = lab.record("--cgroup", path, status=125).stderr
            assert "version 1" in advice
        command = advice.strip().split("run: weft")[1]
        assert run("sh", "-c", f"{WEFT} {command} -d 50ms -o {lab.path}").returncode == 0
        assert {row["pid"] for row in Trace(lab.path).report()["processes"]} == members
    finally:
        lab.close()
        (group / "below").rmdir()
        group.rmdir()

"""Cgroups with limits, which are removed after use."""

import contextlib
import os
from pathlib import Path

from harness import wait_until

CGROUPS = Path("/sys/fs/cgroup")


@contextlib.contextmanager
def cgroup(controller, v1, v2):
    """A group under whichever version has the controller, with that version's settings."""
    is_v1 = (CGROUPS / controller / "tasks").exists()
    group = (CGROUPS / controller if is_v1 else CGROUPS) / f"weft-test-{os.getpid()}"
    group.mkdir()
    try:
        for name, value in (v1 if is_v1 else v2).items():
            (group / name).write_text(str(value))
        yield group
    finally:
        wait_until(lambda: not (group / "cgroup.procs").read_text(), "the group to empty")
        group.rmdir()


def inside(group, script):
    return ["sh", "-c", f"echo $$ >{group}/cgroup.procs; {script}"]


def rationed():
    """A group that may use a tenth of a CPU."""
    return cgroup("cpu", {"cpu.cfs_quota_us": 10000}, {"cpu.max": "10000 100000"})


def under_quota(group, script):
    """Before Linux 6.18 a queue can be throttled as its last task dies. The cgroup counts that
    time, though no thread waits, so the quota is lifted before the shell ends."""
    is_v1 = (group / "tasks").exists()
    lift = f"echo -1 >{group}/cpu.cfs_quota_us" if is_v1 else f"echo max >{group}/cpu.max"
    return ["taskset", "-c", "0", *inside(group, f"{script} && {lift}")]


def throttled_time(group):
    """In nanoseconds."""
    stat = dict(line.split() for line in (group / "cpu.stat").read_text().splitlines())
    return int(stat.get("throttled_time") or int(stat["throttled_usec"]) * 1000)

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

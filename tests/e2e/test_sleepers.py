"""The targets' memory and I/O, which weft reads only from processes that have run."""

import os
import signal
import time
from pathlib import Path
from subprocess import Popen

import pytest
from harness import Event, Lab, Trace, go, thread_states, wait_until, workload

SLEEPERS = 300
MIN_CALLS = 32  # of a reading that checks sleepers
METRICS_TARGETS = 6
MAPPED_BYTES = 128 << 20


def io_count(pid: int, name: str) -> int:
    lines = Path(f"/proc/{pid}/io").read_text().splitlines()
    return int(dict(line.split(": ") for line in lines)[name])


def resident_bytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


def sleeping_family(parent: int) -> list[int]:
    children = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
    family = [parent, *map(int, children)]
    wait_until(lambda: all(thread_states(pid) == ["S"] for pid in family), "all to sleep")
    return family


def attach_and_fork(lab: Lab, *options: str) -> tuple[Popen[str], Popen[str]]:
    mapped = lab.write("mapped", b"")
    os.truncate(mapped, MAPPED_BYTES)
    script = 'echo ready; read line; exec "$@"'
    target = lab.spawn_ready("sh", "-c", script, "sh", workload("sleepers"), SLEEPERS, mapped)
    weft = lab.start("-p", target.pid, "--syscalls", "read", *options)
    # Its I/O counts from then on, and an exec can write the program's time of access.
    wait_until(
        lambda: any(reading["value0"] for reading in targets_readings(Trace(lab.path))),
        "the first reading of the target",
    )
    go(target)
    return weft, target


def targets_readings(trace: Trace) -> list[Event]:
    return [event for event in trace.events("metrics") if event["group"] == METRICS_TARGETS]


def wait_until_all_are_known(lab: Lab, family: list[int]) -> None:
    """weft learns of a process some time after its birth."""
    resident = sum(map(resident_bytes, family))

    def has_the_total() -> bool:
        return any(reading["value0"] == resident for reading in targets_readings(Trace(lab.path)))

    wait_until(has_the_total, "a reading of all the processes")


def wait_until_little_is_read(weft: Popen[str]) -> None:
    """Reading every process would take four calls for each, ten times a second."""

    def reads_little() -> bool:
        calls = io_count(weft.pid, "syscr")
        time.sleep(0.3)
        return MIN_CALLS < io_count(weft.pid, "syscr") - calls < 2 * SLEEPERS

    wait_until(reads_little, "weft to leave the sleepers alone")


@pytest.mark.parametrize("options", [[], ["--sched", "none"], ["--min-duration", "1ms"]])
def test_only_processes_that_ran_are_read_and_the_totals_match_proc(
    lab: Lab, options: list[str]
) -> None:
    weft, target = attach_and_fork(lab, *options)
    family = sleeping_family(target.pid)
    wait_until_all_are_known(lab, family)
    wait_until_little_is_read(weft)
    go(target)
    sleeping_family(target.pid)
    readings = targets_readings(lab.finish(weft, signal.SIGINT))
    assert readings[-1]["value0"] == sum(map(resident_bytes, family))
    written = sum(io_count(pid, "write_bytes") for pid in family)
    assert sum(reading["value2"] for reading in readings) == written >= SLEEPERS * 4096


def test_memory_that_is_taken_from_a_sleeper_is_noticed(lab: Lab) -> None:
    weft, target = attach_and_fork(lab)
    family = sleeping_family(target.pid)
    wait_until_all_are_known(lab, family)
    wait_until_little_is_read(weft)
    os.truncate(lab.folder / "mapped", 0)
    time.sleep(0.1)  # sleepers are checked at least this often, or by the last reading
    levels = [reading["value0"] for reading in targets_readings(lab.finish(weft, signal.SIGINT))]
    assert levels[-1] == sum(map(resident_bytes, family))
    assert max(levels) - levels[-1] > MAPPED_BYTES * 0.9

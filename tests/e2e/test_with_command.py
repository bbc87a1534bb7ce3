"""--with-command, and the words of --events."""

import pytest
from harness import workload


@pytest.mark.parametrize("joins", [True, False])
def test_command_is_a_target_beside_a_process_only_on_request(lab, joins):
    other = lab.spawn_ready(workload("burst"), "getppid", 1, "wait")
    options = ["--with-command"] if joins else []
    trace = lab.record("-p", other.pid, *options, "--", workload("family"))
    report = trace.report()
    assert other.pid in {row["pid"] for row in report["processes"]}
    calls = {row["name"]: row["count"] for row in report["syscalls"]}
    assert calls.get("getppid") == (4900 if joins else None)


def test_command_is_recorded_to_its_end_after_the_other_target_exits(lab):
    other = lab.spawn("sleep", 60)
    script = f"kill {other.pid}; sleep 0.3; exec {workload('burst')} getppid 7"
    trace = lab.record("-p", other.pid, "--with-command", "--user", "root", "sh", "-c", script)
    assert len(trace.begins("sys_getppid")) >= 7


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["-p", 1, "--with-command"], "--with-command needs a COMMAND"),
        (["--events", "irq,disc", "true"], "'disc' is not one of"),
        (["--events", "irq,", "true"], "'' is not one of"),
    ],
)
def test_wrong_words_are_named(lab, words, complaint):
    assert complaint in lab.record(*words, status=125).stderr

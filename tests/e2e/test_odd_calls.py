"""Syscalls that seccomp answers, and waits that go on as restart_syscall."""

import re
from collections import Counter

import pytest
from harness import THREAD_SLICES, arg, by_name, run, workload
from skips import skippable

REFUSED = "getpgid,mkdirat,fchmod,sync,getsid,chdir"


@pytest.mark.parametrize("selection", ["all", REFUSED])
def test_calls_that_seccomp_answers_are_those_that_strace_sees(lab, selection):
    log = run("strace", "-f", "-qq", "-o", "/dev/stdout", workload("filtered")).stdout
    judged = Counter(re.findall(r"^\d+ +(\w+)\(", log, re.M))
    trace = lab.record("--syscalls", selection, "--", workload("filtered"))
    chosen = set(judged) if selection == "all" else set(REFUSED.split(","))
    assert judged["getpgid"] == 100
    assert trace.reported("syscalls") == {name: judged[name] for name in chosen}
    with skippable():
        counts, skipped = trace.ask(
            "select substr(name, 5), count(*) from slice where name glob 'sys_*' group by 1",
            f"""select distinct name, {arg("errno")}, {arg("ret")}, {arg("path")} from slice
            where {arg("skipped")} = 'by seccomp' order by 1""",
        )
        assert dict(counts) == {name: judged[name] for name in chosen}
        assert skipped == [
            ("sys_fchmod", "ENOENT", -2, None),
            ("sys_getpgid", "EPERM", -1, None),
            ("sys_getsid", None, None, None),
            ("sys_mkdirat", "EACCES", -13, "/refused"),
            ("sys_sync", None, 0, None),
        ]


def test_a_filter_adds_no_call_to_a_program_that_it_lets_be(lab):
    trace = lab.record("--", workload("filtered"), "sh", "-c", f"{workload('exec_chain')} 3; true")
    assert trace.value(f"select count({arg('skipped')}) from slice") == 0


def assert_waits_keep_their_kinds(trace):
    threads = by_name(trace.report()["threads"])
    for name in ("input", "lock", "lock-bitset", "sleep", "sleep-left", "sleep-poll"):
        assert threads[name]["time_ns"][name.split("-")[0]] > 4e8, name


@pytest.mark.parametrize("options", [[], ["--syscalls", "none"]])
def test_a_wait_keeps_its_kind_after_a_stop(lab, options):
    assert_waits_keep_their_kinds(lab.record(*options, "--", workload("resumed"), input=""))


def test_a_wait_that_was_resumed_before_attaching_has_its_kind(lab):
    target = lab.spawn_ready(workload("resumed"))
    weft = lab.start("-p", target.pid)
    target.communicate()
    trace = lab.finish(weft)
    assert_waits_keep_their_kinds(trace)
    assert len(trace.begins("sys_restart_syscall")) == 6
    with skippable():
        resumed = f"select count(*) from {THREAD_SLICES} where slice.name = 'sys_restart_syscall'"
        assert trace.value(resumed) == 6

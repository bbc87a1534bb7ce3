import os
import re
from collections import Counter

import judge
import pytest
from harness import thread_states, wait_until
from skips import skippable

pytestmark = pytest.mark.quiet


def count_with(stacks, pattern):
    return sum(count for stack, count in stacks.items() if re.search(pattern, stack))


def blocked_time(trace):
    times = Counter()
    for event in trace.events("sample"):
        times[event["stack"]] += event["weight"] * event["blocked"]
    return times


@pytest.mark.parametrize(("mode", "flags"), [("--stacks", []), ("--stacks=fp", ["-O0"])])
def test_shares_and_whole_stacks(lab, mode, flags):
    program = lab.build("profile.c", *flags)
    trace = lab.record(mode, "--", program, 3000, 300)
    program.unlink()
    stacks = trace.stacks()
    total = count_with(stacks, "")
    assert total > 1000
    assert abs(count_with(stacks, "main;heavy;spin") / total - 0.75) < 0.05
    assert abs(count_with(stacks, "main;light;spin") / total - 0.25) < 0.05
    if not flags:
        assert count_with(stacks, "^_start;.*;main;") > 0.97 * total
        assert count_with(blocked_time(trace), "main;doze;usleep;.*nanosleep.*;__schedule;$") >= 2e8
    with skippable():
        assert trace.rows("select build_id from stack_profile_mapping where name glob '*/profile'")[
            0
        ][0]


def test_perfetto_weighs_a_block_by_its_length(lab):
    trace = lab.record("--stacks", "--", lab.build("profile.c"), 0, 300)
    [block] = [e for e in trace.events("sample") if e["blocked"] and ";doze;" in e["stack"]]
    assert block["weight"] >= 299e6
    with skippable():
        [(start, length)] = trace.rows("select ts, max(dur) from thread_state where state = 'S'")
        assert abs(block["at"] - start) < 1000 and abs(block["weight"] - length) < 1000
    # Weighted samples came after v47.
    with skippable():
        judge.require_shell()
        weight = "select max(value) from counter join track on track_id = track.id where name = 'time blocked'"
        assert trace.value(weight) == block["weight"]


def test_short_lived_and_deleted_programs_get_names(lab):
    program = lab.build("profile.c")
    script = f"for i in 1 2 3 4 5 6 7 8 9 10; do {program} 20 0; done; sleep 0.5; rm {program}"
    stacks = lab.record("--stacks", "-F", 2000, "--", "sh", "-c", script).stacks()
    assert count_with(stacks, "main;(heavy|light);spin") > 0.6 * count_with(stacks, "") > 100


def test_a_command_that_ends_at_once_gets_names(lab):
    trace = lab.record("--stacks", "--syscalls", "none", "--", lab.build("profile.c"), 0, 5)
    assert count_with(blocked_time(trace), "^_start;.*;main;doze;") >= 4e6


@pytest.mark.parametrize("mode", ["--stacks", "--stacks=fp"])
def test_a_thread_blocked_before_attaching_has_its_stack(lab, mode):
    program = lab.build("profile.c")
    target = lab.spawn(program, 0, 100000)
    wait_until(lambda: thread_states(target.pid) == ["S"], "the program to block")
    program.unlink()
    trace = lab.record(mode, "-p", target.pid, "-d", "300ms")
    callers = "main;doze;.*" if mode == "--stacks" else ""
    assert count_with(blocked_time(trace), f"{callers}clock_nanosleep;.*nanosleep") >= 3e8
    assert trace.stacks() == {}


def test_generated_code_is_named_from_a_perf_map(lab):
    trace = lab.record("--stacks", "--", lab.build("profile.c"), "jit")
    os.unlink(trace.stdout.strip())
    stacks = trace.stacks()
    assert count_with(stacks, "Script: hot loop") > 0.8 * count_with(stacks, "") > 0


def test_only_the_target_is_sampled(lab):
    lab.spawn(lab.build("profile.c", name="bystander"), 100000, 0)
    trace = lab.record("--stacks", "--", "sleep", "0.5")
    assert count_with(trace.stacks(), r"\bspin\b") == 0

"""The stacks of blocks and of their wakers, and what happens when there are too many."""

import re
import time
from signal import SIGCONT, SIGINT

import judge
from harness import freeze, go
from skips import skippable


def record(lab, depth, naps, *options):
    return lab.record("--stacks", *options, "--", lab.build("dozers.c"), depth, naps, input="")


def naps_of(trace):
    return [e for e in trace.events("sample") if e["blocked"] and ";nap;" in e["stack"]]


def test_only_long_blocks_have_stacks(lab):
    assert len(naps_of(record(lab, 0, 20))) >= 19
    assert naps_of(record(lab, 0, 20, "--long-block", "10s")) == []


def test_a_deep_stack_reaches_its_root_or_says_that_it_does_not(lab):
    whole = naps_of(record(lab, 16, 3))
    assert whole and all(re.match("_start;.*main;(descend;){17}nap;", e["stack"]) for e in whole)
    cut = naps_of(record(lab, 100, 3))
    assert cut and all(re.match(r"\[truncated\];(descend;){17,}nap;", e["stack"]) for e in cut)


def test_a_waker_has_its_stack(lab):
    trace = record(lab, 0, 10)
    [block] = [e for e in trace.events("sample") if e["blocked"] and "await_letter" in e["stack"]]
    [waking] = [e for e in trace.events("sample") if e["woke"] == block.tid]
    assert re.search(";main;post_letter;.*write.*;try_to_wake_up;$", waking["stack"])
    assert (waking["at"], waking["weight"]) == (block["at"] + block["weight"], block["weight"])
    # A timer ends a nap, and whatever it interrupted is no waker.
    assert not any(e["woke"] and ";nap;" in e["stack"] for e in trace.events("sample"))
    with skippable():
        judge.require_shell()
        weights = """select value from counter join track on track_id = track.id
            where name = 'time that the woken thread was blocked'"""
        assert (block["weight"],) in trace.rows(weights)


def test_stacks_give_way_to_other_events(lab):
    target = lab.spawn_ready(lab.build("dozers.c"), 16, 100)
    weft = lab.start("--stacks", "-F", 1, "--buffer-size", "256K", "-p", target.pid)
    freeze(weft)
    go(target)
    weft.send_signal(SIGCONT)
    trace = lab.finish(weft, SIGINT)
    lost = trace.report()["lost"]
    assert trace.reported("syscalls")["clock_nanosleep"] == 100
    assert lost["samples"] > 80 and lost["sched"] == lost["syscalls"] == 0
    assert 100 <= len(naps_of(trace)) + lost["samples"] <= 104
    assert "raise --long-block, or raise --buffer-size" in trace.stderr
    assert "--frequency" not in trace.stderr


def test_too_many_samples_call_for_a_lower_frequency(lab):
    target = lab.spawn(lab.build("profile.c"), 100000, 0)
    weft = lab.start(
        "--stacks", "-F", 2000, "--buffer-size", "128K", "--syscalls", "none", "-p", target.pid
    )
    freeze(weft)
    time.sleep(0.4)
    weft.send_signal(SIGCONT)
    assert (
        "lower --frequency, or raise --buffer-size from 128 KiB" in lab.finish(weft, SIGINT).stderr
    )

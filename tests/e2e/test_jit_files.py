"""Perf maps and jitdumps, from a program that knows what it ran and when."""

import os
import shutil
import signal

import pytest
from harness import WEFT, Lab, Trace, wait_until, weft
from jit import OWN_TMP, UNKNOWN, assert_runs_are_named, leaves, names_in_runs

STACKS = ["--stacks", "--syscalls", "none"]
MAP = "/tmp/perf-$PPID.map"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return Lab(tmp_path_factory.mktemp("jit")).build("fake_jit.c")


@pytest.fixture(autouse=True)
def program(lab, built):
    shutil.copy(built, lab.folder)


def command(lab, steps):
    words = steps.split() if isinstance(steps, str) else steps
    return [*OWN_TMP, lab.folder / "fake_jit", *words]


def record(lab, steps, *options):
    return lab.record(*STACKS, *options, "--", *command(lab, steps))


def moments(trace):
    return sorted(at for at, *_ in leaves(trace))


def test_a_map_written_at_exit_names_what_ran_and_delays_nothing_else(lab):
    trace = record(lab, "run Cart::total native plain sleep 600 rewrite Cart::total")
    [(_, names), _] = names_in_runs(trace, trace.stdout)
    assert set(names) == {"Cart::total"}
    assert (
        sum(n for stack, n in trace.stacks().items() if ";main;" in stack and "Cart" in stack) > 20
    )
    late = [e for e in trace.events("sample") if "Cart::total" in e["stack"]]
    native = [e for e in trace.events("sample") if "count_natively" in e["stack"]]
    assert native[0].ts < late[0].ts and late[-1]["at"] < native[0]["at"]
    assert "frames have no name" not in trace.stderr


def test_cuts_go_by_when_a_late_stack_was_taken(lab):
    own_weft = shutil.copy(WEFT, lab.folder)  # The checkout may be in /tmp.
    begin, end = (["system", f"{own_weft} mark {edge} work"] for edge in ("begin", "end"))
    trace = record(lab, ["run", "f", *begin, "run", "f", *end, "run", "f", "rewrite", "f"])
    _, (_, inside), _ = names_in_runs(trace, trace.stdout)
    piece = lab.convert(trace.path, "--phase", "work")
    assert [names for _, names in names_in_runs(piece, trace.stdout)] == [{}, inside, {}]
    first = lab.convert(trace.path, "--to", "300ms", name="first.pftrace")
    second = lab.convert(trace.path, "--from", "300ms", name="second.pftrace")
    assert moments(first) + moments(second) == moments(trace)
    assert moments(lab.merge(first.path, second.path)) == moments(trace)


def test_a_reused_address_has_the_name_of_its_time(lab):
    trace = record(lab, "append old run old sleep 500 append new sleep 50 run new")
    (_, old), (_, new) = names_in_runs(trace, trace.stdout)
    assert set(new) == {"new"}
    # On a busy machine weft may not have looked between the last samples and the second line.
    assert set(old) <= {"old", UNKNOWN} and old["old"] > 20


def test_editions_that_disagree_name_nothing_between_them(lab):
    steps = "run one rewrite one sleep 500 run two rewrite two sleep 500 run two rewrite two"
    trace = record(lab, steps)
    assert [set(names) for _, names in names_in_runs(trace, trace.stdout)] == [
        {"one"},
        {UNKNOWN},
        {"two"},
    ]


def test_a_map_of_an_earlier_process_names_nothing(lab):
    plant = f"echo $CODE 20 stale >/tmp/new; touch -d '-1 min' /tmp/new; mv /tmp/new {MAP}"
    trace = record(lab, ["system", plant, "run", "mine", "sleep", "300"])
    [(_, names)] = names_in_runs(trace, trace.stdout)
    assert set(names) == {UNKNOWN}


def test_a_container_with_its_own_pids_is_named_after_it_has_gone(lab):
    trace = lab.record(*STACKS, "--", "unshare", "-pf", *command(lab, "run f run f rewrite f"))
    assert_runs_are_named(trace, trace.stdout)


def test_a_jitdump_settles_reused_and_moved_code_exactly(lab):
    trace = record(lab, "load one run one load two run two move 512 run two")
    assert_runs_are_named(trace, trace.stdout)


@pytest.mark.parametrize(
    "damage",
    [
        f"head -c 300000 /dev/urandom >{MAP}; echo $CODE 20 >>{MAP}; printf '%s 20 cut' $CODE >>{MAP}",
        f"truncate -s 1T {MAP} jit-$PPID.dump",
        f"mkfifo {MAP}",
    ],
    ids=["noise", "huge", "fifo"],
)
def test_damaged_files_name_nothing(lab, damage):
    breaks_dump = "printf '\\0\\0\\0\\0\\1\\0\\0\\0nonsense' >>jit-$PPID.dump"
    trace = record(lab, ["load", "f", "system", f"{breaks_dump}; {damage}", "run", "f"])
    [(_, names)] = names_in_runs(trace, trace.stdout)
    assert set(names) == {UNKNOWN} and trace.is_complete()
    assert ("too large" in trace.stderr) == ("truncate" in damage)


def test_stacks_that_cannot_wait_are_kept(lab):
    steps = ["run", "f"] * 4 + ["rewrite", "f"]
    environment = os.environ | {"TMPDIR": "/nonexistent"}
    trace = lab.record(*STACKS, "-F", 4000, "--", *command(lab, steps), env=environment)
    assert "cannot wait for their names" in trace.stderr
    runs = names_in_runs(trace, trace.stdout)
    assert all(names.total() > 100 for _, names in runs) and runs[0][1]["f"]


@pytest.mark.parametrize("options", [[], ["--min-duration", "1ms", "--syscalls", "read"]])
def test_each_piece_has_its_own_stacks(lab, options):
    steps = "rewrite f" + " run f sleep 250" * (7 if options else 3)
    done = record(lab, steps, "--rotate-time", "400ms", *options)
    pieces = lab.parts()
    assert len(pieces) > 1
    begin, taken = 0, []
    for piece in pieces:
        *samples, end = piece.events("sample", "recording_end")
        own = sorted(e["at"] for e in samples if not (e["blocked"] or e["woke"]))
        assert all(begin < at <= end.ts for at in own)
        begin, taken = end.ts, taken + own
    merged = lab.merge(*(piece.path for piece in pieces))
    assert moments(merged) == taken
    assert_runs_are_named(merged, done.stdout)


def test_dumps_have_the_stacks_that_were_waiting(lab):
    steps = "run f wait - sleep 300 run f rewrite f"
    recorder = lab.start(*STACKS, "--flight", "1m", "--", *command(lab, steps))
    output = recorder.stdout.readline()
    assert recorder.stdout.readline() == "ready\n"
    recorder.send_signal(signal.SIGUSR1)
    wait_until(lab.parts, "the first dump")
    output += lab.finish(recorder).stdout
    first, last = lab.parts()
    (_, early), _ = names_in_runs(first, output)
    assert set(early) == {UNKNOWN} and early.total() > 20
    (_, early_again), (_, late) = names_in_runs(last, output)
    assert early_again == early and late["f"] > 20 and set(late) == {"f"}
    assert moments(lab.merge(first.path, last.path)) == moments(last)


def test_two_recordings_of_one_process_are_merged_without_loss_or_repeats(lab):
    target = lab.spawn_ready(*command(lab, "wait - run f " * 3 + "rewrite f"))

    def run_once():
        target.stdin.write("\n")
        target.stdin.flush()
        return target.stdout.readline() + target.stdout.readline()

    outer = lab.start(*STACKS, "-p", target.pid)
    output = run_once()
    outer_path, lab.path = lab.path, lab.folder / "inner.pftrace"
    inner = lab.start(*STACKS, "-p", target.pid)
    output += run_once()
    inner_trace = lab.finish(inner, signal.SIGINT)
    output += run_once()
    lab.finish(outer)
    merged, alone, within = (
        [names.total() for _, names in names_in_runs(trace, output)]
        for trace in (lab.merge(outer_path, lab.path), Trace(outer_path), inner_trace)
    )
    assert merged[1] in (alone[1], within[1]) and merged[::2] == alone[::2] and min(merged) > 20


def test_a_killed_recording_has_the_stacks_whose_names_were_sure(lab):
    target = lab.spawn_ready(*command(lab, "wait - run f rewrite f wait -"))
    recorder = lab.start(*STACKS, "-p", target.pid)
    target.stdin.write("\n")
    target.stdin.flush()
    output = target.stdout.readline()

    wait_until(lambda: names_in_runs(Trace(lab.path), output)[0][1]["f"] > 20, "the names")
    trace = lab.finish(recorder, signal.SIGKILL, status=-signal.SIGKILL)
    assert "waiting for names" in weft("report", trace.path).stdout
    assert_runs_are_named(trace, output)

"""Perfetto finds the same flows, states and lifetimes in the JSON as in the trace that it is from."""

import signal
from collections import Counter

import judge
import pytest
from app_traces import EVENTS
from harness import BUILD, Trace, go, run, thread_states, wait_until, workload

FLOWS = """select a.name, a.ts, b.name, b.ts from flow
    join slice a on slice_out = a.id join slice b on slice_in = b.id order by 2, 4, 1, 3"""
# Perfetto leaves a state open if the thread's last switch was lost. The JSON ends it with the thread.
NATIVE_STATES = """select thread.tid, ts, iif(dur < 0, ifnull(end_ts - ts, dur), dur), state, cpu
    from thread_state join thread using (utid) where state not in ('X', 'Z') order by 1, 2"""
# A thread's name may hold any bytes, so its row's title comes in hex.
JSON_STATES = """select 'x' || hex(thread.name), ts, dur, slice.name,
    extract_arg(slice.arg_set_id, 'args.cpu')
    from slice join thread_track on track_id = thread_track.id join thread using (utid)
    where category = 'thread_state'"""
# Perfetto has no state for "unknown", so the trace has "I" there.
LETTERS = {
    "Running": "Running",
    "Runnable": "R",
    "Runnable (Preempted)": "R+",
    "Sleeping": "S",
    "Uninterruptible Sleep": "D",
    "Stopped": "T",
    "Traced": "t",
    "Parked": "P",
    "Idle": "I",
    "Unknown": "I",
}
LOSS = ("ftrace_cpu_has_data_loss",)


def record(lab, *args, **options):
    """Other programs' marks would add counters, flows and threads."""
    return lab.record("--marks", "targets", *args, **options)


def export(lab, trace):
    return lab.convert(trace.path, name="out.json")


def require_found_states():
    """v47 skips the packet that says in what state a thread was found."""
    judge.require_shell()


def assert_same_states(lab, trace, allow=()):
    """Gives the names of the states. A row's title is "NAME TID: State"."""
    rows = export(lab, trace).rows(JSON_STATES)
    exported = sorted(
        (int(bytes.fromhex(title[1:]).split()[-2][:-1]), ts, dur, LETTERS[name], cpu)
        for title, ts, dur, name, cpu in rows
    )
    assert exported == trace.rows(NATIVE_STATES, allow=allow)
    return Counter(row[3] for row in rows)


def assert_same_flows(lab, trace):
    """Gives their number. They must also survive being imported again."""
    flows, exported = trace.rows(FLOWS), export(lab, trace)
    assert exported.rows(FLOWS) == flows
    again = lab.convert(exported.path, name="again.pftrace")
    assert "flow" not in again.stderr and again.rows(FLOWS) == flows
    return len(flows)


def test_the_states_of_the_demo(lab):
    states = assert_same_states(lab, record(lab, "--", BUILD / "demo-workload"))
    assert min(states[name] for name in ("Running", "Runnable", "Sleeping")) > 20


def test_the_states_of_a_process_that_was_found_asleep_and_then_stopped(lab):
    require_found_states()
    burst = lab.spawn_ready(workload("burst"), "getppid", 1, "wait")
    recorder = lab.start("-p", burst.pid)
    burst.send_signal(signal.SIGSTOP)
    wait_until(lambda: thread_states(burst.pid) == ["T"], "it to stop")
    burst.send_signal(signal.SIGCONT)
    go(burst)
    states = assert_same_states(lab, lab.finish(recorder, signal.SIGINT))
    assert states["Stopped"] == 1 and states["Sleeping"] > 0


def test_the_states_of_a_piece(lab):
    require_found_states()
    trace = record(lab, "--", BUILD / "demo-workload")
    assert assert_same_states(lab, lab.convert(trace.path, "--from", "20ms", "--to", "50ms"))


@pytest.mark.parametrize("seed", [0, 1, 64, 65])
def test_the_states_of_a_random_machine(lab, seed):
    """It reuses ids, and with an odd seed loses events."""
    require_found_states()
    assert run(BUILD / "sanitized/tests/e2e/fake_trace", seed, lab.path).returncode == 0
    states = assert_same_states(lab, Trace(lab.path), allow=LOSS)
    assert states.total() > 1000 and (states["Unknown"] > 0 or not seed % 2)


def test_the_flows_of_an_operation(lab):
    assert assert_same_flows(lab, record(lab, "--", workload("marked"))) > 3


def test_the_flows_of_an_imported_trace(lab):
    assert assert_same_flows(lab, lab.merge(lab.write("app.json", {"traceEvents": EVENTS}))) == 1


def test_the_flows_of_the_critical_path(lab):
    trace = record(lab, "--", workload("chains"), "pipes", 40, 40)
    assert assert_same_flows(lab, lab.merge(trace.path, "--span", "job", command="why")) > 10


def test_hosts_keep_their_flows_apart(lab):
    traces = []
    for name in ("north", "south"):
        prefix = ["unshare", "-u", "sh", "-c", f'hostname {name} && exec "$@"', "sh"]
        trace = record(lab, "--", workload("marked"), prefix=prefix)
        traces.append(Trace(trace.path.rename(lab.folder / name)))
    merged = lab.merge(*(trace.path for trace in traces))
    assert [row[::2] for row in export(lab, merged).rows(FLOWS)] == [
        row[::2] for trace in traces for row in trace.rows(FLOWS)
    ]


def test_lifetimes_and_unchanged_metrics_are_as_in_the_trace(lab):
    trace = record(lab, "--", workload("family"))
    drawn = """select category, name, ts, dur from slice where category in ('process', 'metrics')
        and name not glob 'CPU [0-9]*' order by 1, 2, 3"""
    rows = export(lab, trace).rows(drawn)
    assert rows == trace.rows(drawn) and {row[0] for row in rows} == {"process", "metrics"}


def test_what_is_drawn_does_not_come_back_as_spans(lab):
    trace = record(lab, "--", workload("family"))
    both = lab.merge(trace.path, "--clock", "boottime", export(lab, trace).path)
    spans = set(both.reported("spans"))
    assert spans and all(name.startswith("sys_") for name in spans)

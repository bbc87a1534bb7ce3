"""What a thread in epoll or poll is said to wait for, when timers and listeners share its set."""

import sys

import pytest
from harness import weft
from planted_waits import longest_wait_of

PRELUDE = """
import os, select, selectors, socket, sys, threading, time
def connection(address=("127.0.0.1", 0)):
    family = socket.AF_UNIX if isinstance(address, str) else socket.AF_INET
    listener = socket.create_server(address, family=family)
    client = socket.socket(family)
    client.connect(listener.getsockname())
    return listener, client, listener.accept()[0]
def name(sock):
    peer = sock.getpeername() or sock.getsockname()
    print(peer if isinstance(peer, str) else "%s:%d" % peer)
def later(work):
    threading.Timer(0.3, work).start()
def become(title):
    open("/proc/self/comm", "w").write(title)
"""


def record(lab, script):
    trace = lab.record("--syscalls", "none", "--", sys.executable, "-c", PRELUDE + script)
    return trace, trace.report()


def opening(trace):
    """What it says of all threads, after the critical path."""
    return weft("report", trace.path).stdout.split("The busiest")[1].split("\n\n")[0]


def test_a_server_that_waits_for_a_slow_reader_is_not_idle(lab):
    script = """
def serve(title, address, poller, events):
    listener, client, accepted = connection(address)
    accepted.setblocking(False)
    try:
        while True:
            accepted.send(bytes(65536))
    except BlockingIOError:
        pass
    poller.register(listener, select.POLLIN)
    poller.register(accepted, events)
    name(accepted)
    def drain():
        while client.recv(1 << 20):
            pass
    later(drain)
    become(title)
    poller.poll()
    os._exit(0)
sys.stdout.reconfigure(line_buffering=True)
anywhere, both = ("127.0.0.1", 0), select.POLLIN | select.POLLOUT
for case in [
    ("level", anywhere, select.epoll(), both),
    ("edge", anywhere, select.epoll(), both | select.EPOLLET),
    ("unix", "listener", select.epoll(), both),
    ("poll", anywhere, select.poll(), both),
]:
    os.wait() if os.fork() else serve(*case)
"""
    trace, report = record(lab, script)
    for thread, name in zip(("level", "edge", "unix", "poll"), trace.stdout.split(), strict=True):
        row, wait_ns = longest_wait_of(report, thread)
        assert (thread, row["name"], row["idle"]) == (thread, name, False) and wait_ns > 0.2e9


PROXY = """
listener, backend, far_end = connection()
loop = selectors.EpollSelector()
loop.register(listener, selectors.EVENT_READ)
loop.register(backend, selectors.EVENT_READ)
name(backend)
# The slow request follows a quick one at once, as on a connection that is kept alive.
backend.send(b"?"), far_end.recv(1), far_end.send(b"!"), backend.recv(1)
if ASKS:
    backend.send(b"?")
later(lambda: far_end.send(b"!"))
become("proxy")
while not loop.select(0.02):
    pass
"""


@pytest.mark.parametrize("asks", [True, False])
def test_a_ticking_server_is_idle_unless_it_is_owed_a_reply(lab, asks):
    trace, report = record(lab, PROXY.replace("ASKS", str(asks)))
    row, wait_ns = longest_wait_of(report, "proxy")
    expected = (trace.stdout.strip(), False) if asks else ("epoll", True)
    assert (row["name"], row["idle"]) == expected and wait_ns > 0.1e9
    assert ("by a timer" in opening(trace)) == asks


def test_a_client_of_several_peers_waits_for_the_network(lab):
    script = """
connections = [connection(), connection()]
for _, client, _ in connections:
    client.send(b"?")
become("client")
select.select([client for _, client, _ in connections], [], [], 0.2)
"""
    row, _ = longest_wait_of(record(lab, script)[1], "client")
    assert (row["kind"], row["name"], row["idle"], row["parked_ns"]) == (
        "network",
        "peers",
        False,
        0,
    )


def test_a_set_that_only_times_out_is_parked(lab):
    script = """
become("resting")
select.select([os.pipe()[0], os.pipe()[0]], [], [], 0.3)
"""
    trace, report = record(lab, script)
    row, wait_ns = longest_wait_of(report, "resting")
    assert (row["name"], row["idle"], row["parked_ns"]) == ("poll", False, wait_ns)
    assert "in poll" not in opening(trace)

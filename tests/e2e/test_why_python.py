"""Python's threads, in which joins, locks and conditions all look alike, and its event loops."""

import sys

import pytest
from paths import MS, on_path, opening

PRELUDE = """
import asyncio, concurrent.futures, ctypes, socket, struct, threading, time
prctl = ctypes.CDLL(None).prctl

def name(text):
    prctl(15, text.encode())

def mark(kind, text):
    own = ctypes.create_string_buffer(16)
    prctl(16, own)
    prctl(15, own, ctypes.c_ulong(0x77656674), struct.pack("=IIQd127sx", 1, kind, 0, 0, text.encode()))

def start(text, work, *arguments):
    thread = threading.Thread(target=lambda: (name(text), work(*arguments)), daemon=True)
    thread.start()
    return thread

def compute(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass
"""


def record(lab, script):
    return lab.record("--marks", "targets", "--", sys.executable, "-c", PRELUDE + script)


def test_a_join_is_an_arrival_and_a_lock_is_not(lab):
    script = """
lock, held = threading.Lock(), []

def beat():
    time.sleep(0.4)
    with lock:
        held.append(1)
        time.sleep(0.05)
    time.sleep(9)

worker = start("worker", lambda: [time.sleep(0.04) for _ in range(10)])
time.sleep(0.3)
worker.join()
start("heartbeat", beat)
while not held:
    compute(0.001)
lock.acquire()
"""
    answer = record(lab, script).why()
    assert on_path(answer, "worker") >= 400 * MS
    assert 20 * MS < on_path(answer, "heartbeat") < 120 * MS


def test_the_longest_of_many_futures(lab):
    script = """
with concurrent.futures.ThreadPoolExecutor(3) as pool:
    mark(8, "gather")
    jobs = [pool.submit(lambda: (name("cause"), time.sleep(0.5)))]
    jobs += [pool.submit(time.sleep, 0.02) for _ in range(30)]
    list(concurrent.futures.as_completed(jobs))
    mark(9, "gather")
"""
    assert on_path(record(lab, script).why("--span", "gather"), "cause") >= 0.9 * 500 * MS


def test_the_holder_of_the_gil(lab):
    script = """
start("rival", compute, 9)
mark(8, "job")
compute(0.2)
mark(9, "job")
"""
    answer = record(lab, script).why("--span", "job")
    [gil] = [row for row in answer["resources"] if row["kind"] == "gil"]
    assert gil["held_ns"] > 0.75 * gil["path_ns"] > 50 * MS
    assert on_path(answer, "rival") >= 0.95 * gil["held_ns"]


PROXY = """
import os
backend, front = (socket.create_server(("127.0.0.1", 0)) for _ in range(2))

def serve(connection):
    while request := connection.recv(1):
        if request == b"s":
            name("cause")
        time.sleep(0.3 if request == b"s" else 0.002)
        connection.send(request)

async def relay(reader, writer):
    upstream = None
    while request := await reader.read(1):
        if not upstream or RECONNECTS:
            upstream = await asyncio.open_connection(*backend.getsockname())
        upstream[1].write(request)
        writer.write(await upstream[0].read(1))

async def run_proxy():
    await (await asyncio.start_server(relay, sock=front)).serve_forever()

def ask(requests):
    connection = socket.create_connection(front.getsockname())
    for request in requests:
        mark(8, "request")
        connection.send(request.encode())
        connection.recv(1)
        mark(9, "request")

servers = [os.fork()]
while not servers[0]:
    start("backend", serve, backend.accept()[0])
servers.append(os.fork())
if not servers[1]:
    name("proxy")
    asyncio.run(run_proxy())
clients = [start("client", ask, "f" * 150), start("client", ask, "fffs")]
for client in clients:
    client.join()
for server in servers:
    os.kill(server, 9)
"""


@pytest.mark.quiet
@pytest.mark.parametrize("reconnects", [False, True])
def test_an_event_loop_that_serves_others_meanwhile(lab, reconnects):
    """A reply that comes while the loop is awake leaves no edge, so this may take a second try."""
    for _ in range(5):
        trace = record(lab, f"RECONNECTS = {reconnects}\n{PROXY}")
        answer = trace.why("--span", "request", "--slowest", 1)
        assert any("event loop" in note for note in answer["notes"])
        if on_path(answer, "cause") >= 0.9 * 300 * MS:
            break
    assert on_path(answer, "cause") >= 0.9 * 300 * MS
    assert "queued behind" not in opening(trace, "--span", "request", "--slowest", 1)

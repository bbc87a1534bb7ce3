"""Python's threads, in which joins, locks and conditions all look alike."""

import pytest
from paths import MS, on_path, opening
from python_scenes import command, record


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


@pytest.mark.parametrize("syscalls", ["all", "none"])
@pytest.mark.parametrize("order", ["late early", "early late"])
def test_the_last_of_the_workers_on_pairs_of_sockets(lab, order, syscalls):
    script = f"""
import multiprocessing
context = multiprocessing.get_context("fork")

def work(role, jobs):
    name(role)
    while jobs.recv():
        time.sleep(0.15 if role == "late" else 0.1)
        jobs.send("done")
    time.sleep(0.02 if role == "early" else 0)

pairs = {{role: context.Pipe() for role in {order!r}.split()}}
workers = [context.Process(target=work, args=(role, pair[1])) for role, pair in pairs.items()]
[worker.start() for worker in workers]
for _ in range(3):
    time.sleep(0.05)  # so that each job wakes its worker
    [pair[0].send("job") for pair in pairs.values()]
    [pair[0].recv() for pair in pairs.values()]
[pair[0].send(None) for pair in pairs.values()]
[worker.join() for worker in workers]
"""
    trace = lab.record("--marks", "targets", "--syscalls", syscalls, "--", *command(script))
    answer = trace.why()
    assert on_path(answer, "late") > 2 * on_path(answer, "early")
    assert "already busy" not in opening(trace)


def test_the_last_of_the_servers_that_were_asked_at_once(lab):
    script = """
def serve(listener, seconds):
    client, _ = listener.accept()
    while client.recv(1):
        time.sleep(seconds)
        client.send(b"!")

servers = []
for role, seconds in (("early", 0.1), ("late", 0.15)):
    listener = socket.create_server(("127.0.0.1", 0))
    start(role, serve, listener, seconds)
    servers.append(socket.create_connection(listener.getsockname()))
for _ in range(3):
    time.sleep(0.05)
    [server.send(b"?") for server in servers]
    [server.recv(1) for server in servers]
"""
    answer = record(lab, script).why()
    assert on_path(answer, "late") >= 450 * MS and on_path(answer, "early") < 50 * MS

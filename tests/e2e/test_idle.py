"""Real programs: what waits for work is idle, and what waits for a lock is not."""

import itertools
import re
import shutil
import signal
import socket
import sys

import judge
from harness import by_name, run, wait_until, weft
from planted_waits import longest_wait_of
from postgres import start_postgres

CONTENDED = """
import java.util.concurrent.*;
import java.util.concurrent.locks.*;

class Contended {
    static final Object monitor = new Object();
    static final Lock lock = new ReentrantLock();

    public static void main(String[] arguments) throws Exception {
        ((ThreadPoolExecutor) Executors.newFixedThreadPool(40)).prestartAllCoreThreads();
        Thread first = new Thread(() -> { synchronized (monitor) { } }, "synchronized");
        Thread second = new Thread(() -> lock.lock(), "reentrant");
        synchronized (monitor) {
            lock.lock();
            first.start();
            second.start();
            Thread.sleep(300);
            lock.unlock();
        }
        first.join();
        second.join();
        System.exit(0);
    }
}
"""


def opening(trace):
    return weft("report", trace.path).stdout.split("\n\nWaits")[0]


def test_javas_locks_are_not_idle_and_its_pools_are_set_aside(lab):
    if not shutil.which("javac"):
        judge.missing("a JDK")
    built = run(
        "javac",
        "-J-Xshare:auto",
        "-J-XX:TieredStopAtLevel=1",
        lab.write("Contended.java", CONTENDED),
    )
    assert built.returncode == 0, built.stderr
    trace = lab.record("--", "java", "-cp", lab.folder, "Contended")
    report = trace.report()
    threads = by_name(report["threads"])
    for name in ("synchronized", "reentrant"):
        assert threads[name]["time_ns"]["lock"] > 0.2e9 and threads[name]["idle_ns"] == 0
    row, _ = longest_wait_of(report, "reentrant")
    assert (row["idle"], row["parked_ns"], row["ended_by"][0]["name"]) == (False, 0, "java")
    assert threads["VM Thread"]["idle_ns"] > 0.2e9
    assert sum(row["parked_ns"] for row in report["waits"]) > 40 * 0.3e9
    assert " parked\n" in opening(trace)
    slowest = [call["thread"] for call in report["slowest"]["syscalls"] if call["name"] == "futex"]
    ahead_of_pool = set(itertools.takewhile(lambda name: not name.startswith("pool"), slowest))
    assert {"synchronized", "reentrant"} <= ahead_of_pool
    # At its end the JVM wakes its own threads, which have slept all along, and waits for them.
    # Those are no locks. The planted two are, and are on the path if their joins had to wait.
    held = {row["name"] for row in trace.why()["resources"] if row["held_ns"] >= 0.1e9}
    planted = {longest_wait_of(report, name)[0]["name"] for name in ("synchronized", "reentrant")}
    assert held <= planted


def test_pythons_lock_and_its_gil_are_not_idle(lab):
    script = """
import threading, time
def named(name, work):
    def run():
        open(f"/proc/self/task/{threading.get_native_id()}/comm", "w").write(name)
        work()
    thread = threading.Thread(target=run)
    thread.start()
    return thread
def spin():
    end = time.thread_time() + 0.15
    while time.thread_time() < end:
        pass
lock = threading.Lock()
with lock:
    waiter = named("waiter", lock.acquire)
    time.sleep(0.2)
for thread in (waiter, named("spinner", spin), named("rival", spin)):
    thread.join()
"""
    report = lab.record("--syscalls", "futex", "--", sys.executable, "-c", script).report()
    assert report["idle_ns"] == 0
    row, wait_ns = longest_wait_of(report, "waiter")
    assert (row["kind"], row["parked_ns"], row["ended_by"][0]["name"]) == ("futex", 0, "python3")
    assert wait_ns > 0.1e9
    row, _ = longest_wait_of(report, "spinner")
    assert (row["kind"], row["name"]) == ("gil", "GIL")
    assert "rival" in by_name(row["ended_by"])


def test_a_redis_with_no_clients_is_idle(lab):
    # Debian's server is this program under another name.
    server = lab.folder / "redis-server"
    server.symlink_to(shutil.which("redis-check-rdb") or judge.missing("Redis"))
    redis = lab.spawn(server, "--port", "0", "--unixsocket", "redis.sock", "--save", "")
    wait_until((lab.folder / "redis.sock").exists, "Redis")
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(lab.folder / "redis.sock"))
        client.send(b"ping\r\n")
        assert client.recv(16) == b"+PONG\r\n"
    trace = lab.record("-p", redis.pid, "-d", "400ms")
    report = trace.report()
    waited = report["time_ns"]["input"] + report["time_ns"]["lock"]
    assert report["idle_ns"] > 0.99 * waited > 1e9
    slowest = {call["name"] for call in report["slowest"]["syscalls"]}
    assert not slowest & {"epoll_wait", "futex"}
    assert (
        "was idle for" in opening(trace) and "Still stuck" not in weft("report", trace.path).stdout
    )


def ask(session, sql):
    session.stdin.write(f"{sql};\n")
    session.stdin.flush()
    return session.stdout.readline().strip()


def test_a_backend_that_waits_for_a_row_lock_names_the_one_that_had_it(lab):
    server, psql = start_postgres(lab)
    holder, waiter = lab.spawn(*psql), lab.spawn(*psql)
    holder_pid, waiter_pid = (
        int(ask(each, "select pg_backend_pid()")) for each in (holder, waiter)
    )
    ask(holder, "create table stock as select 1 as n; begin; update stock set n = 2 returning n")
    recorder = lab.start("-p", server.pid)
    waiter.stdin.write("update stock set n = n + 1 returning n;\n")
    waiter.stdin.flush()
    blockers = f"select pg_blocking_pids({waiter_pid})"
    wait_until(lambda: ask(holder, blockers) == f"{{{holder_pid}}}", "the row lock")
    ask(holder, "select pg_sleep(0.3); commit")
    assert waiter.stdout.readline() == "3\n"
    trace = lab.finish(recorder, signal.SIGINT)
    report = trace.report()
    server.send_signal(signal.SIGQUIT)
    server.wait()
    slow = [
        row
        for row in report["waits"]
        if not row["idle"]
        and any(c["tid"] == waiter_pid and c["wait_ns"] > 0.1e9 for c in row["threads"])
    ]
    assert holder_pid in [row["ended_by"][0]["tid"] for row in slow if row["ended_by"]]
    assert re.search(
        rf"The most waiting, .* by postgres: tester postgres \[local] {holder_pid}\.",
        opening(trace),
    )
    [backend] = [row for row in report["threads"] if row["tid"] == waiter_pid]
    assert backend["time_ns"]["input"] - backend["idle_ns"] > 0.29e9
    assert by_name(report["stuck"]) and any(
        r["idle"] for r in report["stuck"] if r["tid"] == waiter_pid
    )

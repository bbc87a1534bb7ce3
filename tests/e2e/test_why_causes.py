"""`weft why` names a planted cause, and nothing that was merely busy beside it."""

import re
import shlex
import shutil
import socket
import sys

import pytest
from cgroups import rationed, throttled_time, under_quota
from harness import by_name, run, weft, workload
from paths import MS, of_kind, on_path, opening, record_scene
from pytest import approx

# It takes only time that nothing else wants, so it delays no one.
BYSTANDER = "cp /bin/sh bystander; chrt --idle 0 ./bystander -c 'while :; do :; done' & B=$!"


def beside_bystander(script):
    return ["--", "sh", "-ec", f"{BYSTANDER}; {script}; kill $B"]


def assert_only_bystander(trace, answer):
    assert by_name(trace.report()["threads"])["bystander"]["time_ns"]["running"] > 0
    assert on_path(answer, "bystander") == 0


@pytest.mark.parametrize("clients", [1, 8])
def test_one_slow_request_through_a_proxy_and_redis(lab, clients):
    shutil.copy(shutil.which("redis-check-rdb"), lab.folder / "redis-server")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    script = f"""./redis-server --bind 127.0.0.1 --port {port} --save '' --enable-debug-command yes &
        until redis-cli -p {port} ping; do sleep 0.05; done
        {workload("relay")} {port} {clients} 300; redis-cli -p {port} shutdown nosave"""
    trace = lab.record(*beside_bystander(script))
    # With eight clients, seven more requests are held up behind the slow one.
    answer = trace.why("--span", "request", "--slowest", clients)
    assert answer["instances"] == 200 and len(answer["subjects"]) == clients
    for subject in answer["subjects"]:
        in_redis = [
            row["duration_ns"] for row in subject["path"] if row["thread"] == "redis-server"
        ]
        assert sum(in_redis) >= 0.9 * 300 * MS
    assert_only_bystander(trace, answer)
    assert [(row["thread"], row["part"]) for row in answer["differences"]][0] == (
        "redis-server",
        "sleep",
    )
    assert re.match(
        r"request took 3\d\d ms, [\d,]+ times the median of 200. Its critical path:\n"
        r"  client \d+ +waited for the socket 127.0.0.1:\d+\n"
        rf"  proxy \d+ +waited for the socket 127.0.0.1:{port}\n"
        r"  redis-server \d+ +sleeping \d+ ms",
        opening(trace, "--span", "request", "--slowest", 1),
    )
    assert "`--slowest 1` says why" in opening(trace, "--span", "request")


@pytest.mark.parametrize("subject", ["request", "query"], ids=["span", "operation"])
def test_a_request_queued_behind_a_saturated_pool(lab, subject):
    trace = record_scene(lab, "pool", 400, 1000)
    answer = trace.why("--span", subject)
    assert on_path(answer, "cause") >= 0.9 * 400 * MS
    assert answer["threads"][0]["queued_ns"] >= 0.9 * 400 * MS
    assert_only_bystander(trace, answer)
    assert "queued behind earlier work" in opening(trace, "--span", subject)


MAKEFILE = """
app: a.o b.o c.o busy.o
\tcat $^ >$@
busy.o:
\t./bystander -c 'i=0; while [ $$i -lt 30000 ]; do i=$$((i + 1)); done' >$@
%.o: deep/down/in/a/tree/of/folders/with/long/names/schema.h
\tsleep 0.05 >$@
deep/down/in/a/tree/of/folders/with/long/names/schema.h:
\tmkdir -p $(@D); ./generate 0.8 >$@
"""


def test_a_serial_step_in_a_parallel_build(lab):
    lab.write("Makefile", MAKEFILE)
    shutil.copy("/bin/sleep", lab.folder / "generate")
    shutil.copy("/bin/sh", lab.folder / "bystander")
    trace = lab.record("--", "make", "-rsj4")
    answer = trace.why()
    assert on_path(answer, "generate", "processes") >= 0.9 * 800 * MS
    assert_only_bystander(trace, answer)
    targets = [row["target"] for row in answer["commands"]]
    generating, compiling, linking = targets[0], *targets[-2:]
    assert (
        generating.endswith("/schema.h") and compiling in ("a.o", "b.o", "c.o") and linking == "app"
    )
    at_once = [round(point["commands"], 1) for point in answer["parallelism"]]
    assert at_once[70] == 1 and max(at_once[70:]) == 3
    assert re.search(r" \.\.\.\S+/long/names/schema.h ", weft("why", trace.path).stdout)


LOADER = """
import ctypes, multiprocessing, queue, threading, time

def name(text):
    ctypes.CDLL(None).prctl(15, text.encode())

def work(number, requests, batches):
    name(f"worker{number}")
    for index in iter(requests.get, None):
        time.sleep(0.15 if number == 2 else 0.01)
        batches.put((index, bytes(1000)))

def feed(batches, pinned):
    name("feeder")
    while True:
        try:
            pinned.put(batches.get(timeout=0.05))
        except queue.Empty:
            pass

batches, pinned = multiprocessing.Queue(), queue.Queue()
requests = [multiprocessing.Queue() for _ in range(4)]
for number in range(4):
    multiprocessing.Process(target=work, args=(number, requests[number], batches), daemon=True).start()
threading.Thread(target=feed, args=(batches, pinned), daemon=True).start()
for index in range(8):
    requests[index % 4].put(index)
arrived = set()
for index in range(16):
    while index not in arrived:
        arrived.add(pinned.get(timeout=5)[0])
    if index < 8:
        requests[index % 4].put(index + 8)
    time.sleep(0.005)
"""


def test_a_loader_whose_feeder_waits_for_one_slow_worker(lab):
    trace = lab.record(*beside_bystander(f"{sys.executable} {lab.write('loader.py', LOADER)}"))
    answer = trace.why()
    assert on_path(answer, "worker2") >= 0.9 * 4 * 150 * MS
    assert sum(on_path(answer, f"worker{number}") for number in (0, 1, 3)) < 0.05 * 600 * MS
    assert_only_bystander(trace, answer)
    assert [link["thread"] for link in answer["chain"]].count("feeder") == 1
    assert answer["causes"][0]["thread"] == "worker2"


def test_a_lock_convoy(lab):
    trace = record_scene(lab, "convoy", 400, 1000)
    answer = trace.why("--span", "job")
    holders = [row["time_ns"]["sleep"] for row in answer["threads"] if row["name"] == "cause"]
    assert holders == approx([100 * MS] * 4, rel=0.2) and sum(holders) >= 0.9 * 400 * MS
    # The last thread holds the lock for a quarter of the time, and waits for it for the rest.
    assert on_path(answer, "ledger", "resources", "mutex") >= 0.9 * 300 * MS
    assert_only_bystander(trace, answer)
    assert re.search(r"cause \d+ and 3 like it +sleeping .* the mutex ledger", opening(trace))


def test_an_fsync(lab):
    trace = record_scene(lab, "fsync", 100, 5000)
    off_cpu_ns = trace.output_rows()[0][0] * 1000
    answer = trace.why("--span", "job")
    in_call = trace.why("--syscall", "fsync")
    journal = on_path(answer, str(lab.folder / "journal"), "resources", "file")
    assert journal >= 0.9 * (off_cpu_ns - in_call["time_ns"]["runnable"]) > 0
    assert in_call["resources"][0]["name"] == str(lab.folder / "journal")
    assert_only_bystander(trace, answer)


def test_a_cpu_quota(lab):
    with rationed() as group:
        job = under_quota(group, f"{workload('chains')} compute 60 0")
        trace = lab.record(*beside_bystander(shlex.join(job)))
        throttled_ns = throttled_time(group)
    answer = trace.why()
    assert of_kind(answer, "quota") >= 0.9 * throttled_ns > 200 * MS
    assert on_path(answer, "bystander") == 0
    assert f"for the CPU quota of /{group.name}" in opening(trace)


def test_whoever_held_the_cpu_is_a_resource_and_no_thread(lab):
    rival = "cp /bin/sh rival; ./rival -c 'while :; do :; done' & R=$!"
    script = f"{rival}; {workload('chains')} compute 200 0; kill $R"
    trace = lab.record("--", "taskset", "-c", "0", "sh", "-ec", script)
    answer = trace.why("--span", "job")
    [held] = [row for row in answer["resources"] if row["name"].startswith("rival ")]
    assert held["kind"] == "cpu" and held["path_ns"] == approx(200 * MS, rel=0.25)
    assert on_path(answer, "rival") == 0
    assert re.search(r"waiting for a CPU .*, \w+ behind rival \d+", opening(trace, "--span", "job"))


def test_shortening_what_is_named_shortens_the_run_and_the_bystander_does_not(lab):
    def length_ms(*arguments):
        runs = (run(workload("chains"), "join", *arguments) for _ in range(3))
        return min(int(done.stdout) for done in runs) / 1000

    answer = record_scene(lab, "join", 400, 300).why("--span", "job")
    assert answer["causes"][0]["thread"] == "cause" and on_path(answer, "chains") < 30 * MS
    whole = length_ms(400, 300)
    assert whole - length_ms(320, 300) == approx(80, abs=30)
    assert whole - length_ms(400, 0) == approx(0, abs=30)

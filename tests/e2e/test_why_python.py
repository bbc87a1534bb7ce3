"""Python's threads, in which joins, locks and conditions all look alike."""

from paths import MS, on_path
from python_scenes import record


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

"""What the report must say of the workload `blockers`, on any kernel."""

from pytest import approx

KINDS = {
    "file_lock": "flock posix",
    "child": "child",
    "pipe": "pipe full fifo opening select",
    "file": "terminal",
    "socket": "tcp tcp6 udp unix accepted accept epoll server poll",
    "io_uring": "ring",
    "mutex": "mutex heap inheriting",
    "condition": "condition span",
    "futex": "semaphore",
    "join": "join",
}
KIND_OF = {scene: kind for kind, scenes in KINDS.items() for scene in scenes.split()}
IDLE = {"terminal", "accepted", "accept", "server", "condition"}
HELD = {"flock", "posix", "child", "mutex", "heap", "inheriting", "join"}
# A machine may have no IPv6, no io_uring or no pseudo-terminals.
OPTIONAL = {"tcp6", "ring", "terminal"}
# A worker thread of the kernel hands a terminal its input.
RELAYED = {"terminal"}


def planted(stdout):
    names = dict(line.split(" ", 1) for line in stdout.splitlines())
    assert set(KIND_OF) - OPTIONAL <= set(names) <= set(KIND_OF)
    return names


def longest_wait_of(report, thread):
    """The row in which the thread of that name waited longest, and its time there."""
    shares = [
        (credit["wait_ns"], index)
        for index, row in enumerate(report["waits"])
        for credit in row["threads"]
        if credit["name"] == thread and row["kind"] != "cpu"
    ]
    wait_ns, index = max(shares)
    return report["waits"][index], wait_ns


def assert_named(trace, names, without_spans=False):
    """A busy machine may leave a packet to ksoftirqd, and then its sender is not known."""
    report = trace.report()
    threads = {row["name"]: row for row in report["threads"]}
    deferred = set()
    for scene, name in names.items():
        row, wait_ns = longest_wait_of(report, scene)
        is_idle = scene in IDLE or (without_spans and scene == "span")
        assert (scene, row["kind"], row["idle"]) == (scene, KIND_OF[scene], is_idle)
        assert row["name"] == name
        wakers = [credit["name"] for credit in row["ended_by"]]
        if row["kind"] == "socket" and wakers[0] == "(network)":
            deferred.add(scene)
        elif scene == "child":
            # A launcher's wait for the workload shares this row.
            assert "child-end" in wakers, row
        else:
            assert scene in RELAYED or wakers[0] == f"{scene}-end", row
        assert wait_ns >= 40e6
        assert threads[scene]["idle_ns"] == approx(wait_ns if is_idle else 0, abs=1000)
    assert len(deferred) < len(KINDS["socket"].split()) - 2
    assert report["idle_ns"] == sum(row["idle_ns"] for row in report["threads"])
    assert report["idle_ns"] == sum(row["total_ns"] for row in report["waits"] if row["idle"])


def assert_held(trace):
    """Each lock's holder is known while it is still held."""
    names = {event.tid: event["name"] for event in trace.events("thread")}
    holders = {
        names[event.tid]: names.get(event["holder"])
        for event in trace.events("switch", "wait")
        if "holder" in event.fields and names[event.tid] in KIND_OF
    }
    assert {scene: holders.get(scene) for scene in HELD} == {s: f"{s}-end" for s in HELD}

"""What particular programs put in their trace-event JSON."""

import random
import time

from app_traces import event
from harness import THREAD_SLICES, weft
from skips import skippable


def test_gpu_streams_keep_their_device_and_stay_off_threads(lab):
    """In a container the process is 1, like the second GPU, and has a thread 7, like a stream."""
    events = [
        event("M", "process_labels", 0, pid=1, args={"labels": "CPU"}),
        event("X", "launch", 10, dur=90, pid=1, tid=7, cat="cuda_runtime"),
        event("X", "overhead", 10, dur=1, pid=2, tid=9, cat="unknown"),
    ]
    for gpu in range(3):
        ids = {"pid": gpu, "tid": 7}
        events += [
            event("M", "process_name", 0, pid=gpu, args={"name": "python"}),
            event("M", "process_labels", 0, pid=gpu, args={"labels": f"GPU {gpu}"}),
            event("M", "thread_name", 0, **ids, args={"name": "stream 7 "}),
            event("X", f"gemm{gpu}", 20, dur=50, **ids, cat="kernel", args={"stream": 7}),
            event("s", "ac2g", 11, pid=1, tid=7, id=gpu),
            event("f", "ac2g", 20, **ids, id=gpu, bp="e"),
        ]
    random.Random(1).shuffle(events)
    on_threads, on_devices, flows = lab.merge(lab.write("torch.json", events)).ask(
        f"select slice.name, tid, thread.name from {THREAD_SLICES}",
        """select slice.name, device.name, stream.name from slice
            join track stream on track_id = stream.id join track device on stream.parent_id = device.id
            where slice.name != 'launch' order by 1""",
        """select a.name, b.name from flow join slice a on slice_out = a.id
            join slice b on slice_in = b.id order by 2""",
    )
    assert on_threads == [("launch", 7, "python")]
    assert on_devices == [
        *((f"gemm{gpu}", f"GPU {gpu}", "stream 7") for gpu in range(3)),
        ("overhead", "GPU 2", "Thread 9"),
    ]
    assert flows == [("launch", f"gemm{gpu}") for gpu in range(3)]


def test_bazels_times_count_from_its_start_and_its_ids_are_no_tasks(lab):
    trace = lab.record("--", "sleep", "0.1")
    [clocks, *_] = trace.events("clocks")
    start_ms = clocks["realtime"] // 10**6 + 20
    pid = trace.events("begin")[0].tid
    build = event("X", "buildTargets", 1000, dur=500, pid=pid, tid=pid)
    assert abs(start_ms / 1000 - time.time()) < 600
    for key, is_rough in (("profile_start_ts", False), ("profile_finish_ts", True)):
        profile = lab.write("profile", {"otherData": {key: start_ms}, "traceEvents": [build]})
        merged = lab.merge(trace.path, profile)
        assert ("only to the second" in merged.stderr) == is_rough
        with skippable():
            starts, on_threads = merged.ask(
                "select ts from slice where name = 'buildTargets'",
                f"select count(*) from {THREAD_SLICES} where slice.name = 'buildTargets'",
            )
            assert starts == [((start_ms + 1) * 10**6 - clocks["realtime"] + clocks["boot"],)]
            assert on_threads == [(0,)]


def test_what_is_said_of_many_files_is_said_once(lab):
    (lab.folder / "ranks").mkdir()
    for rank in range(20):
        lab.write(f"ranks/{rank}.json", [event("X", "step", 5, dur=1), event("E", "", 9)])
    merged = lab.merge("ranks")
    assert merged.stderr.count("ends with no begin") == 1
    assert sum(omission["count"] for omission in merged.events("omission")) == 20
    assert weft("merge", "-v", "ranks", "-o", "out", cwd=lab.folder).stderr.count("no begin") == 20

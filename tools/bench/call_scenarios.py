"""What it costs to print calls, and to name ever more files."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from loops import LOOP
from results import Measure, Rounds
from timing import JOB_CPU, in_any_order
from tracers import WEFT

PRINTED_CALLS = {"weft": 200_000, "strace -f": 20_000}
FEW_FILES, MANY_FILES = 100_000, 1_000_000


def run_once(folder: Path, words: Sequence[object]) -> str:
    """Its standard output. Its standard error goes to the file `said`."""
    with (folder / "said").open("w") as said:
        return subprocess.check_output(
            [str(word) for word in words], input="\n", stderr=said, cwd=folder, text=True
        )


def printing(folder: Path) -> Rounds:
    added = Measure("Added to a read by `record --print`, ns", 0.1, "strace -f")
    tracers = {"weft": [str(WEFT), "record", "--print", "--"], "strace -f": ["strace", "-f"]}
    while True:
        for who in in_any_order([*tracers]):
            calls = PRINTED_CALLS[who]
            job = ["taskset", "-c", JOB_CPU, LOOP, "read", calls]
            untraced = int(run_once(folder, job))
            traced = int(run_once(folder, [*tracers[who], *job]))
            printed = (folder / "said").read_text().count("read(3")
            if printed < calls:
                raise SystemExit(f"bench: {who} printed {printed} of {calls} reads")
            added.add(who, (traced - untraced) / calls)
        yield [added]


def peaks_for_files(folder: Path, count: int) -> tuple[float, float]:
    """The peak resident MiB of the recorder and of the report."""
    peak, trace = folder / "peak", folder / "trace"
    timed = ["time", "-o", peak, "-f", "%M", WEFT]
    # On a disk, making the files would take most of the round.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as in_memory:
        job = [LOOP, "files", count]
        run_once(Path(in_memory), [*timed, "record", "--user", "root", "-o", trace, "--", *job])
    recorder = int(peak.read_text()) / 1024
    report = json.loads(run_once(folder, [*timed, "report", "--json", trace]))
    writes = sum(row["writes"] for row in report["files"] if row["name"] != "(unknown)")
    if writes < count:
        raise SystemExit(f"bench: the report has {writes} of {count} writes to files")
    return recorder, int(peak.read_text()) / 1024


def many_files(folder: Path) -> Rounds:
    few = f"{FEW_FILES:,} files"
    recorder = Measure("The recorder's peak memory for a million files, MiB", 1.25, few)
    report = Measure("The report's, MiB", 1.25, few)
    while True:
        for who, count in ((few, FEW_FILES), ("weft", MANY_FILES)):
            for measure, mib in zip(
                (recorder, report), peaks_for_files(folder, count), strict=True
            ):
                measure.add(who, mib)
        yield [recorder, report]

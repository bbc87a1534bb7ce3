"""What it costs to name descriptors and to print calls."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path

from results import Measure, Rounds
from scenarios import CALLS, JOB_CPU, in_any_order, run_loop
from tracers import BUILD, WEFT

LOOP = BUILD / "tools/bench/loop"
PRINTED_CALLS = 200_000
FEW_FILES, MANY_FILES = 100_000, 1_000_000


def reads(folder: Path) -> Rounds:
    added = Measure("Added to a read, whose file is named, ns", 0.5, "Perfetto")
    cpu = Measure("Collector CPU for a million reads, ms", 0.2, "Perfetto")
    size = Measure("File bytes for a read", 0.8, "Perfetto")
    while True:
        for who in in_any_order(["floor", "weft", "Perfetto"]):
            run = run_loop(who, folder, "read", CALLS)
            added.add(who, run.added)
            if run.cost.file_bytes:
                cpu.add(who, run.cost.cpu_ns / CALLS)
                size.add(who, run.cost.file_bytes / CALLS)
        yield [added, cpu, size]


def run_once(folder: Path, words: Sequence[object]) -> str:
    """Its standard output. Its standard error goes to the file `said`."""
    with (folder / "said").open("w") as said:
        return subprocess.check_output(
            [str(word) for word in words], input="\n", stderr=said, cwd=folder, text=True
        )


def printing(folder: Path) -> Rounds:
    added = Measure("Added to a read by `record --print`, ns", 0.1, "strace -f")
    job = ["taskset", "-c", JOB_CPU, LOOP, "read", PRINTED_CALLS]
    tracers = {"weft": [str(WEFT), "record", "--print", "--"], "strace -f": ["strace", "-f"]}
    while True:
        for who in in_any_order([*tracers]):
            untraced = int(run_once(folder, job))
            traced = int(run_once(folder, [*tracers[who], *job]))
            printed = (folder / "said").read_text().count("read(3")
            if printed < PRINTED_CALLS:
                raise SystemExit(f"bench: {who} printed {printed} of {PRINTED_CALLS} reads")
            added.add(who, (traced - untraced) / PRINTED_CALLS)
        yield [added]


def peaks_for_files(folder: Path, count: int) -> tuple[float, float]:
    """The peak resident MiB of the recorder and of the report."""
    peak, trace = folder / "peak", folder / "trace"
    timed = ["time", "-o", peak, "-f", "%M", WEFT]
    run_once(folder, [*timed, "record", "--user", "root", "-o", trace, "--", LOOP, "files", count])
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

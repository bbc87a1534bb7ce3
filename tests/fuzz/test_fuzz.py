"""A short seeded run of each target. The seeds include inputs that once broke one.

FUZZ_SECONDS makes it a long run, which keeps its corpus and anything it finds in build/fuzz.
"""

import gzip
import json
import lzma
import os
import random
import struct
import subprocess
import zlib

import app_traces
import judge
import pytest
from harness import BUILD, SYNC_MARKER, run, weft

FIXTURES = judge.ROOT / "tests/fixtures"

SECONDS = os.environ.get("FUZZ_SECONDS")


def trace_seeds(folder):
    for fixture in FIXTURES.glob("*.pftrace"):
        yield fixture.read_bytes()
        weft("convert", fixture, "--compress", "none", "-o", folder / "plain")
        for chunk in (folder / "plain").read_bytes().split(SYNC_MARKER)[1:]:
            # The rest of the chunk's own packet is a two-byte tag, a length and its fields.
            yield chunk[3 + chunk[2] :].removesuffix(chunk[-5:] if chunk[-5] == 0x0A else b"")


def json_seeds(_):
    text = json.dumps({"baseTimeNanoseconds": 5, "traceEvents": app_traces.EVENTS})
    lines = (FIXTURES / "spark-events.jsonl").read_bytes().splitlines(keepends=True)
    return [
        text.encode(),
        text.encode("utf-16"),
        gzip.compress(text.encode()),
        b"".join(lines[:14]),
    ]


def perfetto_seeds(_):
    plain = app_traces.perfetto(3, 10**9, "work")
    return [plain, app_traces.message((1, app_traces.message((50, zlib.compress(plain)))))]


def proc_seeds(_):
    lines = [
        "cpu  1 2 3 4 5 6 7 8\ncpu0 1 2 3 4 5 6 7 8",
        "MemTotal: 9 kB\nMemAvailable: 5 kB\npgfault 7\nsome total=4\nfull total=2",
        " 8 0 sda 1 2 3 4 5 6 7 8 9 10\n  eth0: 1 2 3 4 5 6 7 8 9",
        "1000-2000 r-xp 00001000 08:01 77   /bin/a (deleted)",
    ]
    return [f"{text}\n--\n{text.replace('7', '70')}\n".encode() for text in lines]


def jit_seeds(_):
    labels = [
        b"JS:*get v /a b/x.js:3:13",
        b"Eval:~ file:///x.mjs:1",
        b"Builtin:Abort",
        b"py::f:/x.py",
    ]
    labels += [b"void a.B$$Lambda$1/0x00007f.run(int)", b"I2C/C2I adapters(0xb)"]
    lines = b"".join(b"0x%x 40 %s\n" % (0x1000 + 32 * i, text) for i, text in enumerate(labels))
    dump = struct.pack("<6I2Q", 0x4A695444, 1, 40, 62, 0, 1, 0, 0)
    for i, text in enumerate(labels):
        body = struct.pack("<2I4Q", 1, 1, 0, 0x1000 + 32 * i, 64, i) + text + b"\0code"
        dump += struct.pack("<2IQ", 0, 16 + len(body), 100 * i) + body
    dump += struct.pack("<2IQ2I5Q", 1, 64, 700, 1, 1, 0, 0x10A0, 0x1100, 64, 5)
    return [bytes([mode]) + content for mode in range(16) for content in (lines, dump)]


def options_seeds(_):
    words = ["1.5m", "8MiB", "zstd:3", "read,%file,60", "%h.%r%%", "fsync=1ms", "1,2", "-1.5e3"]
    words += ["libc:f*@p=arg1:str,ret:i32", "a:b:c..d@arg2", "-4@8(%rbp,%rax,2) 8@$1 8@%rdi"]
    return [
        word.encode()
        for word in [*words, "GET /a?b HTTP/1.1\r\nHost: localhost\r\nOrigin: x\r\n\r\n"]
    ]


def marks_seeds(_):
    return [
        b"".join(struct.pack("<4Bd", thread, kind, 1, 1, 2.0) + b"a" for kind in range(11))
        for thread in (0, 1, 0xC1)
    ]


def path_seeds(_):
    return [random.Random(seed).randbytes(3000 + seed) for seed in range(20)]


def python_seeds(_):
    # The first damage makes the second frame its own caller.
    loops = [
        bytes([layout, 3, at + 1, 3, 3, at + 2, 0x10]) for layout in range(8) for at in (8, 24, 48)
    ]
    return loops + [random.Random(seed).randbytes(10 * seed) for seed in range(1, 40)]


def compiled(folder, source, *flags, compiler="gcc"):
    flags = ["-O2", "-D_GNU_SOURCE", "-Wl,-z,noseparate-code", *flags]
    run(compiler, *flags, "-o", folder / "seed", judge.ROOT / "tests" / source, check=True)
    return (folder / "seed").read_bytes()


def binary_seeds(folder):
    whole = compiled(folder, "programs/probed/usdt.c")
    size_at = whole.index(struct.pack("<I", 3) + b"stapsdt") - 4
    note_with_no_end = whole[:size_at] + struct.pack("<I", 25) + whole[size_at + 4 :]
    (folder / "names").write_bytes(lzma.compress(whole))
    run("objcopy", "-S", "--add-section=.gnu_debugdata=names", "seed", cwd=folder, check=True)
    return [whole, note_with_no_end, (folder / "seed").read_bytes()]


def dwarf_seeds(folder):
    source = "programs/probed/parked.c"
    yield compiled(folder, source, "-g1", "-fno-asynchronous-unwind-tables")
    yield compiled(folder, source, "-gdwarf-4", "-gz", "-flto")
    yield compiled(folder, source, "-g", compiler="clang")
    yield compiled(folder, "programs/probed/parked.cc", "-g1", compiler="g++")


def go_seeds(folder):
    seed = compiled(folder, "fuzz/go_table.s", "-nostdlib", "-static", "-s")
    assert weft("probes", folder / "seed").stdout.endswith(" main.outer\n")
    return [seed]


# Kinds of file that take one path still get a run each.
TARGETS = {
    "trace": ("trace", trace_seeds),
    "json": ("import", json_seeds),
    "perfetto": ("import", perfetto_seeds),
    "proc": ("proc", proc_seeds),
    "jit": ("jit", jit_seeds),
    "options": ("options", options_seeds),
    "marks": ("marks", marks_seeds),
    "path": ("path", path_seeds),
    "python": ("python", python_seeds),
    "binary": ("binary", binary_seeds),
    "dwarf": ("binary", dwarf_seeds),
    "go": ("binary", go_seeds),
}


@pytest.mark.parametrize("name", TARGETS)
def test_fuzz(tmp_path, name):
    program, make_seeds = TARGETS[name]
    corpus = (BUILD / "fuzz" if SECONDS else tmp_path) / f"corpus-{name}"
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(make_seeds(tmp_path)):
        (corpus / f"seed-{number}").write_bytes(seed)

    length = [f"-max_total_time={SECONDS}"] if SECONDS else ["-seed=1", "-runs=400"]
    done = subprocess.run(
        [
            BUILD / f"fuzz/tests/fuzz/fuzz_{program}",
            *length,
            "-close_fd_mask=3",
            "-timeout=30",
            "-rss_limit_mb=2000",
            f"-artifact_prefix={corpus}-",
            corpus,
        ],
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert done.returncode == 0 and "DONE" in done.stderr, done.stderr[-5000:]
    print(name, done.stderr.splitlines()[-2:])

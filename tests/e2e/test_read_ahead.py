"""Commands that read traces give the same output, messages and status with any number of threads."""

import json
import os
import re
from pathlib import Path

import judge
import pytest
from harness import SYNC_MARKER, WEFT, Lab, run, workload
from hosts import make_hosts

FIXTURES = sorted((judge.ROOT / "tests/fixtures").glob("*.pftrace"))
MANY_INPUTS = 20  # more than weft keeps open
CALLS = 30000


def outcome(threads: int, *command: object) -> tuple[int, str, str]:
    done = run(*command, env=os.environ | {"WEFT_THREADS": str(threads)})
    return done.returncode, done.stdout, done.stderr


def agreed_outcome(*command: object) -> tuple[int, str, str]:
    alone = outcome(0, *command)
    assert outcome(4, *command) == alone
    return alone


def with_damage(content: bytes, *chunks: int) -> bytes:
    """The last chunk is torn too."""
    data = bytearray(content)
    markers = [found.start() for found in re.finditer(re.escape(SYNC_MARKER), content)]
    for chunk in chunks:
        data[(markers[chunk] + markers[chunk + 1]) // 2] ^= 1
    return bytes(data[: markers[-1] + 30])


def test_a_damaged_trace_reads_alike_from_a_file_and_a_pipe(lab: Lab) -> None:
    trace = lab.record("--", workload("ping_pong"), 20000, 1)
    path = lab.write("damaged.pftrace", with_damage(trace.path.read_bytes(), 3, 5))
    for command in (["report", "--json"], ["why"], ["print"]):
        _, output, messages = agreed_outcome(WEFT, *command, path)
        assert output and "is damaged at byte" in messages and "cut short" in messages
    _, output, messages = agreed_outcome("sh", "-c", f"cat {path} | {WEFT} report -")
    assert output and "is damaged at byte" in messages


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)
def test_every_format_reads_alike(fixture: Path) -> None:
    status, output, _ = agreed_outcome(WEFT, "report", "--json", fixture)
    assert status == 0 and output


def test_a_merge_of_many_inputs_is_alike(lab: Lab) -> None:
    make_hosts(lab, MANY_INPUTS, CALLS)
    damaged = lab.folder / "run/3.pftrace"
    damaged.write_bytes(with_damage(damaged.read_bytes(), 2))
    merged = lab.folder / "merged.pftrace"
    script = f"{WEFT} merge {lab.folder}/run -o {merged} && {WEFT} report --json {merged}"
    status, output, messages = agreed_outcome("sh", "-c", f"rm -f {merged}; {script}")
    assert status == 0 and f"{damaged} is damaged at byte" in messages
    assert len(json.loads(output)["hosts"]) == MANY_INPUTS

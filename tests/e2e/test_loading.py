"""The ways in which the programs are loaded."""

import sys

import pytest
from harness import WEFT, run

READS_A_FIFO = """
import os, threading
os.mkfifo("fifo")
fd = os.open("fifo", os.O_RDWR)
threading.Timer(0.05, os.write, (fd, b"x")).start()
os.read(fd, 1)
"""

WAYS = {
    "one thread": ["env", "WEFT_THREADS=0"],
    "many threads": ["env", "WEFT_THREADS=6"],
    # With any limit on files, libbpf gets the kernel's whole BTF.
    "no excerpt": ["prlimit", "--fsize=50000000"],
}


@pytest.mark.parametrize("way", WAYS)
def test_each_way_of_loading_names_a_wait(lab, way):
    report = lab.record("--", sys.executable, "-c", READS_A_FIFO, prefix=WAYS[way]).report()
    assert ("pipe", str(lab.folder / "fifo")) in [(w["kind"], w["name"]) for w in report["waits"]]


@pytest.mark.parametrize(("words", "status"), [(["record", "true"], 125), (["report", "x"], 2)])
def test_a_wrong_number_of_threads_is_refused(lab, words, status):
    done = run("env", "WEFT_THREADS=65", WEFT, *words, cwd=lab.folder)
    assert done.returncode == status
    assert "WEFT_THREADS: '65' is not a number from 0 to 64" in done.stderr


def test_the_excerpt_of_types_gives_the_same_code_as_all_of_them(lab):
    """A program's tag is the kernel's hash of its relocated code."""
    script = "cat /proc/$PPID/fdinfo/* | grep prog_tag | sort -u"
    options = ["--events", "disk,irq,reclaim,tcp", "--stacks", "--user", "root", "-o", "trace"]
    with_excerpt, with_all = (
        run(*prefix, WEFT, "record", *options, "--", "sh", "-c", script, cwd=lab.folder).stdout
        for prefix in ([], WAYS["no excerpt"])
    )
    assert with_excerpt.count("prog_tag") > 20
    assert with_excerpt == with_all

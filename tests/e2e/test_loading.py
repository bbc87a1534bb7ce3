"""The ways in which the programs are loaded."""

import sys

import pytest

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

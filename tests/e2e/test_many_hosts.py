"""A merge takes no descriptor, and little memory, for each host."""

import gzip
import json

from harness import WEFT, by_name, run
from hosts import make_hosts

CALLS = 3000


def merge_and_count(lab, *limits):
    merged = run("prlimit", *limits, WEFT, "merge", "run", "-o", "all.pftrace", cwd=lab.folder)
    assert merged.returncode == 0, merged.stderr
    done = run("prlimit", *limits, WEFT, "report", "all.pftrace", "--json", cwd=lab.folder)
    assert done.returncode == 0 and "damaged" not in done.stderr, done.stderr
    report = json.loads(done.stdout)
    return len(report["hosts"]), by_name(report["syscalls"])["getppid"]["count"]


def test_a_thousand_hosts_need_few_files_and_under_a_gibibyte(lab):
    make_hosts(lab, 1000, CALLS)
    assert merge_and_count(lab, "--nofile=40", f"--data={2**30}") == (1000, 1000 * CALLS)


def test_compressed_inputs_pass_the_soft_limit_on_files(lab):
    make_hosts(lab, 60, CALLS, gzip.compress)
    assert merge_and_count(lab, "--nofile=40:") == (60, 60 * CALLS)

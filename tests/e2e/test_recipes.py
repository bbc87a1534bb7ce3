"""The commands of docs/recipes.md, typed on programs with a planted cause.

With WEFT_REFRESH_MANUAL=1, each test also writes today's output into the page.
"""

import re
import shutil

import judge
import manual
import pytest
from harness import wait_until

PAGE = judge.ROOT / "docs/recipes.md"
OTHER_TOOLS = "Coming from strace, perf or py-spy"

MPI_SETTINGS = """rmaps_base_oversubscribe = 1
btl = self,tcp
btl_tcp_if_include = lo
oob_tcp_if_include = lo
"""


@pytest.fixture
def machine(lab):
    with manual.Machine(lab.folder) as machine:
        yield machine


def follow(machine, heading):
    return [machine.follow(step) for step in manual.steps(PAGE, heading)]


def start_hung_backup(machine):
    machine.start("./backup.py")
    channels = "ps -o wchan:32= -C backup.py,find || true"
    wait_until(
        lambda: re.fullmatch(r"do_wait\n\w*pipe_write\n", machine.type(channels)), "the hang"
    )


def test_a_slow_request(machine):
    machine.start_server()
    _, why = follow(machine, "A slow request")
    why.says(
        r"\Ahandle_request took .* times the median of 200\.",
        r"^  server .* waited for the mutex index_lock",
        r"^  indexer .* running .* in rebuild_index \(server\.c:\d+\)",
    )


def test_a_hung_process(machine):
    start_hung_backup(machine)
    [stuck] = follow(machine, "A hung process")
    stuck.says(
        r"\ADeadlock of 2 threads",
        r"^  backup\.py .* waits for a child, find .*\n.* < list_files \(backup\.py:\d+\)",
        r"^  find .* waits for room in the full pipe.* held by backup\.py",
    )


def test_a_slow_build(machine):
    _, why = follow(machine, "A slow build")
    why.says(r"^  python3 .* running ", r" ([5-9]\d)\.\d% .* tables\.c .*make_tables\.py")


def test_a_starved_training_loop(machine):
    _, why = follow(machine, "A starved training loop")
    why.says(
        # On a busy machine the loader may exit only after the loop has ended.
        r"^  python3 .* waited for (pipe:|a child)",
        r"^  python3 .* running .* in decode_image \(train\.py:\d+\)",
        r"^Hottest functions.*\n.*\n  decode_image ",
    )


def test_a_straggling_rank(machine):
    if not shutil.which("mpirun"):
        judge.missing("Open MPI")
    machine.type(f"mkdir .openmpi; echo '{MPI_SETTINGS}' >.openmpi/mca-params.conf")
    machine.type("mpicc -g solver.c -o solver")
    _, one_file, *_, merged = follow(machine, "A straggling rank")
    one_file.says(r"^In step, rank 2 came last in [5-8] of 8 rounds", r"running .* in relax_grid ")
    for why in (one_file, merged):
        why.says(r"^Ranks\n.*\n  step +rank 2 +8 +[5-8] ")


def test_a_slow_spark_query(machine):
    """Spark is too large and too slow to run here, so the recording of job.py is a fixture."""
    shutil.copytree(judge.ROOT / "tests/fixtures/spark-skew", machine.home, dirs_exist_ok=True)
    machine.type("sudo chown -R user .")
    _, why, report = follow(machine, "A slow Spark query")
    why.says(r"^In stage 3, task 14 took 10\.2 s, 43 times the median of 8", r"GC 89\.0 ms")
    report.says(r"^  stage 3: .* 11\.1 s +67% ")


def test_a_regression_in_ci(machine):
    machine.type(
        "mkdir old new; gcc -g bench.c -o old/bench; gcc -g -DREGRESSED bench.c -o new/bench"
    )
    runs, compare = manual.steps(PAGE, "A regression in CI")
    machine.follow(runs)
    machine.follow(compare, status=1).says(
        r"^query is [\d.]+% slower",
        r"^  wait_before_retry +bench\.c:\d+ +blocked .* slower",
        r"^  query: .* more of bench sleeping",
    )


def test_failing_calls_and_functions(machine):
    failed, _, report = follow(machine, OTHER_TOOLS)
    failed.says(r'"conf\.d/db\.yaml".* = -1 ENOENT', r"127\.0\.0\.1:6379\) = -1 ECONNREFUSED")
    report.says(
        r"^Hottest functions.*\n.*\n  count_primes +app\.py:\d+",
        r"^Where threads blocked.*\n.*\n  connect_to_cache +app\.py:\d+ .* timer",
    )


# For each row of the table, what its command must print or draw, and what it must leave out.
ROWS = {
    "strace -f -T": (r"read\(\d+</srv/app\.py>, .*\) = \d+ <", None),
    "strace -f -Z": (r'db\.yaml".* = -1 ENOENT', r"\) = \d"),
    "strace -f -e": (r"socket\(AF_INET, ", "openat"),
    "strace -f -p": (r"accept\(\d+<TCP:127\.0\.0\.1:8080>", None),
    "perf trace": (r"clock_nanosleep\(", r" us>"),
    "py-spy dump": (r"list_files \(backup\.py:\d+\)", None),
    "perf record": (r"recorded .* [\d,]+ stacks", None),
    "perf report": (r"(?s)count_primes.*\nSyscalls.*clock_nanosleep.*\nWaits for a CPU", None),
    "strace -o": (r"connect\(.*6379\) = -1 ECONNREFUSED", "openat"),
    "perf script": ("count_primes", None),
    "py-spy record": ("connect_to_cache", None),
    "perf probe": (r"recorded .* 200 spans", None),
}


def test_the_table_of_other_tools(machine):
    machine.start_server()
    start_hung_backup(machine)
    rows = re.findall(r"^\| `(.*) \| `(.*)` \|$", manual.section(PAGE, OTHER_TOOLS), re.M)
    for (theirs, command), (start, (wanted, unwanted)) in zip(rows, ROWS.items(), strict=True):
        assert theirs.startswith(start)
        text = machine.type(command)
        if picture := re.search(r"\S+\.svg", command):
            text = (machine.home / picture[0]).read_text()
        assert re.search(wanted, text), text
        assert not unwanted or not re.search(unwanted, text), text


def test_every_recipe_has_a_test():
    headings = re.findall(r"^## (.*)", PAGE.read_text(), re.M)
    names = {f"test_{name.lower().replace(' ', '_')}" for name in headings if name != OTHER_TOOLS}
    assert names and names <= set(globals())

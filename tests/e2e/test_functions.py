"""-f. Every probed file is a private copy in the test's folder."""

import re
import shutil
import signal
import socket
import subprocess

import pytest
from harness import THREAD_SLICES, WEFT, arg, run, wait_until, workload
from skips import skippable

WORK = f"""select count(*), count(distinct utid), min(dur) > 0, count({arg("unfinished")})
    from {THREAD_SLICES} where slice.name = 'work'"""
NESTING = """select parent.name, child.name, count(*) from slice child
    join slice parent on child.parent_id = parent.id where parent.category = 'function'
    group by 1, 2 order by 1, 2"""


def outcomes(name):
    return f"select {arg('unfinished')}, count(*) from slice where name = '{name}' group by 1"


def assert_work(trace, calls, threads):
    begins = trace.begins("work")
    assert (len(begins), len({begin.tid for begin in begins})) == (calls, threads)
    with skippable():
        assert trace.rows(WORK) == [(calls, threads, 1, 0)]


def libc_path():
    return re.search(r"/\S*/libc\.so\S*", run("ldd", "/bin/sh").stdout)[0]


@pytest.mark.parametrize("flavour", ["pie", "no-pie", "static", "O0", "dynsym", "debug file"])
def test_parent_and_child_in_every_build(lab, flavour):
    flags = {
        "no-pie": ["-no-pie", "-fno-pie"],
        "static": ["-static", "-DSTATIC"],
        "O0": ["-O0"],
        "dynsym": ["-rdynamic", "-s"],
    }
    program = lab.build("calls.c", *flags.get(flavour, []))
    if flavour == "debug file":
        debug = lab.folder / "calls.debug"
        subprocess.check_call(["objcopy", "--only-keep-debug", program, debug])
        subprocess.check_call(["objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program])
    trace = lab.record("-f", "work", "--", program)
    assert trace.reported("spans") == {"work": 600}
    with skippable():
        counts, nesting = trace.ask(WORK, NESTING)
        assert counts == [(600, 2, 1, 0)]
        assert nesting == [("work", "sys_getppid", 600)]


def test_no_inherit_probes_only_the_process(lab):
    trace = lab.record("--no-inherit", "-f", "work", "--", lab.build("calls.c"))
    assert_work(trace, 300, 1)


def test_offsets(lab):
    program = lab.build("calls.c", "-no-pie", "-fno-pie")
    address = int(re.search(r"(\w+) T work\n", run("nm", program).stdout)[1], 16)
    subprocess.check_call(["strip", program])
    for place in (address, address - 0x400000):
        trace = lab.record("-f", hex(place), "--", program)
        assert sum(trace.reported("spans").values()) == 600
        with skippable():
            assert (
                trace.value("select count(*) from slice where category = 'function' and dur > 0")
                == 600
            )
    code = run("objdump", "-d", "--no-show-raw-insn", f"--start-address={address}", program).stdout
    starts = {int(found, 16) for found in re.findall(r"^ +(\w+):\t", code, re.M)}
    inside = min(set(range(address, address + 32)) - starts)
    assert "no instruction" in lab.record("-f", hex(inside), "--", program, status=125).stderr


def test_recursion_nests_to_its_depth(lab):
    trace = lab.record("-f", "descend@arg1,ret", "--", lab.build("calls.c"), "descend", 100)
    assert [begin["arg1"] for begin in trace.begins("descend")] == list(range(100, 0, -1))
    with skippable():
        rows = trace.rows(
            f"select depth, {arg('arg1')}, {arg('ret')} from slice where name = 'descend'"
        )
        assert sorted(rows) == [(depth, 100 - depth, 100 - depth) for depth in range(100)]


def test_arguments_and_entry_only(lab):
    program = lab.build("calls.c")
    values = f"""select sum({arg("n")}), min({arg("label")}), min({arg("arg3")}), sum({arg("ret")}),
        max(dur) > 0 from slice where name = 'work'"""
    items = "work@n=arg1,label=arg2:str,arg3:i32"
    timed = lab.record("-f", f"{items},ret", "--", program)
    assert sum(begin["n"] for begin in timed.begins("work")) == 89700
    with skippable():
        assert timed.rows(values) == [(89700, "label", -5, 179400, 1)]
    entered = lab.record("-f", f"{items},entry", "--", program)
    with skippable():
        assert entered.rows(values) == [(89700, "label", -5, None, 0)]


@pytest.mark.parametrize("options", [[], ["--min-duration", "1ns"]])
def test_tail_calls_are_timed_whole(lab, options):
    probes = ["-f", "relay@ret", "-f", "work", "-f", "nap", "-f", "pick"]
    trace = lab.record(*options, *probes, "--", lab.build("calls.c"), "tails")
    assert trace.reported("spans") == {"relay": 1, "work": 1, "nap": 1, "pick": 1}
    with skippable():
        nesting, whole, result = trace.ask(
            NESTING,
            f"select count(*) from slice where category = 'function' and {arg('unfinished')} is null",
            f"select {arg('ret')} from slice where name = 'relay'",
        )
        assert nesting == [
            ("nap", "sys_clock_nanosleep", 1),
            ("relay", "work", 1),
            ("work", "sys_getppid", 1),
        ]
        assert whole == [(4,)] and result == [(42,)]


def test_min_duration_keeps_slow_calls_and_their_nesting(lab):
    probes = ["--min-duration", "200ms", "-f", "nap@arg1:u32", "-f", "main"]
    trace = lab.record(*probes, "--", lab.build("calls.c"), "naps", 1, 250000, 1, 1500000)
    assert [begin["arg1"] for begin in trace.begins("nap")] == [250000, 1500000]
    with skippable():
        naps, nesting = trace.ask(
            f"select {arg('arg1')}, dur >= {arg('arg1')} * 1000 from slice where name = 'nap' order by ts",
            NESTING,
        )
        assert naps == [(250000, 1), (1500000, 1)]
        assert nesting == [("main", "nap", 2), ("nap", "sys_clock_nanosleep", 2)]


def test_a_library_loaded_later_by_path_and_by_short_name(lab):
    plugin = lab.build("calls.c", "-shared", "-fPIC", name="libplug.so.1")
    command = ["--", lab.build("calls.c"), "plugin", plugin]
    assert_work(lab.record("-f", f"{plugin}:work", *command), 7, 1)
    trace = lab.record("-f", "libplug:work", *command, env={"LD_LIBRARY_PATH": str(lab.folder)})
    assert_work(trace, 7, 1)


def test_libc_by_its_short_name(lab):
    shutil.copy(libc_path(), lab.folder)
    env = {"LD_LIBRARY_PATH": str(lab.folder)}
    assert run(WEFT, "probes", "libc", "malloc", env=env).stdout.startswith(str(lab.folder))
    command = ["--", lab.build("calls.c"), "naps", 1000, 1000]
    trace = lab.record("--no-inherit", "-f", "libc:usleep", "-f", "libc:malloc", *command, env=env)
    assert trace.reported("spans")["usleep"] == 2
    with skippable():
        nesting = trace.rows(NESTING)
        assert ("usleep", "sys_clock_nanosleep", 2) in nesting and nesting[0][0] == "malloc"
    refusal = lab.record("-f", "libc:strlen", *command, env=env, status=125).stderr
    assert "strlen is an IFUNC" in refusal
    refusal = lab.record("-f", "libc:*", *command, env=env, status=125).stderr
    assert re.search(r"matches \d,\d\d\d functions", refusal)


def test_a_replaced_binary_is_probed_through_its_process(lab):
    program = lab.build("calls.c")
    target = lab.spawn_ready(program, "wait")
    program.unlink()
    shutil.copy("/bin/true", program)
    weft = lab.start("-p", target.pid, "-f", "work")
    target.communicate()
    assert_work(lab.finish(weft), 600, 2)


def test_a_binary_in_another_mount_namespace(lab):
    (lab.folder / "inside").mkdir()
    script = (
        f"mount -t tmpfs none inside; cp {lab.build('calls.c')} inside/app; exec inside/app wait"
    )
    target = lab.spawn_ready("unshare", "-m", "sh", "-ec", script)
    weft = lab.start("-p", target.pid, "-f", f"{lab.folder}/inside/app:work")
    target.communicate()
    assert_work(lab.finish(weft), 600, 2)


def test_other_users_of_the_file_are_warned_of_and_left_out(lab):
    program = lab.build("calls.c")
    other = lab.spawn_ready(program, "wait")
    weft = lab.start("-f", "work", "--", program, "wait")
    assert other.communicate()[0] == "finished\n"
    trace = lab.finish(weft)
    assert "1 other process maps" in trace.stderr
    assert_work(trace, 600, 2)


def test_exceptions_pass_through_a_probed_function(lab):
    program = lab.build("throws.cc")
    for name in ("shop::checkout", "shop::checkout(int)", "shop::*"):
        trace = lab.record("-f", name, "--", program)
        assert trace.stdout == "caught 50\n"
    with skippable():
        assert trace.rows(outcomes("shop::checkout")) == [(None, 50), ("no return seen", 50)]


def test_a_kernel_return_probe_kills_a_program_that_throws(lab):
    """This is why they are not the default."""
    lab.record(
        "-f", "shop::checkout@uretprobe", "--", lab.build("throws.cc"), status=128 + signal.SIGABRT
    )


@pytest.mark.parametrize("how", ["", "@uretprobe"])
def test_longjmp_closes_the_slice_and_says_so(lab, how):
    trace = lab.record("-f", f"jump_out{how}", "--", lab.build("calls.c"), "longjmp")
    assert trace.stdout == "finished\n"
    with skippable():
        assert trace.rows(outcomes("jump_out")) == [(None, 5), ("no return seen", 5)]


def test_fibers_survive(lab):
    trace = lab.record("-f", "yield_to", "--", lab.build("fibers.c"))
    assert trace.stdout == "finished\n"
    with skippable():
        assert trace.rows("select count(*), min(dur) > 0 from slice where name = 'yield_to'") == [
            (20, 1)
        ]


@pytest.mark.parametrize("names", [["hop"], ["leave_*"], ["hop", "leave_*"]])
def test_fibers_with_their_own_switch_survive(lab, names):
    probes = [word for name in names for word in ("-f", name)]
    trace = lab.record(*probes, "--", lab.build("own_fibers.c"))
    assert trace.stdout == "10 turns\n"
    with skippable():
        calls = "select count(*) from slice where category = 'function'"
        assert trace.rows(calls) == [(20 * len(names),)]


def test_functions_that_call_only_each_other_nest(lab):
    trace = lab.record("-f", "outer@ret", "-f", "inner", "--", lab.build("own_fibers.c"))
    assert trace.reported("spans") == {"outer": 10, "inner": 20}
    with skippable():
        results = f"select {arg('ret')} from slice where name = 'outer' order by ts"
        assert trace.ask(NESTING, results) == [
            [("outer", "inner", 20)],
            [(4 * turn + 2,) for turn in range(10)],
        ]


def test_go_gets_durations_and_runs_to_its_end(lab):
    probes = ["--syscalls", "none", "-f", "main.serve@arg1,ret", "-f", "main.descend"]
    trace = lab.record(*probes, "--", lab.build("deep.go"))
    assert trace.stdout == "9999\n" and "9,750 spans nested deeper" in trace.stderr
    with skippable():
        served, descents = trace.ask(
            f"select {arg('arg1')}, {arg('ret')}, dur >= 2e7, depth from slice where name = 'main.serve' order by 1",
            f"select count(*), min(dur) > 0, count({arg('unfinished')}) from slice where name = 'main.descend'",
        )
        assert [row[:3] for row in served] == [(n, n + 100, 1) for n in range(20)]
        assert descents == [(250, 1, 0)]


def test_rust_names(lab):
    trace = lab.record("-f", "shop::cart::total", "--", lab.build("shop.rs"))
    assert trace.reported("spans") == {"shop::cart::total": 9}
    with skippable():
        assert trace.rows(outcomes("shop::cart::total")) == [(None, 9)]


def test_a_misspelt_name_fails_first_and_suggests(lab):
    trace = lab.record("-f", "wrok", "--", lab.build("calls.c"), status=125)
    assert trace.stdout == "" and "did you mean work" in trace.stderr and not lab.path.exists()


def test_the_summary_names_silent_and_hot_probes(lab):
    stderr = lab.record(
        "-f", "never_called", "-f", "pick", "--", lab.build("calls.c"), "hot"
    ).stderr
    assert "never fired: never_called." in stderr and "pick is hot: it fired 50,000 times" in stderr


def test_500_probes(lab):
    source = "".join(f"int f{i}(int x) {{ return x + {i}; }}\n" for i in range(500))
    source += "int main(void) { " + "".join(f"f{i}(1);" for i in range(500)) + " }"
    (lab.folder / "many.c").write_text(source)
    trace = lab.record("-f", "f[0-9]*", "--", lab.build(lab.folder / "many.c", "-O0"))
    assert trace.reported("spans") == {f"f{i}": 1 for i in range(500)}
    with skippable():
        assert (
            trace.value(
                "select count(distinct name) from slice where category = 'function' and dur > 0"
            )
            == 500
        )


def test_redis_under_load(lab):
    """Debian's redis-server is a link to this program, which acts on its own name."""
    server = shutil.copy(shutil.which("redis-check-rdb"), lab.folder / "redis-server")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = ["-h", "127.0.0.1", "-p", free.getsockname()[1]]
    redis = lab.spawn(server, "--bind", "127.0.0.1", "--port", address[3], "--save", "")
    wait_until(lambda: run("redis-cli", *address, "ping").stdout == "PONG\n", "redis")
    weft = lab.start("-p", redis.pid, "-f", "setCommand", "-f", "processCommand")
    assert run("redis-benchmark", *address, "-t", "set", "-n", 5000, "-c", 4).returncode == 0
    trace = lab.finish(weft, signal.SIGINT)
    assert trace.reported("spans")["setCommand"] == 5000
    with skippable():
        nesting = trace.rows(NESTING)
        assert ("processCommand", "setCommand", 5000) in nesting
    assert run("redis-cli", *address, "ping").stdout == "PONG\n"


def test_probes_lists_functions_of_a_binary_and_a_process(lab):
    listing = run(WEFT, "probes", lab.build("throws.cc"), "shop::*").stdout
    assert re.fullmatch(
        r".*throws:\n +function +0x\w+ +cost=medium +shop::checkout\(int\)\n", listing
    )
    target = lab.spawn_ready(workload("burst"), "getppid", 1, "wait")
    assert "libc.so" in run(WEFT, "probes", "-p", target.pid, "malloc").stdout
    assert run(WEFT, "probes", "/etc/passwd").returncode == 1

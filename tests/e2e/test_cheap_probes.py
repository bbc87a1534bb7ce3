"""Probes that avoid the kernel's single step record the same calls as those that do not."""

import json
import platform
import re
import shutil
import signal
import subprocess

import pytest
from harness import WEFT, Trace, arg, by_name, run, weft
from judge import ROOT
from skips import skippable

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="entries move only on x86")

CET = "-fcf-protection"
CALLS = [*range(20)]
COMPILED = ["copies", "copies_to_its_stack", "may_copy"]
HANDWRITTEN = ["overwrites", "lowers", "loops", "computes", "shares"]
OWN_STRLEN = """__SIZE_TYPE__ strlen(const char *text)
    { const volatile char *end = text; while (*end) end++; return end - text; }"""


def probes(names, items=""):
    return [word for name in names for word in ("-f", name + items)]


def listed(*args):
    """The functions of the first file."""
    return json.loads(weft("probes", "--json", *args).stdout)["files"][0]["functions"]


def assert_every_call(trace, names, timed=True):
    events = trace.events("begin" if timed else "instant")
    for name in names:
        calls = [(event["arg1"], event["arg2"]) for event in events if event["name"] == name]
        assert calls == [(number, "text") for number in CALLS], name
    if timed:
        spans = by_name(trace.report()["spans"])
        assert [spans[name]["unfinished"] for name in names] == [0] * len(names)
        with skippable():
            right = f"""select name, count(*) from slice where category = 'function' and dur > 0
                and depth = 0 and {arg("ret")} = {arg("arg1")} + 1 group by 1"""
            assert dict(trace.rows(right)) == dict.fromkeys(names, len(CALLS))


def breakpoints(process, program, name):
    """Where the kernel has put them in a function, by the process's memory."""
    found = re.search(rf"(\w+) (\w+) T {name}\n", run("nm", "-S", program).stdout)
    start, size = int(found[1], 16), int(found[2], 16)
    with open(f"/proc/{process.pid}/maps") as maps, open(f"/proc/{process.pid}/mem", "rb") as live:
        live.seek(int(maps.read().split("-")[0], 16) + start)
        pairs = zip(live.read(size), program.read_bytes()[start : start + size], strict=True)
    return [at for at, (now, before) in enumerate(pairs) if now != before]


@pytest.mark.parametrize(
    ("options", "item"),
    [
        ([], "ret"),
        ([], "ret,uretprobe"),
        ([], "entry"),
        (["--min-duration", "1ns"], "ret"),
        (["--min-duration", "1ns", "--stacks"], "ret"),
    ],
)
def test_each_call_is_recorded_once_with_its_arguments(lab, options, item):
    names = COMPILED + HANDWRITTEN
    program = lab.build("prologues.c", CET)
    trace = lab.record(*options, *probes(names, f"@arg1,arg2:str,{item}"), "--", program)
    assert trace.stdout == "finished\n"
    assert_every_call(trace, names, timed=item != "entry")


@pytest.mark.parametrize("build", ["gcc -O0", "clang -O2", "gcc -O2 -static"])
def test_other_builds(lab, build):
    program, source = lab.folder / "prologues", ROOT / "tests/programs/probed/prologues.c"
    subprocess.check_call([*build.split(), CET, "-D_GNU_SOURCE", "-o", program, source])
    trace = lab.record(*probes(COMPILED, "@arg1,arg2:str,ret"), "--", program)
    assert_every_call(trace, COMPILED)


def test_a_call_that_faults_at_once_is_recorded(lab):
    trace = lab.record("-f", "loads@arg1", "--", lab.build("prologues.c", CET))
    assert [begin["arg1"] for begin in trace.begins("loads")] == CALLS


def test_a_running_process_has_its_breakpoints_where_the_listing_says(lab):
    program = lab.build("prologues.c", CET)
    target = lab.spawn_ready(program, "wait")
    names = COMPILED + HANDWRITTEN
    functions = by_name(listed("-p", target.pid, "*[sky]"))
    recorder = lab.start("-p", target.pid, *probes(names))
    distances = {n: functions[n]["entry_address"] - functions[n]["address"] for n in names}
    assert {name: breakpoints(target, program, name)[0] for name in names} == distances
    assert [name for name in HANDWRITTEN if distances[name]] == ["overwrites"]
    assert breakpoints(target, program, "copies") == [distances["copies"]] != [0]
    assert [functions[name]["cost"] for name in ("copies", "loops")] == ["low", "medium"]
    target.communicate()
    assert lab.finish(recorder).reported("spans") == dict.fromkeys(names, len(CALLS))


@pytest.mark.parametrize(
    ("other", "options", "parted", "places"),
    [("ret", [], "overwrites", [0, 8]), ("ret,uretprobe", ["--stacks"], "lowers", [0, 11])],
)
def test_two_recordings_may_probe_one_entry_at_two_places(lab, other, options, parted, places):
    """An argument that is overwritten, or a return probe, holds one recording's probe back."""
    names, program = ["overwrites", "lowers", "copies"], lab.build("prologues.c", CET)
    target = lab.spawn_ready(program, "wait")
    first = lab.start("-p", target.pid, *probes(names, f"@arg1,arg2:str,{other}"))
    first_path, lab.path = lab.path, lab.folder / "second.pftrace"
    second = lab.start("-p", target.pid, *options, *probes(names))
    assert breakpoints(target, program, parted)[:2] == places
    assert target.communicate()[0] == "finished\n"
    spans = lab.finish(second).report()["spans"]
    lab.finish(first)
    assert {s["name"]: (s["count"], s["unfinished"]) for s in spans} == dict.fromkeys(
        names, (len(CALLS), 0)
    )
    assert_every_call(Trace(first_path), names)


@pytest.mark.parametrize("offset", ["0x4", "0x8"])
def test_an_entry_does_not_pass_another_probe(lab, offset):
    place = f"overwrites+{offset}"
    trace = lab.record("-f", "overwrites", "-f", place, "--", lab.build("prologues.c", CET))
    events = [e["name"] for e in trace.events("begin", "instant") if "overwrites" in str(e["name"])]
    assert events == ["overwrites", place] * len(CALLS)


@pytest.mark.parametrize("items", ["", "@entry"])
def test_fragments_still_count_once(lab, items):
    trace = lab.record(*probes(["jumps", "calls"], items), "--", lab.build("clones.c", CET))
    assert trace.reported("spans") == {"calls": 40, "jumps": 30}


def test_exceptions_pass_through_a_moved_entry(lab):
    trace = lab.record("-f", "shop::checkout", "--", lab.build("throws.cc", CET))
    span = by_name(trace.report()["spans"])["shop::checkout"]
    assert trace.stdout == "caught 50\n" and (span["count"], span["unfinished"]) == (100, 50)


@pytest.mark.parametrize(
    "flags",
    [[], ["-fno-plt"], ["-no-pie", "-fno-pie"], [CET, "-Wl,-z,ibtplt,-z,now"]],
    ids=["plt", "got", "no-pie", "plt.sec"],
)
def test_a_return_probe_spans_only_harmless_imports(lab, flags):
    program = lab.build("imports.c", "-D_FORTIFY_SOURCE=2", "-fstack-protector-all", *flags)
    returns = {row["name"]: row.get("returns") for row in listed(program)}
    assert returns["measures"] == returns["fills"] == "uretprobe"
    assert returns["sorts"] == returns["measures_by_pointer"] == "instructions"
    probed = probes(["measures", "fills"])
    trace = lab.record(*probed, "--", program, "run", "far too long", status=128 + signal.SIGABRT)
    assert trace.stdout == "replaced\n" and "buffer overflow detected" in trace.stderr
    spans = trace.report()["spans"]
    assert {s["name"]: s["unfinished"] for s in spans} == {"measures": 0, "fills": 1}


def test_an_import_that_may_be_replaced_gets_no_return_probe(lab):
    library = lab.build(lab.write("own.c", OWN_STRLEN), "-shared", "-fPIC", name="libown.so")
    program, env = lab.build("imports.c"), {"LD_PRELOAD": str(library)}
    assert lab.record("-f", "measures", "--", program, env=env).stdout == "kept\n"
    target = lab.spawn_ready("env", f"LD_PRELOAD={library}", program, "wait")
    recorder = lab.start("-p", target.pid, "-f", "measures")
    assert target.communicate()[0] == "kept\n"
    assert lab.finish(recorder).reported("spans") == {"measures": 1}
    linked = lab.build("imports.c", "-Wl,--no-as-needed", library, name="linked")
    assert lab.record("-f", "measures", "--", linked).stdout == "kept\n"


def test_a_handler_on_another_stack_may_interrupt_an_import(lab):
    program = lab.build("other_stack.c")
    trace = lab.record("-f", "measures", "--", program)
    assert trace.stdout == "finished\n" and trace.reported("spans") == {"measures": 2}


def disassemble(path):
    """Each instruction's text by its address, and every address that one of them names."""
    text = run("objdump", "-d", "--no-show-raw-insn", path).stdout
    code = {int(at, 16): what for at, what in re.findall(r"^ +(\w+):\t(.*)", text, re.M)}
    return code, {int(at, 16) for at in re.findall(r" (\w+) <[^>\n]*>$", text, re.M)}


@pytest.mark.parametrize("library", ["libc.so.6", "libstdc++.so.6"])
def test_objdump_agrees_with_the_entries_in_a_real_library(lab, library):
    path = shutil.copy(run("gcc", f"-print-file-name={library}").stdout.strip(), lab.folder)
    code, named = disassemble(path)
    functions = json.loads(run(WEFT, "probes", "--json", path).stdout)["files"][0]["functions"]
    moved = [row for row in functions if row["cost"] and row["entry_address"] != row["address"]]
    assert len(moved) > 100
    for row in moved:
        start, site = row["address"], row["entry_address"]
        assert re.match(r"push +%r|(j\w+|call) +\w+ <|nop$", code[site]), row
        assert not named.intersection(range(start + 1, site + 1)), row
        for passed in (code[at] for at in range(start, site) if at in code):
            assert not re.match(r"j|call|ret|push|pop|syscall|i?div", passed), row
            assert re.search(r"\b(lea|nop[wl]?) ", passed) or not re.search(r"[(:]", passed), row
            assert row["returns"] != "uretprobe" or not passed.endswith(",%rsp"), row

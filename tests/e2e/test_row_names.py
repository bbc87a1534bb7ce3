"""Rows tell processes, threads and spans apart, and a flight dump says what triggered it."""

import re
import signal
import time

import pytest
from app_traces import event
from harness import WEFT, Trace, arg, by_name, go, wait_until, weft, workload
from postgres import make_cluster, start_postgres
from skips import skippable

OWN_MARKS = ("--marks", "targets")
SOURCES = ("parser.cpp", "lexer.cpp", "codegen.cpp")
BACKEND = "postgres: tester postgres [local]"
LONG_TITLE = "titled: a worker whose title is longer than its arguments were"


def labels(rows, name=None):
    return sorted(row["label"] for row in rows if name in (None, row["name"]))


def text_of(command, trace, *options):
    return weft(command, trace.path, "--top", 100, *options).stdout


def table(text, title):
    [found] = [block for block in text.split("\n\n") if block.startswith(title)]
    return found


def record_build(lab, include_count, *options):
    (lab.folder / "src").mkdir()
    for name in SOURCES:
        lab.write(f"src/{name}", f"#include <map>\nint {name[:-4]}() {{ return 1; }}\n")
    lab.write("src/config.h", "")
    flags = " ".join(f"-I/opt/a/long/path/of/headers/{i}" for i in range(include_count))
    objects = " ".join(f"src/{name[:-4]}.o" for name in SOURCES)
    lab.write(
        "Makefile",
        f"libapp.so: {objects}; g++ -shared -o $@ $^\n"
        f"%.o: %.cpp; g++ -fPIC -include src/config.h {flags} -MD -c $< -o $@\n",
    )
    return lab.record(*OWN_MARKS, *options, "--", "make", "-j3")


@pytest.mark.parametrize("include_count", [50, 170, 1000])
def test_compilers_are_told_apart_by_their_sources(lab, include_count):
    trace = record_build(lab, include_count)
    report, why = trace.report(), trace.why()
    compilers = sorted(f"cc1plus {name}" for name in SOURCES)
    assert labels(report["processes"], "cc1plus") == compilers
    assert labels(report["threads"], "cc1plus") == compilers
    assert labels(report["processes"], "as") == sorted(f"as {name[:-4]}.o" for name in SOURCES)
    assert "g++ libapp.so" in labels(report["processes"], "g++")
    assert by_name(report["commands"])["cc1plus"]["count"] == len(SOURCES)
    label_of = {row["pid"]: row["label"] for row in report["processes"]}
    assert all(row["label"] == label_of[row["pid"]] for row in why["processes"] + why["threads"])
    text = text_of("report", trace)
    for pid, label in label_of.items():
        if label in compilers:
            assert re.search(rf"^  {label} +{pid} ", table(text, "Processes"), re.M)
            assert re.search(rf"^  {label} +{pid} ", table(text, "Threads"), re.M)
    assert re.search(r"^  g\+\+ (\w+\.cpp) .* cc1plus \1 \d+, ", table(text, "Threads"), re.M)
    for shown in (text, text_of("why", trace)):
        assert re.search(r"cc1plus \w+\.cpp \d+", shown.split("\n\n")[0])
        assert not re.search(r"  cc1plus +\d{3,}\b(?! ms| us)", shown)


def test_without_command_lines_a_label_has_no_file(lab):
    trace = record_build(lab, 1, "--no-cmdline")
    assert set(labels(trace.report()["processes"], "cc1plus")) == {"cc1plus"}
    assert ".cpp" not in trace.dump()


@pytest.mark.parametrize(
    ("words", "label"),
    [
        ("python3 -u tools/job.py other.py", "python3 job.py"),
        ("python3 -m http.client", "python3 http.client"),
        ("java -cp lib.jar Main", "java"),
        ("rustc --crate-name serde src/lib.rs", "rustc serde"),
        ("clang -cc1 -main-file-name a.c -o a.o -x c src/a.c", "clang a.c"),
        ("gcc a.c b.c -o app", "gcc a.c and more"),
        ("ps -o pid", "ps"),
        ("find -name *.c", "find"),
        (f"cc {'é' * 60}.c", f"cc {'é' * 8}...{'é' * 19}.c"),
    ],
)
def test_a_label_has_the_file_that_a_program_works_on(lab, words, label):
    name, *arguments = words.split()
    (lab.folder / name).symlink_to("/bin/true")
    trace = lab.record(*OWN_MARKS, "--", f"./{name}", *arguments)
    assert labels(trace.report()["processes"]) == [label]


def check_backends(trace, least):
    report = trace.report()
    for rows in (report["processes"], report["threads"]):
        assert labels(rows, "postgres").count(BACKEND) >= least
    for shown in (text_of("report", trace), text_of("why", trace)):
        assert BACKEND in table(shown, "Processes") and BACKEND in table(shown, "Threads")
    why = trace.why()
    assert BACKEND in labels(why["processes"]) and BACKEND in labels(why["threads"])
    return report


def test_backends_of_a_server_that_is_the_command_have_their_titles(lab):
    programs, _ = make_cluster(lab)
    lab.write("query.sql", "select count(*) from generate_series(1, 10000);")
    script = f"""{programs}/postgres -D data -F -h '' -k {lab.folder} &
        until {programs}/pg_isready -h {lab.folder}; do sleep 0.1; done
        {programs}/pgbench -n -f query.sql -c 2 -T 2 -h {lab.folder} -U tester postgres
        kill -INT $!; wait"""
    trace = lab.record(*OWN_MARKS, "--user", "nobody", "--", "sh", "-c", script)
    report = check_backends(trace, 2)
    assert {"postgres", "postgres: checkpointer", "postgres: walwriter"} < set(
        labels(report["processes"], "postgres")
    )
    with skippable():
        assert trace.value("select count(*) from process where cmdline glob 'postgres: walw*'") == 1


def test_backends_that_start_after_attaching_have_their_titles(lab):
    server, psql = start_postgres(lab)
    lab.write("query.sql", "select count(*) from generate_series(1, 10000);")
    bench = [psql[0].with_name("pgbench"), "-n", "-f", "query.sql", "-c", 2, "-T", 2, *psql[2:]]
    trace = lab.record(*OWN_MARKS, "-p", server.pid, "--with-command", "--", *bench)
    server.send_signal(signal.SIGQUIT)
    server.wait()
    check_backends(trace, 2)
    assert re.search(r"postgres: checkpointer \d+", table(text_of("report", trace), "Still stuck"))


def record_titled(lab, way, attaches, *options):
    command = ["env", "-i", "SECRET=hunter2", f"OTHER={'y' * 99}", "./titled", way]
    (lab.folder / "titled").symlink_to(workload("titled"))
    if not attaches:
        return lab.record(*OWN_MARKS, *options, "--", *command, input="")
    process = lab.spawn_ready(*command)
    recorder = lab.start(*OWN_MARKS, *options, "-p", process.pid)
    process.stdin.close()
    return lab.finish(recorder)


@pytest.mark.parametrize("attaches", [False, True])
@pytest.mark.parametrize(
    ("way", "title"), [("padded", LONG_TITLE), ("unended", "x" * 17), ("overrun", "x" * 17)]
)
def test_a_title_never_has_any_of_the_environment(lab, way, title, attaches):
    trace = record_titled(lab, way, attaches)
    parent, child = trace.report()["processes"]
    assert (parent["label"], parent["cmdline"]) == ("titled", f"./titled {way}")
    assert (child["label"], child["cmdline"]) == (title, title)
    assert not any(
        "hunter2" in str(e.fields) for e in trace.events("process") if e.tid == child["pid"]
    )


@pytest.mark.parametrize("attaches", [False, True])
def test_without_command_lines_there_are_no_titles(lab, attaches):
    trace = record_titled(lab, "padded", attaches, "--no-cmdline")
    assert labels(trace.report()["processes"]) == ["titled", "titled"]
    assert "a worker" not in trace.dump()


def test_a_title_stays_text_in_a_terminal(lab):
    trace = record_titled(lab, "escapes", False)
    for shown in (text_of("report", trace), text_of("why", trace)):
        assert "a \\x1b[2Jb" in shown and "\x1b" not in shown


def test_a_thread_goes_by_its_last_name_everywhere(lab):
    trace = lab.record(*OWN_MARKS, "--", workload("late_names"))
    report = trace.report()
    main, worker = report["threads"]
    tid = worker["tid"]
    assert (worker["name"], worker["label"]) == ("named-late", "named-late")
    credits = main["woken_by"] + [c for w in report["waits"] for c in w["threads"] + w["ended_by"]]
    assert {c["name"] for c in credits if c["tid"] == tid} == {"named-late"}
    for kind in ("syscalls", "spans"):
        assert {row["thread"] for row in report["slowest"][kind] if row["tid"] == tid} == {
            "named-late"
        }
    assert [row["name"] for row in report["waits"] if row["kind"] == "join"] == ["named-late"]
    joins = f"select name from slice where category = 'wait' and {arg('kind')} = 'join'"
    with skippable():
        assert trace.rows(joins) == [("named-late",)]
    assert [(row["kind"], row["resource"]) for row in trace.why()["chain"]] == [
        ("join", "named-late")
    ]
    for shown in (text_of("report", trace), text_of("why", trace)):
        assert f"named-late {tid}" in shown and not re.search(rf"late_names +{tid}\b", shown)


def test_a_join_that_never_ends_has_the_threads_last_name(lab):
    recorder = lab.start(
        *OWN_MARKS, "-d", "1.5s", "--", "timeout", 3, workload("late_names"), "stay"
    )
    trace = lab.finish(recorder, status=124)
    [joiner] = [row for row in trace.report()["stuck"] if row["kind"] == "join"]
    assert (joiner["resource"], joiner["holder"]) == ("named-late", "named-late")
    [link] = trace.why("--tid", joiner["tid"])["chain"]
    assert (link["kind"], link["resource"]) == ("join", "named-late")


def record_queries(lab, *options):
    probe = "scan@rows=arg1:i32,table=arg2:str,ret:i32"
    return lab.record(*OWN_MARKS, *options, "-f", probe, "--", lab.build("queries.c"))


@pytest.mark.parametrize("options", [[], ["--min-duration", "50ms"], ["--rotate-time", "200ms"]])
def test_the_slowest_calls_show_their_arguments(lab, options):
    trace = record_queries(lab, *options)
    if lab.parts():
        trace = lab.merge(*(part.path for part in lab.parts()))
    first, second = trace.report()["slowest"]["spans"][:2]
    assert first["args"] == {"rows": 600, "table": "users", "ret": 601}
    assert first["args_text"] == 'rows=600 table="users" ret=601'
    assert second["args"]["table"] == "odd\x1b[2J"
    slowest = table(text_of("report", trace), "Slowest")
    assert re.search(rf"^  scan .*  {first['args_text']}$", slowest, re.M)
    assert 'table="odd\\x1b[2J"' in slowest
    answer = text_of("why", trace, "--span", "scan", "--slowest", 1)
    assert f"Its arguments: {first['args_text']}\n" in answer


def test_a_mark_shows_its_id_and_nothing_that_weft_added(lab):
    spans = by_name(lab.record(*OWN_MARKS, "--", workload("marked")).report()["slowest"]["spans"])
    assert (spans["reshard"]["args"], spans["reshard"]["args_text"]) == ({"id": 7}, "id=7")
    assert (spans["outer"]["args"], spans["outer"]["args_text"]) == ({}, "")


def test_imported_spans_show_their_arguments(lab):
    events = [
        event("B", "outer", 0, args={"n": -1, "share": 0.25}),
        event("X", "inner", 1, dur=5, args={"sql": "é" * 500}),
        event("E", "", 20, args={"ok": True}),
    ]
    trace = Trace(lab.write("app.json", events))
    outer, inner = trace.report()["slowest"]["spans"]
    assert outer["args"] == {"n": -1, "share": 0.25, "ok": "true"}
    assert inner["args"] == {"sql": "é" * 500}
    assert re.fullmatch(r'sql="é+\.\.\.', inner["args_text"])
    assert "Its arguments: n=-1 share=0.25 ok=true\n" in text_of("why", trace, "--span", "outer")


def test_a_plain_why_points_to_the_innermost_span_that_fills_its_answer(lab):
    trace = lab.record(*OWN_MARKS, "-f", "main", "-f", "scan", "--", lab.build("queries.c"), "one")
    assert trace.reported("spans") == {"main": 1, "scan": 1}
    assert "in one span; `--span scan --slowest 1` explains" in trace.why()["summary"]
    assert "--span" not in trace.why("--span", "main")["summary"]


def test_a_plain_why_points_to_no_short_span(lab):
    trace = lab.record(*OWN_MARKS, "--", workload("marked"))
    assert "outer" in trace.reported("spans") and "--span" not in trace.why()["summary"]


def check_trigger(trace, pattern):
    sentence = trace.report()["trigger"]
    assert re.fullmatch(rf"{pattern}, [\d.]+ [mun]?s from the start\.", sentence)
    assert sentence in text_of("report", trace).split("\n\n")[0]
    assert sentence in trace.why()["summary"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (
            ["--trigger", "clock_nanosleep=400ms"],
            r"sys_clock_nanosleep had lasted 400 ms in queries \d+",
        ),
        (
            ["--trigger", "scan=400ms", "-f", "./queries:scan"],
            r"scan had lasted 400 ms in queries \d+",
        ),
        (["--trigger", "load=400ms"], "load had lasted 400 ms"),
    ],
)
def test_a_dump_names_its_trigger(lab, options, cause):
    script = f"{WEFT} mark begin load; {lab.build('queries.c')}; {WEFT} mark end load; echo ready; read x"
    recorder = lab.start(*OWN_MARKS, "--flight", "1s", *options, "--", "sh", "-c", script)
    wait_until(lab.parts, "the dump")
    time.sleep(0.5)  # so that the last dump no longer holds all of the first
    recorder.stdin.write("\n")
    lab.finish(recorder)
    fired, last = lab.parts()
    check_trigger(fired, f"This flight dump was written because {cause}")
    check_trigger(last, "This flight dump was written because the recording ended")
    merged = lab.merge(last.path, fired.path)
    check_trigger(merged, f"The first of these 2 flight dumps was written because {cause}")
    [mark] = [e for e in fired.events("instant") if e["name"] == "flight dump"]
    begins = [e.ts for e in fired.events("begin") if e["name"] == cause.split()[0]]
    assert any(abs(mark.ts - ts - 400e6) < 1000 for ts in begins)
    with skippable():
        assert fired.value("select count(*) from slice where name = 'flight dump'") == 1


def test_a_dump_that_was_asked_for_says_so(lab):
    burst = lab.spawn_ready(workload("burst"), "getppid", 1, "wait")
    recorder = lab.start(*OWN_MARKS, "--flight", "1s", "-p", burst.pid)
    go(burst)
    recorder.send_signal(signal.SIGUSR1)
    wait_until(lab.parts, "the dump")
    lab.finish(recorder, signal.SIGINT)
    check_trigger(lab.parts()[0], "This flight dump was written because SIGUSR1 asked for it")


def test_any_other_trace_has_no_trigger(lab):
    trace = lab.record(*OWN_MARKS, "--", WEFT, "mark", "instant", "flight dump")
    assert [e["name"] for e in trace.events("instant")] == ["flight dump"]
    assert trace.report()["trigger"] is None

"""The pages' figures, against the JSON and the text of the same trace."""

import re

import judge
import pytest
from app_traces import event
from harness import WEFT, Trace, by_name, run, thread_states, wait_until, workload
from hosts import record_hosts
from pages import (
    HOSTILE,
    NOTHING,
    SIZE_UNITS,
    counted,
    record_phases,
    spelt,
    write_page,
)
from reader import Reader, find

MIB = 1 << 20
SPARK_LOG = judge.ROOT / "tests/fixtures/spark-events.jsonl"


@pytest.fixture(scope="module")
def one_reader(shared_lab):
    return Reader(shared_lab)


@pytest.fixture
def reader(one_reader):
    yield one_reader
    one_reader.check_quiet()


def so_far(row):
    return spelt(row["duration_ns"]) + ("+ (unfinished)" if row["unfinished"] else "")


def usage(row):
    sizes = {"memory": "memory_used", "disk read": "disk_read", "written": "disk_write"}
    cells = {title: spelt(row[f"{key}_bytes"], SIZE_UNITS) for title, key in sizes.items()}
    cells["net in"] = spelt(sum(net["rx_bytes"] for net in row["net"].values()), SIZE_UNITS)
    cells["CPU"] = f"{row['cpu_percent']:.0f}%"
    cells["faults"] = counted(row["minor_faults"])
    if not row["has_metrics"]:
        cells = dict.fromkeys(cells, "unknown")
    return cells | {"duration": so_far(row)}


def split(row):
    total = sum(row["time_ns"].values())
    shares = {part: 100 * ns / max(total, 1) for part, ns in row["time_ns"].items()}
    return {part: f"{share:.0f}%" if share >= 0.5 else NOTHING for part, share in shares.items()}


def durations(row):
    cells = {key: spelt(row[f"{key}_ns"]) for key in ("total", "p50", "p99", "max")}
    cells["total"] += "+" if row["unfinished"] and row["total_ns"] else ""
    return cells | {key: counted(row[key]) for key in ("count", "unfinished")}


def expected_tables(report):
    def named(rows, cells):
        return [{"name": row["name"]} | cells(row) for row in rows]

    def task(row, key):
        return {key: str(row[key]), "wall": spelt(row["wall_ns"])} | split(row)

    return {
        "Phases": [usage(row) for row in report["phases"]],
        "Hosts": named(report["hosts"], usage) if len(report["hosts"]) > 1 else [],
        "Spans": named(report["spans"], durations),
        "Syscalls": named(report["syscalls"], durations),
        "Threads": [task(row, "tid") for row in report["threads"]],
        "Processes": [task(row, "pid") for row in report["processes"]],
        "Waits": [
            {"for": row["name"], "count": counted(row["count"]), "total": spelt(row["total_ns"])}
            for row in report["waits"]
        ],
        "Files": named(report.get("files", []), lambda row: {"reads": counted(row["reads"])}),
        "Hottest functions": [
            {"own": spelt(row["own_ns"]), "with callees": spelt(row["total_ns"])}
            for row in report["functions"]
            if row["own_ns"] or (row["total_ns"] and row["users_code"])
        ],
        "Slowest of each kind": [
            {"took": so_far(row)} for rows in report["slowest"].values() for row in rows
        ],
    }


def check_page(lab, reader, trace):
    """Gives the JSON and the text. A column may be left out only if it has nothing to say."""
    page, text = write_page(lab, "report", trace.path)
    report = trace.report()
    reader.open(page)
    for title, expected in expected_tables(report).items():
        shown = reader.table(title) or []
        assert len(shown) == len(expected), title
        if not shown:
            continue
        columns = [column for column in expected[0] if column in shown[0]]
        left_out = {row[column] for row in expected for column in row if column not in columns}
        assert left_out <= {NOTHING, "unknown"} or "cannot be split" in text, title
        cells = [
            sorted([row[column] for column in columns] for row in rows)
            for rows in (shown, expected)
        ]
        assert cells[0] == cells[1], title
    assert reader.texts(".warning") == report["warnings"]
    for lines in reader.texts(".answer"):
        assert set(lines.splitlines()) <= set(text.splitlines())
    assert not re.search(r"\b(NaN|undefined|null|Infinity)\b", reader.text("main"))
    return report, text


def test_a_recording(lab, reader):
    report, text = check_page(lab, reader, record_phases(lab))
    [path, *_], phases = report["paths"], by_name(report["phases"])
    cause = path["causes"][0]
    assert reader.text("h1").startswith(f"sh took {spelt(path['total_ns'])}: {cause['thread']}")
    assert spelt(cause["path_ns"]) in reader.text("h1")
    assert f"Linux {report['kernel']}" in reader.text(".facts")
    assert HOSTILE in phases and reader.ask("document.images.length") == 0
    for row in reader.table("The most on each phase's critical path"):
        assert f"{row['phase']} took {row['took']}: {row['the most']}\n" in text
    titles = [legend.split(" peak")[0] for legend in reader.texts(".legend")]
    for chart in ("CPU", "Memory", "Disk throughput", "Disk utilisation", "Network", "Page faults"):
        assert any(title.startswith(chart) for title in titles)
    reader.select(find("#timeline select"), "pages")
    peak = re.search(r"used peak ([\d.]+) (.iB)", reader.texts(".legend")[1])
    used = phases["pages"]["memory_used_bytes"]
    assert float(peak[1]) * SIZE_UNITS[peak[2]] == pytest.approx(used, rel=0.1)


def test_several_hosts(lab, reader):
    script = f"{WEFT} mark begin step; sleep $0; {WEFT} mark end step"
    traces = record_hosts(lab, [["sh", "-c", script, nap] for nap in (0.05, 0.4)])
    report, _ = check_page(lab, reader, lab.merge(*traces))
    [step] = reader.table("Phases over all hosts")
    assert step["slowest host"] == "node1"
    assert step["fastest"] == spelt(report["phase_totals"][0]["fastest_ns"])
    assert [row["host"] for row in reader.table("Phases")] == [p["host"] for p in report["phases"]]
    assert reader.ask(f"{find('.phase')}.ariaLabel").startswith(
        f"step on node1: {step['duration']}"
    )


def test_a_spark_log_has_no_figures_of_a_node(lab, reader):
    report, text = check_page(lab, reader, Trace(SPARK_LOG))
    assert list(reader.table("Phases")[0]) == ["duration", "name"]
    assert f"\n{reader.text('h1')}\n" in text
    assert not re.search(r"Linux|CPUs|\b0(\.0)?%", reader.text("main"))
    assert "not measured" in reader.text("#timeline") and not reader.texts(".chart")
    assert {"query 0: write", "query 1: aggregate"} <= set(reader.texts(".lane:first-child .phase"))
    assert "stage 2: collect at job.py:6" in reader.texts(".lane:last-child .phase")
    assert set(reader.texts(".phase")) == {phase["name"] for phase in report["phases"]}


def test_a_torn_trace_shows_what_is_unfinished(lab, reader):
    script = f"{WEFT} mark begin load; sleep 2.2; {WEFT} mark end load"
    whole = lab.record("--marks", "targets", "--", "sh", "-c", script).path.read_bytes()
    torn = Trace(lab.write("torn.pftrace", whole[:-40]))
    report, _ = check_page(lab, reader, torn)
    assert report["phases"][0]["unfinished"] and not report["complete"] and report["warnings"]
    assert reader.text("h1").startswith("sh took at least ")
    assert reader.texts(".phase.unfinished") == ["load (unfinished)"]
    reader.open(write_page(lab, "why", torn.path, "--phase", "load")[0])
    assert reader.text("h1").startswith("load took at least ")
    assert "+ (unfinished)" in reader.text("#critical-path h3")


def test_figures_are_rounded_as_in_the_text(lab, reader):
    micros = {"long": 4_324_000_000, "half": 1_125_000, "other half": 100_500, "edge": 99_960}
    spans = [event("X", name, 0, dur=us, tid=us % 97) for name, us in micros.items()]
    trace = lab.merge(lab.write("spans.json", [*spans, event("B", "open", 4_000_000_000)]))
    _, text = check_page(lab, reader, trace)
    rows = by_name(reader.table("Spans"))
    assert [rows[name]["total"] for name in micros] == ["4324 s", "1.12 s", "100 ms", "100 ms"]
    assert all(re.search(rf"\n  {name} +1 +- +{rows[name]['total']} ", text) for name in micros)
    assert (rows["open"]["unfinished"], rows["open"]["total"]) == ("1", "324 s+")


def test_a_gap_in_the_charts_is_unknown(lab, reader):
    first = lab.convert(lab.record("--interval", "10ms", "--", "sleep", "0.05").path)
    lab.record("--", "sleep", "0.5")
    second = lab.record("--interval", "10ms", "--", "sleep", "0.05")
    reader.open(write_page(lab, "report", lab.merge(first.path, second.path).path)[0])
    reader.hover(find(".chart"))
    assert set(reader.texts(".figure")) == {"unknown"}
    reader.drag(find(".chart"), 0.45, 0.6)
    assert set(reader.texts(".figure")) == {"unknown"}


def test_a_trace_with_almost_nothing_in_it(lab, reader):
    trace = lab.record("--sched", "none", "--syscalls", "none", "--", "true")
    assert "cannot be split" in check_page(lab, reader, trace)[1]
    assert "cannot be split" in reader.text("main")
    assert [row["name"] for row in reader.table("Phases")] == ["(whole recording)"]


def test_both_pages_count_retimed_events(lab, reader):
    trace = lab.record("--", "true").path
    for command in (["report", trace], ["compare", trace, "--vs", trace]):
        page, _ = write_page(lab, *command)
        page.write_text(re.sub(r'"retimed": ?\d+', '"retimed":1200', page.read_text()))
        notes = reader.open(page).texts("main > .note")
        assert notes == ["Events given a later time, for arriving late: 1,200."]


def test_without_a_command_the_verdict_is_about_the_busiest_thread(lab, reader):
    target = lab.spawn("sh", "-c", "while :; do :; done")
    _, text = check_page(lab, reader, lab.record("-p", target.pid, "-d", "100ms"))
    assert reader.text("h1").startswith(f"The busiest, sh {target.pid}, spent")
    assert reader.text("h1") in text.replace("\n", " ")


def test_a_deadlock_is_the_verdict(lab, reader):
    target = lab.spawn_ready(workload("mutex_ring"))
    target.stdin.write("\n")
    target.stdin.flush()
    ring = target.stdout.readline().split()
    wait_until(lambda: set(thread_states(target.pid)) == {"S"}, "the deadlock")
    check_page(lab, reader, lab.record("-p", target.pid, "-d", "300ms"))
    assert reader.text("h1") == "Deadlock of 3 threads."
    holders = {row["held by"].rpartition(" ")[2] for row in reader.table("Still stuck at the end")}
    assert holders >= set(ring)


def test_a_dump_says_what_triggered_it(lab, reader):
    lab.record("--flight", "1s", "--trigger", "clock_nanosleep=50ms", "--", "sleep", "0.2")
    report, _ = check_page(lab, reader, lab.parts()[0])
    assert "clock_nanosleep" in report["trigger"] and report["trigger"] in reader.text(".facts")


def test_ten_million_events_make_a_small_page(lab, reader):
    words = ["--stacks", "--buffer-size", "256M", "--", workload("burst"), "getppid", 5_000_000]
    page = lab.folder / "page.html"
    assert run(WEFT, "report", lab.record(*words).path, "--html", page).returncode == 0
    assert page.stat().st_size < 2 * MIB
    assert by_name(reader.open(page).table("Syscalls"))["getppid"]["count"] == "5,000,000"


def test_rows_give_way_when_their_text_is_long(lab, reader):
    """In the page's data each of these characters takes six bytes."""
    script = 'for n in $(seq 600); do /bin/true "$0"; done'
    trace = lab.record("--syscalls", "none", "--", "sh", "-c", script, "<" * 1000)
    for command in ("why", "report"):
        page, _ = write_page(lab, command, trace.path)
        assert page.stat().st_size < 2 * MIB
        assert len(reader.open(page).table("Processes")) == 250
    assert "Processes 250 of 602; --json has the other 352" in reader.texts("h3")

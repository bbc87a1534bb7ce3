"""Every control of the pages, in headless Chromium: by mouse and by keyboard, wide and narrow."""

import json
import re
from collections import Counter
from itertools import pairwise

import pytest
from harness import by_name
from pages import HOSTILE, LONG_NAME, record_phases, spelt, times_in, write_page
from pytest import approx
from reader import SHIFT, Reader, find

WIDE, NARROW = 1400, 800
CHART = find(".chart")
FLAME = find(".flame")
STRIP = find(".phases")


@pytest.fixture(scope="module")
def trace(shared_lab):
    return record_phases(shared_lab)


@pytest.fixture(scope="module")
def report(trace):
    return trace.report()


@pytest.fixture(scope="module")
def report_page(shared_lab, trace):
    return write_page(shared_lab, "report", trace.path)[0]


@pytest.fixture(scope="module")
def comparison_page(shared_lab, trace):
    shared_lab.path = shared_lab.folder / "slower.pftrace"
    slower = record_phases(shared_lab, nap_ms=2000).path
    return write_page(shared_lab, "compare", trace.path, trace.path, "--vs", slower, slower)


@pytest.fixture(scope="module")
def one_reader(shared_lab):
    return Reader(shared_lab)


@pytest.fixture(params=["mouse-wide", "mouse-narrow", "keys-wide", "keys-narrow"])
def reader(request, one_reader):
    one_reader.by_keys = request.param.startswith("keys")
    one_reader.resize(WIDE if request.param.endswith("wide") else NARROW)
    yield one_reader
    one_reader.check_quiet()


def go_to(reader, title):
    reader.choose(find("nav a", title))


def test_the_links_lead_from_the_verdict_to_the_sums(reader, report_page):
    links = reader.open(report_page).texts("nav a")
    assert links[:6] == ["Verdict", "Critical path", "Waits", "Functions", "Phases", "Timeline"]
    assert reader.ask("document.title") == "weft report"
    assert reader.edges(find(".answer"))["bottom"] < 600
    tops = []
    for title in links:
        go_to(reader, title)
        top = reader.edges(find(":target"))["top"]
        assert reader.edges(find("nav"))["bottom"] <= top < 800
        tops.append(top + reader.ask("scrollY"))
    assert tops == sorted(set(tops))


def test_tables_sort_by_figure(reader, report_page, report):
    reader.open(report_page)
    go_to(reader, "Threads")
    heading = "table[aria-label=Threads] th button"
    waits = sorted((row["woken_by"] or [{"wait_ns": 0}])[0]["wait_ns"] for row in report["threads"])
    by_tid = {str(row["tid"]): row["woken_by"] for row in report["threads"]}
    for expected in (waits[::-1], waits):
        reader.choose(find(heading, "kept waiting by"))
        shown = [by_tid[row["tid"]] for row in reader.table("Threads")]
        assert [credits[0]["wait_ns"] if credits else 0 for credits in shown] == expected
    reader.choose(find(heading, "thread"), key=" ")
    names = [row["thread"].split()[0] for row in reader.table("Threads")]
    assert names == sorted(names)


def test_a_long_command_line_can_be_read_whole(reader, report_page, report):
    whole = by_name(report["processes"])["sh"]["cmdline"]
    reader.open(report_page)
    go_to(reader, "Threads")
    assert whole not in [row["command line"] for row in reader.table("Processes")]
    reader.choose(find("#threads input[type=checkbox]"), key=" ")
    assert whole in [row["command line"] for row in reader.table("Processes")]


def test_names_wrap_and_stay_in_view(reader, report_page):
    reader.open(report_page)
    assert reader.ask("document.documentElement.scrollWidth <= innerWidth")
    assert reader.ask("document.querySelectorAll('[title]').length") == 0
    name = reader.edges(find("table[aria-label=Phases] td", LONG_NAME))
    assert name["height"] > 40 and name["width"] < reader.ask("innerWidth") / 2
    box, cell = find(".scroll[aria-label=Processes]"), find("table[aria-label=Processes] td")
    left = reader.edges(cell)["left"]
    go_to(reader, "Threads")
    if reader.by_keys:
        reader.tab_to(find("table[aria-label=Processes] th button", "command line"))
    else:
        reader.scroll_sideways(box)
    if reader.ask("innerWidth") == NARROW:
        assert reader.ask(f"{box}.scrollLeft") > 0
    assert reader.edges(cell)["left"] == approx(left, abs=1)


def shown_range(reader):
    """In nanoseconds. Every chart's own axis must agree."""
    reader.mouse("mouseMoved", 0, 0)
    begin, end = times_in(reader.text(".range"))
    axes = reader.ask("""[...document.querySelectorAll('.chart')].map(chart =>
        [...chart.querySelectorAll('.dygraph-axis-label-x')].map(label => label.textContent))""")
    ticks = times_in(" ".join(axes[0]))
    assert axes == [axes[0]] * len(axes) and len(ticks) >= 2
    assert begin - 1000 <= ticks[0] and ticks[-1] <= end + 1000
    return begin, end


def range_of(report, name):
    phase = by_name(report["phases"])[name]
    begin = phase["start_ns"] - report["start_ns"]
    return approx((begin, begin + phase["duration_ns"]), abs=1000)


def test_charts_zoom_together(reader, report_page):
    reader.open(report_page)
    go_to(reader, "Timeline")
    assert len(reader.texts(".chart")) >= 7
    whole = shown_range(reader)
    middles = reader.ask(f"""[...{CHART}.querySelectorAll('.dygraph-axis-label-x')].map(
        label => label.getBoundingClientRect()).map(box => box.x + box.width / 2)""")
    gaps = [right - left for left, right in pairwise(middles)]
    assert max(gaps) - min(gaps) < 2
    quarter = whole[1] / 4
    steps = [("Zoom in", 1, 3), ("Later", 2, 4), ("Earlier", 1, 3), ("Zoom out", 0, 4)]
    for title, begin, end in [*steps, ("Zoom in", 1, 3), ("Show all", 0, 4)]:
        reader.choose(find("#timeline button", title))
        assert shown_range(reader) == approx((begin * quarter, end * quarter), abs=2000)
    if reader.by_keys:
        reader.tab_to(CHART)
        reader.press("+", "+", "-")
        reader.press("ArrowRight", modifiers=SHIFT)
        assert shown_range(reader) == approx((2 * quarter, 4 * quarter), abs=2000)
        reader.press("Escape")
    else:
        reader.drag(CHART, 0.6, 0.8)
        assert shown_range(reader) == approx((0.6 * whole[1], 0.8 * whole[1]), abs=quarter / 4)
        reader.click(CHART, times=2)
    assert shown_range(reader) == whole


def test_a_chart_gives_its_values(reader, report_page):
    reader.open(report_page)
    go_to(reader, "Timeline")
    assert re.match(r"CPU user peak [\d.]+%", reader.text(".legend"))
    if reader.by_keys:
        reader.tab_to(CHART)
        reader.press(*["ArrowRight"] * 30, "ArrowLeft")
    else:
        reader.hover(CHART)
    step = round(times_in(reader.text(".range"))[0] / reader.ask("data.step_ns"))
    user = reader.ask("data.charts[0].lines[0].values")[step]
    assert step > 0 and reader.text(".legend").startswith(f"CPU user {user:.1f}%")
    assert not any("peak" in text for text in reader.texts(".legend"))


def test_choosing_a_phase_zooms_to_it(reader, report_page, report):
    reader.open(report_page)
    outer, inner = reader.ask(
        f"[...{STRIP}.children].map(lane => [...lane.children].map(box => box.textContent))"
    )
    assert outer == ["<script>", HOSTILE, LONG_NAME]
    assert inner == ["network", "disk", "pages", "rest"]
    go_to(reader, "Phases")
    reader.choose(find("#phases .link", HOSTILE))
    assert shown_range(reader) == range_of(report, HOSTILE)
    assert 0 < reader.edges(CHART)["top"] < 500
    reader.select(find("#timeline select"), "<script>")
    assert shown_range(reader) == range_of(report, "<script>")
    reader.choose_box(STRIP, find(".phase", "disk"))
    assert shown_range(reader) == range_of(report, "disk")
    assert reader.ask(f"{find('#timeline select')}.selectedOptions[0].textContent") == "disk"
    reader.walk_to(STRIP, find(".phase", "disk"))
    took = spelt(by_name(report["phases"])["disk"]["duration_ns"])
    assert reader.text(".phases + .readout").startswith(f"disk: {took}, from")
    reader.press("Escape")
    assert shown_range(reader)[0] == 0


def flame_box(name):
    return find(".flame div", name)


def flame_figures(reader, name):
    return reader.ask(f"{flame_box(name)}.getAttribute('aria-label')").removeprefix(f"{name}: ")


def is_full_width(reader, name):
    return reader.edges(flame_box(name))["width"] == approx(reader.edges(FLAME)["width"], abs=1)


def share_text(ns, whole_ns):
    return f"{spelt(ns)}, {100 * ns / whole_ns:.1f}%"


def test_a_flame_graph_zooms(reader, report_page, report):
    reader.open(report_page)
    assert {"heavy", "spin", "doze"} <= set(reader.texts(".flame div"))
    go_to(reader, "Functions")
    heavy = by_name(report["functions"])["heavy"]["total_ns"]
    reader.walk_to(FLAME, flame_box("heavy"))
    assert (
        reader.text(".flame-graph .readout") == f"heavy: {share_text(heavy, report['sampled_ns'])}"
    )
    for zoom_out in (
        lambda: reader.press("Escape"),
        lambda: reader.choose(find(".flame-graph button", "Show all")),
        lambda: reader.choose_box(FLAME, flame_box("all")),
    ):
        reader.choose_box(FLAME, flame_box("heavy"))
        assert is_full_width(reader, "heavy") and "light" not in reader.texts(".flame div")
        zoom_out()
        assert not is_full_width(reader, "heavy") and "light" in reader.texts(".flame div")


def test_a_flame_graph_is_searched_and_inverted(reader, report_page, report):
    functions = by_name(report["functions"])
    reader.open(report_page)
    go_to(reader, "Functions")
    reader.choose(find("input[type=search]"), key=None)
    reader.press(*"HEAVY")
    matched = f"Matched: {share_text(functions['heavy']['total_ns'], report['sampled_ns'])}."
    assert reader.text(".matches") == matched and reader.texts(".match") == ["heavy"]
    reader.choose(find(".flame-graph input[type=checkbox]"), key=" ")
    assert reader.text(".matches") == matched
    assert flame_figures(reader, "spin").startswith(spelt(functions["spin"]["self_ns"]))
    rows = [reader.ask(f"{flame_box(name)}.offsetTop") for name in ("all", "spin", "heavy")]
    assert rows == [0, 18, 36]
    reader.choose(find("input[type=search]"), key=None)
    reader.press(*".*")
    assert reader.text(".matches") == "No match."


def test_a_flame_graph_of_one_phase_or_process(reader, report_page, report):
    def chooser(place):
        return f"document.querySelectorAll('.flame-graph select')[{place}]"

    def check(ns):
        assert reader.text(".matches").startswith(f"Matched: {spelt(ns)},")

    phases = {name: row["functions"] for name, row in by_name(report["phase_totals"]).items()}
    first, second = sorted(row["pid"] for row in report["processes"] if row["name"] == "profile")
    reader.open(report_page)
    go_to(reader, "Functions")
    reader.choose(find("input[type=search]"), key=None)
    reader.press(*"heavy")
    heavy = {name: by_name(phases[name])["heavy"]["total_ns"] for name in (HOSTILE, LONG_NAME)}
    titles = reader.ask(f"[...{chooser(1)}.options].map(option => option.textContent)")
    of_pid = {title.split()[-1]: title for title in titles}
    reader.select(chooser(1), "every profile")
    check(sum(heavy.values()))
    assert is_full_width(reader, "profile")
    reader.select(chooser(1), of_pid[str(second)])
    check(heavy[LONG_NAME])
    reader.select(chooser(0), HOSTILE)
    check(heavy[HOSTILE])
    reader.select(chooser(1), of_pid[str(first)])
    check(heavy[HOSTILE])
    reader.select(chooser(0), "disk")
    assert reader.text(".matches") == "No match."


def test_frames_that_are_left_out_give_their_time_to_no_function(lab, one_reader):
    script = "sum(eval(compile('sum(range(9000))', f'f{n}', 'eval')) for n in range(3000))"
    trace = lab.record("--stacks", "--frequency", 10000, "--", "/usr/bin/python3", "-c", script)
    own, functions = Counter(), trace.report()["functions"]
    for function in functions:
        own[function["name"]] += function["self_ns"]
    one_reader.by_keys = False
    reader = one_reader.open(write_page(lab, "report", trace.path)[0])
    reader.choose(find(".flame-graph input[type=checkbox]"))
    innermost = reader.ask(f"""Object.fromEntries([...{FLAME}.children].filter(
        box => box.offsetTop === 18).map(box => [box.textContent, box.ariaLabel]))""")
    assert f" of {len(functions):,} functions; --json" in reader.text("#functions .note")
    narrow = innermost.pop("(too narrow to keep)")
    for name, said in innermost.items():
        assert times_in(said)[-1] <= own[name.split(" (")[0]] * 1.01
    reader.choose(find("input[type=search]"))
    reader.press(*"narrow")
    assert reader.text(".matches") == f"No match. Too narrow to search: {narrow.split(': ')[1]}."


def test_the_comparison(reader, comparison_page):
    page, text = comparison_page
    reader.open(page)
    assert reader.ask("document.title") == "weft comparison"
    assert reader.ask("document.documentElement.scrollWidth <= innerWidth")
    assert reader.text("h1") == re.search(r"^(?!WARNING).+", text, re.MULTILINE)[0]
    assert re.match(
        re.escape(HOSTILE) + r" is [\d.]+% slower, mostly from time spent [^.]+\. "
        r"Its critical path has [\d.]+ s more of profile sleeping",
        reader.text("h1"),
    )
    slower = {row["name"] for row in reader.table("Phases") if row["verdict"] == "slower"}
    assert HOSTILE in slower
    assert set(reader.texts("table[aria-label=Phases] tr.slower td:first-child")) == slower
    colour = "getComputedStyle({}).backgroundColor"
    assert reader.ask(colour.format(find("tr.slower"))) != reader.ask(
        colour.format("document.body")
    )

    go_to(reader, "Phases")
    reader.choose(find("table[aria-label=Phases] th button", "change"))
    changes = [float(row["change"].rstrip("%")) for row in reader.table("Phases")]
    assert changes == sorted(changes, reverse=True)
    reader.choose(find("input[type=search]"), key=None)
    reader.press(*"heavy")
    assert reader.text(".matches").startswith(f"Matched: {flame_figures(reader, 'heavy')}.")
    reader.choose_box(FLAME, flame_box("heavy"))
    assert is_full_width(reader, "heavy")


def test_the_page_of_why(reader, shared_lab, trace):
    page, text = write_page(shared_lab, "why", trace.path, "--phase", LONG_NAME)
    answer = trace.why("--phase", LONG_NAME)
    reader.open(page)
    assert text.startswith(f"{reader.text('h1')}\n{reader.text('.answer')}")
    assert reader.ask("document.documentElement.scrollWidth <= innerWidth")
    go_to(reader, "Critical path")
    nap = max(answer["subjects"][0]["path"], key=lambda s: (s["part"] == "sleep", s["duration_ns"]))
    said = f"profile {nap['tid']}: sleeping {spelt(nap['duration_ns'])}"
    reader.walk_to(find(".waterfall"), find(f".lane span[aria-label^={json.dumps(said)}]"))
    assert reader.text(".readout").startswith(said)
    shown = Counter(row["on the path"] for row in reader.table("Threads"))
    assert shown == Counter(spelt(row["path_ns"]) for row in answer["threads"])


def test_a_builds_parallelism_zooms(reader, lab):
    lab.write("Makefile", "all: a b\n\t@sleep 0.1\na b:\n\t@sleep 0.1\n")
    page, _ = write_page(lab, "why", lab.record("--", "make", "-j2").path)
    reader.open(page)
    go_to(reader, "Build")
    assert "commands peak 2.0" in reader.text(".legend")
    begin, end = shown_range(reader)
    reader.choose(find("#build button", "Zoom in"))
    assert shown_range(reader)[0] == approx(begin + (end - begin) / 4, abs=2000)

"""Functions in the answers of real runs. The arithmetic is in tests/unit/test_profile.c."""

import json
import re
import sys
from itertools import groupby

import browser
import judge
import pytest
from harness import WEFT, by_name, run, wait_until, weft

MS = 1_000_000

LOADER = """import multiprocessing, queue, threading, time

def decode():
    end = time.thread_time() + 0.3
    while time.thread_time() < end:
        sum(n for n in range(20000))

def fetch():
    time.sleep(0.4)

def work(results):
    threading.Thread(target=queue.Queue().get, daemon=True).start()
    decode()
    fetch()
    results.put(1)

context = multiprocessing.get_context("fork")
results = context.Queue()
context.Process(target=work, args=(results,)).start()
results.get()
"""


def rows_of(text, title):
    return [line.split() for line in text.split(f"\n{title}")[1].split("\n\n")[0].splitlines()[2:]]


def on_page(lab, page, script):
    tab = browser.Tab(lab, page.as_uri())
    wait_until(lambda: tab.evaluate("document.querySelector('td') !== null"), "the page")
    return tab.evaluate(script)


def test_functions_by_phase(lab):
    program = lab.build("profile.c")
    steps = [
        f"{WEFT} mark begin {name}; {program} {times}; {WEFT} mark end {name}"
        for name, times in [("hot", "200 1"), ("cold", "1 200")]
    ]
    trace = lab.record("--stacks", "--", "sh", "-ec", "; ".join(steps))
    report = trace.report()
    assert sum(row["self_ns"] for row in report["functions"]) == report["sampled_ns"]
    assert sum(row["own_ns"] for row in report["functions"]) == report["sampled_ns"]
    for phases in (report["phases"], report["phase_totals"]):
        hot, cold = (by_name(phase["functions"]) for phase in phases)
        assert hot["spin"]["own_ns"] > 120 * MS and cold["doze"]["own_blocked_ns"] > 195 * MS
    assert by_name(trace.report("--phase", "cold")["functions"])["doze"] == cold["doze"]
    text = weft("report", trace.path).stdout
    assert re.search(r"running .* in spin$", text, re.MULTILINE)
    assert rows_of(text, "Hottest functions")[0][0] == "spin"
    assert rows_of(text, "Where threads blocked")[0][0] == "doze"
    by_phase = [row[:3] for row in rows_of(text, "The phases' main functions")]
    assert ["hot", "running", "spin"] in by_phase and ["cold", "blocked", "doze"] in by_phase


def test_a_python_workers_own_functions_are_named(lab):
    trace = lab.record("--stacks", "--", sys.executable, lab.write("loader.py", LOADER))
    page = lab.folder / "report.html"
    text = weft("report", trace.path, "--html", page).stdout
    opening = text.split("\nAll threads")[0]
    assert "in decode (loader.py:6)" in opening and "in fetch (loader.py:9)" in opening
    assert rows_of(text, "Hottest functions")[0][:2] == ["decode", "loader.py:6"]
    blocked = [row[:2] for row in rows_of(text, "Where threads blocked")]
    assert blocked[:2] == [["<module>", "loader.py:20"], ["fetch", "loader.py:9"]]
    cells = on_page(lab, page, "[...document.querySelectorAll('td')].map(td => td.textContent)")
    assert {"loader.py:6", "loader.py:9"} <= set(cells)
    folded = lab.convert(trace.path, name="a.folded").path.read_text()
    assert re.search(r";work \(loader.py:13\);.*decode \(loader.py:6\)", folded)


def test_why_shows_where_the_waker_was(lab):
    source = (judge.ROOT / "tests/programs/probed/handoff.c").read_text()
    line = source[: source.index("the waker's line")].count("\n") + 1
    trace = lab.record("--stacks", "--", lab.build("handoff.c", "-g"), 3, 10000)
    pid = trace.report()["processes"][0]["pid"]
    merged = lab.merge(trace.path, trace.path)
    for each in (trace, merged, lab.convert(trace.path, "-p", pid)):
        answer = each.why()
        row = answer["wakers"][0]
        assert (row["thread"], row["kind"], row["waker"]["thread"]) == ("handoff", "pipe", "worker")
        assert (row["waker"]["function"], row["waker"]["line"]) == ("send_answer", line)
        # A round is off the path if the next question comes before the worker is back asleep.
        turns = groupby(segment["thread"] for segment in answer["subjects"][0]["path"])
        assert row["count"] == [thread for thread, _ in turns].count("handoff") - 1
        assert row["wait_ns"] > row["count"] * 30 * MS
    page = lab.folder / "why.html"
    text = weft("why", trace.path, "--html", page).stdout
    assert re.search(rf"woken by worker \d+ from send_answer \(handoff.c:{line}\)", text)
    assert rows_of(text, "Where the wakers")[0][-2:] == ["send_answer", f"handoff.c:{line}"]
    assert "send_answer" in on_page(
        lab, page, "document.querySelector('table[aria-label*=wakers]').textContent"
    )


@pytest.mark.quiet
def test_compare_finds_a_function_that_is_15_percent_dearer(lab):
    """The sides are different files, and the function's time is all in a helper that it shares."""
    sides = {"base": 200_000, "same": 200_000, "dear": 230_000}
    programs = {side: lab.build("handoff.c", name=side) for side in sides}
    runs = {side: [] for side in sides}
    for number in range(5):
        for side, parse_us in sides.items():
            lab.path = lab.folder / f"{side}{number}"
            runs[side].append(lab.record("--stacks", "--", programs[side], 1, parse_us).path)
    words = ["compare", *runs["base"], "--vs", *runs["dear"]]
    functions = json.loads(run(WEFT, *words, "--json").stdout)["functions"]
    assert (functions[0]["name"], functions[0]["verdict"]) == ("parse", "slower")
    assert 11 < functions[0]["change_percent"] < 19
    assert by_name(functions)["sort"]["verdict"] == "no change"
    page = lab.folder / "compare.html"
    assert "The function parse takes 1" in weft(*words, "--html", page).stdout
    colours = on_page(
        lab,
        page,
        """Object.fromEntries([...document.querySelectorAll('.flame div')].map(
        box => [box.textContent, box.style.backgroundColor.match(/\\d+/g).map(Number)]))""",
    )
    redness = {name: red - blue for name, (red, _, blue) in colours.items()}
    assert redness["parse"] > 80 and abs(redness["sort"]) < 30

    same = weft("compare", *runs["base"], "--vs", *runs["same"]).stdout
    assert "No function changed beyond the noise" in same

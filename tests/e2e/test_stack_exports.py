"""Flame graphs in a browser, and profiles in `go tool pprof`."""

import re
import shutil
import xml.etree.ElementTree as ElementTree
from collections import Counter

import browser
import judge
import pytest
from harness import run, wait_until, weft

HOSTILE = "]]><b>&\x01\uffff"

# The width of each box with that label, as a share of the page's.
WIDTHS = """label => [...document.querySelectorAll('svg svg')]
    .filter(box => box.querySelector('text').textContent === label && !box.style.display)
    .map(box => box.querySelector('rect').getBoundingClientRect().width / innerWidth)"""


def sampled_ns(trace, function):
    samples = [e for e in trace.events("sample") if not (e["blocked"] or e["woke"])]
    return sum(e["weight"] for e in samples if not function or f";{function};" in e["stack"])


def pprof(path, *options):
    go = shutil.which("go") or judge.missing("Go")
    done = run(go, "tool", "pprof", "-unit=ns", "-nodefraction=0", *options, path)
    assert done.returncode == 0, done.stderr
    return done.stdout


def cumulative_ns(text):
    rows = re.findall(r"^ *\S+ +\S+% +\S+% +(\d+)ns +\S+%  (.+)$", text, re.MULTILINE)
    return {name: int(ns) for ns, name in rows}


def test_a_flame_graph_in_a_browser(lab):
    trace = lab.record("--stacks", "--", lab.build("profile.c", name=HOSTILE), 200, 30)
    path = lab.convert(trace.path, name="flame.SVG").path
    tab = browser.Tab(lab, path.as_uri())
    wait_until(lambda: tab.evaluate("document.getElementById('hint').textContent"), "the script")
    share = sampled_ns(trace, "heavy") / sampled_ns(trace, None)
    assert sum(tab.evaluate(f"({WIDTHS})('heavy')")) == pytest.approx(share, abs=0.02)
    assert tab.evaluate(f"({WIDTHS})('light')")
    tab.evaluate("""[...document.querySelectorAll('text')].find(text => text.textContent === 'heavy')
        .dispatchEvent(new MouseEvent('click', {bubbles: true}))""")
    assert tab.evaluate(f"({WIDTHS})('heavy')") == [pytest.approx(1, abs=0.02)]
    assert tab.evaluate(f"({WIDTHS})('light')") == []
    assert tab.evaluate("performance.getEntriesByType('resource').length") == 0

    blocked = ElementTree.parse(lab.convert(trace.path, "--blocked", name="off.svg").path)
    tips = [title.text.split("\n") for title in blocked.findall(".//{*}title")]
    assert r"]]><b>&\x01\xef\xbf\xbf" in [tip[0] for tip in tips]
    [doze] = [tip for tip in tips if tip[0] == "doze"]
    assert float(re.fullmatch(r"([\d.]+) ms, [\d.]+%", doze[1])[1]) >= 29


def test_a_profile_in_pprof(lab):
    trace = lab.record("--stacks", "--", lab.build("handoff.c", "-g"), 2, 60000)
    path = lab.convert(trace.path, name="cpu.pprof").path
    by_function = cumulative_ns(pprof(path, "-top"))
    for name in ("parse", "sort"):
        assert by_function[name] == sampled_ns(trace, name) > 0
    assert by_function["compute_us (inline)"] == sampled_ns(trace, "compute_us")
    assert any(
        re.search(r"parse .*handoff\.c:\d+", row)
        for row in cumulative_ns(pprof(path, "-top", "-lines"))
    )
    assert "parse" in cumulative_ns(pprof(path, "-top", "-tagfocus=thread=worker"))
    assert "parse" not in cumulative_ns(pprof(path, "-top", "-tagignore=thread=worker"))

    blocked = lab.convert(trace.path, "--blocked", name="off.pprof").path
    blocks = [e for e in trace.events("sample") if e["blocked"] and "await_answer" in e["stack"]]
    assert cumulative_ns(pprof(blocked, "-top"))["await_answer"] == sum(e["weight"] for e in blocks)


def test_a_cut_has_its_own_part_of_a_block(lab):
    trace = lab.record("--stacks", "--", "sleep", "0.3")
    block = max((e for e in trace.events("sample") if e["blocked"]), key=lambda e: e["weight"])
    begin = block["at"] - trace.events("header")[0].ts
    cut = ["--from", f"{begin + 100_000_000}ns", "--to", f"{begin + 150_000_000}ns"]
    [line] = (
        lab.convert(trace.path, "--blocked", *cut, name="a.folded").path.read_text().splitlines()
    )
    assert line.endswith(" 50000")
    early = lab.convert(trace.path, *cut[2:]).report()
    blocked = Counter({row["name"]: row["blocked_ns"] for row in early["functions"]})
    assert blocked["do_nanosleep"] == pytest.approx(150_000_000, abs=1000)


def test_a_rotated_piece_counts_no_more_of_a_block_than_its_own_length(lab):
    lab.record("--stacks", "--rotate-time", "100ms", "--", "sleep", "0.35")
    reports = [part.report() for part in lab.parts()]
    blocks = [(row["blocked_ns"], r["duration_ns"]) for r in reports for row in r["functions"]]
    assert all(blocked_ns <= duration_ns for blocked_ns, duration_ns in blocks)
    assert len(reports) > 1 and any(blocked_ns for blocked_ns, _ in blocks)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("", "record with --stacks"),
        (
            "--stacks --long-block 10s",
            "of 10.0 s or more got one. Record with a shorter --long-block",
        ),
        ("--stacks --sched none", "record without --sched none, which hides blocks"),
    ],
)
def test_advice_fits_how_the_trace_was_recorded(lab, options, advice):
    trace = lab.record(*options.split(), "--", "sleep", "0.02")
    for name in ("a.folded", "a.svg", "a.pprof"):
        done = weft("convert", trace.path, "--blocked", "-o", lab.folder / name, status=1)
        assert done.stderr.endswith(advice + "\n") and not (lab.folder / name).exists()

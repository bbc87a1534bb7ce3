"""A pytest plugin: lets part of a test be skipped, and ends a run by saying what was not tested."""

import contextlib
from collections import Counter

import judge
import pytest

PARTLY = "partly skipped"
reasons_in_this_test = []


@contextlib.contextmanager
def skippable():
    """A missing tool ends only this block. The test goes on, but cannot count as passed."""
    try:
        yield
    except pytest.skip.Exception as skip:
        reasons_in_this_test.append(skip.msg)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    if call.when == "call" and report.passed and reasons_in_this_test:
        report.outcome = "skipped"
        report.longrepr = (str(item.path), item.location[1] + 1, reasons_in_this_test[0])
        report.partly_skipped_for = set(reasons_in_this_test)
    if call.when == "teardown":
        reasons_in_this_test.clear()


def pytest_report_teststatus(report):
    if hasattr(report, "partly_skipped_for"):
        return PARTLY, "p", (PARTLY.upper(), {"yellow": True})


def last_lines(stats):
    passed, failed, errors, skipped, partly = (
        stats.get(key, []) for key in ("passed", "failed", "error", "skipped", PARTLY)
    )
    in_whole = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)
    in_part = Counter(reason for report in partly for reason in report.partly_skipped_for)
    reasons = sorted(in_whole | in_part)
    for reason in reasons:
        yield f"NOT TESTED: {in_whole[reason]} skipped, {in_part[reason]} {PARTLY}: {reason}"
    for tool, advice in judge.HOW_TO_GET.items():
        if f"needs {tool}" in reasons:
            yield f"To get {tool}, {advice}."
    counts = [f"{len(passed)} passed", f"{len(failed) + len(errors)} failed"]
    counts += [f"{len(skipped)} skipped"] if skipped else []
    counts += [f"{len(partly)} {PARTLY}"] if partly else []
    yield ", ".join(counts)


def pytest_unconfigure(config):
    if reporter := config.pluginmanager.get_plugin("terminalreporter"):
        print(*last_lines(reporter.stats), sep="\n")

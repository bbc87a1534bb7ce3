"""How a run counts what it could not test, and what its last lines say."""

import sys

import judge
import pytest
from harness import run

HEADER = """
import judge
from harness import Trace
from skips import skippable
trace = Trace(judge.ROOT / "tests/fixtures/format-3.pftrace")
"""
PASSES = """
def test_passes():
    assert trace.is_complete()
"""
NEEDS_PERFETTO = """
def test_needs_perfetto():
    assert trace.value("select 1") == 1
"""
PARTLY_NEEDS_PERFETTO = """
def test_partly_needs_perfetto():
    assert trace.count("descend") == 250
    assert trace.count("descend") == 250
"""


@pytest.fixture
def outcome_of(tmp_path):
    """Runs tests with no trace processor, and gives the status and the lines after pytest's own."""

    def outcome_of(*tests, **env):
        (tmp_path / "test_it.py").write_text(HEADER + "".join(tests))
        env |= {"PATH": str(tmp_path), "PYTHONPATH": str(judge.ROOT / "tests/support")}
        done = run(sys.executable, "-B", "-m", "pytest", "-p", "skips", cwd=tmp_path, env=env)
        return done.returncode, done.stdout.rsplit("=\n", 1)[1].splitlines()

    return outcome_of


def test_a_whole_run_has_one_last_line(outcome_of):
    assert outcome_of(PASSES) == (0, ["1 passed, 0 failed"])


def test_the_last_lines_count_the_skips_and_say_how_to_get_perfetto(outcome_of):
    status, (skips, advice, total) = outcome_of(PARTLY_NEEDS_PERFETTO, PASSES, NEEDS_PERFETTO)
    assert skips == "NOT TESTED: 1 skipped, 1 partly skipped: needs Perfetto's trace processor"
    assert advice.startswith("To get Perfetto's trace processor, ")
    assert "trace_processor_shell" in advice and "micromamba" in advice
    assert (status, total) == (0, "1 passed, 0 failed, 1 skipped, 1 partly skipped")


def test_each_missing_tool_has_its_own_line(outcome_of):
    test = """
def test_needs_two():
    for tool in ("zsh", "man"):
        with skippable():
            judge.missing(tool)
"""
    assert outcome_of(test)[1] == [
        "NOT TESTED: 0 skipped, 1 partly skipped: needs man",
        "NOT TESTED: 0 skipped, 1 partly skipped: needs zsh",
        "0 passed, 0 failed, 1 partly skipped",
    ]


def test_an_assertion_fails_inside_a_block_and_after_a_skipped_one(outcome_of):
    tests = """
def test_inside():
    with skippable():
        assert not trace.is_complete()
def test_after():
    assert trace.count("descend") == 251
"""
    assert outcome_of(tests, PASSES) == (1, ["1 passed, 2 failed"])


def test_in_ci_a_missing_tool_fails_the_whole_test(outcome_of):
    outcome = outcome_of(PARTLY_NEEDS_PERFETTO, NEEDS_PERFETTO, PASSES, CI="true")
    assert outcome == (1, ["1 passed, 2 failed"])


def test_what_v47_cannot_judge_is_skipped_aloud_even_in_ci(outcome_of):
    test = """
def test_needs_the_shell():
    with skippable():
        judge.require_shell()
"""
    status, (skips, advice, total) = outcome_of(test, CI="true", PERFETTO_UI="installed")
    assert skips.endswith("1 partly skipped: needs a trace processor newer than v47")
    assert "trace_processor_shell" in advice and "micromamba" not in advice
    assert (status, total) == (0, "0 passed, 0 failed, 1 partly skipped")

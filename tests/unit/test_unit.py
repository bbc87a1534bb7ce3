"""Runs each cmocka program with ASan and UBSan, and those of threads with ThreadSanitizer too."""

from pathlib import Path

import pytest
from harness import BUILD, run


@pytest.mark.parametrize("name", sorted(p.stem for p in Path(__file__).parent.glob("test_*.c")))
def test_cmocka(name):
    done = run(BUILD / "sanitized/tests/unit" / name)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "PASSED" in done.stderr


@pytest.mark.parametrize("name", ["collector", "interleaver", "pipeline", "read_ahead", "relay"])
def test_no_data_race(name):
    # An older ThreadSanitizer cannot place its shadow under a newer kernel's random addresses.
    done = run("setarch", "--addr-no-randomize", BUILD / f"threads/tests/unit/test_{name}")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "PASSED" in done.stderr and "ThreadSanitizer" not in done.stderr

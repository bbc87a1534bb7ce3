"""Runs each cmocka program, built with ASan and UBSan."""

from pathlib import Path

import pytest
from harness import BUILD, run


@pytest.mark.parametrize("name", sorted(p.stem for p in Path(__file__).parent.glob("test_*.c")))
def test_cmocka(name):
    done = run(BUILD / "sanitized/tests/unit" / name)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "PASSED" in done.stderr

"""The Python interpreters and tools that tools/pythons installs."""

import os
from pathlib import Path

import judge
import pytest

WANTS_ALL = os.environ.get("PYTHONS") == "all"
EVERY_VERSION = ["3.9", "3.10", "3.11", "3.12", "3.13", "3.14", "3.14t"]
VERSIONS = ["debian", *(EVERY_VERSION if WANTS_ALL else ["3.9", "3.14"])]

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
FOLDER = Path(os.environ.get("WEFT_PYTHONS") or CACHE / "weft-pythons")


def installed(name, program):
    if not (FOLDER / name / "installed").exists():
        judge.missing(f"{name} from tools/pythons")
    return str(FOLDER / name / "bin" / program)


def interpreter(version):
    return "/usr/bin/python3" if version == "debian" else installed(version, "python")


def py_spy():
    return installed("py-spy", "py-spy")


def torch_python():
    """It is too large for CI, so there too this is a skip."""
    if not WANTS_ALL:
        pytest.skip("needs PyTorch, which `make test-pythons` installs")
    return installed("torch", "python")
